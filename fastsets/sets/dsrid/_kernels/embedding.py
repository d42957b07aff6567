"""Substructures as points of the SPD and Grassmann manifolds.

A substructure is embedded as a symmetric matrix ``B'B``. The rows of its factor ``B`` are
combinations of its images, ``B = M X``. So where the products ``X Y'`` of two sets' images are
known, the embeddings' products ``|M X Y' N'|_F^2`` need no further pass over the features.

A set's *mixer* holds the ``M`` of all its substructures, transposed and cut into panels: the
weight of image ``k`` in factor row ``r`` is ``mixer[r // PANEL * n_images + k, r % PANEL]``.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fastsets._core.compact import compile_compactly, frozen
from fastsets._core.compiler import inner, jit
from fastsets._core.lanes import add, add_product, load, multiply, repeat, store, zeros
from fastsets._core.linalg.decompositions import centred, singular_axes
from fastsets._core.linalg.lapack import row_products
from fastsets.typing import Floats, Ints

PANEL = 8


class Factors(NamedTuple):
    """The embedded substructures, or atoms, of a run of sets, with the offsets of each set.

    ``rows`` holds all the factors, and ``bounds`` the first row of each atom.
    """

    image_offsets: Ints
    atom_offsets: Ints
    bounds: Ints
    rows: Floats
    mixer_offsets: Ints
    mixers: Floats


@jit
def embed_sets(
    images: Floats, clusters: Ints, most: int, ridge: float, out: Factors, grams: Floats
) -> None:
    """Find the factors of the images that share a cluster, and each set's atoms' ``grams``.

    Without a ``ridge``, ``B`` has the ``most`` leading singular vectors. With one,
    ``B'B = log(C / trace C + ridge I) - log(ridge) I`` for the covariance ``C``.
    ``out`` brings the first two arrays and zeros in the others; mixers are skipped if it has none.
    """
    compile_compactly()
    d, row, at = images.shape[1], 0, 0
    for index in range(len(out.image_offsets) - 1):
        start, top = out.image_offsets[index], row
        n, bounds = out.image_offsets[index + 1] - start, out.bounds[out.atom_offsets[index] :]
        count = out.atom_offsets[index + 1] - out.atom_offsets[index]
        members, mixer = np.empty(n, np.int64), out.mixers[out.mixer_offsets[index] :]
        for cluster in range(count):
            size = 0
            for i in range(n):
                members[size] = i
                size += clusters[start + i] == cluster
            part = np.empty((size, d))
            for i in range(size):
                source = images[start + members[i]]
                for j in range(d):
                    part[i, j] = source[j]
            energies, axes, mixing = singular_axes(centred(frozen(part)) if ridge else part, most)
            trace = 0.0
            for k in range(len(energies)):
                trace += energies[k]
            for k in range(len(energies)):
                weight = math.sqrt(math.log1p(energies[k] / (trace * ridge))) if ridge else 1.0
                target = out.rows[row]
                for j in range(d):
                    target[j] = weight * axes[k, j]
                if len(out.mixers):
                    # Weights that sum to zero centre the images themselves.
                    mean, place = 0.0, row - top
                    for i in range(size if ridge else 0):
                        mean += mixing[k, i] / size
                    for i in range(size):
                        mixer[place // PANEL * n + members[i], place % PANEL] = weight * (
                            mixing[k, i] - mean
                        )
                row += 1
            bounds[cluster + 1] = row
        if len(out.mixers):
            n_panels = (row - top + PANEL - 1) // PANEL
            out.mixer_offsets[index + 1] = out.mixer_offsets[index] + n_panels * n
        products = np.empty((row - top, row - top))
        row_products(out.rows[top:row], products)
        for g in range(count):
            for h in range(count):
                total = 0.0
                for i in range(bounds[g] - top, bounds[g + 1] - top):
                    for j in range(bounds[h] - top, bounds[h + 1] - top):
                        total += products[i, j] * products[i, j]
                grams[at] = total
                at += 1


@jit
def unmix(images: Floats, centre: Floats, sets: Factors, out: Floats) -> None:
    """Add the factors ``M X`` to ``out``, for images from which ``centre`` was taken off."""
    for index in range(len(sets.image_offsets) - 1):
        start, top = sets.image_offsets[index], sets.bounds[sets.atom_offsets[index]]
        n, at = sets.image_offsets[index + 1] - start, sets.mixer_offsets[index]
        for place in range(sets.bounds[sets.atom_offsets[index + 1]] - top):
            target = out[top + place]
            for k in range(n):
                weight = sets.mixers[at + place // PANEL * n + k, place % PANEL]
                if weight:
                    source = images[start + k]
                    for j in range(len(target)):
                        target[j] += weight * (source[j] + centre[j])


@inner(forceinline=True)
def _four_sums(weights: Floats, stride: int, last: int, vectors: Floats, count: int) -> Any:
    """Return ``sum_k weights.flat[k stride + min(c, last)] vectors[k]`` for c = 0, 1, 2, 3."""
    a = b = c = d = zeros(PANEL)
    for k in range(count):
        vector, at = load(vectors, k * PANEL, PANEL), k * stride
        a = add_product(a, vector, repeat(load(weights, at, 1), PANEL))
        b = add_product(b, vector, repeat(load(weights, at + min(1, last), 1), PANEL))
        c = add_product(c, vector, repeat(load(weights, at + min(2, last), 1), PANEL))
        d = add_product(d, vector, repeat(load(weights, at + min(3, last), 1), PANEL))
    return a, b, c, d


@inner
def _mix_left(
    products: Floats, panel: Floats, lifts: Floats, other_lifts: Floats, out: Floats
) -> None:
    """Write the products of a panel's factor rows with each image of the other side."""
    n, width = products.shape
    sums = lifted = zeros(PANEL)
    for k in range(n):
        sums = add(sums, load(panel, k * PANEL, PANEL))
        lifted = add_product(lifted, load(panel, k * PANEL, PANEL), lifts[k])
    for column in range(0, width, 4):
        last = min(3, width - 1 - column)
        four = _four_sums(products[0, column:], width, last, panel, n)
        for c in range(4):
            shift = add_product(lifted, sums, other_lifts[column + min(c, last)])
            store(out, (column + c) * PANEL, add(four[c], shift))


