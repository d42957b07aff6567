"""The base of classifiers that weigh several views of the distance between sets."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils.multiclass import unique_labels

from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.threads import chunks
from fastsets.errors import InputError
from fastsets.sets.base import GalleryClassifier
from fastsets.sets.weighing.blocks import Block, deal_blocks, pooled_scores, side_by_side
from fastsets.sets.weighing.decisions import Decision, Scorer
from fastsets.sets.weighing.folds import Fold, make_folds
from fastsets.sets.weighing.frames import halves
from fastsets.sets.weighing.lengths import Ruler
from fastsets.sets.weighing.rehearsal import (
    Measured,
    Probes,
    fit_scorers,
    held_out_scores,
    rehearse,
)
from fastsets.sets.weighing.weights import Weights, learn_weights
from fastsets.typing import Array, Floats, Ints
from fastsets.validation import check_labels, encode_labels

# A query of fewer distinct images is a still: what varies in it is noise.
_STILL_LENGTH = 1.5
# Halves of one set are easier than real queries. On digits, objects and actions, the log loss of
# real queries is least with logits of about this share of the size that suits the halves.
_HALVES_SHARPNESS = 0.6
# A ridge whose scores vary by less than this share of its targets has found nothing. Bringing them
# to the size of the others would magnify noise.
_LEAST_RESPONSE = 0.1
# In a gallery of several blocks, at most this many sets are cut in halves.
_MOST_HALVED = 512
# Queries are scored about this many pairs at a time, which bounds the memory of prediction.
_BATCH_PAIRS = 2**22


def _check_groups(groups: Any, n_sets: int) -> list[str | None]:
    """Return each set's group as text; None is a group of its own."""
    if groups is None:
        return [None] * n_sets
    names = np.asarray(groups)
    if names.shape != (n_sets,):
        raise InputError(f"groups must name a group for each of {n_sets} sets, got {names.shape}.")
    return [None if name is None else str(name) for name in names.tolist()]


def _encode_groups(names: Sequence[str | None]) -> Ints | None:
    if all(name is None for name in names):
        return None
    first: dict[str | None, int] = {}
    return np.array([i if n is None else first.setdefault(n, i) for i, n in enumerate(names)])


