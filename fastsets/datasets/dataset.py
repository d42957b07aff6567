"""The one type that every reader, catalogue entry and stand-in returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from fastsets.errors import InputError
from fastsets.typing import Array, Bools

type Kind = Literal["vectors", "images", "sets"]


def as_collection(sets: Sequence[Array] | Array) -> Array:
    """Return sets in a 1-D object array, which takes index arrays and masks as a matrix does."""
    return np.fromiter(sets, dtype=object, count=len(sets))


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples and what is known about each. ``X[rows]`` and ``y[rows]`` work for every kind.

    Attributes
    ----------
    name : str
    kind : {"vectors", "images", "sets"}
    X : ndarray
        Vectors are ``(n, n_features)``. Images are ``(n, height, width)`` or ``(n, h, w, 3)``.
        Sets are an object array ``(n,)`` of such arrays, of any lengths.
    y : ndarray of shape (n,)
        Labels; empty strings for queries that came without any.
    sample_names : ndarray of shape (n,)
        File, folder or set names; by default the positions, from 1.
    groups : ndarray of shape (n,), optional
        What ``LeaveOneGroupOut`` keeps whole, such as the recording session or the domain.
    is_train : boolean ndarray of shape (n,), optional
        The data's own split. In a transfer task it marks the source domain.
    frame_names : object ndarray of shape (n,), optional
        The names of the images in each set.
    feature_names : tuple of str, optional
        The headers of a table's feature columns.
    credit : str
    is_stand_in : bool
        Whether this is embedded data in place of the data set called ``name``.
    reading : dict
        The options that queries read ``like`` this data take over, as plain data: ``frames``,
        and for embeddings the model, its revision and the kind of the files' samples.
    is_16_bit : bool
        Whether the pixels are floats from 0 to 255 that were read from images of 16 bits.

    Examples
    --------
    >>> data = Dataset("toy", "vectors", np.eye(3), np.array(["a", "b", "a"]))
    >>> data.subset(data.y == "a")
    <Dataset toy: 2 vectors of 3 features, 1 class>
    """

    name: str
    kind: Kind
    X: Array
    y: Array
    sample_names: Array = field(default_factory=lambda: np.empty(0, str))
    groups: Array | None = None
    is_train: Bools | None = None
    frame_names: Array | None = None
    feature_names: tuple[str, ...] | None = None
    credit: str = ""
    is_stand_in: bool = False
    reading: dict[str, Any] = field(default_factory=dict)
    is_16_bit: bool = False

    def __post_init__(self) -> None:
        samples = as_collection(self.X) if self.kind == "sets" else np.asarray(self.X)
        object.__setattr__(self, "X", samples)
        for name in ("y", "sample_names", "groups", "is_train"):
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.asarray(values))
        if not len(self.sample_names):
            object.__setattr__(self, "sample_names", np.arange(1, len(self) + 1).astype(str))
        for name, values in self._per_sample().items():
            if len(values) != len(self):
                raise InputError(f"{name} has {len(values)} entries for {len(self)} samples.")

    def _per_sample(self) -> dict[str, Any]:
        names = ("X", "y", "sample_names", "groups", "is_train", "frame_names")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {self.describe()}>"

    @property
    def item_shape(self) -> tuple[int, ...]:
        """The shape of one vector or image, also within a set."""
        return self.X[0].shape[1:] if self.kind == "sets" else self.X.shape[1:]

    @property
    def is_labelled(self) -> bool:
        """Whether every sample has a label."""
        return not (self.y.dtype.kind == "U" and (self.y == "").any())

    def subset(self, rows: Any) -> Self:
        """Return the samples that a mask, slice or index array selects."""
        return replace(self, **{name: values[rows] for name, values in self._per_sample().items()})

    def describe(self) -> str:
        """Return a phrase such as "80 sets of 41 images of 32x32 pixels, 8 classes"."""
        if not len(self):
            return f"no {self.kind}"
        unit = "features" if len(self.item_shape) == 1 else "pixels"
        text = f"{len(self)} {self.kind} of "
        if self.kind == "sets":
            fewest, most = min(map(len, self.X)), max(map(len, self.X))
            text += f"{most} images of " if fewest == most else f"{fewest} to {most} images of "
        text += f"{'x'.join(map(str, self.item_shape))} {unit}"
        if not self.is_labelled:
            return text
        n_classes = len(np.unique(self.y))
        return f"{text}, {n_classes} {'class' if n_classes == 1 else 'classes'}"


def concatenate(name: str, parts: Sequence[Dataset]) -> Dataset:
    """Stack data sets of one kind and shape, keeping the details that all of them have."""
    first = parts[0]
    for part in parts:
        if (part.kind, part.item_shape) != (first.kind, first.item_shape):
            raise InputError(
                f"{first.name} holds {first.describe()}, but {part.name} holds {part.describe()}."
            )
    columns = [part._per_sample() for part in parts]
    shared = [key for key in columns[0] if all(key in each for each in columns)]
    stacked: dict[str, Any] = {
        key: np.concatenate([each[key] for each in columns]) for key in shared
    }
    return Dataset(name, first.kind, **stacked)


def transfer_pair(source: Dataset, target: Dataset) -> Dataset:
    """Stack two domains: ``is_train`` marks the source, and ``groups`` holds their names."""
    domains = [replace(source, name="The source"), replace(target, name="the target")]
    lengths = [len(source), len(target)]
    return replace(
        concatenate(f"{source.name}-{target.name}", domains),
        groups=np.repeat([source.name, target.name], lengths),
        is_train=np.repeat([True, False], lengths),
    )
