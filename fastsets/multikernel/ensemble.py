"""The kernel ensemble SVM on precomputed kernels."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted

from fastsets.base import Classifier, warn_unconverged
from fastsets.errors import InputError
from fastsets.geometry.spd import check_symmetric
from fastsets.multikernel.matrices import require_kernel_memory
from fastsets.multikernel.solver import EnsembleSettings, EnsembleSolver
from fastsets.parameters import BOOLEAN, COUNT, NON_NEGATIVE, POSITIVE, Rule, one_of
from fastsets.typing import Floats, Ints
from fastsets.validation import check_floats, readonly

_LAYOUT = "(n_samples, n_train, n_kernels), as from np.dstack(kernels)"


class EnsembleClassifier(Classifier):
    """A classifier that has the ensemble's parameters and reports on its solver."""

    sharing: float | str
    evenness: float
    max_solves: int
    tol: float
    max_iter: int
    protect_small: bool
    n_jobs: int | None

    _published: ClassVar[dict[str, Any]] = {
        "sharing": "n_samples",
        "evenness": 0.0,
        "max_solves": 30,
        "protect_small": False,
    }
    _rules: ClassVar[dict[str, Rule]] = {
        "sharing": NON_NEGATIVE | one_of("n_samples"),
        "evenness": NON_NEGATIVE,
        "max_solves": COUNT,
        "tol": POSITIVE,
        "max_iter": COUNT,
        "protect_small": BOOLEAN,
    }

    @classmethod
    def as_published(cls, **parameters: Any) -> Self:
        """Return the method with the paper's objective; ``parameters`` override its values."""
        return cls(**cls._published | parameters)

    def _settings(self) -> EnsembleSettings:
        return EnsembleSettings(
            self.sharing if isinstance(self.sharing, str) else float(self.sharing),
            float(self.evenness),
            int(self.max_solves),
            self.tol,
            self.max_iter,
            self.n_jobs,
            self.protect_small,
        )

    def _keep(self, solver: EnsembleSolver) -> None:
        effort = solver.settings.effort
        self._predictor = solver.predictor()
        self.weights_ = solver.weights
        self.objective_ = solver.objective
        self.n_solves_ = solver.n_solves
        self.n_iter_ = effort.n_steps
        self.converged_ = effort.n_unconverged == 0
        warn_unconverged(effort.n_unconverged, effort.n_problems, "raise max_iter or lower C")


