"""The image-set baselines against pyRiemann, scikit-learn and the Gram product, on ETH-80."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from pyriemann.geometry.base import logm
from pyriemann.geometry.distance import pairwise_distance
from pyriemann.geometry.tangentspace import upper
from sklearn import config_context
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC

from benchmarks.peers.race import Race, Rival
from fastsets.base import SetClassifier
from fastsets.datasets import load_dataset
from fastsets.sets import AHISD, CDL, CHISD, DARG, DCC, HERML, MDA, MMD, RNP, RSR, SANP
from fastsets.typing import Floats, Ints


def covariances(sets: Floats) -> Floats:
    """Return ``C + 0.001 trace(C) I`` for each set."""
    centred = sets - sets.mean(axis=1, keepdims=True)
    matrices = centred.swapaxes(1, 2) @ centred / sets.shape[1]
    diagonals = np.einsum("ijj->ij", matrices)
    diagonals += 1e-3 * diagonals.sum(axis=1, keepdims=True)
    return matrices


def peer_cdl(train: Floats, y: Ints, test: Floats, form: str) -> Ints:
    """Classify the logarithms in the span of the training sets, which is far cheaper than all."""
    known, queries = (upper(logm(covariances(sets))) for sets in (train, test))
    span = KernelPCA(kernel="linear")
    known, queries = span.fit_transform(known), span.transform(queries)
    if form == "lda":
        model = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.01)
        return model.fit(known, y).predict(queries)
    model = PLSRegression(y.max(), scale=False).fit(known, np.eye(y.max() + 1)[y])
    return model.predict(queries).argmax(axis=1)


def svc_distances(train: Floats, test: Floats) -> Floats:
    """Return ``2 / |w|`` of a hard-margin SVC for each pair, with all products made at once."""
    n, width = train.shape[1:]
    train, test = (sets - sets.mean(axis=2, keepdims=True) for sets in (train, test))
    train, test = (sets / np.linalg.norm(sets, axis=2, keepdims=True) for sets in (train, test))
    crosses = (test.reshape(-1, width) @ train.reshape(-1, width).T).reshape(len(test), n, -1, n)
    train_grams, test_grams = (sets @ sets.swapaxes(1, 2) for sets in (train, test))
    sides, kernel = np.repeat([0, 1], n), np.empty((2 * n, 2 * n))
    distances = np.empty((len(test), len(train)))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for i, j in np.ndindex(distances.shape):
            kernel[:n, :n], kernel[n:, n:] = test_grams[i], train_grams[j]
            kernel[:n, n:], kernel[n:, :n] = crosses[i, :, j], crosses[i, :, j].T
            duals = SVC(kernel="precomputed", C=1e8).fit(kernel, sides).dual_coef_
            distances[i, j] = 2 / np.sqrt(np.abs(duals).sum())
    return distances


def races(data: Path) -> Iterator[Race]:
    dataset = load_dataset("eth80-20", data)
    sets = np.array([images.reshape(len(images), -1) for images in dataset.X], dtype=float)
    codes = np.unique(dataset.y, return_inverse=True)[1]
    train, y, test = sets[dataset.is_train], codes[dataset.is_train], sets[~dataset.is_train]

    def classify(model: SetClassifier) -> Ints:
        return clone(model).fit(train, y).predict(test)

    def accuracy(labels: Ints) -> str:
        return f"{np.mean(labels == codes[~dataset.is_train]):.1%} right"

    def mean_value(values: Floats) -> str:
        return f"mean {values.mean():.6g}"

    for form in ("lda", "pls"):
        yield Race(
            f"CDL-{form.upper()}, fit and predict 40 + 40 sets of 41 x 400",
            partial(classify, CDL(form=form)),
            {"pyRiemann + scikit-learn": Rival(partial(peer_cdl, train, y, test, form))},
            accuracy,
            repeats=3,
        )
    stein = Rival(lambda: pairwise_distance(covariances(train), metric="logdet", squared=True))
    yield Race(
        "Stein divergences of all pairs of 40 sets (a whole RSR fit)",
        lambda: RSR(unit_trace=False).fit(train, y).divergences_,
        {"pyRiemann": stein},
        mean_value,
        repeats=3,
    )
    yield Race(
        "CHISD, distances of 40 x 40 sets",
        lambda: CHISD().fit(train, y).distances(test),
        {"scikit-learn SVC per pair": Rival(partial(svc_distances, train, test))},
        mean_value,
        repeats=3,
    )
    images = sets.reshape(-1, sets.shape[2])
    floor = Rival(lambda: images @ images.T, judged=False)
    for kind in (AHISD, CHISD, SANP, RNP, DCC, MMD, MDA, RSR, CDL, HERML, DARG):
        yield Race(
            f"{kind.__name__}, fit and predict one ETH-80 split",
            partial(classify, kind()),
            {"Gram product of the 3280 images": floor},
            accuracy,
            repeats=3,
        )
