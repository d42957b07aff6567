"""K-means, dictionary learning and KA-TSC, on the pairs of domains of its study."""

import tracemalloc
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import spams
from sklearn.cluster import KMeans
from sklearn.decomposition import MiniBatchDictionaryLearning
from sklearn.exceptions import ConvergenceWarning

from benchmarks.peers.race import Race, Rival
from benchmarks.workloads.transfer import clustered_rows
from fastsets._core.arrays import squared_distances
from fastsets.datasets import Dataset, load_dataset
from fastsets.solvers.kmeans import kmeans
from fastsets.solvers.lasso.solver import lasso_gram
from fastsets.studies.papers.ka_tsc import STUDY
from fastsets.studies.running.features import with_features
from fastsets.transfer import KATSC, SC, learn_dictionary
from fastsets.typing import Floats

N_ATOMS, ALPHA = 128, 0.2


def _kmeans_race(X: Floats, n_clusters: int) -> Race:
    single = X.astype(np.float32)  # Both peers are fastest on float32.

    def with_faiss() -> Floats:
        model = faiss.Kmeans(X.shape[1], n_clusters, min_points_per_centroid=1)
        model.train(single)
        model.assign(single)
        return model.centroids

    return Race(
        f"`kmeans`, {X.shape[0]} x {X.shape[1]}, {n_clusters} clusters",
        lambda: kmeans(X, n_clusters)[0],
        {
            "scikit-learn `KMeans`": Rival(
                lambda: KMeans(n_clusters, n_init=1, random_state=0).fit(single).cluster_centers_
            ),
            "faiss": Rival(with_faiss),
        },
        lambda centers: f"inertia {squared_distances(X, centers).min(axis=1).sum():.1f}",
    )


def _dictionary_races(X: Floats) -> Iterator[Race]:
    """Peers stop at about our objective or above it; SPAMS is fastest with batches near 128."""

    def objective(atoms: Floats) -> str:
        codes = lasso_gram(atoms @ atoms.T, X @ atoms.T, ALPHA).codes
        value = 0.5 * np.sum((X - codes @ atoms) ** 2) + ALPHA * np.abs(codes).sum()
        return f"objective {value:.1f}"

    def ours(n_iter: int) -> Floats:
        return learn_dictionary(X, N_ATOMS, alpha=ALPHA, n_iter=n_iter).dictionary

    def with_spams(n_batches: int) -> Floats:
        options = {"K": N_ATOMS, "lambda1": ALPHA, "batchsize": 128, "iter": n_batches}
        return spams.trainDL(X.T, numThreads=1, verbose=False, **options).T

    def with_scikit_learn() -> Floats:
        model = MiniBatchDictionaryLearning(
            N_ATOMS, alpha=ALPHA, max_iter=3, tol=0, fit_algorithm="cd", random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(X).components_

    job = f"`learn_dictionary`, {X.shape[0]} x {X.shape[1]}, {N_ATOMS} atoms"
    rivals = {
        "`spams.trainDL`": Rival(partial(with_spams, 140)),
        "scikit-learn `MiniBatchDictionaryLearning`": Rival(with_scikit_learn),
    }
    yield Race(f"{job}, 3 iterations", partial(ours, 3), rivals, objective, repeats=3)
    rivals = {"`spams.trainDL`": Rival(partial(with_spams, 80))}
    yield Race(f"{job}, 1 iteration", partial(ours, 1), rivals, objective, repeats=3)


def _growth_race() -> Race:
    def fit(n_rows: int) -> str:
        y = np.arange(n_rows // 2) % 10
        tracemalloc.start()
        source, target = clustered_rows(len(y)), clustered_rows(len(y), seed=1) + 0.03
        accuracy = np.mean(KATSC().fit(source, y, target).transduction_ == y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return f"accuracy {accuracy:.1%}, arrays peak at {peak / 1e6:.0f} MB"

    return Race(
        "`KATSC.fit`, 40,000 synthetic rows",
        partial(fit, 40_000),
        {"a tenth of the rows (0.1 is linear)": Rival(partial(fit, 4000))},
        str,
        repeats=1,
    )


def _fit_race(title: str, pair: Dataset) -> Race:
    is_source = np.asarray(pair.is_train)
    domains = pair.X[is_source], pair.y[is_source], pair.X[~is_source]
    return Race(
        f"`KATSC.fit`, {title}",
        lambda: KATSC().fit(*domains),
        {"our `SC.fit`": Rival(lambda: SC().fit(*domains))},
        lambda model: f"accuracy {np.mean(model.transduction_ == pair.y[~is_source]):.1%}",
        repeats=3,
    )


def races(data: Path) -> Iterator[Race]:
    for title in "USPS→MNIST", "A→C", "COIL1→COIL2":
        task = STUDY.task(title)
        pair = with_features(task, load_dataset(task.data, data))
        if title == "USPS→MNIST":
            shuffled = np.random.default_rng(0).permutation(pair.X)
            yield _kmeans_race(shuffled, N_ATOMS)
            yield _kmeans_race(shuffled, 10)
            yield from _dictionary_races(shuffled)
        yield _fit_race(title, pair)
    yield _growth_race()
