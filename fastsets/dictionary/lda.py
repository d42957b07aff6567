"""Linear discriminant analysis with a ridge chosen from the training data."""

from typing import Any, ClassVar

import numpy as np

from fastsets.dictionary.base import PAPER_PCA, PCA, RULE, EmbeddedSamples, EmbeddingClassifier
from fastsets.dictionary.whitening import RIDGE, Whitening
from fastsets.parameters import BOOLEAN, Rule
from fastsets.solvers.discriminant import class_means, class_scatters, leading_eigenvectors
from fastsets.typing import Floats, Ints


def discriminants_in_span(rows: Floats, X: Floats, labels: Ints, ridge: float) -> Floats:
    """Return, as rows, the best ridge discriminants of ``X`` among combinations of ``rows``."""
    space = np.linalg.qr(rows.T)[0]
    between, within = class_scatters(X @ space, labels)
    # The second term keeps the metric definite in floating point, however small the ridge.
    within += (ridge / len(X) + 1e-14 * np.trace(within)) * np.eye(len(within))
    return leading_eigenvectors(between, int(labels.max()), within)[1].T @ space.T


class RidgeLDA(EmbeddingClassifier):
    """Regularised linear discriminant analysis of unit-length samples.

    Ours: the automatic ridge, the angle rule and ``lift``. :meth:`as_published` is the TADL paper's
    baseline: PCA, classical LDA and the nearest neighbour.

    The embedding is spanned by the ``n_classes - 1`` leading generalised eigenvectors of
    ``(Sb, Sw + ridge / n_samples I)``, for the between-class and within-class covariances.

    Parameters
    ----------
    ridge : float or "auto"
        ``"auto"`` minimises the leave-one-out error of a regression on class indicators.
    rule : {"angle", "nearest"}
        How the embedding is classified; see :class:`TADL`.
    lift : bool
        Where directions from the origin hide the classes, centre the samples and append a constant.
    pca : int or float, optional
        First reduce the unit-length samples to so many principal components, or to that share of
        their variance. The learned maps then act on these.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    ridge_ : float

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> RidgeLDA().fit(X[:300], y[:300]).transform(X[300:305]).shape
    (5, 9)
    """

    _published: ClassVar[dict[str, Any]] = {"ridge": 1e-9, "rule": "nearest", "pca": PAPER_PCA}
    _rules: ClassVar[dict[str, Rule]] = {"ridge": RIDGE, "rule": RULE, "lift": BOOLEAN, "pca": PCA}

    def __init__(
        self,
        *,
        ridge: float | str = "auto",
        rule: str = "angle",
        lift: bool = True,
        pca: float | None = None,
    ) -> None:
        self.ridge = ridge
        self.rule = rule
        self.lift = lift
        self.pca = pca

    def _fit_unit(self, X: Floats, labels: Ints) -> None:
        whitening = Whitening(X, labels, self.ridge)
        self.ridge_ = whitening.ridge
        # Sw differs from the second moment only along the class means, so the regression on the
        # class indicators spans every discriminant.
        means = class_means(whitening.samples, labels)[0]
        candidates = whitening.to_input(whitening.pull_back(whitening.whiten(means)))
        self.components_ = discriminants_in_span(candidates, X, labels, self.ridge_)
        self.gallery_ = EmbeddedSamples(self._embed(X), labels, self.rule)

    def _embed(self, X: Floats) -> Floats:
        return X @ self.components_.T
