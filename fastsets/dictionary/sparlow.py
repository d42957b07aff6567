"""SparLow: a synthesis dictionary trained through its sparse codes (Wei et al. 2019)."""

from functools import partial
from typing import Any, ClassVar

import numpy as np

from fastsets._core.arrays import squared_lengths, unit_rows
from fastsets._core.linalg.gram import gram_matrix, threaded_product
from fastsets._core.threads import chunks, thread_map
from fastsets.base import warn_unconverged
from fastsets.dictionary._kernels.supports import solve_on_supports
from fastsets.dictionary.base import PAPER_PCA, PCA, RULE, EmbeddedSamples, EmbeddingClassifier
from fastsets.dictionary.manifold import Evaluation, Pair
from fastsets.dictionary.quotient import (
    best_subspace,
    check_dictionary_size,
    denominator_guard,
    penalise,
)
from fastsets.parameters import BOOLEAN, COUNT, NON_NEGATIVE, POSITIVE, Rule, draw_seed, integer
from fastsets.solvers.discriminant import between_factor, class_means
from fastsets.solvers.kmeans import kmeans
from fastsets.solvers.lasso.solver import lasso_gram
from fastsets.typing import Floats, Ints, Seed
from fastsets.validation import require_memory


class SynthesisQuotient:
    """The trace quotient of the elastic-net codes of ``X``, projected on a basis.

    Each evaluation starts its lasso from the codes of the one before.
    """

    def __init__(
        self, X: Floats, labels: Ints, alpha: float, ridge: float, n_jobs: int | None
    ) -> None:
        self.X, self.labels, self.alpha, self.ridge, self.n_jobs = X, labels, alpha, ridge, n_jobs
        self.guard = 0.0
        self.atoms: Floats | None = None
        self.codes: Floats | None = None

    def encode(self, atoms: Floats) -> Floats:
        """Return the codes of ``X``; asking again for the same array of atoms is free."""
        if self.codes is None or atoms is not self.atoms:
            self.atoms, self.gram = atoms, gram_matrix(atoms, self.n_jobs)
            self.gram[np.diag_indices_from(self.gram)] += self.ridge
            problem = self.gram, threaded_product(self.X, atoms.T, self.n_jobs), self.alpha
            self.codes = lasso_gram(
                *problem, start=self.codes, overwrite=True, n_jobs=self.n_jobs
            ).codes
        return self.codes

    def start(self, atoms: Floats, guard: float) -> tuple[Pair, float]:
        """Fix the guard, and return ``atoms`` with the best basis for them, and its quotient."""
        codes = self.encode(atoms)
        means, shares = class_means(codes, self.labels)
        between = between_factor(means, shares)
        spread = (codes - means[self.labels]) / np.sqrt(len(codes))
        self.guard = denominator_guard(guard, between, float(np.vdot(spread, spread)))

        def apply_within(columns: Floats) -> Floats:
            return threaded_product(
                spread.T, threaded_product(spread, columns, self.n_jobs), self.n_jobs
            )

        basis, value = best_subspace(between, apply_within, self.guard, len(means) - 1)
        return Pair(atoms, basis), value

    def __call__(self, point: Pair) -> Evaluation:
        codes, gram = self.encode(point.atoms), self.gram
        times = partial(threaded_product, n_jobs=self.n_jobs)
        embedded = times(codes, point.basis)
        centres = class_means(embedded, self.labels)[0][self.labels]
        between, within = centres - embedded.mean(axis=0), embedded - centres
        denominator = np.vdot(within, within) + len(codes) * self.guard
        value = float(np.vdot(between, between) / denominator)

        def finish_gradient() -> Pair:
            slope = (between - value * within) * (2.0 / denominator)
            # Implicit differentiation of each code's optimality condition on its support.
            adjoint = times(slope, point.basis.T)
            thread_map(
                lambda rows: solve_on_supports(gram, codes[rows], adjoint[rows]),
                chunks(len(codes), 64),
                self.n_jobs,
            )
            mixed = times(adjoint.T, codes)
            along_atoms = times(adjoint.T, self.X)
            along_atoms -= times(mixed + mixed.T, point.atoms)
            return Pair(along_atoms, times(codes.T, slope))

        return value, finish_gradient


