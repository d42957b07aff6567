"""Small calls on embedded data that between them reach the compiled code.

A job is one line of text. As a program, this module is a helper: it reads jobs from standard
input and answers each with one line, which is empty unless the job failed.
"""

import gc
import inspect
import os
import signal
import sys
import threading
from collections.abc import Callable, Collection
from contextlib import redirect_stdout
from functools import cache
from queue import SimpleQueue
from typing import Any

import numpy as np

import fastsets
from fastsets import datasets
from fastsets.base import Estimator, ImageClassifier, SetClassifier
from fastsets.features.transformer import ThreadedTransformer
from fastsets.sets.search.gallery import GalleryEstimator
from fastsets.studies import Method, PerClass, Study, Task, load_study, study_names
from fastsets.studies.inputs import input_kind, suits
from fastsets.studies.methods import resolve_method
from fastsets.studies.running.trial import Trial
from fastsets.studies.workload import workload


@cache
def _digits(kind: str) -> datasets.Dataset:
    if kind == "sets":
        return datasets.digit_sets()
    return datasets.digit_images(8) if kind == "images" else datasets.digit_vectors(8)


def _fit_and_predict(trial: Trial) -> None:
    trial.fit()
    trial.predict()


def _run_method(kind: Any, name: str) -> None:
    data, protocol = _digits(kind), PerClass(5)
    rows, task = protocol.splits(data)[0], Task(data.name, data, protocol)
    _fit_and_predict(Trial.on(data, rows, resolve_method(name, kind), task))


def _run_estimator(name: str) -> None:
    model = getattr(fastsets, name)()
    if isinstance(model, SetClassifier | GalleryEstimator):
        data = _digits("sets")
    elif isinstance(model, ImageClassifier | ThreadedTransformer | fastsets.VolterraFeatures):
        data = _digits("images")
    else:
        data = _digits("vectors")
    X, y = data.X[::2], data.y[::2]
    if name == "KernelEnsembleSVM":
        X = np.dstack([X @ X.T, np.eye(len(X))])
    target = {"X_target": X} if "X_target" in inspect.signature(model.fit).parameters else {}
    model.fit(X, y, **target)
    for use in "predict", "transform", "kneighbors":
        if hasattr(model, use):
            getattr(model, use)(X)


def _set_functions() -> None:
    # Long sets of few features, and short sets of many, take different paths.
    for shape in (6, 8, 200), (6, 40, 8):
        sets = np.random.default_rng(0).normal(size=shape)
        for space in "euclidean", "spd", "grassmann":
            fastsets.set_distances(sets, space=space)
        fastsets.match_sets(sets[0], sets[1])
    for model in fastsets.RNP(), fastsets.RSR():
        model.fit(sets, np.arange(len(sets)) % 2).predict(sets)


def _vector_functions() -> None:
    X = _digits("vectors").X
    X = X / np.linalg.norm(X, axis=1, keepdims=True)
    fastsets.kmeans(X, 5)
    fastsets.learn_dictionary(X, 16, alpha=0.05)
    for atoms in X[:16], np.random.default_rng(0).normal(size=(3000, X.shape[1])) / 12:
        for samples in X, X[:1]:
            fastsets.sparse_encode(samples, atoms, alpha=0.05)


def _matrix_functions() -> None:
    for order in 4, 16, 80:
        factors = np.random.default_rng(0).normal(size=(20, order, 2 * order))
        matrices = factors @ factors.swapaxes(1, 2) / order
        for name in "spd_exp", "spd_kernel", "spd_log", "spd_mean", "tangent_vectors":
            getattr(fastsets, name)(matrices)
        scales = np.geomspace(1, 1e-4, order)  # Ill-conditioned matrices take another path.
        fastsets.spd_mean(scales[:, None] * matrices * scales)


def _image_functions() -> None:
    for colour in False, True:
        images = datasets.photo_textures(2, 2, colour=colour).X
        for pixels in images, images.astype(np.float32), np.sqrt(images / 255):
            for name in "Resize", "Equalize", "LBP", "HOG", "RegionCovariance":
                getattr(fastsets, name)().fit_transform(pixels)


_FUNCTIONS: dict[str, Callable[[], None]] = {
    "sets": _set_functions,
    "vectors": _vector_functions,
    "matrices": _matrix_functions,
    "images": _image_functions,
}


def _estimator_names() -> list[str]:
    public = {name: getattr(fastsets, name) for name in dir(fastsets)}
    names = [n for n, p in public.items() if inspect.isclass(p) and issubclass(p, Estimator)]
    names.remove("Embed")  # It runs the user's network.
    return sorted(names, key=lambda name: public[name].__module__)


def _declared_methods() -> list[Method]:
    return [method for name in study_names() for method in load_study(name).methods]


def study_jobs(study: Study, kinds: Collection[Any]) -> list[str]:
    """Return the jobs for those methods of a study that are ours; helpers run no user's code."""
    ours = {method.name for method in _declared_methods()} | set(dir(fastsets))
    jobs = (
        f"method {kind} {method.name}"
        for method in study.methods
        for kind in sorted(kinds)
        if method.name in ours and suits(method, kind)
    )
    return list(dict.fromkeys(jobs))


def all_jobs() -> list[str]:
    """Return the jobs for every paper's methods and every public estimator and function."""
    jobs = [
        *(f"method {input_kind(method)} {method.name}" for method in _declared_methods()),
        *(f"paper {name}" for name in study_names()),
        *(f"estimator {name}" for name in _estimator_names()),
        *(f"functions {name}" for name in _FUNCTIONS),
    ]
    return list(dict.fromkeys(jobs))


def run_job(job: str) -> None:
    """Make a job's calls."""
    match job.split(" ", 2):
        case "method", kind, name:
            _run_method(kind, name)
        case "paper", name:
            _fit_and_predict(workload(name, load_study(name).proposed))
        case "estimator", name:
            _run_estimator(name)
        case "functions", name:
            _FUNCTIONS[name]()
        case _:
            raise ValueError(f"Unknown job {job!r}.")


def _serve() -> None:
    jobs: SimpleQueue[str] = SimpleQueue()

    def read() -> None:
        for line in sys.stdin:
            jobs.put(line.strip())
        os._exit(0)  # The pipe closes when the parent ends, even if it is killed.

    if callable(signal.getsignal(signal.SIGINT)):
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.freeze()  # What was imported stays, so the collector need not walk it.
    threading.Thread(target=read, daemon=True).start()
    while True:
        answer = ""
        try:
            with redirect_stdout(sys.stderr):
                run_job(jobs.get())
        except Exception as error:
            answer = " ".join(f"{type(error).__name__}: {error}".split())
        print(answer, flush=True)


if __name__ == "__main__":
    _serve()
