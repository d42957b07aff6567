"""The base of classifiers that describe training sets and queries in the same way."""

from typing import Any

import numpy as np

from fastsets.base import SetClassifier
from fastsets.errors import InputError
from fastsets.typing import Floats


class GalleryClassifier(SetClassifier):
    """A classifier that compares queries with a gallery of training sets.

    A query described under other parameters than the gallery would get meaningless scores, so
    only ``n_jobs`` may change between fitting and predicting.
    """

    def _convert(self, X: Any, *, fitting: bool) -> list[Floats]:
        if fitting:
            sets = super()._convert(X, fitting=True)
            self._fitted_with = {name: getattr(self, name) for name in self._rules}
            return sets
        for name, fitted in self._fitted_with.items():
            if (now := getattr(self, name)) is not fitted and not np.array_equal(now, fitted):
                raise InputError(
                    f"{name} was {fitted!r} when {type(self).__name__} was fitted and is now "
                    f"{now!r}; call fit again."
                )
        return super()._convert(X, fitting=False)
