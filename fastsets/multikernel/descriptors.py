"""From images to the features of RMKL-RFE and its baselines.

A description is one row for each image, made without looking at the others. Features are learned
from descriptions, so each fold can have its own reference point at no further cost in pixels.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsets.base import ImageClassifier
from fastsets.errors import InputError
from fastsets.features.covariance import Palette
from fastsets.features.image_input import ImageInput
from fastsets.features.lbp import pattern_bins, pattern_histograms
from fastsets.features.pixels import resize
from fastsets.features.transformer import SHAPE, as_pair, to_grey
from fastsets.geometry.spd import TangentSpace, spd_log
from fastsets.multikernel.selection import FeatureMap
from fastsets.parameters import Rule
from fastsets.typing import Array, Floats

_N_POINTS, _RADIUS = 24, 3
N_BINS = _N_POINTS + 2
SIZE = Rule(
    f"an integer >= {2 * _RADIUS + 2} or a pair of them",
    lambda v: SHAPE.accepts(v) and min(as_pair(v)) >= 2 * _RADIUS + 2,
)


def covariances(descriptions: Floats) -> Floats:
    """Return the region covariances that follow the histograms in ``descriptions``."""
    size = math.isqrt(descriptions.shape[1] - N_BINS)
    return descriptions[:, N_BINS:].reshape(-1, size, size)


@dataclass(frozen=True)
class _TextureFeatures:
    kind: str
    space: TangentSpace | None = None

    def __call__(self, descriptions: Floats, tangents: Floats | None = None) -> Floats:
        if self.kind in ("covariance", "entries"):
            matrices = covariances(descriptions)
            entries = matrices[:, *np.triu_indices(matrices.shape[1])]
            return np.c_[descriptions[:, :N_BINS], entries] if self.kind == "entries" else entries
        if self.space is None:
            return descriptions
        if tangents is None:
            tangents = self.space.vectors(covariances(descriptions))
        return np.hstack([descriptions[:, :N_BINS], tangents]) if self.kind == "joint" else tangents


def learn_features(
    descriptions: Floats, kind: str = "joint", metric: str = "riemann"
) -> tuple[Floats, FeatureMap]:
    """Return the training images' features of one ``kind``, and the map for other images."""
    space = tangents = None
    if kind in ("joint", "tangent"):
        space, tangents = TangentSpace.at_mean(covariances(descriptions), metric)
    feature_map = _TextureFeatures(kind, space)
    return feature_map(descriptions, tangents), feature_map


class TextureClassifier(ImageClassifier):
    """A classifier of grey or colour images, which it brings to ``size`` and describes.

    Images may differ in size. If all the training images have one size, queries must have it too,
    since texture changes with scale.
    """

    size: int | tuple[int, int]
    n_jobs: int | None

    def _convert(self, X: Any, *, fitting: bool) -> ImageInput:  # type: ignore[override]
        images = ImageInput.read(X)
        if images.holds_sets:
            raise InputError(
                "X must hold images of shape (height, width) or (height, width, 3), got "
                f"{images.arrays[0].shape}."
            )
        shapes = {array.shape[1:3] for array in images.arrays}
        if fitting:
            self._only_shape = shapes.pop() if len(shapes) == 1 else None
            self._shape = as_pair(self.size)
        elif self._only_shape and (others := shapes - {self._only_shape}):
            raise InputError(
                f"X has images of shape {min(others)}, but {type(self).__name__} was fitted on "
                f"{self._only_shape} alone; put Resize before it to mix sizes."
            )
        return images

    def _describe_training(self, images: ImageInput, kind: str = "joint") -> Floats:
        """Fix how images are described, for features of ``kind``, and describe these."""
        self._kind, self._palette = kind, Palette.of(images)
        return self._describe(images)

    def _describe(self, images: ImageInput) -> Floats:
        def describe(batch: Array) -> Floats:
            batch = resize(batch, self._shape)
            grey = to_grey(batch)
            if self._kind == "pixels":
                return grey.reshape(len(grey), -1)
            labels = pattern_bins(grey, _N_POINTS, _RADIUS, rotation_invariant=True)
            if self._kind == "histogram":
                return pattern_histograms(labels, N_BINS)
            matrices = self._palette.covariances(batch, grey, labels, _N_POINTS)
            if self._kind == "logarithm":
                return spd_log(matrices)
            return np.hstack([pattern_histograms(labels, N_BINS), matrices.reshape(len(batch), -1)])

        return images.map(describe, self.n_jobs)
