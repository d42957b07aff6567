"""TADL against pymanopt when fitting, and against its baselines when predicting."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from benchmarks.peers.plain_tadl import plain_objective, pose, pymanopt_ascent, settings
from benchmarks.peers.race import Race, Rival
from fastsets._core.arrays import unit_rows
from fastsets.datasets import load_dataset
from fastsets.dictionary import ADLSVM, DPL, TADL, SparLow
from fastsets.dictionary.svm import fit_svm
from fastsets.studies import PerClass
from fastsets.studies.papers.tadl import random_faces
from fastsets.typing import Floats, Ints


def fitting(name: str, X: Floats, y: Ints, n_atoms: int) -> Iterator[Race]:
    """Race the whole fit and the ascent alone; the rival is handed the ridge that we choose."""
    model = TADL(n_atoms=n_atoms).fit(X, y)
    problem = model._pose(X, y)[0]
    goal, job = model.objective_[-1], f"{name}, {len(model.dictionary_)} atoms"
    weights = problem.objective.barrier, problem.objective.anchor
    plain_pose = partial(pose, X, y, n_atoms, model.suppression, model.ridge_)
    posed = plain_pose()
    plain_ascent = partial(pymanopt_ascent, plain_objective(posed, *weights), posed.start, goal)
    single = posed.in_float32()
    single_ascent = partial(pymanopt_ascent, plain_objective(single, *weights), single.start, goal)

    def seconds(setting: Any) -> float:
        start = time.process_time()
        return time.process_time() - start if plain_ascent(setting) >= goal else np.inf

    first_step = np.linalg.norm(problem.solve(1, 0).point.atoms - problem.start.atoms)
    best = min(settings(float(first_step)), key=seconds)

    def our_fit(ours: TADL) -> float:
        return ours.fit(X, y).objective_[-1]

    def plain_fit() -> float:
        posed = plain_pose()
        return pymanopt_ascent(plain_objective(posed, *weights), posed.start, goal, best)

    quality = "objective {:.4f}".format
    for what, ours in (
        ("TADL fit, ridge given", TADL(n_atoms=n_atoms, ridge=model.ridge_)),
        ("TADL fit and choice of ridge", model),
    ):
        yield Race(
            f"{what}, {job}",
            partial(our_fit, ours),
            {"NumPy and pymanopt, ridge given": Rival(plain_fit)},
            quality,
            repeats=3,
        )
    yield Race(
        f"TADL ascent alone, {job}",
        lambda: problem.solve(model.max_iter, model.tol).values[-1],
        {
            "pymanopt, NumPy gradient": Rival(partial(plain_ascent, best)),
            "pymanopt, NumPy gradient in float32 like ours": Rival(partial(single_ascent, best)),
            "pymanopt, our compiled gradient": Rival(
                partial(pymanopt_ascent, problem.objective, problem.start, goal, best)
            ),
        },
        quality,
        repeats=3,
    )


def predicting(
    name: str, ours: TADL, rivals: dict[str, Any], queries: Floats, truth: Ints
) -> Iterator[Race]:
    """Race fitted models on all the queries, and on 100 of them one at a time."""

    def singly(model: Any) -> Ints:
        return np.concatenate([model.predict(query[None]) for query in queries[:100]])

    job = f"{name}, {len(ours.dictionary_)} atoms{'' if ours.block_weight else ', embedding only'}"
    runs = {f"{len(queries)} queries": lambda model: model.predict(queries)}
    if ours.n_atoms == TADL().n_atoms:
        runs["100 single queries"] = singly
    for what, run in runs.items():
        yield Race(
            f"TADL predict, {what}, {job}",
            partial(run, ours),
            {rival: Rival(partial(run, model)) for rival, model in rivals.items()},
            lambda labels: f"{np.mean(labels == truth[: len(labels)]):.1%}",
            repeats=3,
        )


def scoring(name: str, ours: TADL, rival: DPL, queries: Floats, truth: Ints) -> Race:
    """Race the scores, which unlike TADL's labels are all in double precision."""
    return Race(
        f"TADL scores in float64, {len(queries)} queries, {name}, {len(ours.dictionary_)} atoms",
        partial(ours.class_scores, queries),
        {"DPL, as many atoms": Rival(partial(rival.class_scores, queries))},
        lambda scores: f"{np.mean(scores.argmax(axis=1) == truth):.1%}",
        repeats=3,
    )


def linear_svm(name: str, model: ADLSVM, X: Floats, y: Ints) -> Race:
    """Race ADL+SVM's classifier against both of LIBLINEAR's solvers, to about one objective."""
    codes = model._encode(unit_rows(model._lifted(X)))
    signs = np.where(y[:, None] == np.unique(y), 1.0, -1.0)

    def peer(**options: Any) -> tuple[Floats, Floats]:
        svm = LinearSVC(C=model.C, random_state=0, **options).fit(codes, y)
        return svm.coef_, svm.intercept_

    def quality(result: tuple[Floats, Floats]) -> str:
        weights, intercepts = result
        loss = np.sum(np.maximum(1.0 - signs * (codes @ weights.T + intercepts), 0.0) ** 2)
        penalty = (np.sum(weights**2) + intercepts @ intercepts) / 2
        return f"objective {penalty + model.C * loss:.1f}"

    rivals = {
        "LinearSVC, dual": Rival(partial(peer, dual=True, tol=1e-2)),
        "LinearSVC, primal": Rival(partial(peer, dual=False, tol=1e-3)),
    }
    return Race(f"Linear SVM, {name}", partial(fit_svm, codes, y, model.C), rivals, quality, 3)


def races(data: Path) -> Iterator[Race]:
    """Yield the races on YaleB and Scene15; 50 atoms a class is the paper's size for the latter."""
    for name, per_class, sizes, n_atoms, sparlow in (
        ("YaleB", 32, [10], 30, SparLow(n_atoms=15, alpha=0.005)),
        ("Scene15", 100, [10, 50], 50, SparLow(n_atoms=50)),
    ):
        dataset = load_dataset(name.lower(), data)
        X = unit_rows(random_faces(dataset.X, 504) if name == "YaleB" else dataset.X)
        y = np.unique(dataset.y, return_inverse=True)[1]
        train, test = PerClass(per_class, n_splits=1).splits(dataset)[0]
        test = np.random.default_rng(0).permutation(test)
        dpl = DPL(n_atoms=n_atoms)
        rivals = {
            f"DPL, {n_atoms * (y.max() + 1)} atoms": dpl,
            "ADL+SVM": ADLSVM(),
            "SparLow": sparlow,
        }
        with threadpool_limits(1):
            for model in rivals.values():
                model.fit(X[train], y[train])
            yield linear_svm(name, rivals["ADL+SVM"], X[train], y[train])
            for size in sizes:
                yield from fitting(name, X[train], y[train], size)
                ours = TADL(n_atoms=size).fit(X[train], y[train])
                yield from predicting(name, ours, rivals, X[test], y[test])
                if size != TADL().n_atoms:
                    yield scoring(name, ours, dpl, X[test], y[test])
                    ours = TADL(n_atoms=size, block_weight=0).fit(X[train], y[train])
                    yield from predicting(name, ours, rivals, X[test], y[test])
