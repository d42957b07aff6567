"""What a new process waits for: imports, and compiling with an empty cache."""

from importlib.util import find_spec

from benchmarks.suites.common import absent, register
from fastsets.studies.discovery import load_study, study_names

__getattr__ = absent

_IMPORTS = {
    "package": "import fastsets",
    "command line": "import fastsets.cli; fastsets.cli.build_parser()",
    "DSRID": "from fastsets.sets.dsrid import DSRID",
}
_EMPTY_CACHE = """
import os, tempfile
cache = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = cache.name
"""
_TRIAL = """
from fastsets.studies.workload import workload
trial = workload({study!r}, {method!r})
"""
_COMMAND = "assert fastsets.cli.main([{!r}]) == 0"


def _register(title: tuple[str, str, str], code: str, setup: str = "", samples: int = 1) -> None:
    once = {"number": 1, "warmup_time": 0, "min_run_count": 1, "rounds": 1, "timeout": 900}
    register(globals(), "timeraw", title, lambda: (code, setup), repeat=samples, **once)


for _name, _code in _IMPORTS.items():
    _register(("startup", _name, "import"), _code, samples=5)
for _study in map(load_study, study_names()):
    for _method in _study.methods:
        if _method.name in (_study.proposed, "SetFusion"):
            _setup = _EMPTY_CACHE + _TRIAL.format(study=_study.name, method=_method.name)
            _title = ("startup", _method.name, "cold compile")
            _register(_title, "trial.fit(); trial.predict()", _setup)
for _name in "bench", "compile":
    if find_spec(f"fastsets.commands.{_name}"):
        # asv reads the time from standard output, which the command must leave alone.
        _code = f"with contextlib.redirect_stdout(io.StringIO()): {_COMMAND.format(_name)}"
        _setup = _EMPTY_CACHE + "import contextlib, io, fastsets.cli"
        _register(("startup", f"fastsets {_name}", "cold compile"), _code, _setup)
