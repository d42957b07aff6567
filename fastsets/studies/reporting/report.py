"""A study's report: Markdown, LaTeX tables and plots, made from its runs alone."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from PIL import Image

from fastsets.studies.declaration import Plot, Sweep
from fastsets.studies.escaping import markdown_text
from fastsets.studies.records.folder import ENVIRONMENT, PLOTS, REPORT, RUNS, TABLES, write_text
from fastsets.studies.reporting import plots, tables
from fastsets.studies.reporting.markup import TextTable
from fastsets.studies.reporting.verdict_tables import evidence_table, verdict_table
from fastsets.studies.reporting.verdicts import judge
from fastsets.studies.results import NotRunError, Results

_MOST_OPEN_TABLES = 3
_MOST_NAMED_TASKS = 4
_HOW_JUDGED = (
    "A claim **holds** if every comparison that it makes is significant in its favour, and "
    "**does not hold** if any is significant against it after Bonferroni's correction. "
    "Otherwise it is **within noise**: these runs cannot decide it, which does not make the "
    "methods equal. Accuracies are compared split by split with the corrected resampled t-test "
    "at the 5% level, which allows for the overlap between splits; ± gives the 95% interval. "
    "Verdicts on time concern the implementations in this package, on the machine named below."
)


def _folded(summary: str, *blocks: str) -> str:
    return "\n\n".join([f"<details><summary>{summary}</summary>", *blocks, "</details>"])


def _figure(results: Results, plot: Plot, folder: Path) -> Iterator[str]:
    """Save a plot and yield its Markdown, unless its runs are missing."""
    image = io.BytesIO()
    with matplotlib.rc_context(plots.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure()
        try:
            plot.draw(results, figure)
        except NotRunError:
            return
        figure.savefig(image, format="png")
    stem = re.sub(r"[\W_]+", "-", plot.name.lower()).strip("-")
    (folder / PLOTS).mkdir(exist_ok=True)
    # A palette makes a plot a third of the size, and it looks the same.
    palette = Image.open(image).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    palette.save(folder / PLOTS / f"{stem}.png")
    description = re.split(r"(?<!\\)\.(?: |$)", plot.caption)[0]
    yield f"![{description}]({PLOTS}/{stem}.png)\n\n{plot.caption}"


def _cautions(results: Results) -> Iterator[str]:
    if stand_ins := [task for task in results.tasks() if results.is_stand_in(task)]:
        which = (
            "Every task" if stand_ins == results.tasks() else markdown_text(", ".join(stand_ins))
        )
        yield (
            f"> **Stand-in data.** {which} ran on small embedded data in place of the real data "
            "set. Figures from a stand-in say nothing about the paper, and verdicts use them "
            "only if there is no real data at all."
        )
    if results.environment["quick"]:
        yield (
            "> **Quick run.** It has fewer tasks, splits and test samples than the paper, and no "
            "grid search. Most differences are then within noise, and a verdict covers only the "
            "tasks that were run."
        )
    if len(failures := results.failures()):
        yield f"> **{len(failures)} runs failed.** Tables and verdicts cover the others."
        yield tables.message_table(results, "error").markdown()


def _claims(results: Results) -> Iterator[str]:
    if verdicts := [judge(claim, results) for claim in results.study.claims]:
        yield "## The paper's claims"
        yield verdict_table(results, verdicts).markdown()
        yield _HOW_JUDGED
        yield _folded("Every comparison", evidence_table(results, verdicts).markdown())


def _group(
    results: Results, title: str, tasks: list[str], folder: Path, made: list[TextTable]
) -> Iterator[str]:
    """Yield one table's section, and add its tables to ``made``."""
    yield f"## {markdown_text(title) or 'Results'}"
    details = {task: tables.task_table(results, task) for task in tasks}
    if len(tasks) == 1:
        shown, folded = list(details.values()), []
    else:
        cited = [task for task in tasks if tables.published_figures(results, task)]
        opened = cited if len(cited) <= _MOST_OPEN_TABLES else []
        shown = [make(results, title, tasks) for make in (tables.overview_table, tables.time_table)]
        shown += [details.pop(task) for task in opened]
        folded = list(details.values())
    made += shown + folded
    yield from (table.markdown() for table in shown)
    if folded:
        also = ", with the published figures" if cited and not opened else ""
        which = "each other task" if opened else "each task"
        yield _folded(f"A table for {which}{also}", *(table.markdown() for table in folded))
    if not results.rows()["dataset"].isin(tasks).any():
        return
    for plot in _usual_plots(results, title, tasks):
        yield from _figure(results, plot, folder)


def _usual_plots(results: Results, title: str, tasks: list[str]) -> list[Plot]:
    measure = results.study.shows.capitalize()
    names = [tables.task_name(results, task) for task in tasks]
    where = (
        markdown_text(", ".join(names))
        if len(names) <= _MOST_NAMED_TASKS
        else f"{len(names)} tasks"
    )
    repeats = tables.repeats(results, tasks[0])
    bars = f"{measure} of each method on {where}, with the standard deviation between {repeats}."
    times = f"{measure} on {where} against the median time of a run."
    if (tables.by_task(results, tasks, "tune_seconds") > 0).any(axis=None):
        times += " The time of tuning is left out."
    return [
        Plot(f"{name} {title}", caption, partial(draw, tasks=tasks))
        for name, caption, draw in [
            (measure, bars, plots.draw_bars),
            (f"{measure} against time", times, plots.draw_against_time),
        ]
    ]


def _sweep_plot(sweep: Sweep) -> Plot:
    key = " Settings are evenly spaced; bands are one standard deviation."
    caption = sweep.caption + (key if len(sweep.grid) == 1 else "")
    return Plot(f"Sweep {sweep.name}", caption, partial(plots.draw_sweep, sweep=sweep))


