"""The features of single images on which SetFusion compares sets. None of them uses labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse
from scipy.linalg import cholesky, solve_triangular
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils import get_tags

from fastsets._core.arrays import unit_rows
from fastsets._core.stacks import Ragged, even_runs
from fastsets._core.threads import thread_map
from fastsets.base import is_pipeline
from fastsets.errors import InputError
from fastsets.features.patches import PatchFeatures
from fastsets.sets.baselines._safeguards.lift import Lift
from fastsets.sets.weighing.frames import sample_images
from fastsets.typing import Array, Floats
from fastsets.validation import check_matrix

INPUTS = ("raw", "standardised", "whitened", "patches", "whitened patches")
PARENTS = {"whitened": "raw", "whitened patches": "patches"}
#: Whitening adds this share of the mean eigenvalue to the covariance.
SHRINKAGE = 0.3
# The covariance is estimated from at most this many images. With too few images or too many
# features for a full matrix, it is kept as a low-rank factor.
_MOST_IMAGES, _MOST_FEATURES, _MOST_RANK = 8192, 2048, 512
_RUN_IMAGES, _PATCH_SIZE = 1024, 6

Shape = tuple[int, ...] | None


@dataclass(frozen=True)
class UnitLength:
    """Scales every image to unit length, which makes its brightness irrelevant.

    A ``lift`` comes first where that would lose too much: with few features, or far from zero.
    """

    lift: Lift | None = None

    def transform(self, rows: Floats) -> Floats:
        """Return the scaled rows."""
        return unit_rows(self.lift([rows])[0] if self.lift else rows)


@dataclass(frozen=True)
class Standardiser:
    """Centres and scales features; the pixels of images share one scale."""

    mean: Floats
    scale: Floats

    @classmethod
    def fit(cls, sets: Sequence[Floats], shape: Shape) -> Self:
        """Measure the mean and deviation, with every set weighing the same."""
        mean = np.mean([images.mean(axis=0) for images in sets], axis=0)
        variance = np.mean([np.mean((images - mean) ** 2, axis=0) for images in sets], axis=0)
        scale = np.sqrt(np.full_like(mean, variance.mean()) if shape else variance)
        return cls(mean, np.where(scale > 1e-12 * np.abs(mean), scale, np.inf))

    def transform(self, rows: Floats) -> Floats:
        """Return the standardised rows; a feature that was constant becomes zero."""
        return (rows - self.mean) / self.scale


@dataclass(frozen=True)
class Whitener:
    """Damps the directions in which images vary within their sets, such as pose and light.

    Rows are multiplied by a root of ``(C + 0.3 mean(eig C) I)^-1``, for the pooled covariance ``C``
    within sets. That root is ``factor``, or with a ``basis``, ``I - basis' factor``.
    """

    mean: Floats
    factor: Array
    basis: Array | None

    @classmethod
    def fit(cls, sets: Sequence[Floats], rng: np.random.Generator) -> Self:
        """Estimate the covariance from a sample of the images."""
        means, width = [images.mean(axis=0) for images in sets], sets[0].shape[1]
        full = width <= min(max(sum(map(len, sets)), _MOST_RANK), _MOST_FEATURES)
        chosen = sample_images(sets, _MOST_IMAGES if full else _MOST_RANK, rng)
        rows = np.concatenate([s[c] - m for s, c, m in zip(sets, chosen, means, strict=True)])
        # The ridge becomes 1. Images have unit length, so less spread than this is rounding.
        total = np.vdot(rows, rows)
        rows *= np.sqrt(width / (SHRINKAGE * total)) if total > 1e-24 * len(rows) else 0.0
        gram = rows.T @ rows if full else rows @ rows.T
        identity, mean = np.eye(len(gram)), np.mean(means, axis=0)
        root = cholesky(gram + identity, check_finite=False)
        if full:
            return cls(mean, solve_triangular(root, identity).astype(np.float32), None)
        # A square root of Woodbury's identity.
        factor = solve_triangular(root, solve_triangular(root + identity, identity, trans="T"))
        basis = rows.astype(np.float32)
        return cls(mean, factor.astype(np.float32) @ basis, basis)

    def transform(self, rows: Floats) -> Floats:
        """Return whitened rows of unit length."""
        centred = (rows - self.mean).astype(np.float32)
        if self.basis is None:
            return unit_rows((centred @ self.factor).astype(np.float64))
        return unit_rows((centred - centred @ self.basis.T @ self.factor).astype(np.float64))


@dataclass(frozen=True)
class Transformed:
    """A fitted scikit-learn transformer, and the shape in which it takes an image."""

    transformer: Any
    shape: tuple[int, ...]

    @config_context(transform_output="default")
    def transform(self, rows: Floats) -> Floats:
        """Return a row of features for each image."""
        features = self.transformer.transform(rows.reshape(len(rows), *self.shape))
        features = features.toarray() if scipy.sparse.issparse(features) else np.asarray(features)
        name = f"The output of {type(self.transformer).__name__}"
        if len(features) != len(rows):
            raise InputError(f"{name} has {len(features)} rows for {len(rows)} images.")
        return check_matrix(features.reshape(len(rows), -1), name)


Step = UnitLength | Standardiser | Whitener | Transformed


def apply_steps(steps: Sequence[Step], sets: Sequence[Floats], n_jobs: int | None) -> list[Floats]:
    """Transform all images, a run of sets at a time."""

    def transform(run: slice) -> list[Floats]:
        stack = Ragged.pack(sets[run])
        rows = stack.rows
        for step in steps:
            rows = step.transform(rows)
        return Ragged(rows, stack.offsets).blocks()

    runs = even_runs(np.cumsum([0, *map(len, sets)]), _RUN_IMAGES)
    return [images for run in thread_map(transform, runs, n_jobs) for images in run]


def patch_shape(shape: Shape) -> Shape:
    """Return the shape in which ``PatchFeatures`` takes such images, if a patch fits in them."""
    if shape is None or shape[2:] not in ((), (1,), (3,)) or min(shape[:2]) < _PATCH_SIZE:
        return None
    return shape if shape[2:] == (3,) else shape[:2]


def _takes_images(transformer: Any) -> bool:
    while is_pipeline(transformer):
        transformer = transformer[0]
    return (
        hasattr(transformer, "__sklearn_tags__") and get_tags(transformer).input_tags.three_d_array
    )


@config_context(transform_output="default")
def fit_input(
    features: Any, sets: Sequence[Floats], shape: Shape, seed: int, n_jobs: int | None
) -> tuple[list[Step], list[Floats]]:
    """Fit one of ``INPUTS`` or a transformer; return its steps and the transformed sets.

    An input that has one of the ``PARENTS`` is given that one's sets.
    """
    rng = np.random.default_rng(seed)
    steps: list[Step]
    if not isinstance(features, str):
        taken = shape if shape and _takes_images(features) else (-1,)
        chosen = sample_images(sets, _MOST_IMAGES, rng)
        rows = np.concatenate([images[some] for images, some in zip(sets, chosen, strict=True)])
        transformer = clone(features)
        transformer.fit(rows.reshape(len(rows), *taken))
        steps = [Transformed(transformer, taken)]
    elif features == "standardised":
        steps = [Standardiser.fit(sets, shape)]
    elif features in PARENTS:
        steps = [Whitener.fit(sets, rng)]
    elif features == "patches" and (shape := patch_shape(shape)):
        # Large images keep about 32 patches a side.
        stride = max(2, min(shape[:2]) // 32)
        patches = PatchFeatures(patch_size=_PATCH_SIZE, stride=stride, random_state=seed)
        patches.fit([unit_rows(images).reshape(-1, *shape) for images in sets])
        steps = [UnitLength(), Transformed(patches, shape), UnitLength()]
    else:
        steps = [UnitLength(Lift.if_needed(list(sets)))]
    return steps, apply_steps(steps, sets, n_jobs)
