"""What a new process waits for: imports, and compiling each paper's method with an empty cache."""

from benchmarks.suites.common import absent, register
from fastsets.studies.discovery import load_study, study_names

__getattr__ = absent

_IMPORTS = {
    "package": "import fastsets",
    "command line": "import fastsets.cli; fastsets.cli.build_parser()",
    "DSRID": "from fastsets.sets.dsrid import DSRID",
}
_COLD_START = """
import os, tempfile
cache = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = cache.name
from fastsets.studies.workload import workload
trial = workload({study!r}, {method!r})
"""


def _register(title: tuple[str, str, str], code: str, setup: str = "", samples: int = 1) -> None:
    once = {"number": 1, "warmup_time": 0, "min_run_count": 1, "rounds": 1}
    register(globals(), "timeraw", title, lambda: (code, setup), repeat=samples, **once)


for _name, _code in _IMPORTS.items():
    _register(("startup", _name, "import"), _code, samples=5)
for _study in map(load_study, study_names()):
    _setup = _COLD_START.format(study=_study.name, method=_study.proposed)
    _register(("startup", _study.proposed, "cold compile"), "trial.fit(); trial.predict()", _setup)
