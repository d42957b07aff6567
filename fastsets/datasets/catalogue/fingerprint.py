"""Recognising a converted data set on any machine."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np

from fastsets.datasets.dataset import Dataset

_N_PROBES = 6


@dataclass(frozen=True)
class Fingerprint:
    """A digest of what is exact in a data set, and probes of the values that are not.

    The digest covers shapes, labels, groups and the split; without a ``tolerance``, also the
    values. A probe is ``sum(s * x) / sqrt(n)`` over all ``n`` values with fixed random signs
    ``s``, so two versions' probes differ by about the root mean square of their difference.
    Only the probes that are recorded are compared.
    """

    digest: str
    tolerance: float = 0.0
    probes: tuple[float, ...] = ()

    @classmethod
    def of(cls, data: Dataset, tolerance: float = 0.0) -> Fingerprint:
        """Take the fingerprint of ``data``."""
        details = [
            np.asarray(each).astype(str).tolist() for each in (data.y, data.groups, data.is_train)
        ]
        digest = hashlib.sha256(json.dumps([[each.shape for each in data.X], details]).encode())
        values = np.concatenate(list(data.X), axis=None, dtype="<f8")
        if not tolerance:
            digest.update(values.data)
            return cls(digest.hexdigest())
        # NumPy's generators may change their streams; a hash cannot.
        noise = np.frombuffer(hashlib.shake_128().digest(len(values)), np.uint8)
        sums = [values @ (1 - 2.0 * (noise >> bit & 1)) for bit in range(_N_PROBES)]
        return cls(digest.hexdigest(), tolerance, tuple((sums / np.sqrt(len(values))).tolist()))

    def matches(self, data: Dataset) -> bool:
        """Whether ``data`` is what this was taken of, within the tolerance."""
        other = self.of(data, self.tolerance)
        return other.digest == self.digest and np.allclose(
            other.probes[: len(self.probes)], self.probes, rtol=0, atol=self.tolerance
        )
