"""The jobs of the public estimators and functions."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV

import fastsets
from benchmarks.survey.inputs import IMAGES, MATRICES, SETS, VECTORS, Kind, Problem, Shape
from benchmarks.survey.job import Call, Calls, Job
from fastsets.base import Estimator, ImageClassifier, SetClassifier
from fastsets.features.transformer import ThreadedTransformer
from fastsets.sets.search.gallery import GalleryEstimator
from fastsets.typing import Floats

N_ATOMS = 128


def _products(problem: Problem, width: int) -> Call:
    X, queries = (samples.reshape(-1, width) for samples in (problem.X, problem.queries))
    return lambda: (X @ X.T, queries @ X.T)


def _row_products(problem: Problem) -> Call:
    return _products(problem, problem.X.shape[-1])


def _image_products(problem: Problem) -> Call:
    return _products(problem, problem.X[0].size)


def _copy(problem: Problem) -> Call:
    return lambda: (problem.X.copy(), problem.queries.copy())


def _eigenvectors(problem: Problem) -> Call:
    return partial(np.linalg.eigh, problem.X)


def _atom_products(problem: Problem) -> Call:
    return partial(np.matmul, problem.X, problem.X[:N_ATOMS].T.copy())


def _kernel_stacks(problem: Problem) -> Problem:
    def stack(rows: Floats) -> Floats:
        squares = cdist(rows, problem.X, "sqeuclidean")
        return np.dstack([np.exp(-squares), np.exp(-4 * squares), 1 - squares / 2])

    return Problem(stack(problem.X), problem.y, stack(problem.queries))


def _estimator_calls(estimator: Callable[..., Any], problem: Problem, n_jobs: int | None) -> Calls:
    model = estimator(n_jobs=n_jobs) if n_jobs else estimator()
    X, y, queries = _kernel_stacks(problem) if estimator is fastsets.KernelEnsembleSVM else problem
    if hasattr(model, "kneighbors"):
        fit, apply = partial(model.fit, X), partial(model.kneighbors, return_distance=False)
    elif not hasattr(model, "predict"):
        fit, apply = partial(model.fit_transform, X, y), model.transform
    elif "X_target" in inspect.signature(model.fit).parameters:
        fit, apply = partial(model.fit, X, y, X_target=queries), model.predict
    else:
        fit, apply = partial(model.fit, X, y), model.predict
    return Calls(fit, partial(apply, queries), partial(apply, queries[:1]))


def _estimator_job(estimator: type[Estimator]) -> Job:
    if issubclass(estimator, SetClassifier | GalleryEstimator):
        kind, floor = SETS, _row_products
    elif issubclass(estimator, ThreadedTransformer):
        kind, floor = replace(IMAGES, axes=("samples", "features")), _copy
    elif issubclass(estimator, ImageClassifier | fastsets.VolterraFeatures):
        kind, floor = IMAGES, _image_products
    elif estimator in (fastsets.KernelRFE, fastsets.KernelEnsembleSVM):
        # They are cubic in the samples, and take as many as their image classifier.
        kind = replace(VECTORS, usual=replace(IMAGES.usual, features=VECTORS.usual.features))
        floor = _row_products
    else:
        kind, floor = VECTORS, _row_products
    threaded = "n_jobs" in estimator().get_params()
    return Job(estimator.__name__, kind, partial(_estimator_calls, estimator), floor, threaded)


def _function_job(
    name: str,
    kind: Kind,
    floor: Callable[[Problem], Call],
    arguments: Callable[[Problem], tuple[Any, ...]] = lambda problem: (problem.X,),
    **options: Any,
) -> Job:
    """``name`` is that of the function, then anything that tells its jobs apart."""
    function = getattr(fastsets, name.split()[0])

    def prepare(problem: Problem, n_jobs: int | None) -> Calls:
        threads = {"n_jobs": n_jobs} if n_jobs else {}
        return Calls(partial(function, *arguments(problem), **options, **threads))

    return Job(name, kind, prepare, floor, "n_jobs" in inspect.signature(function).parameters)


def _ridge_search(problem: Problem, n_jobs: int | None) -> Calls:
    grid = {"ridge": np.logspace(-5, 2, 8)}
    search = GridSearchCV(fastsets.DSRID(n_jobs=n_jobs), grid, cv=2, refit=False)

    def run() -> object:
        with fastsets.reuse_distances():
            return search.fit(problem.X, problem.y)

    return Calls(run)


def jobs() -> Iterator[Job]:
    """Yield a job for each estimator and for each function that computes."""
    for name in fastsets.__all__:
        if name == "Embed":  # Its time is that of the user's network, which needs PyTorch.
            continue
        if inspect.isclass(public := getattr(fastsets, name)) and issubclass(public, Estimator):
            yield _estimator_job(public)

    sets, vectors = replace(SETS, axes=SETS.axes[:3]), replace(VECTORS, axes=VECTORS.axes[:2])
    for space in ("euclidean", "spd", "grassmann"):
        yield _function_job(f"set_distances ({space})", sets, _row_products, space=space)
    # At these sizes the default search is exhaustive. Under 256 sets a shortlist is too.
    many = replace(SETS, usual=Shape(600, 64, 30, 10), axes=("samples", "features"))
    shortlist = partial(_estimator_calls, partial(fastsets.NearestSets, algorithm="shortlist"))
    yield Job("NearestSets (shortlist)", many, shortlist, threaded=True)
    yield Job("reuse_distances", replace(SETS, axes=("features",)), _ridge_search, _row_products)
    yield _function_job(
        "match_sets",
        replace(SETS, axes=("length", "features")),
        lambda problem: _row_products(Problem(problem.X[:2], problem.y, problem.queries[:0])),
        lambda problem: tuple(problem.X[:2]),
    )
    yield _function_job(
        "sparse_encode", vectors, _atom_products, lambda p: (p.X, p.queries[:N_ATOMS]), alpha=0.05
    )
    yield _function_job(
        "learn_dictionary",
        vectors,
        _atom_products,
        lambda problem: (problem.X, min(N_ATOMS, len(problem.X) // 2)),
        alpha=0.05,
    )
    yield _function_job("kmeans", VECTORS, _atom_products, lambda p: (p.X, int(p.y.max()) + 1))
    for name in ("spd_exp", "spd_kernel", "spd_log", "spd_mean", "tangent_vectors"):
        yield _function_job(name, MATRICES, _eigenvectors)
