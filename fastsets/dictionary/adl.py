"""An unsupervised analysis dictionary followed by a linear SVM (after Shekhar et al. 2014)."""

from typing import ClassVar

import numpy as np

from fastsets._core.arrays import unit_rows
from fastsets._core.threads import chunks
from fastsets.dictionary.base import UnitClassifier
from fastsets.dictionary.svm import fit_svm
from fastsets.dictionary.whitening import RIDGE, Whitening
from fastsets.parameters import BOOLEAN, COUNT, FRACTION, POSITIVE, Rule, draw_seed
from fastsets.solvers.small_classes import class_weights
from fastsets.typing import Floats, Ints, Seed
from fastsets.validation import require_memory

_RIDGE_FACTOR = 0.5


def keep_largest(responses: Floats, density: float) -> Floats:
    """Zero, in place, all but the share ``density`` of largest magnitudes in each row."""
    n_dropped = responses.shape[1] - max(1, round(density * responses.shape[1]))
    magnitudes = np.abs(responses)
    responses *= magnitudes >= np.partition(magnitudes, n_dropped, axis=1)[:, [n_dropped]]
    return responses


class ADLSVM(UnitClassifier):
    """Analysis dictionary learning without labels, then a one-against-rest linear SVM.

    Ours: the automatic ridge, ``lift`` and ``protect_small``. :meth:`as_published` drops the last
    two; we have no published value of the ridge.

    From random unit atoms it alternates ``Z = threshold(X Omega')`` and the ridge regression
    ``Omega = Z' X (X' X + ridge I)^-1`` with rows rescaled. Samples and codes have unit length.

    Parameters
    ----------
    n_atoms : int
        Atoms in all.
    density : float
        The share of responses that the threshold keeps.
    ridge : float or "auto"
        ``"auto"`` derives it from a closed-form leave-one-out error.
    C : float
        The SVM's penalty on margin violations.
    n_rounds : int
        Rounds of alternation; all are run.
    lift : bool
        Where directions from the origin hide the classes, centre the samples and append a constant.
    protect_small : bool
        Multiply ``C`` for a class's samples by the whole times that it fits into the largest.
    random_state : int, RandomState or None
        Seeds the starting atoms.

    Attributes
    ----------
    dictionary_ : ndarray of shape (n_atoms, n_features)
    coef_ : ndarray of shape (n_classes, n_atoms)
    intercept_ : ndarray of shape (n_classes,)
        The SVM, with the squared hinge loss.
    ridge_ : float

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> ADLSVM(n_atoms=100).fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.85
    True
    """

    _far = 2.5  # Sooner than the others: the mean decides which responses pass the threshold.
    _rules: ClassVar[dict[str, Rule]] = {
        "n_atoms": COUNT,
        "density": FRACTION,
        "ridge": RIDGE,
        "C": POSITIVE,
        "n_rounds": COUNT,
        "lift": BOOLEAN,
        "protect_small": BOOLEAN,
    }

    def __init__(
        self,
        *,
        n_atoms: int = 600,
        density: float = 0.5,
        ridge: float | str = "auto",
        C: float = 10.0,
        n_rounds: int = 10,
        lift: bool = True,
        protect_small: bool = True,
        random_state: Seed = 0,
    ) -> None:
        self.n_atoms = n_atoms
        self.density = density
        self.ridge = ridge
        self.C = C
        self.n_rounds = n_rounds
        self.lift = lift
        self.protect_small = protect_small
        self.random_state = random_state

    def _fit_unit(self, X: Floats, labels: Ints) -> None:
        require_memory(40 * self.n_atoms * sum(X.shape), f"Learning {self.n_atoms} atoms")
        whitening = Whitening(X, labels, self.ridge, factor=_RIDGE_FACTOR)
        self.ridge_, samples = whitening.ridge, whitening.samples
        regression = whitening.pull_back(whitening.whiten(samples))
        rng = np.random.default_rng(draw_seed(self.random_state))
        atoms = unit_rows(rng.standard_normal((self.n_atoms, samples.shape[1])))
        for _ in range(self.n_rounds):
            total = np.zeros(atoms.shape)
            for rows in chunks(len(X), self._batch_size):
                total += keep_largest(samples[rows] @ atoms.T, self.density).T @ regression[rows]
            atoms = unit_rows(total)
        self.dictionary_ = whitening.to_input(atoms)
        costs = self.C * class_weights(labels, self.protect_small)[labels]
        self.coef_, self.intercept_ = fit_svm(self._in_batches(self._encode, X), labels, costs)

    def _encode(self, X: Floats) -> Floats:
        return unit_rows(keep_largest(X @ self.dictionary_.T, self.density))

    def _score_unit(self, X: Floats) -> Floats:
        return self._encode(X) @ self.coef_.T + self.intercept_
