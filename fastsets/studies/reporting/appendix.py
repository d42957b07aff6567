"""The end of a report: its data, its methods, and how it was run."""

from collections.abc import Iterator, Mapping

from fastsets.studies.escaping import markdown_text
from fastsets.studies.records.folder import ENVIRONMENT, RUNS, TABLES
from fastsets.studies.reporting import tables
from fastsets.studies.reporting.markup import TextTable, folded
from fastsets.studies.results import Results


def missing_advice(missing: Mapping[str, str]) -> list[str]:
    """Return a line for each way to get the data sets that were not found."""
    names: dict[str, list[str]] = {}
    for name, advice in missing.items():
        names.setdefault(advice.replace(f"fetch {name}`", "fetch NAME`"), []).append(name)
    return [
        f"{', '.join(each)}: {advice if len(each) > 1 else missing[each[0]]}"
        for advice, each in names.items()
    ]


def data_and_methods(results: Results) -> Iterator[str]:
    """Yield the section on each task's data and each method's settings."""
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
        yield folded("Data sets that were not found, and how to get them", "\n".join(advice))


def how_it_was_run(results: Results) -> Iterator[str]:
    """Yield the section on the software, the machines and the files."""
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
    if command := facts.get("command"):
        yield markdown_text(f"The command was: {command}")
    yield (
        f"[{RUNS}]({RUNS}) has every run, [{ENVIRONMENT}]({ENVIRONMENT}) the versions and "
        f"parameters, and [{TABLES}]({TABLES}) the tables in LaTeX. Each plot has a PDF beside it."
    )
    if (warned := tables.message_table(results, "warning")).rows:
        yield folded("Warnings", warned.markdown())
