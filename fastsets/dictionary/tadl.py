"""Task-driven analysis dictionary learning (Gao, Chen and Wei)."""

from collections.abc import Sequence
from itertools import product
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from fastsets._core.arrays import offsets_of, squared_lengths, unit_rows
from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.folds import held_out_masks
from fastsets.base import warn_unconverged
from fastsets.dictionary._kernels.scoring import add_block_shares, round_unit_rows
from fastsets.dictionary.analysis import Scatters, analysis_problem
from fastsets.dictionary.base import PCA, RULE, EmbeddedSamples, EmbeddingClassifier
from fastsets.dictionary.class_atoms import most_atoms, structured_dictionary
from fastsets.dictionary.lda import discriminants_in_span
from fastsets.dictionary.quotient import Problem, check_dictionary_size
from fastsets.dictionary.whitening import RIDGE, Whitening
from fastsets.parameters import BOOLEAN, COUNT, NON_NEGATIVE, POSITIVE, Rule, integer, sequence_of
from fastsets.solvers.small_classes import class_weights
from fastsets.typing import Array, Floats, Ints

# The atoms are fitted to single classes, and do best with more ridge than a regression on all.
_RIDGE_FACTOR = 2.0
# Screening pays once the dictionary's responses take this many multiplications.
_LEAST_SCREENED_WORK = 2**21
_N_FOLDS = 3
#: The paper's candidates for lambda 1 and lambda 2.
PAPER_GRID = {"suppression": (3e-3, 8e-3, 1e-2), "ridge": (1e-7, 1e-4, 8e-4)}