def _draw_marked(plot: Plot, results: Results, figure: Figure) -> None:
    """Draw a study's own plot so that it admits to stand-ins, also when seen alone."""
    plot.draw(results, figure)
    if any(map(results.is_stand_in, results.tasks())):
        figure.suptitle(f"{figure.get_suptitle()} (embedded stand-ins among the data)".strip())


def _further_plots(results: Results, folder: Path) -> Iterator[str]:
    own = [replace(plot, draw=partial(_draw_marked, plot)) for plot in results.study.plots]
    sweeps = list(map(_sweep_plot, results.study.sweeps))
    for heading, declared in ("Further plots", own), ("Parameters", sweeps):
        if blocks := [block for plot in declared for block in _figure(results, plot, folder)]:
            yield from [f"## {heading}", *blocks]


def missing_advice(missing: Mapping[str, str]) -> list[str]:
    """Return a line for each way to get the data sets that were not found."""
    names: dict[str, list[str]] = {}
    for name, advice in missing.items():
        names.setdefault(advice.replace(f"fetch {name}`", "fetch NAME`"), []).append(name)
    return [
        f"{', '.join(each)}: {advice if len(each) > 1 else missing[each[0]]}"
        for advice, each in names.items()
    ]


def _data_and_methods(results: Results) -> Iterator[str]:
    yield "## Data and methods"
    shared: dict[tuple[str, ...], list[str]] = {}
    for name in results.tasks():
        facts = results.environment["datasets"][name]
        capped = (
            results.runs.loc[results.runs["dataset"] == name, "n_test"] == facts["max_test"]
        ).any()
        cap = f"; {facts['max_test']} of the test samples" if capped else ""
        search = "; with grid search" if facts.get("tuned") else ""
        note = "" if facts["stand_in"] else results.study.task(name).note
        copies = f"; {facts['copies']}" if "copies" in facts else ""
        key = (facts["contents"] + copies, facts["splits"] + cap + search, facts["credit"], note)
        shared.setdefault(key, []).append(tables.task_name(results, name))
    header = ["Task", "Data", "Splits", "Credit", "Note"]
    rows = [[", ".join(names), *facts] for facts, names in shared.items()]
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    header, *rows = ([row[index] for index in used] for row in [header, *rows])
    yield TextTable(header, rows, "l" * len(used)).markdown()
    items = []
    for method in results.study.methods:
        grid = results.environment["parameters"].get(method.name, {}).get("grid", {})
        choices = "; ".join(f"{name} in {values}" for name, values in grid.items())
        tuning = (
            markdown_text(f"Grid, searched inside the training data: {choices}.") if grid else ""
        )
        if text := f"{method.note} {tuning}".strip():
            items.append(f"- **{markdown_text(method.shown)}**: {text}")
    yield "\n".join(items)
    lines = missing_advice(results.environment["missing"])
    if advice := [f"- {markdown_text(line)}".replace("\\`", "`") for line in lines]:
        yield _folded("Data sets that were not found, and how to get them", "\n".join(advice))


def _provenance(results: Results) -> Iterator[str]:
    facts = results.environment
    commit = f" at commit {facts['commit'][:10]}" if facts["commit"] else ""
    commit += " with changes" if str(facts["commit"]).endswith("-modified") else ""
    is_partly_local = not facts["workers"] or (results.runs["worker"] == "local").any()
    machines = [*facts["workers"].values(), *([facts] if is_partly_local else [])]
    hardware = "; ".join(sorted({f"{m['cpu']} ({', '.join(m['blas'])})" for m in machines}))
    place = f"on {len(facts['workers'])} workers" if facts["workers"] else "one at a time"
    place = f"partly {place}" if facts["workers"] and is_partly_local else place
    threads = "one thread" if facts["threads"] == 1 else f"{facts['threads']} threads"
    if facts["blas_threads"] != 1:
        threads += f", but BLAS on {facts['blas_threads'] or 'a number that it chose'}"
    yield "## How this was run"
    yield markdown_text(
        f"fastsets {facts['packages']['fastsets']}{commit}, {facts['date']}, seed {facts['seed']}. "
        f"{len(results.runs)} runs, {place}, each on {threads}: {hardware}. Times cover all that "
        "fit and predict do for a split, and leave out compilation and the feature steps."
    )
    yield (
        f"[{RUNS}]({RUNS}) has every run, [{ENVIRONMENT}]({ENVIRONMENT}) the versions and "
        f"parameters, and [{TABLES}]({TABLES}) the tables in LaTeX."
    )
    if (warned := tables.message_table(results, "warning")).rows:
        yield _folded("Warnings", warned.markdown())


def write_report(results: Results, folder: Path) -> None:
    """Write the Markdown report, the LaTeX tables and the plots into ``folder``."""
    study = results.study
    made: list[TextTable] = []
    blocks = [
        f"# {markdown_text(study.title)}",
        study.paper and f"The paper: {study.paper}.",
        *_cautions(results),
        *_claims(results),
    ]
    if study.notes:
        blocks += ["## Notes", *study.notes]
    for title, tasks in tables.task_groups(results).items():
        blocks += _group(results, title, tasks, folder, made)
    if sources := tables.sources(results, results.tasks()):
        blocks += ["## Sources of the published figures", *map(markdown_text, sources)]
    blocks += [*_further_plots(results, folder), *_data_and_methods(results), *_provenance(results)]
    write_text(folder / REPORT, "\n\n".join(filter(None, blocks)) + "\n")

    preamble = r"% Needs \usepackage{booktabs,graphicx}."
    write_text(folder / TABLES, "\n\n".join([preamble, *(table.latex() for table in made)]) + "\n")
