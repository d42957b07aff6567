"""A study without its code: all that a report needs, as JSON.

Estimators and data shrink to names, claims to the differences that they found, and a study's own
plots to the files that were drawn. So a folder opens without the user's modules, and none runs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from fastsets.datasets.conditions import Plain
from fastsets.studies.claims import Contrast
from fastsets.studies.declaration import (
    Ablation,
    Claim,
    Method,
    Plot,
    Published,
    Study,
    Sweep,
    Task,
)
from fastsets.studies.escaping import markdown_text
from fastsets.studies.protocols import Fixed, Fraction, Protocol, Transfer
from fastsets.studies.records.provenance import describe, without_paths


def _plain(part: Any, *code: str) -> dict[str, Any]:
    """Return a dataclass's fields as JSON, but for those that hold code."""
    return {f.name: describe(getattr(part, f.name)) for f in fields(part) if f.name not in code}


def method_outline(method: Method) -> dict[str, Any]:
    """Return the arguments that declare a method again, without its estimator."""
    grid = describe(method.grid, without_paths)
    return _plain(method, "estimator", "record", "by_task", "grid") | {"grid": grid}


def _contrast(contrast: Contrast) -> dict[str, Any]:
    differences = np.asarray(contrast.differences, dtype=float).tolist()
    return _plain(contrast, "differences") | {"differences": differences}


def outline(
    study: Study, contrasts: Sequence[Sequence[Contrast]] = (), summary: Sequence[str] = ()
) -> dict[str, Any]:
    """Return a study as JSON, with the ``contrasts`` of each claim once the runs are made."""
    contrasts = contrasts or [()] * len(study.claims)
    parts = {
        "tasks": [
            _plain(task, "data", "protocol", "features", "domain_features")
            | {"protocol": [task.protocol.resamples, task.protocol.transductive]}
            for task in study.tasks
        ],
        "methods": list(map(method_outline, study.methods)),
        "sweeps": [
            _plain(sweep, "condition", "fixed", "grid")
            | {"grid": describe(sweep.grid, without_paths), "condition": bool(sweep.condition)}
            for sweep in study.sweeps
        ],
        "ablations": [
            _plain(each, "off") | {"off": each.off if isinstance(each.off, str) else {}}
            for each in study.ablations
        ],
        "plots": [_plain(plot, "draw") for plot in study.plots],
        "published": list(map(_plain, study.published)),
        "claims": [
            _plain(claim, "check") | {"check": list(map(_contrast, found))}
            for claim, found in zip(study.claims, contrasts, strict=True)
        ],
        "summary": list(summary),
    }
    return _plain(study, *parts, "quick") | parts


def like_protocol(resamples: bool, transductive: bool = False) -> Protocol:
    """Return a protocol that a report treats as it would the one that was used."""
    return Transfer() if transductive else Fraction(0.5) if resamples else Fixed()


def _giving(value: Any) -> Callable[[Any], Any]:
    return lambda _: value


def _published(source: str, accuracy: Mapping[str, Any], **others: Any) -> Published:
    figures: Any = {
        task: {method: tuple(v) if isinstance(v, list) else v for method, v in row.items()}
        for task, row in accuracy.items()
    }
    return Published(source, figures, **others)


def from_outline(saved: Mapping[str, Any]) -> Study:
    """Return a study that reports as the outlined one did, and cannot be run."""
    makers: dict[str, Callable[[Any], Any]] = {
        "tasks": lambda t: Task(data="", **t | {"protocol": like_protocol(*t["protocol"])}),
        "methods": lambda m: Method(estimator=None, **m),
        "sweeps": lambda s: Sweep(**s | {"condition": Plain() if s["condition"] else None}),
        "ablations": lambda a: Ablation(**a),
        "plots": lambda p: Plot(draw=None, **p),
        "published": lambda p: _published(**p),
        "claims": lambda c: Claim(**c | {"check": _giving([Contrast(**k) for k in c["check"]])}),
        "summary": _giving,
    }
    parts: Any = {name: list(map(make, saved[name])) for name, make in makers.items()}
    return Study(**{**saved, **parts})


def with_methods(study: Study, methods: Sequence[Method]) -> Study:
    """Return a paper's study with further rows, which join its sweeps over the data.

    The paper claims nothing about them, so its claims leave them out.
    """
    names = [method.name for method in methods]
    sweeps = [replace(s, methods=[*s.methods, *names]) if s.condition else s for s in study.sweeps]
    added = [replace(method, control=True) for method in methods]
    return replace(study, methods=[*study.methods, *added], sweeps=sweeps)


def with_added(study: Study, environment: Mapping[str, Any]) -> Study:
    """Return a paper's study with every row that was added to its folder."""
    added, declared = environment.get("added", {}), {method.name for method in study.methods}
    absent = [
        Method(estimator=None, **added[name]["method"]) for name in added if name not in declared
    ]
    study = with_methods(study, absent)
    for name, facts in added.items():
        if (facts["code"], facts["cpu"]) != (environment["code"], environment["cpu"]):
            note = (
                f"{markdown_text(name)} was added on {facts['date']}, on the same data and splits. "
                f"It ran on {markdown_text(facts['cpu'])}, and the other rows on another machine "
                "or version of fastsets, so compare their times with care."
            )
            study = replace(study, notes=[note, *study.notes])
    return study
