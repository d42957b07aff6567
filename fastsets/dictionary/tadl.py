"""Task-driven analysis dictionary learning (Gao, Chen and Wei)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from fastsets.base import warn_unconverged
from fastsets.dictionary.base import RULE, EmbeddingClassifier, Gallery
from fastsets.dictionary.lda import discriminants_in_span
from fastsets.dictionary.quotient import (
    Problem,
    best_subspace,
    check_dictionary_size,
    denominator_guard,
    penalise,
)
from fastsets.dictionary.whitening import RIDGE, Whitening, class_filters, principal_mixtures
from fastsets.kernels.gallery import add_block_shares
from fastsets.parameters import BOOLEAN, COUNT, NON_NEGATIVE, POSITIVE, Rule, integer
from fastsets.solvers.arrays import unit_rows
from fastsets.solvers.discriminant import between_factor, class_means
from fastsets.solvers.manifold import Evaluation, Pair
from fastsets.typing import Floats, Ints

# The atoms are fitted to single classes, and do best with more ridge than a regression on all.
_RIDGE_FACTOR = 2.0
# The curvature along the basis is about this many times the quotient per component.
_BASIS_CURVATURE = 5.0


def structured_dictionary(
    samples: Floats, whitened: Floats, codes: Ints, n_atoms: int, suppression: float
) -> list[Floats]:
    """Return each class's block of atoms, which act on whitened samples.

    An atom repeats, on its own class, the response of one of that class's principal axes, and
    stays near zero on all other samples.
    """
    blocks = []
    for code in range(codes.max() + 1):
        rows = np.flatnonzero(codes == code)
        mixtures = principal_mixtures(samples[rows])[1]
        own = whitened[rows]
        if len(mixtures) < len(rows):  # Fewer rows then hold the whole class.
            own, mixtures = mixtures @ own, np.eye(len(mixtures))
        block = class_filters(own, suppression, mixtures[:n_atoms])
        block[~block.any(axis=1), 0] = 1.0  # A class of zero samples has no direction.
        blocks.append(block)
    return blocks


class Scatters:
    """The class scatters of ``X``, at a cost per product that is free of the number of samples.

    ``Sb = between.T between``, and ``times_gram(rows)`` gives ``rows X.T X``.
    """

    def __init__(self, X: Floats, codes: Ints, times_gram: Callable[[Floats], Floats]) -> None:
        means, shares = class_means(X, codes)
        self.between = between_factor(means, shares)
        self.means = np.sqrt(shares)[:, None] * means
        self.times_gram, self.n_samples = times_gram, len(X)

    def times_within(self, rows: Floats) -> Floats:
        """Return ``rows Sw``."""
        return self.times_gram(rows) / self.n_samples - (rows @ self.means.T) @ self.means


@dataclass(frozen=True)
class AnalysisQuotient:
    """``tr(W Sb W.T) / (tr(W Sw W.T) + guard)`` for ``W = basis.T atoms``."""

    scatters: Scatters
    guard: float

    def __call__(self, point: Pair) -> Evaluation:
        filters = point.basis.T @ point.atoms
        separations = filters @ self.scatters.between.T
        within = self.scatters.times_within(filters)
        denominator = np.vdot(filters, within) + self.guard
        value = float(np.vdot(separations, separations) / denominator)

        def finish_gradient() -> Pair:
            slope = (separations @ self.scatters.between - value * within) * (2.0 / denominator)
            return Pair(point.basis @ slope, point.atoms @ slope.T)

        return value, finish_gradient


def analysis_problem(
    atoms: Floats, scatters: Scatters, guard: float, barrier: float, anchor: float
) -> Problem:
    """Pose TADL's second layer, starting from ``atoms`` and the best subspace for them."""
    between = scatters.between @ atoms.T
    within = scatters.times_within(atoms)
    guard = denominator_guard(guard, between, float(np.vdot(atoms, within)))
    n_components = len(between) - 1
    # A better start saves steps, and is cheap while the Krylov space has about 100 dimensions.
    n_blocks = min(max(100 // len(between), 3), 6)
    basis, value = best_subspace(
        between, lambda columns: atoms @ (within.T @ columns), guard, n_components, n_blocks
    )
    problem = penalise(
        AnalysisQuotient(scatters, guard), Pair(atoms, basis), value, barrier, anchor
    )
    # Along the atoms the anchor gives the curvature; without a firm one, no ratio is known.
    ratio = anchor * n_components / (_BASIS_CURVATURE * len(atoms))
    return replace(problem, basis_pace=ratio) if anchor >= 10 else problem


class TADL(EmbeddingClassifier):
    """Task-driven analysis dictionary learning, as a classifier and a transformer.

    Each class first gets a block of unit atoms that respond to it and suppress the others. The
    dictionary ``Omega`` and an orthonormal ``U`` then climb, with ``W = U' Omega``::

        tr(W Sb W') / (tr(W Sw W') + sigma)
            + mu sum_{i<j} log(1 - (omega_i . omega_j)^2) - nu/2 |Omega - Omega_0|^2

    Samples are scaled to unit length. The paper's own objective, which collapses the embedding,
    is ``TADL(whiten=False, anchor=0, rule="nearest")``.

    Parameters
    ----------
    n_atoms : int
        Atoms per class; a class of lower rank gets fewer.
    suppression : float
        The paper's lambda 1, the weight of a block's response to other classes.
    ridge : float or "auto"
        The paper's lambda 2. ``"auto"`` derives it from a closed-form leave-one-out error.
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

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The linear map from a unit-length sample to its embedding.
    dictionary_ : ndarray of shape (n_atoms_in_all, n_features)
        The analysis dictionary with the whitening folded in, class by class.
    block_starts_ : ndarray of shape (n_classes,)
        The first row of each class in ``dictionary_``.
    ridge_ : float
    objective_ : ndarray of shape (n_iter_ + 1,)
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

    _rules: ClassVar[dict[str, Rule]] = {
        "n_atoms": COUNT,
        "suppression": POSITIVE,
        "ridge": RIDGE,
        "barrier": NON_NEGATIVE,
        "anchor": NON_NEGATIVE,
        "guard": POSITIVE,
        "whiten": BOOLEAN,
        "rule": RULE,
        "block_weight": NON_NEGATIVE,
        "max_iter": integer(0),
        "tol": NON_NEGATIVE,
    }

    def __init__(
        self,
        *,
        n_atoms: int = 10,
        suppression: float = 0.3,
        ridge: float | str = "auto",
        barrier: float = 1.0,
        anchor: float = 100.0,
        guard: float = 0.1,
        whiten: bool = True,
        rule: str = "angle",
        block_weight: float = 1.0,
        max_iter: int = 100,
        tol: float = 0.02,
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

    def _pose(self, X: Floats, codes: Ints) -> tuple[Problem, Whitening]:
        """Learn the first layer, and return the problem that the second one solves."""
        check_dictionary_size(np.minimum(np.bincount(codes), self.n_atoms).sum(), min(X.shape))
        whitening = Whitening(X, codes, self.ridge, factor=_RIDGE_FACTOR, weight=self.suppression)
        self.ridge_ = whitening.ridge * self.suppression
        samples, whitened = whitening.samples, whitening.whiten(whitening.samples)
        blocks = structured_dictionary(samples, whitened, codes, self.n_atoms, self.suppression)
        self.block_starts_ = np.cumsum([0, *map(len, blocks[:-1])])
        atoms = np.vstack(blocks)
        if self.whiten:
            scatters = Scatters(whitened, codes, whitening.times_whitened_gram)
        else:
            atoms = whitening.pull_back(atoms)
            scatters = Scatters(samples, codes, lambda rows: rows @ whitening.gram)
        weights = self.guard, self.barrier, self.anchor
        return analysis_problem(unit_rows(atoms), scatters, *weights), whitening

    def _fit_unit(self, X: Floats, codes: Ints) -> None:
        problem, whitening = self._pose(X, codes)
        (atoms, basis), self.objective_, self.converged_ = problem.solve(self.max_iter, self.tol)
        self.n_iter_ = len(self.objective_) - 1
        warn_unconverged(int(self.max_iter > 0 and not self.converged_), 1)
        self.dictionary_ = whitening.to_input(whitening.pull_back(atoms) if self.whiten else atoms)
        self.components_ = basis.T @ self.dictionary_
        if self.whiten:
            self.components_ = discriminants_in_span(self.components_, X, codes, whitening.ridge)
        self.gallery_ = Gallery(self._embed(X), codes, self.rule)

    def _embed(self, X: Floats) -> Floats:
        return X @ self.components_.T

    def _score_unit(self, X: Floats) -> Floats:
        scores = super()._score_unit(X)
        if self.block_weight and self.gallery_.by_angle:
            responses = X @ self.dictionary_.T
            add_block_shares(responses, self.block_starts_, float(self.block_weight), scores)
        return scores
