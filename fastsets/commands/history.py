"""Show tables of times across commits, from asv's results.

The last table names the commits at which a time changed, over the whole history.
"""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from fastsets.errors import InputError
from fastsets.tracking import require_asv

if TYPE_CHECKING:
    from fastsets.studies.reporting.markup import TextTable
    from fastsets.tracking.history import Series
    from fastsets.tracking.results import Run

_FORMAT = "fastsets history"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--results",
        type=Path,
        metavar="DIR",
        help="asv's results (default: the configuration's results_dir)",
    )
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="asv's configuration (default: asv.conf.json)"
    )
    parser.add_argument(
        "--machine", metavar="NAME", help="one of asv's (default: that of the latest result)"
    )
    parser.add_argument(
        "--environment", metavar="NAME", help="one of asv's (default: that of the latest result)"
    )
    parser.add_argument(
        "--last", type=int, default=8, metavar="N", help="how many commits to show (default: 8)"
    )
    parser.add_argument(
        "--factor", type=float, default=1.2, help="the ratio that counts as a change (default: 1.2)"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write Markdown, LaTeX and plots there"
    )


def _save(
    out: Path,
    groups: dict[str, list[Series]],
    runs: list[Run],
    changes: TextTable,
    factor: float,
) -> None:
    import matplotlib

    from fastsets.studies.escaping import markdown_text
    from fastsets.studies.records import folder
    from fastsets.studies.reporting.markup import latex_file
    from fastsets.studies.reporting.plots import STYLE
    from fastsets.tracking import history

    about = {"machine": runs[0].machine, "environment": runs[0].environment, "factor": factor}
    about["commits"] = [run.commit for run in runs]
    folder.RunFolder(out, _FORMAT).save_environment(about)
    (out / folder.PLOTS).mkdir(exist_ok=True)
    latex, page = [], ["# Times across commits"]
    page.append(
        "Written by `fastsets history`. Median times on the machine "
        f"{markdown_text(runs[0].machine)}. Bold figures and rings mark changes; "
        "in a crowded plot, times that never changed are grey."
    )
    page.append(changes.markdown() if changes.rows else "No time changed.")
    for name, group in groups.items():
        plot = f"{folder.PLOTS}/{re.sub(r'[^A-Za-z0-9-]', '_', name)}.png"
        with matplotlib.rc_context(STYLE):
            history.draw_group(group, runs).savefig(out / plot)
        tables = list(history.timing_tables(group, runs))
        page += [
            f"## {markdown_text(name)}",
            f"![{markdown_text(name)}: times against commits]({plot})",
        ]
        page += [table.markdown() for table in tables]
        latex += tables
    folder.write_text(out / folder.REPORT, "\n\n".join(page) + "\n")
    folder.write_text(out / folder.TABLES, latex_file(latex, "history"))


def _results_dir(config: Path | None) -> Path:
    from fastsets.tracking.project import has_config, load_config

    if config is None and not has_config():
        return Path("benchmarks/results")
    return (config.parent if config else Path()) / load_config(config).results_dir


def run(arguments: argparse.Namespace) -> int:
    require_asv()
    from fastsets.commands._run_options import print_table
    from fastsets.studies.records.folder import RunFolder
    from fastsets.tracking import history
    from fastsets.tracking.results import read_runs

    factor = arguments.factor
    if arguments.last < 1 or not 1 < factor < float("inf"):
        raise InputError("--last must be at least 1, and --factor above 1.")
    results = arguments.results or _results_dir(arguments.config)
    if not (runs := read_runs(results)):
        raise InputError(
            f"There are no results in {results}. Record some with `asv run`, "
            "or give their folder with --results."
        )
    runs = history.select_runs(runs, arguments.machine, arguments.environment)
    whole = history.timing_series(runs, factor)
    changes, runs = history.change_table(whole, runs, factor), runs[-arguments.last :]
    groups = {
        name: shown
        for name, group in whole.items()
        if (shown := [end for series in group if any((end := series.latest(len(runs))).points)])
    }
    if arguments.out:
        with RunFolder(arguments.out, _FORMAT).locked():
            _save(arguments.out, groups, runs, changes, factor)
    for group in groups.values():
        for table in history.timing_tables(group, runs):
            print_table(table)
    if changes.rows:
        print_table(changes)
    else:
        print("No time changed.")
    return 0