class KernelEnsembleSVM(EnsembleClassifier):
    """An SVM over several precomputed kernels, with one loss and shared coefficients.

    Ours, not the paper's: ``mu = 1 / n_samples``, ``evenness`` and ``protect_small``.
    :meth:`as_published` has ``mu = 1`` and minimises ``J`` itself.

    For weights ``w`` on the simplex, each pair of classes minimises::

        C sum_t hinge(y_t f(x_t)) + sum_i a_i' K_i a_i / 2 + |a_0|^2 / (2 mu)
        f(x) = sum_i w_i k_i(x)' (a_0 + a_i) + b

    The pairs vote, and share the ``w`` that minimises ``log J(w) + evenness KL(w, uniform)``,
    where ``J`` is the sum of their optima. This is the classifier of RMKL-RFE.

    ``X`` has shape ``(n_samples, n_train, n_kernels)``, which ``np.dstack`` makes from a list
    and which scikit-learn's model selection splits correctly. One kernel may come as a matrix.

    Parameters
    ----------
    C : float, default=10
        Weight of the loss.
    sharing : float or "n_samples", default=1
        ``mu`` times the number of training samples. 0 removes the shared coefficients, and
        ``"n_samples"`` is the paper's ``mu = 1``.
    evenness : float, default=4
        Pull towards equal weights. At 2 or less, one kernel tends to take all the weight. 0 is
        the paper's objective, of which a local minimum is found.
    normalize : bool, default=True
        Whether each kernel is centred and scaled to a mean diagonal of 1 on the training samples.
    max_solves : int, default=10
        Most SVM solves, between which the weights move. 1 keeps them equal.
    tol : float, default=1e-3
        Largest violation of the optimality conditions, in units of the margin.
    max_iter : int, default=1_000_000
        Most SMO steps for one pair of classes in one solve.
    protect_small : bool, default=True
        Where one class is at least twice the size of another, raise the smaller's ``C`` in ratio.
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Attributes
    ----------
    weights_ : array of shape (n_kernels,)
    objective_ : float
        ``J`` at ``weights_``.
    n_solves_, n_iter_ : int
        SVM solves, and SMO steps in all of them.
    converged_ : bool
        Whether every solve met ``tol``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
    >>> X, y = load_iris(return_X_y=True)
    >>> def kernels(rows):
    ...     return np.dstack([linear_kernel(rows, X[::2]), rbf_kernel(rows, X[::2])])
    >>> model = KernelEnsembleSVM().fit(kernels(X[::2]), y[::2])
    >>> model.score(kernels(X[1::2]), y[1::2]) > 0.9
    True
    """

    _rules: ClassVar[dict[str, Rule]] = EnsembleClassifier._rules | {
        "C": POSITIVE,
        "normalize": BOOLEAN,
    }

    def __init__(
        self,
        *,
        C: float = 10.0,
        sharing: float | str = 1.0,
        evenness: float = 4.0,
        normalize: bool = True,
        max_solves: int = 10,
        tol: float = 1e-3,
        max_iter: int = 1_000_000,
        protect_small: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.sharing = sharing
        self.evenness = evenness
        self.normalize = normalize
        self.max_solves = max_solves
        self.tol = tol
        self.max_iter = max_iter
        self.protect_small = protect_small
        self.n_jobs = n_jobs

    def _convert(self, X: Any, *, fitting: bool) -> Floats:
        array = check_array(X, allow_nd=True, ensure_all_finite=False, estimator=self)
        kernels = np.atleast_3d(check_floats(array, "X", (2, 3), _LAYOUT))
        self._validate(array, reset=fitting, skip_check_array=True)
        if fitting and kernels.shape[0] != kernels.shape[1]:
            raise InputError(f"X must be square, of shape {_LAYOUT}; got {array.shape}.")
        if not fitting and kernels.shape[2] != len(self.weights_):
            raise InputError(f"X has {kernels.shape[2]} kernels, expected {len(self.weights_)}.")
        return kernels

    def _fit(self, X: Floats, labels: Ints, /) -> None:
        n, _, n_kernels = X.shape
        require_kernel_memory(labels, n_kernels, self.n_jobs, "samples")
        self._order = order = np.argsort(labels, kind="stable")
        kernels = np.empty((n_kernels, n, n))
        for i, kernel in enumerate(kernels):
            name = f"Kernel {i} of X"
            kernel[...] = check_symmetric(X[order, :, i].take(order, axis=1), name, (2,))
            if kernel.mean() - kernel.diagonal().mean() > 1e-6 * abs(kernel.mean()):
                raise InputError(f"{name} is not positive semidefinite; does it hold distances?")
        solver = EnsembleSolver(labels[order], n_kernels, self._settings())
        solver.use(kernels, self.normalize)
        solver.fit(self.C)
        self._keep(solver)

    def _sorted(self, X: Floats) -> Floats:
        return readonly(np.moveaxis(X, 2, 0).take(self._order, axis=2))

    def _scores(self, X: Floats, /) -> Floats:
        return self._predictor.scores(lambda rows: self._sorted(X[rows]), len(X), self.n_jobs)

    def pair_values(self, X: Any) -> Floats:
        """Return ``f(x)`` for the pairs of classes (0, 1), (0, 2), ...; positive for the first."""
        check_is_fitted(self)
        return self._predictor.pair_values(self._sorted(self._convert(X, fitting=False))).T

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        tags.input_tags.three_d_array = True
        return tags
