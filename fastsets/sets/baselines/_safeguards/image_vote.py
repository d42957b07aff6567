"""Labelling a set by its images, where it has too little spread to be described by it."""

import numpy as np

from fastsets._core.arrays import best_per_class, offsets_of, squared_distances, squared_lengths
from fastsets._core.linalg.blockwise import block_spreads
from fastsets._core.stacks import Ragged
from fastsets._core.tiles import pair_matrix
from fastsets.sets.baselines._descriptions.linear_patches import match_patches
from fastsets.sets.baselines._descriptions.runs import block_means
from fastsets.sets.baselines._safeguards.few_features import has_few_features
from fastsets.sets.baselines._safeguards.held_out import (
    held_out_error,
    held_out_rows,
)
from fastsets.typing import Array, Floats, Ints
from fastsets.validation import readonly

# Shares of a typical variance: below the first is noise, and above the second never is.
_FAINT, _CLEAR = 0.01, 0.2
# A set is short under this share of the training sets' length, but never past _LONG images.
_SHORT_SHARE, _LONG = 1 / 3, 12
# An error above this share of the error of guessing is little better than chance.
_POOR = 0.7


def _tile(left: Ragged, right: Ragged, diagonal: bool) -> Floats:
    squared = squared_distances(left.rows, right.rows)
    return match_patches(squared, left.offsets, right.offsets, "mean")


def _variances(sets: list[Floats]) -> Floats:
    sums = [block_spreads(readonly(images), np.array([0, len(images)]))[0] for images in sets]
    return np.divide(sums, [max(len(images) - 1, 1) for images in sets])


class ImageVote:
    """The training images, and the rule for which queries are compared with them directly.

    A query's distance to a training set is then the mean, over its images, of the squared distance
    to that set's nearest image, in units of the training images' total variance.
    """

    def __init__(self, sets: list[Floats], labels: Ints) -> None:
        self.origin = sets[0].mean(axis=0)  # Any point among the data protects precision.
        self.images, self.labels = self._shifted(sets), labels
        self.means, variances = block_means(self.images), _variances(sets)
        self.between = float(squared_lengths(self.means - self.means.mean(axis=0)).mean())
        self.within = float(np.median(variances))
        self.always = False

        # Training sets that hardly vary beside their telling means are still clips themselves.
        faint = _FAINT * self.within
        if variances.min() < _FAINT * self.between and self._means_tell():
            faint = _FAINT * max(self.within, self.between)
        quietest = variances[variances > faint].min(initial=np.inf)
        self.still = max(faint, min(_CLEAR * self.within, quietest / 2))

        width, length = sets[0].shape[1], float(np.median(self.images.lengths))
        self.short = min(_SHORT_SHARE * length, _LONG, width)
        self.few = has_few_features(sets)
        if not self.few:
            self.short = max(self.short, 3)
        thin = self._thin(self.images.lengths, variances)
        self.thin_classes = np.bincount(labels, ~thin) == 0

    def _shifted(self, sets: list[Floats]) -> Ragged:
        offsets = offsets_of([len(images) for images in sets])
        stack = Ragged(np.empty((offsets[-1], len(self.origin))), offsets)
        for images, block in zip(sets, stack.blocks(), strict=True):
            np.subtract(images, self.origin, out=block)
        return stack

    def _thin(self, lengths: Ints, variances: Floats) -> Array:
        return (lengths <= self.short) | (variances <= self.still)

    def _error_of_means(self, rows: Ints) -> float:
        return held_out_error(squared_distances(self.means[rows], self.means), rows, self.labels)

    def _error_of_chance(self) -> float:
        return 1 - float(np.mean(np.bincount(self.labels)[self.labels])) / len(self.labels)

    def _means_tell(self) -> bool:
        rows = held_out_rows(self.labels)
        return not len(rows) or self._error_of_means(rows) < _POOR * self._error_of_chance()

    def take_over_if_blind(self, distances: Floats) -> None:
        """Take all queries if the classes differ in their means rather than their spread.

        ``distances`` are the method's own, between the training sets. With many features learning
        can make much of poor ones, so they must also be little better than chance.
        """
        if not len(rows := held_out_rows(self.labels)):
            self.always = self.few and self.between > self.within
            return
        error = held_out_error(distances[rows], rows, self.labels)
        if self.few or error > _POOR * self._error_of_chance():
            self.always = error > 2 * self._error_of_means(rows) + 0.1

    def stills_as_images(self, sets: list[Floats]) -> list[Floats]:
        """Replace each still set with its mean image."""
        pairs = zip(sets, _variances(sets) <= self.still, strict=True)
        return [X.mean(axis=0, keepdims=True) if still else X for X, still in pairs]

    def take(self, sets: list[Floats], n_jobs: int | None) -> tuple[Array, Floats]:
        """Return which queries go by their images, and the distances of those to all sets.

        They are the short and the still ones, and those nearest to a class that has no others.
        """
        voting = self._thin(np.array([len(X) for X in sets]), _variances(sets)) | self.always
        asked = np.flatnonzero(voting | self.thin_classes.any())
        if not len(asked):
            return voting, np.empty((0, len(self.labels)))
        queries = self._shifted([sets[i] for i in asked])
        distances = pair_matrix(_tile, queries, self.images, n_jobs=n_jobs)
        distances /= self.within + self.between or 1.0
        voting[asked] |= self.thin_classes[best_per_class(-distances, self.labels).argmax(axis=1)]
        return voting, distances[voting[asked]]
