"""Run the races and print their table, or write it into the docs."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.pages import markdown_table, write_table
from benchmarks.peers.race import run_race

HERE = Path(__file__).parent
FAMILIES = sorted(path.stem.removesuffix("_races") for path in HERE.glob("*_races.py"))
HEADER = ["Job", "fastsets", "Against", "Its time", "Ratio"]


def family_table(family: str, data: Path, only: str) -> str:
    """Run one family's races on one thread and return their Markdown table."""
    module = importlib.import_module(f"benchmarks.peers.{family}_races")
    rows = []
    for race in module.races(data):
        if only in race.job:
            print(race.job, file=sys.stderr)
            with threadpool_limits(1):
                rows += run_race(race)
    return markdown_table(HEADER, rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("families", nargs="*", help=f"any of {', '.join(FAMILIES)}; default: all")
    parser.add_argument("--data", type=Path, default=os.environ.get("FASTSETS_DATA"))
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", default="", help="run the jobs whose name contains this text")
    choice.add_argument("--write", action="store_true", help="update the tables of docs/speed.md")
    options = parser.parse_args()
    if options.data is None:
        parser.error("give --data or set FASTSETS_DATA")
    for family in options.families or FAMILIES:
        table = family_table(family, options.data, options.only)
        print(table, flush=True)
        if options.write:
            write_table("speed.md", family, table)


if __name__ == "__main__":
    main()
