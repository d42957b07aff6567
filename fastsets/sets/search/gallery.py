"""The base of estimators that keep sets described in one view, to measure queries against."""

import copy
from collections.abc import Iterator
from typing import Any, ClassVar, Self

from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fastsets._core.arrays import offsets_of
from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.stacks import even_runs
from fastsets.base import Estimator
from fastsets.parameters import BOOLEAN, Rule, draw_seed
from fastsets.sets.dsrid.admm import PairSolver
from fastsets.sets.dsrid.describer import Describer
from fastsets.sets.dsrid.distances import DISTANCE_RULES
from fastsets.sets.dsrid.views import Description, View
from fastsets.typing import Array, Seed
from fastsets.validation import SetLayout, check_sets

# Queries are described this many images at a time, which bounds their memory.
_BATCH_IMAGES = 2**13


class GalleryEstimator(Estimator):
    """Describes a gallery once. Its parameters are those of :func:`fastsets.set_distances`."""

    _rules: ClassVar[dict[str, Rule]] = DISTANCE_RULES | {"normalize": BOOLEAN}

    space: str
    alpha: float
    n_substructures: int
    subspace_dim: int
    normalize: bool
    tol: float
    max_iter: int
    n_jobs: int | None
    random_state: Seed

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags

    @single_threaded_blas()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Prepare the sets ``X`` as the gallery; ``y`` is unused."""
        self._check_parameters()
        layout, seed = SetLayout(), draw_seed(self.random_state)
        sets = check_sets(X, "X", layout, narrow=True)
        describer = Describer.around(sets, self.subspace_dim, seed, self.normalize)
        alphas = {View(self.space, int(self.n_substructures)): self.alpha}
        self._gallery = describer.describe(sets, alphas, self.n_jobs)
        self._layout, self._describer, self._alphas = layout, describer, alphas
        self._solver = PairSolver(self.tol, self.max_iter)
        self.n_samples_fit_, self.n_features_in_ = len(sets), sets[0].shape[1]
        return self

    def _check_queries(self, X: Any) -> list[Array]:
        check_is_fitted(self)
        return check_sets(X, "X", copy.copy(self._layout), narrow=True)

    def _batches(self, sets: list[Array] | None) -> Iterator[tuple[slice, Description]]:
        """Yield runs of the queries, or else of the gallery, with their descriptions."""
        if sets is None:
            clusters = next(iter(self._gallery.views.values())).image_clusters
            for run in even_runs(clusters.offsets, _BATCH_IMAGES):
                yield run, self._gallery[run]
        else:
            for run in even_runs(offsets_of([len(images) for images in sets]), _BATCH_IMAGES):
                yield run, self._describer.describe(sets[run], self._alphas, self.n_jobs)
