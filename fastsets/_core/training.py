"""What a classifier was fitted on, which is what ``save_model`` writes."""

import zlib
from dataclasses import dataclass, field, replace
from types import NoneType
from typing import Any, Self

import numpy as np

_SPOT_CHECKS = 128


def _checksum(values: Any) -> int:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        array = array.astype(float)
    sums = array.view(f"u{array.itemsize}").sum(axis=-1, dtype=np.uint64)
    # Sums are blind to mirroring and to changes of sign, which some single values show.
    some = array.flat[:: array.size // _SPOT_CHECKS | 1]
    return zlib.crc32(sums.tobytes() + some.tobytes())


@dataclass(frozen=True, eq=False)
class Training:
    """The caller's own arrays, uncopied, with checksums that tell if they have changed since.

    ``parts`` has one entry for each set, or else one for all samples. A pickle leaves all this
    out, so that a linear model does not carry its training data along.
    """

    parameters: dict[str, Any]
    parts: list[Any] = field(default_factory=list)
    checksums: list[int] = field(default_factory=list)
    y: Any = None
    target: Any = None

    def adding(self, parts: list[Any], y: Any) -> Self:
        """Return the record with more samples; ``y`` labels the old and the new."""
        checksums = self.checksums + list(map(_checksum, parts))
        return replace(self, parts=self.parts + parts, checksums=checksums, y=y)

    def is_intact(self) -> bool:
        """Tell whether the samples are as they were."""
        return self.checksums == list(map(_checksum, self.parts))

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return NoneType, ()
