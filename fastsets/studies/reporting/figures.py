"""Which figures a report has, with their captions, and saving each as PNG and PDF."""

import io
import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from PIL import Image

from fastsets.studies.declaration import Draw, Plot, Sweep
from fastsets.studies.escaping import markdown_text
from fastsets.studies.records.folder import PLOTS
from fastsets.studies.reporting import plots, review_plots, tables
from fastsets.studies.reporting.markup import slug, unused
from fastsets.studies.results import NotRunError, Results

_MOST_NAMED_TASKS, _MOST_PANELS = 4, 6
# Without a date or a version, the same runs give the same bytes.
_NO_STAMPS = {"CreationDate": None, "Creator": None, "Producer": None}
# The subsetting of fonts remarks on every table that it drops.
logging.getLogger("fontTools").setLevel(logging.ERROR)

CRITICAL_DIFFERENCE = Plot(
    "Critical difference",
    "Mean ranks across the tasks. A black bar joins methods that Nemenyi's test cannot tell apart.",
    review_plots.draw_critical_difference,
)


@dataclass
class Gallery:
    """The folder of a report's figures."""

    results: Results
    folder: Path
    _stems: set[str] = field(default_factory=set)

    def save(self, declared: Iterable[Plot]) -> Iterator[str]:
        """Save each plot and yield its Markdown, unless its runs are missing."""
        for plot in declared:
            stem = f"{PLOTS}/{unused(slug(plot.name), set(self._stems))}"
            # A plot whose code is not at hand keeps the files that were drawn.
            if self._draw(plot.draw, stem) if plot.draw else (self.folder / f"{stem}.png").exists():
                unused(slug(plot.name), self._stems)
                description = re.split(r"(?<!\\)\.(?: |$)", plot.caption)[0]
                yield f"![{description}]({stem}.png)\n\n{plot.caption} [PDF]({stem}.pdf)"

    def _draw(self, draw: Draw, stem: str) -> bool:
        image, vectors = io.BytesIO(), io.BytesIO()
        with matplotlib.rc_context(plots.COLUMN_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure()
            try:
                draw(self.results, figure)
            except NotRunError:
                return False
            figure.savefig(image, format="png")
            figure.set_layout_engine("none")  # The layout is done, and costs as much again.
            figure.savefig(vectors, format="pdf", metadata=_NO_STAMPS)
        (self.folder / PLOTS).mkdir(exist_ok=True)
        (self.folder / f"{stem}.pdf").write_bytes(vectors.getvalue())
        # A palette makes a plot a third of the size, and it looks the same.
        palette = Image.open(image).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
        palette.save(self.folder / f"{stem}.png")
        return True


def _where(results: Results, tasks: list[str]) -> str:
    return markdown_text(tables.scope(results, tasks, _MOST_NAMED_TASKS))


def usual_plots(results: Results, title: str, tasks: list[str]) -> list[Plot]:
    """Return the bars and the accuracy against time of the tasks of one table."""
    measure, where = results.study.shows.capitalize(), _where(results, tasks)
    repeats = tables.repeats(results, tasks[0])
    bars = f"{measure} of each method on {where}. Whiskers are the deviation between {repeats}."
    times = f"{measure} on {where} against the median time of a run."
    if (tables.by_task(results, tasks, "tune_seconds") > 0).any(axis=None):
        times += " The time of tuning is left out."
    return [
        Plot(f"{measure} {title}", bars, partial(plots.draw_bars, tasks=tasks)),
        Plot(
            f"{measure} against time {title}", times, partial(plots.draw_against_time, tasks=tasks)
        ),
    ]


def class_plots(results: Results, title: str, tasks: list[str]) -> list[Plot]:
    """Return the rank-k curves and the confusion matrices of the first tasks of one table."""
    tasks = [task for task in tasks if (results.rows()["dataset"] == task).any()][:_MOST_PANELS]
    where = _where(results, tasks)
    curves = f"Rank-k accuracy on {where}, of the most accurate methods that give scores."
    confusions = f"Confusions on {where}, over all splits."
    return [
        Plot(f"Rank curves {title}", curves, partial(review_plots.draw_rank_curves, tasks=tasks)),
        Plot(f"Confusions {title}", confusions, partial(review_plots.draw_confusions, tasks=tasks)),
    ][: 2 * bool(tasks)]


def sweep_plot(sweep: Sweep) -> Plot:
    """Return the curves or heat maps of a sweep."""
    key = " Settings are evenly spaced; bands are one standard deviation."
    caption = sweep.caption + (key if len(sweep.grid) == 1 else "")
    return Plot(f"Sweep {sweep.name}", caption, partial(plots.draw_sweep, sweep=sweep))


def _draw_marked(draw: Draw, results: Results, figure: Figure) -> None:
    """Draw a study's own plot so that it admits to stand-ins, also when seen alone."""
    draw(results, figure)
    if any(map(results.is_stand_in, results.tasks())):
        figure.suptitle(f"{figure.get_suptitle()} (with embedded stand-ins)".strip())


def own_plots(results: Results) -> list[Plot]:
    """Return the plots that the study declares."""
    return [replace(p, draw=p.draw and partial(_draw_marked, p.draw)) for p in results.study.plots]