class SparLow(EmbeddingClassifier):
    """Sparse low-dimensional representations: TADL's objective on synthesis codes.

    Ours, not the paper's: the angle rule and ``lift``. :meth:`as_published` has PCA and the nearest
    neighbour; the penalties' weights and the three steps stay our choices.

    A unit-length sample's code minimises ``|x - c D|^2 / 2 + alpha |c|_1 + ridge |c|^2 / 2``. The
    unit atoms ``D`` start from k-means within each class, and climb the penalised trace quotient
    of the embedded codes ``c U`` together with the orthonormal ``U``.

    Parameters
    ----------
    n_atoms : int
        Atoms per class; a class with fewer distinct samples gets fewer.
    alpha, ridge : float
        The weights of the elastic net.
    barrier, anchor, guard, rule
        As in :class:`TADL`.
    n_steps : int
        Conjugate gradient steps. Stopping early regularises, so there is no tolerance.
    lift : bool
        Where directions from the origin hide the classes, centre the samples and append a constant.
    pca : int or float, optional
        First reduce the unit-length samples to so many principal components, or to that share of
        their variance. The learned maps then act on these.
    n_jobs : int or None
        Threads.
    random_state : int, RandomState or None
        Seeds k-means.

    Attributes
    ----------
    dictionary_ : ndarray of shape (n_atoms_in_all, n_features)
    basis_ : ndarray of shape (n_atoms_in_all, n_components)
    objective_ : ndarray of shape (``n_iter_`` + 1,)
    n_iter_ : int

    References
    ----------
    Wei, Shen and Kleinsteuber, IEEE TPAMI, 2019.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> SparLow(n_atoms=5).fit(X[:300], y[:300]).transform(X[300:305]).shape
    (5, 9)
    """

    _batch_size = 128
    _published: ClassVar[dict[str, Any]] = {"rule": "nearest", "pca": PAPER_PCA}
    _rules: ClassVar[dict[str, Rule]] = {
        "n_atoms": COUNT,
        "alpha": POSITIVE,
        "ridge": POSITIVE,
        "barrier": NON_NEGATIVE,
        "anchor": NON_NEGATIVE,
        "guard": POSITIVE,
        "rule": RULE,
        "n_steps": integer(0),
        "lift": BOOLEAN,
        "pca": PCA,
    }

    def __init__(
        self,
        *,
        n_atoms: int = 30,
        alpha: float = 0.05,
        ridge: float = 1e-3,
        barrier: float = 1.0,
        anchor: float = 1000.0,
        guard: float = 1.0,
        rule: str = "angle",
        n_steps: int = 3,
        lift: bool = True,
        pca: float | None = None,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_atoms = n_atoms
        self.alpha = alpha
        self.ridge = ridge
        self.barrier = barrier
        self.anchor = anchor
        self.guard = guard
        self.rule = rule
        self.n_steps = n_steps
        self.lift = lift
        self.pca = pca
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _starting_atoms(self, X: Floats, labels: Ints) -> Floats:
        seed = draw_seed(self.random_state)

        def centres(label: int) -> Floats:
            return kmeans(X[labels == label], self.n_atoms, random_state=seed)[0]

        atoms = np.vstack(thread_map(centres, range(len(self.classes_)), self.n_jobs))
        atoms[squared_lengths(atoms) == 0, 0] = 1.0  # A zero centre has no direction.
        return unit_rows(atoms)

    def _fit_unit(self, X: Floats, labels: Ints) -> None:
        size = np.minimum(np.bincount(labels), self.n_atoms).sum()
        check_dictionary_size(size, X.shape[1])
        require_memory(48 * size * len(X), f"The codes of {len(X)} samples on {size} atoms")
        quotient = SynthesisQuotient(X, labels, self.alpha, self.ridge, self.n_jobs)
        start, value = quotient.start(self._starting_atoms(X, labels), self.guard)
        problem = penalise(quotient, start, value, self.barrier, self.anchor, self.n_jobs)
        ascent = problem.solve(self.n_steps, 0)
        self.dictionary_, self.basis_ = ascent.point
        self.objective_, self.n_iter_ = ascent.values, len(ascent.values) - 1
        self.gallery_ = EmbeddedSamples(
            quotient.encode(self.dictionary_) @ self.basis_, labels, self.rule
        )
        self.gram_ = quotient.gram

    def _embed(self, X: Floats) -> Floats:
        result = lasso_gram(self.gram_, X @ self.dictionary_.T, self.alpha, overwrite=True)
        warn_unconverged(int(np.sum(~result.converged)), len(X), "raise alpha or ridge")
        return result.codes @ self.basis_
