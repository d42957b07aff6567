"""Projective dictionary pair learning (Gu et al. 2014)."""

import math
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from fastsets._core.arrays import squared_lengths, unit_rows
from fastsets.dictionary._kernels.dpl import renew_pair
from fastsets.dictionary.base import UnitClassifier
from fastsets.dictionary.class_atoms import class_filters, most_atoms, principal_mixtures
from fastsets.dictionary.whitening import RIDGE, Whitening
from fastsets.parameters import BOOLEAN, COUNT, POSITIVE, Rule, draw_seed
from fastsets.solvers.small_classes import class_weights, scores_at_equal_ranks
from fastsets.typing import Floats, Ints, Seed
from fastsets.validation import require_memory

_RIDGE_FACTOR = 2.0
_MEAN_SQUARED_CHANGE = 1e-8


class DPL(UnitClassifier):
    """Projective dictionary pair learning.

    Ours, not the paper's: the automatic ridge, ``lift``, ``limit_rank`` and ``protect_small``.
    :meth:`as_published` has the paper's ridge of 1e-4 and none of the others.

    Each class has an analysis dictionary ``P`` and a synthesis dictionary ``D``, with atoms no
    longer than 1, that minimise over its unit-length samples ``X`` and all others ``Y``::

        |X - A D|^2 + coupling |X P' - A|^2 + suppression |Y P'|^2 + ridge |P|^2

    A query goes to the class with the least ``|x - x P' D|``.

    Parameters
    ----------
    n_atoms : int
        Atoms per class; a class of lower rank gets fewer.
    coupling, suppression : float
        The paper's tau and lambda.
    ridge : float or "auto"
        The paper's gamma. ``"auto"`` derives it from a closed-form leave-one-out error.
    n_rounds : int
        Rounds of alternation; all are run.
    lift : bool
        Where directions from the origin hide the classes, centre the samples and append a constant.
    limit_rank : bool
        Give a class at most half as many atoms as there are features.
    protect_small : bool
        Where one class is at least twice the size of another, weigh the smaller's samples more,
        and compare pairs of classes at the smaller's rank.
    random_state : int, RandomState or None
        Seeds the starting atoms.

    Attributes
    ----------
    analysis_, synthesis_ : ndarray of shape (n_classes, n_atoms, n_features)
        Each class's pair, in the basis that makes the synthesis atoms orthonormal. Unused rows
        are zero.
    ridge_ : float

    References
    ----------
    Gu et al., "Projective dictionary pair learning for pattern classification", 2014.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> DPL().fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.85
    True
    """

    _signed = False
    _published: ClassVar[dict[str, Any]] = {"ridge": 1e-4}
    _rules: ClassVar[dict[str, Rule]] = {
        "n_atoms": COUNT,
        "coupling": POSITIVE,
        "suppression": POSITIVE,
        "ridge": RIDGE,
        "n_rounds": COUNT,
        "lift": BOOLEAN,
        "limit_rank": BOOLEAN,
        "protect_small": BOOLEAN,
    }

    def __init__(
        self,
        *,
        n_atoms: int = 30,
        coupling: float = 0.05,
        suppression: float = 3e-3,
        ridge: float | str = "auto",
        n_rounds: int = 20,
        lift: bool = True,
        limit_rank: bool = True,
        protect_small: bool = True,
        random_state: Seed = 0,
    ) -> None:
        self.n_atoms = n_atoms
        self.coupling = coupling
        self.suppression = suppression
        self.ridge = ridge
        self.n_rounds = n_rounds
        self.lift = lift
        self.limit_rank = limit_rank
        self.protect_small = protect_small
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # In two dimensions every class spans the plane.
        return tags

    def _fit_unit(self, X: Floats, labels: Ints) -> None:
        size = min(
            most_atoms(self.n_atoms, X, self.limit_rank), int(np.bincount(labels).max()), X.shape[1]
        )
        shape = (len(self.classes_), size, X.shape[1])
        require_memory(32 * math.prod(shape), f"{size} atoms for each of {shape[0]} classes")
        whitening = Whitening(X, labels, self.ridge, factor=_RIDGE_FACTOR, weight=self.suppression)
        self.ridge_ = whitening.ridge * self.suppression
        whitened = whitening.whiten(whitening.samples)
        rng = np.random.default_rng(draw_seed(self.random_state))
        analysis, self.synthesis_ = np.zeros((*shape[:2], whitened.shape[1])), np.zeros(shape)
        weights = class_weights(labels, self.protect_small)
        self._ranks, self._uneven = np.empty(shape[0], np.int64), weights.max() > 1
        for label, weight in enumerate(weights):
            own = labels == label
            filters, atoms = self._class_pair(X[own], whitened[own], weight, rng)
            self._ranks[label] = len(atoms)
            analysis[label, : len(atoms)], self.synthesis_[label, : len(atoms)] = filters, atoms
        filters = whitening.pull_back(analysis.reshape(-1, whitened.shape[1]))
        self.analysis_ = whitening.to_input(filters).reshape(shape)

    def _class_pair(
        self, samples: Floats, whitened: Floats, weight: float, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Return a class's analysis atoms, for whitened input, and orthonormal synthesis atoms."""
        lengths, mixtures = principal_mixtures(samples)
        whitened = mixtures @ whitened
        filters = class_filters(whitened, self.suppression / (weight * self.coupling))
        size = min(most_atoms(self.n_atoms, samples, self.limit_rank), len(lengths))
        atoms = unit_rows(rng.standard_normal((size, len(lengths))))
        tolerance = _MEAN_SQUARED_CHANGE * len(atoms) * samples.shape[1]
        hat, analysed = whitened @ filters.T, (atoms * lengths).T.copy()
        weights = np.empty(analysed.shape)
        for _ in range(self.n_rounds):
            renew_pair(lengths, hat, float(self.coupling), tolerance, weights, analysed, atoms)
        orthonormal, triangle = np.linalg.qr(atoms.T)
        if self._uneven:  # The atoms that rebuild most of the class come first.
            turn = np.linalg.svd(orthonormal.T * lengths, full_matrices=False)[0]
            orthonormal, triangle = orthonormal @ turn, turn.T @ triangle
        return triangle @ weights.T @ filters, (orthonormal.T / lengths) @ mixtures @ samples

    def _score_unit(self, X: Floats) -> Floats:
        # With orthonormal atoms |x - c D|^2 = |x|^2 + c . (c - 2 x D'), so x is never rebuilt.
        shape = (len(X), *self.analysis_.shape[:2])
        codes, projections = (
            (X @ atoms.reshape(-1, X.shape[1]).T).reshape(shape)
            for atoms in (self.analysis_, self.synthesis_)
        )
        if self._uneven:
            gains = scores_at_equal_ranks(codes * (2.0 * projections - codes), self._ranks)
        else:
            gains = 2.0 * np.einsum("nki,nki->nk", codes, projections) - squared_lengths(codes)
        return gains - squared_lengths(X)[:, None]
