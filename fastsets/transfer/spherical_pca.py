"""The preprocessing that the sparse-coding papers apply to both domains together."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastsets._core.arrays import peak_signs, unit_rows
from fastsets._core.linalg.gram import axes_from_smaller_gram
from fastsets.base import Estimator
from fastsets.parameters import COUNT, Rule
from fastsets.solvers.discriminant import leading_eigenvectors
from fastsets.typing import Floats
from fastsets.validation import check_matrix, require_memory


def _principal_axes(centred: Floats, n_axes: int) -> Floats:
    """Return orthonormal rows, each with its largest entry positive, even beyond the rank."""

    def eigenpairs(rows: Floats) -> tuple[Floats, Floats]:
        energies, vectors = leading_eigenvectors(rows @ rows.T, n_axes)
        return energies, vectors.T

    axes = axes_from_smaller_gram(centred, eigenpairs)[1]
    if len(centred) < centred.shape[1]:
        axes = np.linalg.qr(axes.T)[0].T
    return axes * peak_signs(axes)


class SphericalPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Scale rows to unit length, project them on their principal axes, and scale them again.

    The axes come from centred rows, but rows are projected without centring.

    Parameters
    ----------
    n_components : int
        The number of axes; fewer if there are fewer rows or features.

    Examples
    --------
    >>> SphericalPCA(2).fit_transform([[3, 0, 0], [0, 2, 0], [1, 1, 1]]).shape
    (3, 2)
    """

    _rules: ClassVar[dict[str, Rule]] = {"n_components": COUNT}

    def __init__(self, n_components: int = 100) -> None:
        self.n_components = n_components

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes of ``X``, ``(n_samples, n_features)``: usually both domains stacked."""
        self._check_parameters()
        X = unit_rows(check_matrix(self._validate(X, ensure_min_samples=2)))
        require_memory(32 * min(X.shape) ** 2, f"A PCA of data of shape {X.shape}")
        X -= X.mean(axis=0)
        self.components_ = _principal_axes(X, self.n_components)
        return self

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def transform(self, X: Any) -> Floats:
        """Return unit rows of shape ``(n_samples, n_components)``."""
        check_is_fitted(self)
        return unit_rows(check_matrix(self._validate(X, reset=False)) @ self.components_.T)
