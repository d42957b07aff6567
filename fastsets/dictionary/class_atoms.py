"""Analysis atoms that respond to one class and suppress the others, for TADL and DPL."""

import numpy as np

from fastsets._core.linalg.gram import axes_from_smaller_gram
from fastsets.dictionary.whitening import NEGLIGIBLE
from fastsets.typing import Floats, Ints


def _significant_eigenpairs(rows: Floats) -> tuple[Floats, Floats]:
    energies, vectors = np.linalg.eigh(rows @ rows.T)
    rank = max(1, np.count_nonzero(energies > NEGLIGIBLE * energies[-1]))
    return np.maximum(energies[::-1][:rank], NEGLIGIBLE**2), vectors.T[::-1][:rank].copy()


def principal_mixtures(samples: Floats) -> tuple[Floats, Floats]:
    """Return the non-zero singular values, descending, and the left singular vectors as rows.

    These rows mix ``samples`` into the fewest rows that have the same second moment. If all
    samples are zero there is one value, which is tiny.
    """
    energies, mixtures = axes_from_smaller_gram(samples.T, _significant_eigenpairs)
    return np.sqrt(energies), mixtures


def most_atoms(n_atoms: int, X: Floats, limit_rank: bool) -> int:
    """Return the atoms that a class may have; a block that spans the space fits every query."""
    return min(n_atoms, max(X.shape[1] // 2, 1)) if limit_rank else n_atoms


def class_filters(whitened: Floats, suppression: float, responses: Floats | None = None) -> Floats:
    """Return filters that respond to one each of a class's samples, and to little else.

    They are the rows of ``Y (Y.T Y + suppression (I - Y.T Y))^-1``, for the class's whitened
    samples ``Y``; ``I - Y.T Y`` holds the other classes and the ridge. Woodbury's identity makes
    the solve as small as the class. Rows of ``responses`` ask for mixtures of these filters.
    """
    identity = np.eye(len(whitened))
    system = (1.0 - suppression) * (whitened @ whitened.T) + suppression * identity
    return np.linalg.solve(system, identity if responses is None else responses.T).T @ whitened


def structured_dictionary(
    samples: Floats, whitened: Floats, labels: Ints, n_atoms: int, suppression: float
) -> list[Floats]:
    """Return each class's block of atoms, which act on whitened samples.

    An atom repeats, on its own class, the response of one of that class's principal axes, and
    stays near zero on all other samples.
    """
    blocks = []
    for label in range(labels.max() + 1):
        rows = np.flatnonzero(labels == label)
        mixtures = principal_mixtures(samples[rows])[1]
        own = whitened[rows]
        if len(mixtures) < len(rows):  # The samples are dependent: use a basis of them.
            own, mixtures = mixtures @ own, np.eye(len(mixtures))
        block = class_filters(own, suppression, mixtures[:n_atoms])
        block[~block.any(axis=1), 0] = 1.0  # A class of zero samples has no direction.
        blocks.append(block)
    return blocks
