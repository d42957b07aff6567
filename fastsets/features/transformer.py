"""What the image transformers share: the forms of their input and output."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fastsets.base import Estimator
from fastsets.features.image_input import ImageInput
from fastsets.parameters import COUNT, Rule, sequence_of
from fastsets.typing import Array, Floats
from fastsets.validation import readonly

SHAPE = COUNT | Rule("a pair of them", lambda v: sequence_of(COUNT).accepts(v) and len(v) == 2)

_LUMA = np.array([0.299, 0.587, 0.114])


def as_pair(shape: Any) -> tuple[int, int]:
    """Return a value that follows ``SHAPE`` as rows and columns."""
    rows, columns = shape if np.iterable(shape) else (shape, shape)
    return int(rows), int(columns)


def to_grey(images: Array) -> Floats:
    """Return the ITU-R 601 luma of colour images, and the values of grey ones, as floats."""
    images = readonly(images)
    if images.ndim == 3:
        return images
    return readonly((images.reshape(-1, 3) @ _LUMA).reshape(images.shape[:3]))


class _TableMaker(TransformerMixin):
    """Has scikit-learn put rows into the kind of table that ``set_output`` names."""

    def __init__(self, columns: Array) -> None:
        self.columns = columns

    def get_feature_names_out(self) -> Array:
        return self.columns

    def transform(self, indexed: Any, rows: Array) -> Any:
        """Return ``rows``, with the index of ``indexed`` if that is a pandas object."""
        return rows


class BaseImageTransformer(TransformerMixin, Estimator, ABC):
    """A transformer of each image by itself, whether it comes alone or in a set.

    The items of ``X`` decide its form. An item of shape ``(height, width)`` or
    ``(height, width, 3)`` is an image, and a sequence of images gives one array. An item of shape
    ``(n_images, height, width)`` or ``(n_images, height, width, 3)`` is a set, and a sequence of
    sets gives a list with one array for each. A last axis of length 3 always means colour.
    """

    _needs_one_size: ClassVar[bool] = True
    _needs_fit: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        # scikit-learn's own wrapper would force images and collections into one table.
        super().__init_subclass__(auto_wrap_output_keys=None, **options)

    @abstractmethod
    def _transform_all(self, source: ImageInput, /) -> Array:
        """Return one array with the results for all images, set after set."""

    def _fit(self, source: ImageInput, /) -> None:
        """Learn from the images, if there is anything to learn."""

    def _read(self, X: Any) -> ImageInput:
        self._check_parameters()
        source = ImageInput.read(X)
        source.refuse_flattened_sets()
        if self._needs_one_size:
            source.require_one_size()
        return source

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and ``X``, and learn what the transformer needs; ``y`` is unused."""
        source = self._read(X)
        self._fit(source)
        self._image_shape = source.arrays[0].shape[1:]
        return self

    def transform(self, X: Any) -> Any:
        """Return one array for a sequence of images, or a list of arrays for one of sets."""
        if self._needs_fit:
            check_is_fitted(self)
        source = self._read(X)
        result = self._transform_all(source)
        ends = np.cumsum([len(array) for array in source.arrays], dtype=int)
        chosen = getattr(self, "_sklearn_output_config", {})
        container = chosen.get("transform", get_config()["transform_output"])
        if container == "default" or result.ndim > 2:
            return np.split(result, ends[:-1]) if source.holds_sets else result
        tables = _TableMaker(self._names(result.shape[1])).set_output(transform=container)
        if source.holds_sets:
            return [tables.transform(None, rows) for rows in np.split(result, ends[:-1])]
        return tables.transform(X, result)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have feature vectors returned as a ``"pandas"`` or ``"polars"`` table, one for each set.

        Images and matrices stay arrays. ``"default"`` asks for arrays, and None changes nothing.
        """
        if transform is not None:
            # Under this name, the choice survives scikit-learn's clone.
            self._sklearn_output_config = {"transform": transform}
        return self

    def _names(self, count: int) -> Array:
        return np.array([f"{type(self).__name__.lower()}{i}" for i in range(count)], dtype=object)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the values that an image like those given to ``fit`` becomes, in flattened order."""
        check_is_fitted(self, "_image_shape")
        blank = np.zeros((1, *self._image_shape), np.uint8)
        return self._names(self._transform_all(ImageInput([blank], holds_sets=False)).size)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self._needs_fit
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class ThreadedTransformer(BaseImageTransformer):
    """A transformer whose threads work on batches of images, all grey or all in colour."""

    n_jobs: int | None

    def _read(self, X: Any) -> ImageInput:
        source = super()._read(X)
        return source.coloured() if source.has_colour else source


class ImageTransformer(ThreadedTransformer):
    """A threaded transformer that computes the result of each batch by ``_transform``."""

    @abstractmethod
    def _transform(self, images: Array, /) -> Array:
        """Transform a checked batch of grey or colour images, of bytes or floats."""

    def _transform_all(self, source: ImageInput, /) -> Floats:
        return source.map(self._transform, self.n_jobs)
