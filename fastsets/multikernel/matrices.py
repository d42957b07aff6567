"""Operations on kernel matrices, cut into tasks for threads and for Ctrl-C."""

import numpy as np

from fastsets._core.threads import even_chunks, thread_map
from fastsets.multikernel._kernels.ensemble import mix_kernels
from fastsets.typing import Floats, Ints
from fastsets.validation import require_memory

_VALUES_PER_TASK = 2**17
_NO_OFFSETS = np.empty(0)


def row_chunks(n_rows: int, n_columns: int) -> list[slice]:
    """Cut the rows of a kernel matrix into tasks: small for the cache, yet tall enough for BLAS."""
    n_fitting = _VALUES_PER_TASK / n_columns
    return even_chunks(n_rows, int(max(n_fitting, min(128, 16 * n_fitting))))


def require_kernel_memory(labels: Ints, n_kernels: int, n_jobs: int | None, samples: str) -> None:
    """Refuse a fit whose kernels, three work matrices, row caches and duals cannot be held."""
    sizes = np.sort(np.bincount(labels)).astype(float)
    n, n_classes = len(labels), len(sizes)
    caches = sizes[-2:].sum() ** 2 * (1 if n_jobs in (None, 1) else n_classes - 1)
    n_values = (n_kernels + 3) * n**2 + min(caches, 2 * n**2) + 2 * n_classes * n + 6 * n_classes**2
    require_memory(8 * n_values, f"The kernels of {n} {samples}")


def mix(
    kernels: Floats,
    weights: Floats,
    out: Floats,
    n_jobs: int | None = None,
    offsets: Floats = _NO_OFFSETS,
) -> Floats:
    """Fill ``out`` with one weighted sum of kernels for each row of ``weights``.

    The second sum is centred by the ``offsets`` of its rows and columns.
    """

    def task(rows: slice) -> None:
        mix_kernels(kernels, weights, offsets, rows.start, rows.stop, out)

    thread_map(task, row_chunks(*out.shape[1:]), n_jobs)
    return out
