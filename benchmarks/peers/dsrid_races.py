"""DSRID's distances against the BLAS floor, Clarabel, the paper's schedule and pyRiemann."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np
from pyriemann.geometry.distance import pairwise_distance

from benchmarks.peers.race import Race, Rival
from fastsets import DSRID, LBP, set_distances
from fastsets._core.arrays import unit_rows
from fastsets._core.stacks import Ragged
from fastsets.datasets import load_dataset
from fastsets.sets.dsrid.clustering import find_substructures
from fastsets.sets.dsrid.describer import Describer
from fastsets.sets.dsrid.schedule import ScheduleSolver
from fastsets.sets.dsrid.views import View
from fastsets.typing import Floats, Ints

ALPHA = 1e-3
# Clarabel solves all pairs of every eighth set, and its time is scaled to all pairs.
SAMPLE = slice(None, None, 8)


def _clarabel(sets: list[Floats], groups: list[Ints], **settings: float) -> tuple[Floats, float]:
    """Return distances and the solver's own seconds, with each pair reduced to its span by QR."""
    distances, seconds = np.zeros((len(sets), len(sets))), 0.0
    for i, j in zip(*np.triu_indices(len(sets), 1), strict=True):
        reduced = np.linalg.qr(np.vstack([sets[i], -sets[j]]).T, mode="r")
        labels = np.concatenate([groups[i], groups[j] + groups[i].max() + 1])
        z, n = cp.Variable(len(labels)), len(sets[i])
        members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        penalty = ALPHA * sum(len(group) * cp.norm(z[group]) for group in members)
        problem = cp.Problem(
            cp.Minimize(cp.sum_squares(reduced @ z) / 2 + penalty),
            [cp.sum(z[:n]) == 1, cp.sum(z[n:]) == 1],
        )
        problem.solve(cp.CLARABEL, **settings)
        distances[i, j] = np.linalg.norm(reduced @ z.value)
        seconds += problem.solver_stats.solve_time
    return distances, seconds


def _euclidean_races(sets: list[Floats]) -> Iterator[Race]:
    groups = [find_substructures(Ragged.pack([images]), "euclidean", 4, 0) for images in sets]
    images, few = np.vstack(sets), (sets[SAMPLE], groups[SAMPLE])
    upper = np.triu_indices(len(few[0]), 1)
    scale = len(sets) * (len(sets) - 1) / 2 / len(upper[0])
    exact = _clarabel(*few, tol_gap_abs=1e-10, tol_gap_rel=1e-10)[0][upper]

    def ours(n_jobs: int | None = None) -> tuple[Floats]:
        return (set_distances(sets, groups=groups, alpha=ALPHA, n_jobs=n_jobs)[SAMPLE, SAMPLE],)

    def paper() -> tuple[Floats]:
        describer = Describer(np.zeros(images.shape[1]), 5, 0, normalize=False)
        described = describer.describe(sets, {View("euclidean", 4): ALPHA}, None, groups)
        return (ScheduleSolver().distances(described, None, None).distances[0, SAMPLE, SAMPLE],)

    def error(result: tuple[Floats, ...]) -> str:
        return f"error {np.abs(result[0][upper] / exact - 1).max():.0e}"

    job = "Euclidean set distances, 80 ETH-80 sets, 944 features, 4 groups"
    rivals = {
        "float64 Gram product": Rival(lambda: images @ images.T, judged=False),
        "Clarabel's own solve time": Rival(lambda: _clarabel(*few), seconds=lambda r: r[1] * scale),
        "the paper's schedule, compiled": Rival(paper),
    }
    yield Race(job, ours, rivals, error)
    yield Race("The same on two threads", lambda: ours(2), {"one thread": Rival(ours)}, error)


def _spd_race(sets: list[Floats], repeats: int) -> Race:
    def pyriemann() -> Floats:
        matrices = np.array([np.cov(images.T) for images in sets])
        matrices /= np.trace(matrices, axis1=1, axis2=2)[:, None, None]
        return pairwise_distance(matrices + 1e-3 * np.eye(matrices.shape[1]), metric="logeuclid")

    return Race(
        f"SPD set distances, 80 ETH-80 sets, {sets[0].shape[1]} features",
        lambda: set_distances(sets, space="spd"),
        {"pyRiemann log-Euclidean": Rival(pyriemann)},
        lambda distances: f"mean {distances.mean():.6f}",
        repeats,
    )


def races(data: Path) -> Iterator[Race]:
    """Yield DSRID's races."""
    small, large = (load_dataset(name, data).X for name in ("eth80-20", "eth80"))
    yield from _euclidean_races([unit_rows(rows) for rows in LBP().fit_transform(large)])
    small, large = (
        [unit_rows(s.reshape(len(s), -1) * 1.0) for s in sets] for sets in (small, large)
    )
    yield _spd_race(small, 3)
    yield _spd_race(large, 1)

    rng = np.random.default_rng(0)
    sources = rng.integers(len(small), size=600)
    for length in (30, 12):
        many = [small[i][rng.choice(41, length, replace=False)] for i in sources]
        yield Race(
            f"Six-view DSRID fit, 600 sets of {length} images, 400 features",
            partial(DSRID().fit, many, sources // 10),
            {"one matrix of Euclidean set distances": Rival(partial(set_distances, many))},
            repeats=1,
        )
    everything = Rival(partial(set_distances, many))
    yield Race(
        "Euclidean set distances, 60 sets of 12 images",
        partial(set_distances, many[:60]),
        {"600 sets (100 is quadratic)": everything},
        repeats=3,
    )
