"""RMKL-RFE and the image transformers against scikit-image, pyRiemann and scikit-learn."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from pyriemann.geometry.mean import mean_riemann
from skimage.exposure import equalize_hist
from skimage.feature import hog, local_binary_pattern

from benchmarks.peers import multikernel_reference as reference
from benchmarks.peers.features_races import off_by
from benchmarks.peers.race import Race, Rival
from fastsets.datasets import load_dataset
from fastsets.features import HOG, LBP, Equalize, RegionCovariance, Resize
from fastsets.geometry import spd_mean, tangent_vectors
from fastsets.multikernel import RMKLRFE, KernelRFE
from fastsets.studies.protocols import Fraction
from fastsets.typing import Array, Floats

N_ROUNDS = 6
PROTOCOLS = {
    "weather": Fraction(0.7, per_class=125, n_splits=1),
    "brodatz": Fraction(0.7, n_classes=24, n_splits=1),
    "car-logos": Fraction(0.7, n_splits=1),
}


def pillow_resize(images: Array, size: int) -> Array:
    """Resize grey images without rounding, unless they have that size."""
    if images.shape[1:3] == (size, size):
        return images
    pictures = (Image.fromarray(image) for image in images.astype(np.float32))
    return np.array([picture.resize((size, size), Image.BILINEAR) for picture in pictures])


def pipeline_races(name: str, data: Path) -> Iterator[Race]:
    """Race seven fits and a prediction, from images and from ready descriptors."""
    dataset = load_dataset(name, data)
    ((train, test),) = PROTOCOLS[name].splits(dataset)
    images, y, queries = dataset.X[train], dataset.y[train], dataset.X[test]

    def describe() -> list[tuple[Floats, Floats]]:
        return [reference.describe(pillow_resize(X, 40), np.ptp(images)) for X in (images, queries)]

    def peer(described: list[tuple[Floats, Floats]]) -> Array:
        return reference.classify(described[0], y, described[1], N_ROUNDS)[0]

    described = (histograms, matrices), (query_histograms, query_matrices) = describe()
    expected = peer(described)

    def quality(labels: Array) -> str:
        accuracy, n_same = np.mean(labels == dataset.y[test]), np.sum(labels == expected)
        return f"{accuracy:.1%} right, {n_same} of {len(test)} as the peer"

    def from_descriptors() -> Array:
        mean = spd_mean(matrices)
        X = np.hstack([histograms, tangent_vectors(matrices, mean)])
        model = KernelRFE(n_rounds=N_ROUNDS, tangent_start=reference.N_BINS).fit(X, y)
        return model.predict(np.hstack([query_histograms, tangent_vectors(query_matrices, mean)]))

    job = f"RMKL-RFE, {name}, {len(train)} + {len(test)} images"
    yield Race(
        f"{job}, to predictions",
        lambda: RMKLRFE(n_rounds=N_ROUNDS).fit(images, y).predict(queries),
        {"scikit-image + pyRiemann + scikit-learn": Rival(lambda: peer(describe()))},
        quality,
    )
    yield Race(
        f"{job}, without feature extraction",
        from_descriptors,
        {"pyRiemann + scikit-learn": Rival(lambda: peer(described))},
        quality,
    )


def block_lbp(images: Array) -> Floats:
    """Return the features of ``LBP()`` from scikit-image's codes."""
    with warnings.catch_warnings(action="ignore"):
        codes = np.array([local_binary_pattern(image, 8, 1, "nri_uniform") for image in images])
    codes = codes[:, 1:-1, 1:-1].astype(int)
    side = codes.shape[1]
    bands = np.repeat(np.arange(4), np.diff(np.arange(5) * side // 4))
    blocks = 4 * bands[:, None] + bands + 16 * np.arange(len(images))[:, None, None]
    counts = np.bincount((59 * blocks + codes).ravel(), minlength=944 * len(images)).reshape(-1, 59)
    return np.sqrt(counts / counts.sum(axis=1, keepdims=True)).reshape(len(images), -1)


def part_races(data: Path) -> Iterator[Race]:
    """Race the transformers and the Riemannian mean."""
    tiles = load_dataset("brodatz", data).X[:400]
    crops = np.ascontiguousarray(tiles[:, :32, :32])
    matrices = RegionCovariance().fit_transform(load_dataset("weather", data).X)
    jobs = [
        ("Resize, 400 images, 64 to 40", Resize(40).transform, tiles, "Pillow",
         lambda X: pillow_resize(X, 40)),
        ("Equalize, 400 images of 32x32", Equalize().transform, crops, "scikit-image",
         lambda X: np.array([equalize_hist(image) for image in X])),
        ("LBP, 400 images of 32x32", LBP().transform, crops, "scikit-image", block_lbp),
        ("HOG, 400 images of 32x32", HOG().transform, crops, "scikit-image",
         lambda X: np.array([hog(image, 9, (4, 4), (2, 2)) for image in X])),
        (f"Riemannian mean, {len(matrices)} of 10x10", spd_mean, matrices, "pyRiemann",
         mean_riemann),
    ]  # fmt: skip
    for job, ours, X, name, theirs in jobs:
        expected = theirs(X)
        yield Race(
            job,
            lambda ours=ours, X=X: ours(X),
            {name: Rival(lambda theirs=theirs, X=X: theirs(X))},
            off_by(expected),
            repeats=3,
        )


def races(data: Path) -> Iterator[Race]:
    """Yield all the races of this family."""
    for name in PROTOCOLS:
        yield from pipeline_races(name, data)
    yield from part_races(data)
