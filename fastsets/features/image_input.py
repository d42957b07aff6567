"""A transformer's input: telling images from sets, and working through them in batches."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse

from fastsets._core.threads import thread_map
from fastsets.errors import InputError
from fastsets.typing import Array, Floats
from fastsets.validation import check_images, readonly, require_memory

# Batches of this many values stay in the cache, and no input is converted to float64 whole.
_BATCH_VALUES = 2**17
# A shorter last axis cannot be a set's image width: it is read as channels.
_NARROWEST = 5
# Shorter rows are too few values to tell a flattened image by.
_SHORTEST_FLATTENED = 100
_NEIGHBOURLY = 0.75
_FORMS = (
    "an image has shape (height, width) or (height, width, 3), and a set is a stack of images "
    f"at least {_NARROWEST} pixels wide"
)


def _is_set(shape: tuple[int, ...], name: str) -> bool:
    if 0 in shape:
        raise InputError(f"{name} is empty: its shape is {shape}.")
    if len(shape) == 2 or (len(shape) in (3, 4) and shape[-1] == 3):
        return len(shape) == 4
    if len(shape) == 3 and shape[-1] >= _NARROWEST:
        return True
    raise InputError(f"{name} has shape {shape}, but {_FORMS}.")


def _is_flattened(matrix: Array) -> bool:
    """Tell whether each row of ``matrix`` strings together the rows of an image.

    Values one width apart are then neighbours: far more alike than those at half the distance,
    which is not so in a picture, and than any far apart, which is not so in a pattern.
    """
    height, length = matrix.shape
    if length <= height or length < _SHORTEST_FLATTENED or matrix.dtype.kind not in "fiu":
        return False
    rows = matrix[:: -(-height // 8)].astype(float)

    def change(step: int) -> float:
        return np.abs(rows[:, step:] - rows[:, :-step]).mean()

    root = math.isqrt(length)
    with np.errstate(invalid="ignore", over="ignore"):
        for width in range(2 * root // 3, 5 * root // 2):
            near = 0 if length % width else change(width) / _NEIGHBOURLY
            if not 0 < near < change(width // 2):
                continue
            if all(near < change(length // 2 + step) for step in range(width)):
                return True
    return False


class _Batch(NamedTuple):
    """Images of one shape, from image ``start`` of the input on.

    The ``pieces`` are consecutive arrays from ``item`` on, or one array's images from ``offset``.
    """

    start: int
    item: int
    offset: int
    pieces: list[Array]


@dataclass(frozen=True)
class ImageInput:
    """A transformer's input as arrays of images, one for each set if it ``holds_sets``."""

    arrays: list[Array]
    holds_sets: bool

    @classmethod
    def read(cls, X: Any) -> Self:
        """Sort out ``X`` by the shape of its items, without copying or converting pixels."""
        if isinstance(X, str | Mapping) or not np.iterable(X) or scipy.sparse.issparse(X):
            raise InputError(f"X must be a sequence of images or of sets, got {type(X).__name__}.")
        if isinstance(X, np.ndarray) and X.dtype != object and len(X):
            if X.ndim == 2 or (X.ndim == 3 and X.shape[2] == 3 < X.shape[1]):
                raise InputError(
                    f"X has shape {X.shape}, like a single image; pass [X] for one image, and do "
                    "not flatten images."
                )
            holds_sets = _is_set(X.shape[1:], "Each item of X")
            return cls(list(X) if holds_sets else [X], holds_sets)
        items, kinds = [], []
        for index, item in enumerate(X):
            try:
                items.append(np.asarray(item))
            except ValueError as error:
                raise InputError(f"X[{index}] is not a regular array: {error}") from error
            kinds.append(_is_set(items[-1].shape, f"X[{index}]"))
            if kinds[-1] != kinds[0]:
                raise InputError(
                    f"X mixes images and sets: X[0] has shape {items[0].shape} and X[{index}] "
                    f"has shape {items[-1].shape}."
                )
        if not items:
            raise InputError("X is empty: it holds no image.")
        return cls(items if kinds[0] else [image[None] for image in items], kinds[0])

    def refuse_flattened_sets(self) -> None:
        """Refuse grey images whose rows are plainly images themselves; a few are looked at."""
        first = self.arrays[0]
        if self.holds_sets or first.ndim != 3 or first.shape[2] <= first.shape[1]:
            return
        if any(array.shape[2:] != first.shape[2:] for array in self.arrays):
            return
        step = -(-len(self) // 8)
        images = first[::step] if len(self.arrays) == 1 else [a[0] for a in self.arrays[::step]]
        if 2 * sum(map(_is_flattened, images)) > len(images):
            raise InputError(
                f"X[0] has shape {first.shape[1:]}, and each of its rows looks like a flattened "
                "image. Give a set the shape (n_images, height, width). If these are single images "
                "after all, pass each as a set of one, image[None]."
            )

    def require_one_size(self) -> None:
        """Refuse images that differ in height or width."""
        expected = self.arrays[0].shape[1:3]
        for index, array in enumerate(self.arrays):
            if array.shape[1:3] != expected:
                raise InputError(
                    f"X[{index}] has {array.shape[1:3]} pixels an image, but X[0] has {expected}; "
                    "use Resize first, and do not flatten the images."
                )

    def __len__(self) -> int:
        return sum(map(len, self.arrays))

    def _name(self, index: int) -> str:
        return f"X[{index}]" if self.holds_sets or len(self.arrays) > 1 else "X"

    def _batches(self) -> list[_Batch]:
        """Cut long arrays, and join short ones whose images have the same shape."""
        batches: list[_Batch] = []
        start, room, shape = 0, 0, None
        for index, array in enumerate(self.arrays):
            if array.size <= room and array.shape[1:] == shape:
                batches[-1].pieces.append(array)
            else:
                step = max(_BATCH_VALUES * len(array) // array.size, 1)
                for offset in range(0, len(array), step):
                    batches.append(_Batch(start + offset, index, offset, [array[offset:][:step]]))
                room, shape = _BATCH_VALUES, array.shape[1:]
            start, room = start + len(array), room - array.size
        return batches

    def _checked(self, batch: _Batch) -> Array:
        pieces = batch.pieces
        # Checking the batch at once is quicker. If that fails, the pieces name the culprit.
        with suppress(ValueError, TypeError):
            whole = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
            if whole.dtype == np.uint8:
                return readonly(whole, np.uint8)
            return check_images(whole, colour=True)
        part = f"[{batch.offset}:{batch.offset + len(pieces[0])}]" if batch.offset else ""
        checked = [
            check_images(piece, self._name(index) + part, colour=True)
            for index, piece in enumerate(pieces, start=batch.item)
        ]
        return readonly(np.concatenate(checked))

    def _new_result(self, shape: tuple[int, ...]) -> Floats:
        require_memory(8 * math.prod(shape) * len(self), f"The result for {len(self)} images")
        return np.empty((len(self), *shape))

    def _each_batch(self, task: Callable[[Array, slice], object], n_jobs: int | None) -> None:
        """Call ``task`` with the checked images of each batch, and their place in the input."""

        def run(batch: _Batch) -> None:
            images = self._checked(batch)
            task(images, slice(batch.start, batch.start + len(images)))

        # Threads take batches that lie far apart. Neighbours would write to the same new page of
        # the result, and all but one would wait while the system clears it.
        batches, n_streams = self._batches(), 1 if n_jobs in (None, 1) else 4
        stride = -(-len(batches) // n_streams)
        thread_map(run, [batch for i in range(stride) for batch in batches[i::stride]], n_jobs)

    def map(self, function: Callable[[Array], Array], n_jobs: int | None) -> Floats:
        """Apply ``function`` to checked batches of bytes or floats, and join its results."""
        results: list[Floats] = []

        def task(images: Array, place: slice) -> None:
            values = function(images)
            if not results:  # Should two threads both get here, both use the first array.
                results.append(self._new_result(values.shape[1:]))
            results[0][place] = values

        self._each_batch(task, n_jobs)
        return results[0]

    def fill(
        self, write: Callable[[Array, Floats], object], shape: tuple[int, ...], n_jobs: int | None
    ) -> Floats:
        """Like ``map`` without a copy: ``write(images, out)`` gives each a result of ``shape``."""
        result = self._new_result(shape)
        self._each_batch(lambda images, place: write(images, result[place]), n_jobs)
        return result

    def value_range(self) -> float:
        """Return the largest value less the smallest."""
        extremes: list[float] = []
        for index, array in enumerate(self.arrays):
            ends = [array.min(), array.max()] if array.dtype.kind in "fiub" else [np.nan]
            if not np.isfinite(ends).all():
                array = check_images(array, self._name(index), colour=True)
                ends = [array.min(), array.max()]
            extremes += map(float, ends)
        return max(extremes) - min(extremes)

    @property
    def has_colour(self) -> bool:
        """Whether any image has three channels."""
        return any(array.ndim == 4 for array in self.arrays)

    def coloured(self) -> ImageInput:
        """Return the same images, with grey ones viewed as three equal channels."""
        arrays = [
            array if array.ndim == 4 else np.broadcast_to(array[..., None], (*array.shape, 3))
            for array in self.arrays
        ]
        return ImageInput(arrays, self.holds_sets)
