"""Compile every estimator and function now, so that no first call waits.

The code is cached for this kind of CPU, in $NUMBA_CACHE_DIR if that is set.
"""

import argparse
from contextlib import closing

from fastsets.commands._run_options import METHOD_FAILED, at_least
from fastsets.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=at_least(1), metavar="N", help="processes (default: one for each core)"
    )


def run(arguments: argparse.Namespace) -> int:
    from fastsets._core.cache import cache_roots, writable_root
    from fastsets.compiling.helpers import helper_count, run_jobs
    from fastsets.compiling.jobs import all_jobs
    from fastsets.studies.running.progress import Monitor

    if (root := writable_root()) is None:
        folders = " or ".join(map(str, cache_roots()))
        raise InputError(f"Cannot write to {folders}; set NUMBA_CACHE_DIR to another folder.")
    jobs, monitor, failed = all_jobs(), Monitor(), False
    results = run_jobs(jobs, arguments.jobs or helper_count())
    with monitor.counting(0, len(jobs)), closing(results):
        monitor.working_on("compiling")
        for job, error in results:
            monitor.advance()
            monitor.working_on("compiling")
            if error:
                failed = True
                monitor.say(f"Not compiled: {job}: {error}")
    print(f"The compiled code is in {root}")
    return METHOD_FAILED if failed else 0
