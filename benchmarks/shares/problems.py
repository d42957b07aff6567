"""Pairs of domains, and the ways to thin their classes."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_digits
from sklearn.preprocessing import normalize, scale

from fastsets import SphericalPCA
from fastsets.datasets import load_dataset
from fastsets.typing import Array, Floats, Ints

#: The pairs on which the defaults were chosen.
TUNED = [
    *("coil1-coil2", "caltech-amazon", "voc-msrc", "usps-mnist", "mnist-usps"),
    *("msrc-voc", "amazon-webcam", "webcam-dslr"),
]
#: Keep these out of any tuning.
UNSEEN = ["coil2-coil1", "amazon-caltech", "dslr-webcam", "caltech-dslr", "blurred", "lighting"]
_HISTOGRAMS = ("amazon", "caltech", "dslr", "webcam")


class Problem(NamedTuple):
    """Both domains, ready for fitting, and the target's labels for scoring."""

    source: Floats
    labels: Array
    target: Floats
    truth: Array


@cache
def _domains(pair: str) -> tuple[Floats, Array, Array]:
    """Return the rows, their labels, and which belong to the source."""
    if pair == "blurred":
        digits = load_digits()
        X, is_source = digits.images, np.arange(len(digits.images)) < 900
        X[~is_source] = gaussian_filter(X[~is_source], (0, 1, 1))
        return X.reshape(len(X), -1), digits.target, is_source
    if pair == "lighting":
        faces = load_dataset("yaleb")
        faces = faces.subset(np.isin(faces.y, np.unique(faces.y)[:15]))
        left, right = (half.sum(axis=(1, 2)) for half in np.split(faces.X.astype(float), 2, axis=2))
        return faces.X.reshape(len(faces), -1).astype(float), faces.y, left > right
    data = load_dataset(pair)
    return data.X.reshape(len(data), -1).astype(float), data.y, np.asarray(data.is_train)


def _thinned(labels: Array, weights: Floats, rng: np.random.Generator) -> Ints:
    """Return the most rows whose classes have sizes in proportion to the shuffled ``weights``."""
    members = [np.flatnonzero(labels == label) for label in rng.permutation(np.unique(labels))]
    unit = min(len(rows) / weight for rows, weight in zip(members, weights, strict=True) if weight)
    sizes = np.ceil(unit * weights - 1e-9).astype(int)
    return np.concatenate([rng.permutation(r)[:n] for r, n in zip(members, sizes, strict=True)])


#: For a number of classes, their relative sizes.
SHIFTS: dict[str, Callable[[int, np.random.Generator], Floats]] = {
    "one class at 60%": lambda n, rng: np.r_[1.5 * (n - 1), np.ones(n - 1)],
    "half the classes": lambda n, rng: 1.0 * (np.arange(n) < n / 2),
    "two classes": lambda n, rng: 1.0 * (np.arange(n) < 2),
    "20:1 tail": lambda n, rng: np.geomspace(20, 1, n),
    "random shares": lambda n, rng: rng.dirichlet(np.ones(n)),
    "10:1 source": lambda n, rng: np.geomspace(10, 1, n),
}


def problem(pair: str, shift: str | None, seed: int, n_classes: int | None = None) -> Problem:
    """Thin one domain by ``shift``, if any, and only then prepare the features as the study does.

    With ``n_classes``, both domains first lose all but that many classes.
    """
    X, y, is_source = _domains(pair)
    rng = np.random.default_rng([seed, crc32(f"{pair} {shift}".encode())])
    classes = rng.permutation(np.unique(y))[:n_classes]
    rows = [np.flatnonzero(np.isin(y, classes) & side) for side in (is_source, ~is_source)]
    if shift is not None:
        side = 0 if shift.endswith("source") else 1
        rows[side] = rows[side][_thinned(y[rows[side]], SHIFTS[shift](len(classes), rng), rng)]
    domains = [X[kept] for kept in rows]
    if pair.startswith(_HISTOGRAMS):
        domains = [scale(normalize(domain, "l1")) for domain in domains]
    source, target = np.split(SphericalPCA().fit_transform(np.vstack(domains)), [len(rows[0])])
    return Problem(source, y[rows[0]], target, y[rows[1]])
