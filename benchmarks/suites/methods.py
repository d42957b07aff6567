"""Training time, test time, peak memory and error rate of every method of every study.

asv runs this file at old commits too, so it imports only modules that every commit has.
"""

from functools import lru_cache, partial
from typing import Any

from benchmarks.memory import peak_bytes
from benchmarks.suites.common import absent, register, register_time
from fastsets.studies.discovery import load_study, study_names
from fastsets.studies.workload import workload

__getattr__ = absent


# A method's four benchmarks follow each other, and in the gate they may share a process.
_trial = lru_cache(1)(workload)


@lru_cache(1)
def _fitted(study: str, method: str) -> Any:
    trial = _trial(study, method)
    trial.fit()
    return trial


def _peak_bytes(study: str, method: str) -> int:
    trial = _fitted(study, method)
    trial.predict()
    return peak_bytes(trial.fit, trial.predict)


def _register(study: str, method: str, label: str) -> None:
    suite, fitted = globals(), partial(_fitted, study, method)
    time = partial(register_time, suite, label=label)
    track = partial(register, suite, "track", label=label)
    time((study, method, "training time"), lambda: _trial(study, method).fit)
    time((study, method, "test time"), lambda: fitted().predict)
    track((study, method, "peak memory"), partial(_peak_bytes, study, method), unit="bytes")
    track((study, method, "error"), lambda: 100 * fitted().error_rate(), unit="%")


for _study in study_names():
    for _method in load_study(_study).methods:
        # Old commits have no variants.
        _register(_study, _method.name, getattr(_method, "shown", _method.name))
