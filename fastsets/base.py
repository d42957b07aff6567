"""What all classifiers share: checks on the way in, and scores to labels on the way out."""

import copy
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.training import Training
from fastsets.errors import InputError
from fastsets.parameters import Rule, check_parameters
from fastsets.typing import Array, Floats, Ints
from fastsets.validation import (
    SetLayout,
    blaming_input,
    check_images,
    check_matrix,
    check_sets,
    encode_labels,
)

_SMALLEST_SCALE = 1e-150


def warn_unconverged(n_unconverged: int, n_problems: int, remedy: str = "raise max_iter") -> None:
    """Give one warning for all the problems of a call that did not converge."""
    if n_unconverged:
        warnings.warn(
            f"{n_unconverged} of {n_problems} problems did not converge; {remedy}.",
            ConvergenceWarning,
            stacklevel=3,
        )


def _refuse_underflow(samples: Any) -> None:
    """Refuse samples whose squares all vanish, which would make them all look alike."""
    if all(np.abs(each).max() < _SMALLEST_SCALE for each in samples) and any(map(np.any, samples)):
        raise InputError(f"All values are below {_SMALLEST_SCALE:g} in size; rescale the data.")


def is_instance(value: Any, module: str, name: str) -> bool:
    """Test for a class without importing its module: until that is done, it has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_pipeline(estimator: Any) -> bool:
    """Test for a ``Pipeline``, whose import brings in SciPy's statistics and slows every start."""
    return is_instance(estimator, "sklearn.pipeline", "Pipeline")


class Estimator(BaseEstimator):
    """An estimator whose ``_rules`` table gives the values allowed for each parameter."""

    _rules: ClassVar[dict[str, Rule]] = {}

    def _check_parameters(self) -> None:
        check_parameters(self._rules, **self.get_params(deep=False))

    def _validate(self, X: Any, **options: Any) -> Array:
        """Run scikit-learn's check of the samples' form, width and column names."""
        with blaming_input():
            return validate_data(self, X, **options)


class Classifier(ClassifierMixin, Estimator, ABC):
    """A classifier that scores every class and predicts the best.

    A method implements ``_fit`` and ``_scores``. Both receive converted input and run with BLAS
    on one thread; further threads come from :func:`fastsets.thread_map`.
    """

    _training: Training | None = None

    @abstractmethod
    def _convert(self, X: Any, *, fitting: bool) -> Any:
        """Validate samples, recording their width when ``fitting`` and checking it otherwise."""

    @abstractmethod
    def _fit(self, X: Any, labels: Ints, /) -> None:
        """Learn from samples whose classes are ``classes_[labels]``.

        ``X`` may be a view of the caller's memory: copy whatever is kept.
        """

    @abstractmethod
    def _scores(self, X: Any, /) -> Floats:
        """Return finite scores of shape ``(n_samples, n_classes)``; larger is better."""

    def _start_fit(self, X: Any, y: Any) -> tuple[Any, Ints]:
        self._check_parameters()
        converted = self._convert(X, fitting=True)
        if np.iterable(converted):  # Images that are yet to be described get a scale of their own.
            _refuse_underflow(converted)
        self.classes_, labels = encode_labels(y, len(converted))
        self._training = Training(self.get_params(deep=False))
        self._remember(X, converted, labels)
        return converted, labels

    def _remember(self, X: Any, converted: Any, labels: Ints) -> None:
        """Note new training samples for ``save_model``; ``labels`` covers the earlier ones too."""
        earlier, self._training = self._training, None
        if earlier is not None and not isinstance(X, Iterator):
            with suppress(TypeError, ValueError):  # A user's subclass may take more than arrays.
                parts = list(X) if isinstance(converted, list) else [X]
                self._training = earlier.adding(parts, self.classes_[labels])

    @single_threaded_blas()
    def fit(self, X: Any, y: Any) -> Self:
        """Learn from samples ``X`` and their labels ``y``, of shape ``(n_samples,)``."""
        self._fit(*self._start_fit(X, y))
        return self

    @single_threaded_blas()
    def class_scores(self, X: Any) -> Floats:
        """Return a score for each sample and each of ``classes_``, also with two classes."""
        check_is_fitted(self)
        return self._scores(self._convert(X, fitting=False))

    def decision_function(self, X: Any) -> Floats:
        """Return scores ``(n_samples, n_classes)``; with two classes, the second one's margin."""
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> Array:
        """Return the label with the best score for each sample."""
        best = np.argmax(self.class_scores(X), axis=1)
        return self.classes_[best]


class MatrixClassifier(Classifier):
    """A classifier of feature vectors, ``(n_samples, n_features)``."""

    def _convert(self, X: Any, *, fitting: bool) -> Floats:
        if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
            # scikit-learn's full check would cost more than predicting one sample.
            if (
                not fitting
                and X.shape[1] == self.n_features_in_
                and not hasattr(self, "feature_names_in_")
            ):
                return check_matrix(X)
            return self._validate(check_matrix(X), reset=fitting, skip_check_array=True)
        return check_matrix(self._validate(X, reset=fitting, ensure_all_finite=False))


class _StackClassifier(Classifier):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class ImageClassifier(_StackClassifier):
    """A classifier of grey images of one size, ``(n_images, height, width)``."""

    def _convert(self, X: Any, *, fitting: bool) -> Floats:
        images = check_images(X, "X")
        if fitting:
            self.image_shape_ = images.shape[1:]
        elif images.shape[1:] != self.image_shape_:
            raise InputError(
                f"X has images of shape {images.shape[1:]}, but {type(self).__name__} was "
                f"fitted on {self.image_shape_}."
            )
        return images


class SetClassifier(_StackClassifier):
    """A classifier of image sets, each ``(n_images, n_features)`` or ``(n_images, h, w)``."""

    def _convert(self, X: Any, *, fitting: bool) -> list[Floats]:
        layout = SetLayout() if fitting else copy.copy(self._layout)
        sets = check_sets(X, "X", layout)
        if fitting:
            self._layout: SetLayout = layout
            self.n_features_in_: int = sets[0].shape[1]
        return sets
