"""A study's report: Markdown, LaTeX tables and plots, made from its runs alone."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from fastsets.studies.escaping import markdown_text
from fastsets.studies.records.folder import COMPARISONS, REPORT, TABLES, write_text
from fastsets.studies.reporting import appendix, comparison_tables, figures, tables
from fastsets.studies.reporting.ablations import ablation_table
from fastsets.studies.reporting.markup import TextTable, latex_file
from fastsets.studies.reporting.opening import opening
from fastsets.studies.reporting.verdict_tables import evidence_table, verdict_table
from fastsets.studies.reporting.verdicts import judge_all
from fastsets.studies.results import NotRunError, Results

_MOST_OPEN_TABLES = 3
_HOW_JUDGED = (
    "A claim **holds** if every comparison that it makes is significant in its favour, and "
    "**does not hold** if any is significant against it after Bonferroni's correction. A figure "
    "far from a claimed one is a mismatch, on either side. Otherwise a claim is **within noise**: "
    "these runs cannot decide it, which does not make the methods equal. Accuracies are compared "
    "split by split with the corrected resampled t-test at the 5% level, and a mean of tasks is "
    "tested across the tasks; ± gives the 95% interval. Verdicts on time concern the "
    "implementations in this package, on the machine named below."
)
_MARKS = {
    "(paper)": "is the method as published",
    "(fastsets)": "is our variant or our own method",
    "(control)": "has a part switched off or is a trivial rival",
    "tuned": "chose its parameters inside the training data",
    "on means": "saw only each set's mean image",
}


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


def _key(results: Results) -> str:
    """Explain those marks after the methods' names that occur."""
    names = " ".join(tables.row_names(results, results.tasks()).values())
    parts = [f"*{mark.strip('()')}* {meaning}" for mark, meaning in _MARKS.items() if mark in names]
    return f"A row marked {'; '.join(parts)}." if parts else ""


class _Report:
    """The sections of the two pages. It saves their figures, and keeps their tables for LaTeX."""

    def __init__(self, results: Results, folder: Path) -> None:
        self.results, self.gallery = results, figures.Gallery(results, folder)
        self.groups = tables.task_groups(results)
        self.claims = judge_all(results)
        self.verdicts = {
            "The paper's claims" if results.study.paper else "Claims": self.claims,
            "Our own findings": judge_all(results, "fastsets"),
        }
        self.made: list[TextTable] = []

    def _shown(self, table: TextTable) -> str:
        self.made.append(table)
        return table.markdown()

    def _open_tasks(self, tasks: list[str]) -> list[str]:
        """Return the tasks of one table that also get their own on the first page."""
        cited = [task for task in tasks if tables.published_figures(self.results, task)]
        return tasks if len(tasks) == 1 else cited if len(cited) <= _MOST_OPEN_TABLES else []

    def _group(self, title: str, tasks: list[str]) -> Iterator[str]:
        results = self.results
        if len(tasks) > 1:
            yield self._shown(tables.overview_table(results, title, tasks))
            yield self._shown(tables.time_table(results, title, tasks))
        for task in self._open_tasks(tasks):
            yield self._shown(tables.task_table(results, task))
        if results.rows()["dataset"].isin(tasks).any():
            yield from self.gallery.save(figures.usual_plots(results, title, tasks))

    def _ablations(self) -> Iterator[str]:
        if (table := ablation_table(self.results)).rows:
            yield self._shown(table)

    def _ranks(self) -> Iterator[str]:
        with suppress(NotRunError):
            yield self._shown(comparison_tables.rank_table(self.results))
            yield from self.gallery.save([figures.CRITICAL_DIFFERENCE])

    def first_page(self) -> Iterator[str]:
        results, study = self.results, self.results.study
        yield f"# {markdown_text(study.title)}"
        yield markdown_text(" ".join(opening(results, self.claims)))
        yield study.paper and f"The paper: {study.paper}."
        yield from _cautions(results)
        yield _key(results)
        yield f"[{COMPARISONS}]({COMPARISONS}) has every test, and the results for each class."
        for title, tasks in self.groups.items():
            yield from _section(markdown_text(title) or "Results", self._group(title, tasks))
        yield from _section("Where the accuracy comes from", self._ablations())
        yield from _section("Across the tasks", self._ranks())
        for heading, verdicts in self.verdicts.items():
            if verdicts:
                yield from _section(heading, [verdict_table(results, verdicts).markdown()])
        yield _HOW_JUDGED if study.claims else ""
        yield from _section("Notes", study.notes)
        sources = map(markdown_text, tables.sources(results, results.tasks()))
        yield from _section("Sources of the published figures", sources)
        yield from _section("Further plots", self.gallery.save(figures.own_plots(results)))
        yield from _section("Sweeps", self.gallery.save(map(figures.sweep_plot, study.sweeps)))
        yield from appendix.data_and_methods(results)
        yield from appendix.how_it_was_run(results)

    def _details(self, title: str, tasks: list[str]) -> Iterator[str]:
        yield from self.gallery.save(figures.class_plots(self.results, title, tasks))
        opened = self._open_tasks(tasks)
        for task in tasks:
            if task not in opened:
                yield self._shown(tables.task_table(self.results, task))
            with suppress(NotRunError):
                yield self._shown(comparison_tables.against_best_table(self.results, task))
                yield self._shown(comparison_tables.recall_table(self.results, task))

    def comparisons(self) -> Iterator[str]:
        yield f"# {markdown_text(self.results.study.title)}: every comparison"
        yield f"The [report]({REPORT}) has the main tables, and says how these runs were made."
        for heading, verdicts in self.verdicts.items():
            if (table := evidence_table(self.results, verdicts)).rows:
                yield from _section(heading, [table.markdown()])
        for title, tasks in self.groups.items():
            yield from _section(markdown_text(title) or "Each task", self._details(title, tasks))


def _section(heading: str, blocks: Iterable[str]) -> list[str]:
    """Return blocks of Markdown below their heading, or nothing if there are none."""
    return [f"## {heading}", *content] if (content := list(blocks)) else []


def write_report(results: Results, folder: Path) -> None:
    """Write the two Markdown pages, the LaTeX tables and the plots into ``folder``."""
    report = _Report(results, folder)
    for name, blocks in (REPORT, report.first_page()), (COMPARISONS, report.comparisons()):
        write_text(folder / name, "\n\n".join(filter(None, blocks)) + "\n")
    write_text(folder / TABLES, latex_file(report.made, results.study.name))
