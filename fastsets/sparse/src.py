"""Sparse representation classification."""

from typing import Any, ClassVar

from sklearn.utils import Tags

from fastsets._core.arrays import unit_rows
from fastsets.parameters import BOOLEAN, Rule
from fastsets.solvers.directions import DirectionClassifier
from fastsets.sparse.encoding import LASSO_RULES
from fastsets.sparse.gallery import SampleDictionaries
from fastsets.typing import Floats, Ints

# Lifted classes are clouds and not subspaces: a weaker penalty rebuilds a query's noise from all.
_LEAST_LIFTED_ALPHA = 0.02


class SRC(DirectionClassifier):
    """Code a sample on all training samples, and pick the class whose share rebuilds it best.

    Ours, not the paper's: the penalised form and ``lift``. :meth:`as_published` bounds the
    residual by 0.05 instead.

    Samples are scaled to unit length. A query ``z`` gets the code ``c`` that minimises
    ``|z - c D|^2 / 2 + alpha |c|_1``, and class ``k`` scores ``-|z - c_k D_k|``.

    After Wright et al., "Robust face recognition via sparse representation", TPAMI 2009.

    Parameters
    ----------
    alpha : float
        The penalty.
    max_residual : float, optional
        If given, ``c`` instead minimises ``|c|_1`` subject to ``|z - c D| <= max_residual``.
        Wright et al. use 0.05.
    lift : bool
        Where directions from the origin hide the classes, centre the samples and append a constant.
        The penalty is then at least 0.02.
    n_jobs : int, optional
        Threads.

    Examples
    --------
    >>> X = [[1, 0, 0], [1, 1, 0], [0, 0, 1]]
    >>> SRC().fit(X, ["flat", "flat", "tall"]).predict([[3, 2, 1]]).tolist()
    ['flat']
    """

    _signed = False
    _published: ClassVar[dict[str, Any]] = {"max_residual": 0.05}
    _rules: ClassVar[dict[str, Rule]] = {**LASSO_RULES, "lift": BOOLEAN}

    def __init__(
        self,
        *,
        alpha: float = 1e-3,
        max_residual: float | None = None,
        lift: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.max_residual = max_residual
        self.lift = lift
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, labels: Ints) -> None:
        self._gallery = SampleDictionaries(X, labels, unit_rows, (1, X.shape[1]), self.n_jobs)

    def _scores(self, X: Floats) -> Floats:
        lasso = {name: getattr(self, name) for name in LASSO_RULES}
        if self.lift_ is not None:
            lasso["alpha"] = max(self.alpha, _LEAST_LIFTED_ALPHA)
        return self._gallery.scores(X, lambda residuals: -residuals[0], self.n_jobs, **lasso)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Classes are subspaces here, which clouds of points in a plane are not.
        tags.classifier_tags.poor_score = True
        return tags
