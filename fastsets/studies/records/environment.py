"""What ``environment.json`` says about a study that is about to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from fastsets.datasets import Dataset
from fastsets.studies.declaration import Study
from fastsets.studies.records import provenance
from fastsets.studies.records.outline import method_outline


@dataclass(frozen=True)
class Origin:
    """Where a study came from.

    Attributes
    ----------
    command : str
        The command line, if there was one.
    source : bytes, optional
        The study's file.
    is_paper : bool
        Whether it is one of our papers, which a report finds again by its name.
    added : sequence of str
        The methods that the user added to that paper.
    """

    command: str = ""
    source: bytes | None = None
    is_paper: bool = False
    added: Sequence[str] = ()


def _described(**parts: Any) -> Any:
    return provenance.describe({k: v for k, v in parts.items() if v}, provenance.without_paths)


def task_facts(study: Study, data: Mapping[str, Dataset]) -> dict[str, dict[str, Any]]:
    """Describe the data, the splits and the features of each task that has ``data``."""
    tasks = {}
    for name, samples in data.items():
        task = study.task(name)
        tasks[name] = {
            "data": samples.name,
            "contents": samples.describe(),
            "credit": samples.credit,
            "stand_in": samples.is_stand_in,
            "digest": provenance.data_digest(samples),
            "splits": task.protocol.describe(),
            "protocol": type(task.protocol).__name__,
            "resamples": task.protocol.resamples,
            "tuned": task.tune and any(method.grid for method in study.methods),
            "max_test": task.protocol.max_test,
            **_described(features=[*task.domain_features, *task.features]),
        }
    return tasks


def new_environment(
    study: Study, data: Mapping[str, Dataset], origin: Origin, **settings: Any
) -> dict[str, Any]:
    """Return the record of a run; ``settings`` say how it is made."""
    environment = {
        "study": study.name,
        "title": study.title,
        "command": origin.command,
        "date": datetime.now(UTC).date().isoformat(),
        "commit": provenance.commit(),
        "code": provenance.code_digest(),
        **provenance.machine(),
        **settings,
        "blas_threads": None,
        "datasets": task_facts(study, data),
        "parameters": {
            m.name: _described(estimator=m.estimator, grid=m.grid, by_task=m.by_task)
            for m in study.methods
        },
        "variants": {method.name: method.attribution() for method in study.methods},
        "workers": {},
    }
    when = {key: environment[key] for key in ("command", "date", "commit", "code", "cpu")}
    added = {name: {"method": method_outline(study.method(name)), **when} for name in origin.added}
    return environment | ({"added": added} if added else {})
