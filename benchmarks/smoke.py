"""Execute every asv benchmark once, in this process: ``python -m benchmarks.smoke [REGEX]``.

Nothing is measured. The exit status is 1 if any benchmark fails.
"""

import os
import re
import sys
import traceback
from pathlib import Path
from typing import Any
from unittest import mock

from asv_runner.discovery import disc_benchmarks, update_sys_path


def _execute(benchmark: Any) -> None:
    # The function prepares itself, so that a setup which would skip it fails here.
    result = benchmark.func()
    if benchmark.name.rpartition(".")[2].startswith("timeraw_"):
        code, setup = result
        with mock.patch.dict(os.environ):
            exec(f"{setup}\n{code}", {})
    elif benchmark.type == "track" and not result >= 0:
        raise ValueError(f"It returned {result}.")


def main(pattern: str = "") -> int:
    """Run the benchmarks whose names match, as asv itself discovers them."""
    root = str(Path(__file__).with_name("suites"))
    update_sys_path(root)
    benchmarks = [each for each in disc_benchmarks(root) if re.search(pattern, each.name)]
    n_failed = 0
    for benchmark in benchmarks:
        try:
            _execute(benchmark)
        except Exception:
            n_failed += 1
            print(f"{benchmark.name} failed:\n{traceback.format_exc()}", file=sys.stderr)
    print(f"{len(benchmarks) - n_failed} of {len(benchmarks)} benchmarks ran.")
    return 1 if n_failed or not benchmarks else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
