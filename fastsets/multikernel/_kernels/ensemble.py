"""Passes over a stack of kernel matrices ``(n_kernels, n_rows, n_train)``.

``B`` stacks the signed duals of all pairs of classes. It is never formed: ``duals`` and
``bounds`` hold it in the layout that :mod:`.smo` describes.
"""

import numpy as np

from fastsets._core.compiler import jit
from fastsets._core.linalg.small import add_multiple
from fastsets.solvers.lasso._kernels.atom_search import correlate_residual
from fastsets.typing import Floats, Ints

_LOG_2 = 0.6931471805599453
_ROUNDER = 1.5 * 2.0**52


@jit(_nrt=False)
def mix_kernels(
    kernels: Floats, weights: Floats, offsets: Floats, start: int, stop: int, out: Floats
) -> None:
    """Write some rows of each ``out[j] = sum_i weights[j, i] K_i``, reading the kernels once.

    Unless it is empty, ``offsets[s] + offsets[t]`` is taken from entry ``s, t`` of ``out[1]``.
    """
    for s in range(start, stop):
        for j in range(len(out)):
            row = out[j, s]
            if j and len(offsets):
                own = offsets[s]
                for t in range(len(row)):
                    row[t] = -own - offsets[t]
            else:
                row[:] = 0.0
            for i in range(len(kernels)):
                add_multiple(weights[j, i], kernels[i, s], row)


@jit
def dual_products(
    duals: Floats,
    bounds: Ints,
    samples: Ints,
    mixed: Floats,
    own: Floats,
    shared: Floats,
) -> None:
    """Write the rows ``samples`` (sorted) of ``B'B`` to ``own`` and of ``B'B mixed`` to ``shared``.

    An empty ``mixed`` gives zeros in ``shared``.
    """
    own[:] = 0.0
    shared[:] = 0.0
    n = own.shape[1]
    image, nothing = np.empty(n), np.zeros(n)
    members, signed = np.empty(n, np.int64), np.empty(n)
    stop = 0
    for label in range(len(duals)):
        first, last, start = bounds[label], bounds[label + 1], stop
        while stop < len(samples) and samples[stop] < last:
            stop += 1
        for other in range(len(duals) if stop > start else 0):
            begin, end = bounds[other], bounds[other + 1]
            if len(mixed) and other != label:
                count = 0
                for s in range(first, last):
                    members[count], signed[count] = s, -duals[other, s]
                    count += duals[other, s] != 0.0
                for s in range(begin, end):
                    members[count], signed[count] = s, duals[label, s]
                    count += duals[label, s] != 0.0
                correlate_residual(mixed, nothing, members, signed, count, image)
            for r in range(start, stop):
                dual = duals[other, samples[r]]
                if dual != 0.0:
                    add_multiple(dual, duals[other, first:last], own[r, first:last])
                    add_multiple(-dual, duals[label, begin:end], own[r, begin:end])
                    if len(mixed):
                        add_multiple(dual, image, shared[r])


@jit
def alignments(kernels: Floats, samples: Ints, own: Floats, shared: Floats) -> Floats:
    """Return the inner products of each kernel's rows ``samples`` with ``own`` and ``shared``."""
    result = np.zeros((2, len(kernels)))
    for r in range(len(samples)):
        for i in range(len(kernels)):
            row = kernels[i, samples[r]]
            with_own = with_shared = 0.0
            for t in range(len(row)):
                with_own += row[t] * own[r, t]
                with_shared += row[t] * shared[r, t]
            result[0, i] += with_own
            result[1, i] += with_shared
    return result


@jit(fastmath={"contract"})
def _decay(x: float) -> float:
    """Return ``exp(-x)`` for ``x >= 0`` to 1e-13. Unlike the C library's, it vectorises."""
    x = min(x, 700.0)
    rounded = _ROUNDER - x * (1.0 / _LOG_2)
    rest = (_ROUNDER - rounded) * _LOG_2 - x
    series = 1.0
    for order in range(11, 0, -1):
        series = 1.0 + series * (rest * (1.0 / order))
    # The low bits of ``rounded`` are the power of two.
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52)
    return series * power.view(np.float64)


@jit(fastmath={"contract"})
def gaussian_kernel(
    products: Floats, squares: Floats, others: Floats, gamma: float, out: Floats
) -> None:
    """Write ``exp(-gamma |x - y|^2)``, from inner products.

    ``squares`` and ``others`` are the squared lengths of the rows' and the columns' samples.
    """
    for s in range(len(products)):
        square = squares[s]
        for t in range(len(others)):
            out[s, t] = _decay(gamma * max(square + others[t] - 2.0 * products[s, t], 0.0))


@jit(fastmath={"contract"})
def cubic_kernel(products: Floats, gamma: float, out: Floats) -> None:
    """Write ``(gamma x.y + 1)^3``, from inner products."""
    for s in range(len(products)):
        for t in range(products.shape[1]):
            out[s, t] = (gamma * products[s, t] + 1.0) ** 3


@jit
def gate_forms(
    kernels: Floats, samples: Ints, factors: Floats, gamma: float, own: Floats, shared: Floats
) -> Floats:
    """Turn the dual products into the quadratic forms of the features' gate derivatives.

    The margin term moves with kernel ``i`` by ``E_i = factors[0, i] own + factors[1, i] shared``.
    The kernels are the linear, Gaussian and cubic ones, and then the tangent one. ``own`` becomes
    the form of the first three and ``shared`` that of the last. Returns each sample's row sum
    plus column sum of the Gaussian kernel times its ``E``.
    """
    sums = np.zeros(own.shape[1])
    linear_t, gaussian_t, cubic_t, last_t = (
        factors[0, 0],
        factors[0, 1],
        factors[0, 2],
        factors[0, -1],
    )
    linear_m, gaussian_m, cubic_m, last_m = (
        factors[1, 0],
        factors[1, 1],
        factors[1, 2],
        factors[1, -1],
    )
    for r in range(len(samples)):
        products, gaussian = kernels[0, samples[r]], kernels[1, samples[r]]
        row_sum = 0.0
        for t in range(len(sums)):
            a, b = own[r, t], shared[r, t]
            radial = (gaussian_t * a + gaussian_m * b) * gaussian[t]
            cubic = (cubic_t * a + cubic_m * b) * (gamma * products[t] + 1.0) ** 2
            own[r, t] = linear_t * a + linear_m * b + gamma * (2.0 * radial + 3.0 * cubic)
            shared[r, t] = last_t * a + last_m * b
            sums[t] += radial
            row_sum += radial
        sums[samples[r]] += row_sum
    return sums