class WeighingClassifier(GalleryClassifier):
    """A classifier that sums decisions in several views, with weights for each query's length.

    A subclass measures distances, and calls :meth:`_learn` from its ``_fit``.
    """

    views_: list[Any]
    block_size: int | None
    n_jobs: int | None
    _seed: int
    # Halves of one set show the same object, which flatters the views that compare images. So this
    # share of the weight that they find goes to the covariance views.
    _covariance_share = 0.4

    @abstractmethod
    def _measure(self, sets: list[Floats]) -> Measured:
        """Compare other training sets than the model's, leaving the model as it is."""

    @abstractmethod
    def _query_distances(self, sets: list[Floats], views: Sequence[int]) -> list[Floats]:
        """Return the distances to each block's training sets in some views, by their numbers."""

    @abstractmethod
    def _decisions(self, labels: Ints) -> list[Decision]:
        """Return the decisions of all views, view after view."""

    @abstractmethod
    def _covariance_views(self) -> list[int]:
        """Return the numbers of the views that compare the covariances of whole sets."""

    @single_threaded_blas()
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from sets ``X`` and their labels ``y``.

        ``groups`` names each set's subject, scene or session. The folds on which weights and
        probabilities are learned keep a group together.
        """
        sets, labels = self._start_fit(X, y)
        self._groups = _check_groups(groups, len(sets))
        self._fit(sets, labels)
        return self

    def _learned(self) -> dict[str, Any]:
        """Return, as plain data, all that was learned from the training sets' distances."""
        return {
            "weights": asdict(self._weights),
            "scorers": [[*s.decision, s.coef, s.intercept] for run in self._scorers for s in run],
            "blocks": [block.members for block in self._blocks],
            "sharpness": self._sharpness,
        }

    @single_threaded_blas()
    def _restore(self, X: Any, y: Any, groups: Any, learned: dict[str, Any]) -> None:
        """Become the model that gave ``_learned``, comparing no training sets.

        ``load_model`` checks the answers, and calls ``fit`` if this fails or they differ.
        """
        sets, labels = self._start_fit(X, y)
        weights = Weights(**learned["weights"] | {"ruler": Ruler(**learned["weights"]["ruler"])})
        scorers = [Scorer(Decision(*row[:-2]), *row[-2:]) for row in learned["scorers"]]
        blocks = [Block.of(members, labels) for members in learned["blocks"]]
        runs = [scorers[run] for run in chunks(len(scorers), len(scorers) // len(blocks))]
        self._keep(blocks, runs, weights, labels, _check_groups(groups, len(sets)))
        self._sharpness = learned["sharpness"]
        self._restore_gallery(sets, learned)

    def _restore_gallery(self, sets: list[Floats], learned: dict[str, Any]) -> None:
        """Prepare the training sets for queries, once the weights are known."""
        raise NotImplementedError

    def _with_enrolled(self, y: Any, groups: Any, n_sets: int) -> tuple[Array, Ints, list[Any]]:
        """Return the classes, labels and groups of the training sets followed by new ones."""
        names = [self.classes_[self._labels], check_labels(y, n_sets)]
        unique_labels(self.classes_.repeat(3), names[1].repeat(3))  # Refuses text among numbers.
        classes, labels = encode_labels(np.concatenate(names), len(self._labels) + n_sets)
        return classes, labels, self._groups + _check_groups(groups, n_sets)

    def _folds(self, distances: Floats, labels: Ints, groups: Sequence[Any]) -> list[Fold]:
        # Sets are dealt by their distances, so that their order of storage does not matter.
        order = distances[0].sum(axis=1).argsort(kind="stable")
        return make_folds(labels, _encode_groups(groups), order, self._seed)

    def _rehearse(
        self,
        decisions: list[Decision],
        sets: list[Floats],
        labels: Ints,
        measured: Measured,
        folds: list[Fold],
    ) -> Weights:
        return rehearse(decisions, sets, labels, measured, folds, self._seed, self.n_jobs)

    def _rehearse_on_halves(
        self, decisions: list[Decision], sets: list[Floats], labels: Ints, most: int | None
    ) -> Weights:
        """Learn weights where no set can be held out: one set of each class is cut in two."""
        parts = [halves(sets[first]) for first in np.unique(labels, return_index=True)[1][:most]]
        labels = np.arange(len(parts)).repeat([len(pair) for pair in parts])
        sets = [half for pair in parts for half in pair]
        measured = self._measure(sets)
        folds = self._folds(measured.distances, labels, [])
        weights = self._rehearse(decisions, sets, labels, measured, folds)
        views, strengths = self._covariance_views(), weights.strengths.copy()
        favoured = np.array([r.kind == "ridge" and r.view in views for r in decisions])
        favoured &= weights.sizes[-1] > _LEAST_RESPONSE * np.sqrt(len(parts) - 1) / len(parts)
        if favoured.any() and weights.lengths[-1] > 3:
            prior = favoured / favoured.sum() * strengths[-1].sum()
            strengths[-1] += self._covariance_share * (prior - strengths[-1])
        return replace(weights, strengths=strengths)

    def _deal(self, labels: Ints) -> list[Block]:
        return deal_blocks(labels, self.block_size, self._seed)

    def _learn(
        self,
        blocks: list[Block],
        labels: Ints,
        groups: list[Any],
        sets: list[Floats],
        measured: Measured,
        compare: Callable[[Block, list[int]], Floats],
    ) -> None:
        """Fit the decisions and their weights; the model changes only if that succeeds.

        The weights are learned on the first block, whose ``sets`` have been ``measured``.
        ``compare`` gives a further block's own distances in the views that got weight.
        """
        first, *others = blocks
        decisions = self._decisions(first.labels)
        scorers = [fit_scorers(decisions, measured.distances, first.labels, self.n_jobs)]
        if folds := self._folds(measured.distances, first.labels, first.pick(groups)):
            weights = self._rehearse(decisions, sets, first.labels, measured, folds)
        else:
            most = _MOST_HALVED if others else None
            weights = self._rehearse_on_halves(decisions, sets, first.labels, most)
        used = [decisions[index] for index in np.flatnonzero(weights.strengths.any(axis=0))]
        views, sizes = sorted({decision.view for decision in used}), np.bincount(first.labels)
        for block in others:
            distances = dict(zip(views, compare(block, views), strict=True))
            fitted = fit_scorers(used, distances, block.labels, self.n_jobs, sizes)
            found = dict(zip(used, fitted, strict=True))
            scorers.append([found.get(decision, Scorer(decision)) for decision in decisions])
        self._keep(blocks, scorers, weights, labels, groups)
        if not folds:
            self._sharpness = _HALVES_SHARPNESS

    def _learn_mean(self, distances: Floats, labels: Ints, groups: list[Any]) -> None:
        """Weigh one decision a view equally; only the sharpness of probabilities is learned."""
        decisions, everything = self._decisions(labels), np.arange(len(labels))
        scorers = fit_scorers(decisions, distances, labels, self.n_jobs)
        folds = self._folds(distances, labels, groups) or [Fold(everything, everything)]
        held = np.concatenate([fold.held for fold in folds])
        trials = [Probes(held, distances[:, held])]
        (scores,) = held_out_scores(decisions, distances, labels, folds, trials, self.n_jobs)
        strength, size = learn_weights(scores.mean(axis=0, keepdims=True), labels[held], len(held))
        equal = np.ones((1, len(decisions)))
        weights = Weights(np.ones(1), equal, equal, Ruler())
        self._keep([Block.of(everything, labels)], [scorers], weights, labels, groups)
        self._sharpness = float(strength[0] / size[0])

    def _keep(
        self,
        blocks: list[Block],
        scorers: list[list[Scorer]],
        weights: Weights,
        labels: Ints,
        groups: list[Any],
    ) -> None:
        self._blocks, self._scorers, self._weights = blocks, scorers, weights
        self._labels, self._groups = labels, groups
        views = [scorer.decision.view for scorer in scorers[0]]
        shares = np.array([np.bincount(views, row) / row.sum() for row in weights.strengths])
        self.query_lengths_, self.length_weights_ = weights.lengths, shares
        self.view_weights_, self._sharpness = shares[-1], 1.0

    def _view_distances(self, sets: list[Floats], views: Sequence[int]) -> Floats:
        return side_by_side(self._query_distances(sets, views), self._blocks)

    def _weighted_scores(self, sets: list[Floats], weights: Floats) -> Floats:
        """Sum the scores with each query's weights, measuring only the views that it needs."""
        views = np.array([scorer.decision.view for scorer in self._scorers[0]])
        scores = np.zeros((len(sets), len(self.classes_)))
        patterns, kinds = np.unique(weights > 0, axis=0, return_inverse=True)
        for kind, used in enumerate(patterns):
            alike, needed = np.flatnonzero(kinds == kind), np.unique(views[used]).tolist()
            for batch in chunks(len(alike), _BATCH_PAIRS // len(self._labels)):
                rows = alike[batch]
                distances = self._view_distances([sets[row] for row in rows], needed)
                for decision in np.flatnonzero(used):
                    scorers = [run[decision] for run in self._scorers]
                    matrix = distances[needed.index(views[decision])]
                    part = pooled_scores(scorers, self._blocks, matrix, self._labels)
                    scores[rows] += weights[rows, decision, None] * part
        return scores

    def _scores(self, sets: list[Floats], /) -> Floats:
        sets = list(sets)
        lengths = np.array([self._weights.ruler.length(images) for images in sets])
        for index in np.flatnonzero(lengths < _STILL_LENGTH):
            sets[index], lengths[index] = sets[index].mean(axis=0, keepdims=True), 1
        logits = self._weighted_scores(sets, self._weights.at(lengths))
        return logits - logits.mean(axis=1, keepdims=True)

    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities ``(n_sets, n_classes)``, calibrated on held-out training sets.

        They take all classes to be equally likely beforehand; ``predict`` gives the most probable.
        """
        return softmax(self.class_scores(X) * self._sharpness, axis=1)

    def _candidates(self, index: Any, label: Any) -> Ints:
        """Return the training sets among which ``match`` looks for the nearest."""
        candidates = np.arange(len(self._labels))
        if label is not None:
            if label not in self.classes_.tolist():
                raise InputError(f"label must be one of the training classes, got {label!r}.")
            candidates = candidates[self.classes_[self._labels] == label]
        if index is not None and not (isinstance(index, int | np.integer) and index in candidates):
            raise InputError(f"index must be one of the training sets {candidates}, got {index!r}.")
        return candidates if index is None else np.array([index])
