"""The rows: the paper's fifteen methods as published, our variants of them, and SetFusion.

A bare name such as "AHISD" or "DSRID-S" means our defaults, which are what ``bench`` runs.
``PAPER`` maps it to the row of the published form.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from fastsets.sets import AHISD, CDL, CHISD, DARG, DCC, DSRID, HERML, MDA, MMD, RNP, RSR, SANP
from fastsets.sets.fusion import SetFusion
from fastsets.studies import Method
from fastsets.studies.declaration import Grid
from fastsets.studies.papers.dsrid.tasks import SEARCHED, TASKS, TIMED

_RIDGES, _NONLINEARITIES = [1e-4, 1e-3, 1e-2], [1.1, 1.3, 2.0]
_ALPHAS, _WEIGHTS = [1e-3, 1e-2, 1e-1], [1.0, 0.2, 0.1, 0.05]
_PAPER_GRID: dict[str, Sequence[Any]] = {"alpha": _ALPHAS, "n_substructures": [1, 4, 8, 10]}
_UNSEARCHED = [task.name for task in TASKS if task.name != SEARCHED]

_BASELINES: dict[Any, Grid] = {
    AHISD: {"energy": [0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 1.0]},
    CHISD: {"max_weight": _WEIGHTS, "standardize": ["auto", False]},
    SANP: {"energy": [0.85, 0.95, 0.98], "fidelity": [0.001, 0.01, 0.1]},
    RNP: {"alpha_query": _ALPHAS, "alpha_train": _ALPHAS},
    DCC: {"subspace_dim": [3, 5, 10], "ridge": [0.1, 1.0]},
    MMD: {"max_nonlinearity": _NONLINEARITIES, "energy": [0.8, 0.9, 0.95]},
    MDA: {"max_nonlinearity": _NONLINEARITIES, "n_components": [30, 100]},
    RSR: {"ridge": _RIDGES, "unit_trace": [True, False]},
    CDL: {"ridge": _RIDGES, "form": ["lda", "pls"]},
    HERML: {"zeta": [0.5, 1.0, 2.0], "unit_trace": [True, False]},
    DARG: {"max_nonlinearity": [1.1, 1.3], "covariance_weight": [0.5, 1.0, 2.0]},
}
# Where the grids above could switch an addition of ours on, the published form has its own.
_PUBLISHED_GRIDS: dict[str, Grid] = {
    "CHISD": {"max_weight": _WEIGHTS},
    "RSR": {"ridge": _RIDGES, "gamma": [0.001, 0.01]},
    "HERML": {"zeta": [0.5, 1.0, 2.0], "gamma": [1.0, 10.0]},
}
# The baselines whose defaults differ from the published form on plain data too.
DEPARTURES = {
    "CHISD": "Images are standardised.",
    "MMD": "Every patch of the query counts, and not only the closest pair.",
    "MDA": "Every patch of the query counts, by the cosine between mapped means.",
    "RSR": "Covariances have unit trace, and the kernel's width comes from the data.",
    "HERML": "Covariances have unit trace, and gamma is 10.",
}
_SPACES: dict[str, tuple[str, Grid, str]] = {
    "DSRID-E": ("euclidean", _PAPER_GRID, "the distance between ridge-regularised hulls"),
    "DSRID-S": ("spd", _PAPER_GRID, "the squared log-Euclidean distance, at unit trace"),
    "DSRID-G": (
        "grassmann",
        _PAPER_GRID | {"subspace_dim": [3, 5, 10, 12]},
        "the squared projection distance",
    ),
}

FIFTEEN = [*(kind.__name__ for kind in _BASELINES), *_SPACES, "DSRID"]
PAPER = {name: f"{name}-published" for name in FIFTEEN} | {
    "CHISD": "CHISD-raw",
    "MMD": "MMD-closest",
    "MDA": "MDA-closest",
}
#: The rows that solve their pairs by the paper's own ADMM, on which its timing claims are judged.
SCHEDULED = {name: f"{name}-schedule" for name in [*_SPACES, "DSRID"]}


def _published(name: str, estimator: Any, grid: Grid, note: str = "") -> Method:
    return Method(PAPER[name], estimator, grid=grid, variant="paper", family=name, note=note)


def _baseline(kind: Any, grid: Grid) -> list[Method]:
    name = kind.__name__
    usual = _published(name, kind.as_published(), _PUBLISHED_GRIDS.get(name, grid))
    if name in DEPARTURES:
        return [usual, Method(name, kind(), grid=grid, tasks=_UNSEARCHED, note=DEPARTURES[name])]
    # These defaults add only safeguards for hard input, so they get no row in the tables.
    return [usual, Method(name, kind(), grid=grid, max_splits=0)]


def _space(name: str, space: str, grid: Grid, distance: str) -> list[Method]:
    note = "Four substructures unless tuned, and the paper's ridge classifier."
    plain = f"One substructure unless tuned, so it is a ridge classifier on {distance}."
    return [
        _published(name, DSRID.as_published(space=space), grid, note),
        Method(name, DSRID(space=space), grid=grid, tasks=_UNSEARCHED, note=plain),
    ]


def _scheduled(name: str) -> Method:
    space = _SPACES[name][0] if name in _SPACES else "fusion"
    return Method(
        SCHEDULED[name],
        DSRID.as_published(space=space, solver="paper"),
        tasks=[TIMED],
        max_splits=3,
        variant="paper",
        label=f"{name} (paper, own ADMM)",
        control=True,
    )


METHODS = [
    *(method for each in _BASELINES.items() for method in _baseline(*each)),
    Method(
        "CDL-PLS",
        CDL.as_published(form="pls"),
        tasks=_UNSEARCHED,
        variant="paper",
        family="CDL-PLS",
        note="CDL's second published form. Unless tuned, CDL itself is the LDA form.",
    ),
    *(method for name, each in _SPACES.items() for method in _space(name, *each)),
    _published(
        "DSRID",
        DSRID.as_published(),
        _PAPER_GRID,
        "The plain average of the three spaces' scores; four substructures unless tuned.",
    ),
    Method(
        "DSRID-paper",
        DSRID.as_published(unit_trace=True),
        grid=_PAPER_GRID,
        tasks=_UNSEARCHED,
        variant="fastsets",
        label="DSRID (paper + unit trace)",
        control=True,
        note="The paper's method with one change of ours: covariances are divided by their trace.",
    ),
    Method(
        "DSRID",
        DSRID(),
        grid={"alpha": _ALPHAS, "n_substructures": [(1, 4), (1, 8), (1, 10)]},
        note="Learned weights over the three spaces, each with two numbers of substructures.",
    ),
    *map(_scheduled, SCHEDULED),
    Method("SetFusion", SetFusion(), note="Ours, and no part of the paper. It is never tuned."),
    Method(
        "Mean pooling",
        make_pipeline(Normalizer(), RidgeClassifierCV(np.logspace(-4, 1, 6))),
        control=True,
        note="Ridge regression on each set's mean, scaled to unit length.",
    ),
]