class TADL(EmbeddingClassifier):
    """Task-driven analysis dictionary learning, as a classifier and a transformer.

    Ours, not the paper's: whitening, the anchor, the angle rule with the blocks' responses, the
    automatic ridge, a larger ``suppression``, ``lift`` and ``limit_rank``. :meth:`as_published` has
    none of them, and cross-validates lambda 1 and lambda 2 on the paper's grid. Add ``pca`` for the
    paper's second experiment.

    Each class first gets a block of unit atoms that respond to it and suppress the others. The
    dictionary ``Omega`` and an orthonormal ``U`` then climb, with ``W = U' Omega``::

        tr(W Sb W') / (tr(W Sw W') + sigma)
            + mu sum_{i<j} log(1 - (omega_i . omega_j)^2) - nu/2 |Omega - Omega_0|^2

    Samples are scaled to unit length.

    Parameters
    ----------
    n_atoms : int
        Atoms per class; a class of lower rank gets fewer.
    suppression : float or sequence of float
        The paper's lambda 1, the weight of a block's response to other classes.
    ridge : float, sequence of float or "auto"
        The paper's lambda 2. ``"auto"`` derives it from a closed-form leave-one-out error.
        Where either has several values, three folds of the training samples choose the pair.
    barrier, anchor : float
        ``mu`` and ``nu``, in units of the starting quotient per atom.
    guard : float
        ``sigma``, as a share of the starting dictionary's within-class trace.
    whiten : bool
        Whiten the samples before the ascent, and the within-class scatter of the embedding after.
    rule : {"angle", "nearest"}
        ``"nearest"`` is the Euclidean nearest neighbour in the embedding. ``"angle"`` takes the
        largest cosine with a training sample moved halfway to its class mean.
    block_weight : float
        Adds to each class's cosine this multiple of its block's share of the dictionary's
        response. It has no effect with ``rule="nearest"``.
    max_iter : int
        Most conjugate gradient steps; 0 keeps the structured dictionary.
    tol : float
        Stop when two steps together gain under this share of the total gain.
    lift : bool
        Where directions from the origin hide the classes, centre the samples and append a constant.
    pca : int or float, optional
        First reduce the unit-length samples to so many principal components, or to that share of
        their variance. The learned maps then act on these.
    limit_rank : bool
        Give a class at most half as many atoms as there are features. Where that is under
        ``n_atoms`` the blocks overlap, so the decision leaves out their responses, and a
        whitened embedding may use the whole dictionary.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The linear map from a unit-length sample to its embedding.
    dictionary_ : ndarray of shape (n_atoms_in_all, n_features)
        The analysis dictionary with the whitening folded in, class by class.
    block_starts_ : ndarray of shape (n_classes,)
        The first row of each class in ``dictionary_``.
    suppression_, ridge_ : float
    objective_ : ndarray of shape (``n_iter_`` + 1,)
    n_iter_ : int
    converged_ : bool

    References
    ----------
    Gao Rong, Chen Chanjuan and Wei Xian, "Task-driven analysis dictionary learning for image
    classification" (in Chinese).

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = TADL().fit(X[:500], y[:500])
    >>> model.predict(X[500:505]).tolist() == y[500:505].tolist()
    True
    >>> model.transform(X[500:505]).shape
    (5, 9)
    """

    _published: ClassVar[dict[str, Any]] = {
        **PAPER_GRID,
        "n_atoms": 6,
        "whiten": False,
        "anchor": 0.0,
        "rule": "nearest",
        "block_weight": 0.0,
    }
    _rules: ClassVar[dict[str, Rule]] = {
        "n_atoms": COUNT,
        "suppression": POSITIVE | sequence_of(POSITIVE),
        "ridge": RIDGE | sequence_of(POSITIVE),
        "barrier": NON_NEGATIVE,
        "anchor": NON_NEGATIVE,
        "guard": POSITIVE,
        "whiten": BOOLEAN,
        "rule": RULE,
        "block_weight": NON_NEGATIVE,
        "max_iter": integer(0),
        "tol": NON_NEGATIVE,
        "lift": BOOLEAN,
        "pca": PCA,
        "limit_rank": BOOLEAN,
    }

    def __init__(
        self,
        *,
        n_atoms: int = 10,
        suppression: float | Sequence[float] = 0.3,
        ridge: float | Sequence[float] | str = "auto",
        barrier: float = 1.0,
        anchor: float = 100.0,
        guard: float = 0.1,
        whiten: bool = True,
        rule: str = "angle",
        block_weight: float = 1.0,
        max_iter: int = 100,
        tol: float = 0.02,
        lift: bool = True,
        pca: float | None = None,
        limit_rank: bool = True,
    ) -> None:
        self.n_atoms = n_atoms
        self.suppression = suppression
        self.ridge = ridge
        self.barrier = barrier
        self.anchor = anchor
        self.guard = guard
        self.whiten = whiten
        self.rule = rule
        self.block_weight = block_weight
        self.max_iter = max_iter
        self.tol = tol
        self.lift = lift
        self.pca = pca
        self.limit_rank = limit_rank

    def _choose_lambdas(self, X: Floats, labels: Ints) -> tuple[float, float | str]:
        """Return the pair that labels most held-out samples rightly; of equals, the last."""
        firsts, seconds = (np.ravel(each).tolist() for each in (self.suppression, self.ridge))
        pairs = list(product(firsts, seconds))
        if len(pairs) == 1:
            return pairs[0]
        weights, hits = class_weights(labels)[labels], np.zeros(len(pairs))
        model = clone(self)
        model.classes_ = self.classes_
        for held in held_out_masks(X, labels, _N_FOLDS, seed=0):
            for index, (model.suppression, model.ridge) in enumerate(pairs):
                model._learn(X[~held], labels[~held])
                right = model._scores(X[held]).argmax(axis=1) == labels[held]
                hits[index] += weights[held] @ right
        return pairs[np.flatnonzero(hits == hits.max())[-1]]

    def _pose(self, X: Floats, labels: Ints) -> tuple[Problem, Whitening]:
        """Learn the first layer, and return the problem that the second one solves."""
        size = most_atoms(self.n_atoms, X, self.limit_rank)
        check_dictionary_size(np.minimum(np.bincount(labels), size).sum(), min(X.shape))
        self._crowded = size < self.n_atoms
        self.suppression_, ridge = self._choose_lambdas(X, labels)
        whitening = Whitening(X, labels, ridge, factor=_RIDGE_FACTOR, weight=self.suppression_)
        self.ridge_ = whitening.ridge * self.suppression_
        samples, whitened = whitening.samples, whitening.whiten(whitening.samples)
        blocks = structured_dictionary(samples, whitened, labels, size, self.suppression_)
        self.block_starts_ = offsets_of(list(map(len, blocks)))[:-1]
        atoms = np.vstack(blocks)
        if self.whiten:
            scatters = Scatters(whitened, labels, whitening.times_whitened_gram)
        else:
            atoms = whitening.pull_back(atoms)
            scatters = Scatters(samples, labels, lambda rows: rows @ whitening.gram)
        weights = self.guard, self.barrier, self.anchor
        return analysis_problem(unit_rows(atoms), scatters, *weights), whitening

    def _fit_unit(self, X: Floats, labels: Ints) -> None:
        self._learn(X, labels)
        warn_unconverged(int(self.max_iter > 0 and not self.converged_), 1)

    def _learn(self, X: Floats, labels: Ints) -> None:
        problem, whitening = self._pose(X, labels)
        (atoms, basis), self.objective_, self.converged_ = problem.solve(self.max_iter, self.tol)
        self.n_iter_ = len(self.objective_) - 1
        atoms = unit_rows(atoms.astype(np.float64))
        self.dictionary_ = whitening.to_input(whitening.pull_back(atoms) if self.whiten else atoms)
        self._rounded = (self.dictionary_ / np.linalg.norm(self.dictionary_)).astype(np.float32)
        self.components_ = basis.T @ self.dictionary_
        if self.whiten:
            # Crowded atoms are dependent, and the basis may lie where they do not respond.
            span = self.dictionary_ if self._crowded else self.components_
            self.components_ = discriminants_in_span(span, X, labels, whitening.ridge)
        self.gallery_ = EmbeddedSamples(self._embed(X), labels, self.rule)

    def _embed(self, X: Floats) -> Floats:
        return X @ self.components_.T

    def _block_weight(self) -> float:
        return float(self.block_weight) if self.gallery_.by_angle and not self._crowded else 0.0

    def _score_unit(self, X: Floats) -> Floats:
        scores = super()._score_unit(X)
        if weight := self._block_weight():
            add_block_shares(X @ self.dictionary_.T, self.block_starts_, weight, scores)
        return scores

    def _screen(self, X: Floats) -> Ints:
        """Return the best classes from float32 responses, or -1 where rounding could decide."""
        rounded, scales = np.empty(X.shape, np.float32), np.empty(len(X))
        round_unit_rows(X, rounded, scales)
        scores = self.gallery_.scores(self._embed(X) * scales[:, None])
        responses, weight = rounded @ self._rounded.T, self._block_weight()
        add_block_shares(responses, self.block_starts_, weight, scores)
        second, first = np.partition(scores, -2, axis=1)[:, -2:].T
        # The dictionary has norm 1, so the responses are off by at most `error` in length, and
        # the gap between two shares by under three times that over the responses' length.
        error = (X.shape[1] + 4) * 2.0**-24
        clear = (first - second) * np.sqrt(squared_lengths(responses)) > 3.0 * weight * error
        return np.where(clear, scores.argmax(axis=1), -1)

    @single_threaded_blas()
    def predict(self, X: Any) -> Array:
        """Return the label with the best score; single precision settles all but close calls."""
        check_is_fitted(self)
        X = self._convert(X, fitting=False)
        if not self._block_weight() or len(X) * self.dictionary_.size < _LEAST_SCREENED_WORK:
            return self.classes_[self._scores(X).argmax(axis=1)]
        best = self._in_batches(self._screen, X)
        if (close := best < 0).any():
            best[close] = self._scores(X[close]).argmax(axis=1)
        return self.classes_[best]