@inner
def _mix_right(mixed: Floats, right: Factors, squares: Floats, out: Floats) -> None:
    """From :func:`_mix_left`'s result, write each row's squared products with each right atom."""
    for j in range(len(right.image_offsets) - 1):
        first, atom, stop = right.image_offsets[j], right.atom_offsets[j], right.atom_offsets[j + 1]
        m, top = right.image_offsets[j + 1] - first, right.bounds[atom]
        for row in range(0, right.bounds[stop] - top, 4):
            weights = right.mixers[right.mixer_offsets[j] + row // PANEL * m, row % PANEL :]
            four = _four_sums(weights, PANEL, 3, mixed[first:], m)
            for c in range(4):
                store(squares, (row + c) * PANEL, multiply(four[c], four[c]))
        for b in range(atom, stop):
            total = zeros(PANEL)
            for row in range(right.bounds[b] - top, right.bounds[b + 1] - top):
                total = add(total, load(squares, row * PANEL, PANEL))
            store(out, b * PANEL, total)


@jit
def mix_products(
    products: Floats, left: Factors, lifts: Floats, right: Factors, other_lifts: Floats, out: Floats
) -> None:
    """Add the inner products of all left atoms with all right atoms to ``out``.

    The product of images ``k`` and ``h`` is ``products[k, h] + lifts[k] + other_lifts[h]``.
    """
    compile_compactly()
    mixed, squares = (
        np.empty((len(other_lifts) + 3, PANEL)),
        np.empty((len(other_lifts) + 3, PANEL)),
    )
    sums = np.empty((out.shape[1], PANEL))
    for i in range(len(left.image_offsets) - 1):
        first, last, atom = left.image_offsets[i], left.image_offsets[i + 1], left.atom_offsets[i]
        at, stop = left.mixer_offsets[i], left.bounds[left.atom_offsets[i + 1]]
        for top in range(left.bounds[atom], stop, PANEL):
            _mix_left(products[first:last], left.mixers[at:], lifts[first:], other_lifts, mixed)
            _mix_right(mixed, right, squares, sums)
            at += last - first
            for row in range(top, min(top + PANEL, stop)):
                while row >= left.bounds[atom + 1]:
                    atom += 1
                for b in range(len(sums)):
                    out[atom, b] += sums[b, row - top]
