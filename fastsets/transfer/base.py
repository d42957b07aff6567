"""What the four classifiers share: sparse codes of both domains, then logistic regression."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted

from fastsets._core.blas_limit import single_threaded_blas
from fastsets.base import MatrixClassifier, warn_unconverged
from fastsets.errors import InputError
from fastsets.parameters import (
    COUNT,
    FRACTION,
    NON_NEGATIVE,
    NONE,
    POSITIVE,
    Rule,
    draw_seed,
    one_of,
)
from fastsets.solvers.lasso.solver import lasso_gram
from fastsets.transfer.atoms import DICTIONARY_SOLVERS, starting_atoms
from fastsets.transfer.coding import Coupler, Solver
from fastsets.transfer.graph import NeighborIndex, adjacency
from fastsets.typing import Floats, Ints, Seed

RULES = {
    "n_atoms": COUNT | NONE,
    "alpha": POSITIVE,
    "graph_weight": NON_NEGATIVE,
    "n_neighbors": COUNT,
    "mmd_weight": NON_NEGATIVE | one_of("auto"),
    "beta": NON_NEGATIVE,
    "beta_mode": one_of("capped", "rescaled"),
    "pseudo_labels": one_of("propagated", "ridge"),
    "class_balance": FRACTION | Rule("0", lambda v: NON_NEGATIVE.accepts(v) and v == 0),
    "class_shares": one_of("auto", "source"),
    "init": one_of("kmeans", "random"),
    "n_iter": COUNT,
    "tol": POSITIVE,
    "code_solver": one_of("auto", "feature-sign"),
    "dictionary_solver": one_of(*DICTIONARY_SOLVERS),
    "C": POSITIVE,
}
# The longest mean row that is coded as it is, in root mean square distances of the rows from it.
_LONGEST_MEAN = 2.0
# The root mean square length at which codes enter the logistic regression.
_CODE_LENGTH = 3.0


def _excess_mean(X: Floats) -> Floats:
    """Return the part of the mean row that would give all rows much the same code."""
    mean = X.mean(axis=0)
    length = np.sqrt(mean @ mean)
    allowed = _LONGEST_MEAN * np.sqrt(max(np.vdot(X, X) / len(X) - length**2, 0.0))
    if length <= allowed:
        return np.zeros_like(mean)
    # The difference of squares above has no digits left if the mean is very long.
    return mean * (1.0 - _LONGEST_MEAN * np.sqrt(X.var(axis=0).sum()) / length)


class CodingClassifier(TransformerMixin, MatrixClassifier):
    """Learns a dictionary on both domains, and a classifier on the source's codes."""

    _rules: ClassVar[dict[str, Rule]] = RULES
    n_atoms: int | None
    alpha: float
    init: str
    n_iter: int
    tol: float
    code_solver: str
    dictionary_solver: str
    C: float
    random_state: Seed
    graph_weight: float = 0.0
    n_neighbors: int = 0

    def _coupler(self, X: Floats, source_labels: Ints, graph: csr_array) -> Coupler | None:
        """Return what builds the discrepancy terms from the current codes, if there are any."""
        return None

    def _conclude(self, logits: Floats, couple: Coupler | None) -> Floats:
        """Return the target's final scores, given the classifier's."""
        return logits

    @single_threaded_blas()
    def fit(self, X: Any, y: Any, X_target: Any = None) -> Self:
        """Learn from labelled source rows ``X`` and unlabelled rows ``X_target`` of equal width.

        Without ``X_target`` there is no discrepancy term, and ``transduction_`` is empty.
        """
        X, labels = self._start_fit(X, y)
        if X_target is not None:
            try:
                X_target = self._convert(X_target, fitting=False)
            except ValueError as error:
                raise InputError(f"X_target is not usable: {error}") from error
        self._fit(X, labels, X_target)
        return self

    def _fit(self, X: Floats, labels: Ints, target: Floats | None = None) -> None:
        n_source, rng = len(X), np.random.default_rng(draw_seed(self.random_state))
        X = X if target is None else np.vstack([X, target])
        # A pass treats neighbouring rows alike, so rows stored by class would leak their labels.
        order = np.r_[rng.permutation(n_source), n_source + rng.permutation(len(X) - n_source)]
        X, labels = X[order], labels[order[:n_source]]
        self.offset_ = _excess_mean(X)
        X -= self.offset_
        self.scale_ = float(np.sqrt(np.vdot(X, X) / len(X))) or 1.0
        X /= self.scale_

        n_classes = len(self.classes_)
        # With an atom for each row, codes of different rows would have nothing in common.
        n_atoms = self.n_atoms or min(128, max(len(X) // 3, 2 * n_classes))
        # Neighbours beyond the size of a class could only come from other classes.
        self.n_neighbors_ = min(self.n_neighbors, max(len(X) // n_classes - 1, 1))
        atoms = starting_atoms(X, n_atoms, self.init, rng)
        index = NeighborIndex(X) if self.n_neighbors else None
        graph = None if index is None else adjacency(index.search_own(self.n_neighbors_))
        couple = None if graph is None else self._coupler(X, labels, graph)
        solvers = self.code_solver, self.dictionary_solver
        solver = Solver(self.alpha, self.tol, *solvers, graph, self.graph_weight)
        coding = solver.alternate(X, atoms, self.n_iter, rng, couple)
        self.dictionary_, codes, self.objective_, self.n_unconverged_ = coding
        # The classifier knows nothing of unused atoms, so new rows must not use them either.
        self.dictionary_[~codes.any(axis=0)] = 0.0
        self._fit_logistic(codes[:n_source], labels)
        scores = self._conclude(self._linear(codes[n_source:]), couple)

        restore = np.argsort(order)
        self.codes_ = codes[restore]
        self.transduction_ = self.classes_[scores.argmax(axis=1)[restore[n_source:] - n_source]]
        self._order, self._index = order, index
        pull = self.graph_weight * self.n_neighbors_
        self._gram = self.dictionary_ @ self.dictionary_.T + pull * np.eye(len(atoms))

    def _fit_logistic(self, codes: Floats, labels: Ints) -> None:
        # The minimiser is unchanged, but L-BFGS needs a fraction of the steps on centred codes
        # whose weights have about the intercept's curvature.
        mean = codes.mean(axis=0)
        factor = _CODE_LENGTH / max(float(np.sqrt(codes.var(axis=0).sum())), 1e-3)
        model = LogisticRegression(C=self.C / factor**2, max_iter=1000)
        self._weights = factor * model.fit(factor * (codes - mean), labels).coef_.T
        self._offsets = model.intercept_ - mean @ self._weights
        if len(self.classes_) == 2:
            self._weights, self._offsets = self._weights * [0, 1], self._offsets * [0, 1]

    def _linear(self, codes: Floats) -> Floats:
        return codes @ self._weights + self._offsets

    def _encode(self, X: Floats) -> Floats:
        X = (X - self.offset_) / self.scale_
        correlations = X @ self.dictionary_.T
        if self._index is not None:
            neighbors = self._order[self._index.search(X, self.n_neighbors_)]
            for column in neighbors.T:
                correlations += self.graph_weight * self.codes_[column]
        result = lasso_gram(self._gram, correlations, self.alpha)
        warn_unconverged(int(np.count_nonzero(~result.converged)), len(X), "raise alpha")
        return result.codes

    def _scores(self, X: Floats) -> Floats:
        return self._linear(self._encode(X))

    @single_threaded_blas()
    def transform(self, X: Any) -> Floats:
        """Return codes ``(n_samples, n_atoms)`` of new rows, leaving all fitted codes as they are.

        The graph term draws each code towards those of the row's nearest fitted rows.
        """
        check_is_fitted(self)
        return self._encode(self._convert(X, fitting=False))
