"""Time every public name at tiny, usual and tenfold sizes, and rank by distance from a floor."""

import argparse
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

from benchmarks.pages import write_table
from benchmarks.survey import library, toolkit
from benchmarks.survey.inputs import AXES
from benchmarks.survey.job import Job
from benchmarks.survey.measuring import measure
from benchmarks.survey.table import Sizes, describe, tables


def _survey(job: Job, axes: list[str]) -> Sizes:
    kind = job.kind
    shapes = {"tiny": kind.tiny, "usual": kind.usual}
    shapes |= {axis: kind.usual.tenfold(axis) for axis in kind.axes if axis in axes}
    # Compiling under the memory counter would be slow, and would count.
    for shape in (kind.tiny, kind.usual):
        job.run(shape)
    sizes = {}
    for size, shape in shapes.items():
        sizes[size] = measure(job, shape, two_threads=size in ("usual", "samples"))
        print(f"{job.name}, {size}: {describe(sizes[size])}", file=sys.stderr)
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.survey", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--axes", nargs="*", choices=AXES, default=AXES, help="those to enlarge")
    parser.add_argument("--write", action="store_true", help="update docs/scaling.md")
    options = parser.parse_args()
    if options.write and (options.pattern or options.axes != AXES):
        parser.error("--write needs the whole survey")
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        jobs = [*library.jobs(), *toolkit.jobs(Path(scratch))]
        chosen = [job for job in jobs if re.search(options.pattern, job.name)]
        survey = {job.name: _survey(job, options.axes) for job in chosen}
    for marker, table in tables(survey).items():
        print(table)
        if options.write:
            write_table("scaling.md", marker, table)


if __name__ == "__main__":
    main()
