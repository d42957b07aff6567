"""What the four classifiers share: sparse codes of both domains, then logistic regression."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted

from fastsets._core.blas_limit import single_threaded_blas
from fastsets.base import warn_unconverged
from fastsets.parameters import (
    BOOLEAN,
    COUNT,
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
from fastsets.transfer.domains import TransferClassifier
from fastsets.transfer.graph import NeighborIndex, adjacency
from fastsets.typing import Floats, Ints, Seed

RULES = {
    **TransferClassifier._rules,
    "n_atoms": COUNT | NONE,
    "alpha": POSITIVE,
    "graph_weight": NON_NEGATIVE,
    "mmd_weight": NON_NEGATIVE | one_of("auto"),
    "beta": NON_NEGATIVE,
    "beta_mode": one_of("capped", "rescaled"),
    "pseudo_labels": one_of("propagated", "ridge"),
    "weigh_classes": BOOLEAN,
    "init": one_of("kmeans", "random"),
    "n_iter": COUNT,
    "tol": POSITIVE,
    "code_solver": one_of("auto", "feature-sign"),
    "dictionary_solver": one_of(*DICTIONARY_SOLVERS),
    "C": POSITIVE,
}
# The root mean square length at which codes enter the logistic regression.
_CODE_LENGTH = 3.0


class CodingClassifier(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TransferClassifier):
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
    weigh_classes: bool = False
    #: The parameters whose published values are not the defaults.
    _published: ClassVar[dict[str, Any]] = {"n_atoms": 128}

    @classmethod
    def as_published(cls) -> Self:
        """Return the method at the values of the KA-TSC paper, whatever the number of rows."""
        return cls(**cls._published)

    def _coupler(self, X: Floats, source_labels: Ints, graph: csr_array) -> Coupler | None:
        """Return what builds the discrepancy terms from the current codes, if there are any."""
        return None

    def _conclude(self, probabilities: Floats, couple: Coupler | None) -> Floats:
        """Return the target's final probabilities, given the classifier's."""
        return probabilities

    def _fit(self, X: Floats, labels: Ints, target: Floats | None = None) -> None:
        n_source, rng = len(X), np.random.default_rng(draw_seed(self.random_state))
        X = X if target is None else np.vstack([X, target])
        # A pass treats neighbouring rows alike, so rows stored by class would leak their labels.
        order = np.r_[rng.permutation(n_source), n_source + rng.permutation(len(X) - n_source)]
        X, labels = X[order], labels[order[:n_source]]
        self._measure(X)

        n_classes = len(self.classes_)
        # With an atom for each row, codes of different rows would have nothing in common.
        n_atoms = self.n_atoms or min(128, max(len(X) // 3, 2 * n_classes))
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
        probabilities = self._conclude(softmax(self._linear(codes), axis=1)[n_source:], couple)

        restore = np.argsort(order)
        self.codes_ = codes[restore]
        self._label_target(probabilities[restore[n_source:] - n_source])
        self._order, self._index = order, index
        pull = self.graph_weight * self.n_neighbors_
        self._gram = self.dictionary_ @ self.dictionary_.T + pull * np.eye(len(atoms))

    def _fit_logistic(self, codes: Floats, labels: Ints) -> None:
        # The minimiser is unchanged, but L-BFGS needs a fraction of the steps on centred codes
        # whose weights have about the intercept's curvature.
        mean = codes.mean(axis=0)
        factor = _CODE_LENGTH / max(float(np.sqrt(codes.var(axis=0).sum())), 1e-3)
        weights = "balanced" if self.weigh_classes else None
        model = LogisticRegression(alpha=factor**2 / self.C, class_weight=weights, max_iter=1000)
        self._weights = factor * model.fit(factor * (codes - mean), labels).coef_.T
        self._offsets = model.intercept_ - mean @ self._weights
        if len(self.classes_) == 2:
            self._weights, self._offsets = self._weights * [0, 1], self._offsets * [0, 1]

    @property
    def _n_features_out(self) -> int:
        return len(self.dictionary_)

    def _linear(self, codes: Floats) -> Floats:
        return codes @ self._weights + self._offsets

    def _encode(self, X: Floats) -> tuple[Floats, Ints]:
        """Return the codes of new rows, and their nearest fitted rows as numbered while fitting."""
        X = (X - self.offset_) / self.scale_
        correlations, neighbors = X @ self.dictionary_.T, np.empty((len(X), 0), np.int64)
        if self._index is not None:
            neighbors = self._index.search(X, self.n_neighbors_)
        for column in self._order[neighbors].T:
            correlations += self.graph_weight * self.codes_[column]
        result = lasso_gram(self._gram, correlations, self.alpha)
        warn_unconverged(int(np.count_nonzero(~result.converged)), len(X), "raise alpha")
        return result.codes, neighbors

    def _scores(self, X: Floats) -> Floats:
        return self._linear(self._encode(X)[0])

    @single_threaded_blas()
    def transform(self, X: Any) -> Floats:
        """Return codes ``(n_samples, n_atoms)`` of new rows, leaving all fitted codes as they are.

        The graph term draws each code towards those of the row's nearest fitted rows.
        """
        check_is_fitted(self)
        return self._encode(self._convert(X, fitting=False))[0]
