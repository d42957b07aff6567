"""Features from a dictionary of image patches, learned without labels."""

import math
from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fastsets._core.arrays import offsets_of, squared_lengths
from fastsets._core.blas_limit import single_threaded_blas
from fastsets.errors import InputError
from fastsets.features._kernels.patches import FILTERS, PATCHES, pool_patches
from fastsets.features.image_input import ImageInput
from fastsets.features.transformer import SHAPE, ImageTransformer, as_pair, to_grey
from fastsets.parameters import COUNT, NON_NEGATIVE, Rule, draw_seed
from fastsets.solvers.kmeans import kmeans
from fastsets.typing import Array, Floats, Ints, Seed
from fastsets.validation import readonly, require_memory

_PATCHES_PER_ATOM = 32
# Added to a patch's variance, in units of the mean variance, so that faint noise stays faint.
_VARIANCE_FLOOR = 0.01
# Added to the eigenvalues of the normalised patches' covariance before whitening.
_WHITENING_RIDGE = 0.1

Pair = tuple[int, int]


@lru_cache(maxsize=4)
def _probe(n_values: int) -> Floats:
    """Return fixed random weights that sum to zero, and so ignore the origin of brightness."""
    weights = np.random.default_rng(0).standard_normal(n_values)
    return weights - weights.mean()


def _sort_keys(images: Array) -> Floats:
    """Return a number for each image, whose order is the same in any unit of brightness."""
    values = readonly(images).reshape(len(images), -1)
    return np.einsum("ij,j->i", values, _probe(values.shape[1]))


def _sample_patches(
    source: ImageInput, shape: Pair, count: int, seed: int, n_jobs: int | None
) -> Floats:
    """Draw ``count`` flat patches, evenly from the images and whatever their order in a set."""
    # Images are numbered by their content, not their place, before any is drawn.
    keys = source.map(_sort_keys, n_jobs)
    lengths = [len(array) for array in source.arrays]
    owners, bounds = np.repeat(np.arange(len(lengths)), lengths), offsets_of(lengths)
    order = np.lexsort((keys, owners)) if source.holds_sets else keys.argsort(kind="stable")
    draws = np.random.default_rng(seed).random((3, count))
    chosen = order[((np.arange(count) + draws[0]) * len(order) / count).astype(np.int64)]
    sizes = np.array([array.shape[1:3] for array in source.arrays])[owners[chosen]]
    tops, lefts = (draws[1:] * (sizes - shape + 1).T).astype(np.int64)
    patches = np.empty((count, *source.arrays[0].shape[3:], *shape))
    by_owner = chosen.argsort(kind="stable")
    for part in np.split(by_owner, np.flatnonzero(np.diff(owners[chosen[by_owner]])) + 1):
        owner = owners[chosen[part[0]]]
        windows = sliding_window_view(source.arrays[owner], shape, axis=(1, 2))
        patches[part] = windows[chosen[part] - bounds[owner], tops[part], lefts[part]]
    return np.moveaxis(patches, (-2, -1), (1, 2)).reshape(count, -1)


@lru_cache(maxsize=8)
def _patch_table(shape: tuple[int, ...], patch: Pair, stride: int, grid: Pair) -> tuple[Ints, ...]:
    """Return ``pool_patches``' offsets and table for one shape of image, and the cells' sizes."""
    n_channels = math.prod(shape[2:])
    line = shape[1] * n_channels
    counts = [(shape[axis] - patch[axis]) // stride + 1 for axis in (0, 1)]
    places, cells = [], []
    for count, n_cells in zip(counts, grid, strict=True):
        # With fewer patches than cells along an axis, cells share them.
        steps = np.arange(1, max(count, n_cells) + 1)
        places.append((steps * count - 1) // len(steps))
        cells.append((steps * n_cells - 1) // len(steps))
    columns = [
        np.add.outer(places[0] * line, places[1] * n_channels).ravel() * stride,
        np.add.outer(places[0] * counts[1], places[1]).ravel(),
        np.add.outer(cells[0] * grid[1], cells[1]).ravel(),
    ]
    filling = np.tile([0, 0, grid[0] * grid[1]], (-len(columns[0]) % PATCHES, 1))
    offsets = np.add.outer(np.arange(patch[0]) * line, np.arange(patch[1] * n_channels))
    return offsets.ravel(), np.vstack([np.column_stack(columns), filling]), np.bincount(columns[2])


class PatchFeatures(ImageTransformer):
    """Pooled responses to a k-means dictionary of whitened patches (after Coates and Ng, 2011).

    A patch ``p`` is normalised to ``q = (p - mean(p)) / sqrt(var(p) + 0.01 unit_^2)``. ``fit``
    draws 32 patches for each atom, whitens them by ``W = (cov(q) + 0.1 I)^(-1/2)``, and scales
    their k-means centres to unit length. A feature is the square root of the mean of
    ``max(|atom . W (q - mean_)| - threshold, 0)`` over the patches in one cell of a grid.

    The features do not depend on the unit or origin of brightness, nor on the order of the images
    in a set. Images may differ in size. Responses are computed in single precision.

    Parameters
    ----------
    n_atoms : int, default=128
        Atoms of the dictionary. Those for which there are too few distinct patches are zero.
    patch_size : int or (int, int), default=6
        Height and width of a patch; at most those of the smallest training image are used.
    stride : int, default=2
        Pixels from one patch to the next.
    grid : int or (int, int), default=2
        Rows and columns of cells. An image has ``n_atoms`` features for each, cell after cell.
    threshold : float, default=0.5
        Subtracted from the magnitude of each response.
    random_state : int, RandomState or None, default=0
        Seeds the choice of patches and k-means.
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Attributes
    ----------
    patch_shape_ : tuple of int
        Height and width of a patch, followed by 3 if any training image is in colour.
    unit_ : float
        The root of the mean variance of the training patches.
    mean_ : array of shape (n_values,)
    whitening_ : array of shape (n_values, n_values)
    atoms_ : array of shape (n_atoms, n_values)

    Examples
    --------
    >>> import numpy as np
    >>> images = np.random.default_rng(0).integers(0, 256, (10, 20, 20))
    >>> PatchFeatures().fit_transform(images).shape
    (10, 512)
    >>> [s.shape for s in PatchFeatures(16).fit_transform([images[:7], images[7:]])]
    [(7, 64), (3, 64)]
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "n_atoms": COUNT,
        "patch_size": SHAPE,
        "stride": COUNT,
        "grid": SHAPE,
        "threshold": NON_NEGATIVE,
    }
    _needs_one_size = False
    _needs_fit = True

    def __init__(
        self,
        n_atoms: int = 128,
        *,
        patch_size: int | Pair = 6,
        stride: int = 2,
        grid: int | Pair = 2,
        threshold: float = 0.5,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_atoms = n_atoms
        self.patch_size = patch_size
        self.stride = stride
        self.grid = grid
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    @single_threaded_blas()
    def _fit(self, source: ImageInput, /) -> None:
        n_atoms = int(self.n_atoms)
        sizes = [as_pair(self.patch_size), *(array.shape[1:3] for array in source.arrays)]
        shape, seed = as_pair(np.min(sizes, axis=0)), draw_seed(self.random_state)
        self.patch_shape_ = shape + source.arrays[0].shape[3:]
        count, n_values = _PATCHES_PER_ATOM * n_atoms, math.prod(self.patch_shape_)
        require_memory(32 * n_values * (count + n_values), f"{n_atoms} atoms of {shape} pixels")
        patches = _sample_patches(source, shape, count, seed, self.n_jobs)

        # Subtracting its first value leaves a flat patch exactly zero, which its mean might not.
        patches = patches - patches[:, :1]
        peak = float(max(patches.max(), -patches.min())) or 1.0
        patches /= peak
        patches -= patches.mean(axis=1, keepdims=True)
        variances = squared_lengths(patches) / n_values
        typical = float(variances.mean()) or 1.0
        self.unit_ = peak * math.sqrt(typical)
        patches /= np.sqrt(variances + _VARIANCE_FLOOR * typical)[:, None]

        self.mean_ = patches.mean(axis=0)
        patches -= self.mean_
        values, vectors = np.linalg.eigh(patches.T @ patches / count)
        self.whitening_ = vectors / np.sqrt(values + _WHITENING_RIDGE) @ vectors.T
        centres = kmeans(patches @ self.whitening_, n_atoms, random_state=seed)[0]
        lengths = np.sqrt(squared_lengths(centres))[:, None]
        self.atoms_ = np.zeros((n_atoms, n_values))
        np.divide(centres, lengths, out=self.atoms_[: len(centres)], where=lengths > 1e-6)
        self._fold_filters()

    def _fold_filters(self) -> None:
        """Fold centring and whitening into the atoms, in the layout of ``pool_patches``."""
        filters = np.pad(self.atoms_ @ self.whitening_, [(0, -len(self.atoms_) % FILTERS), (0, 0)])
        self._biases = (filters @ -self.mean_).reshape(-1, FILTERS).astype(np.float32)
        filters -= filters.mean(axis=1, keepdims=True)
        self._filters = filters.reshape(len(self._biases), FILTERS, -1).mT.astype(np.float32, "C")

    def _transform(self, images: Array, /) -> Floats:
        patch, grid = self.patch_shape_[:2], as_pair(self.grid)
        n_images, height, width = images.shape[:3]
        if height < patch[0] or width < patch[1]:
            raise InputError(
                f"Images of shape {(height, width)} are smaller than the patches of shape {patch} "
                "that PatchFeatures was fitted on."
            )
        n_channels, stride = math.prod(self.patch_shape_[2:]), int(self.stride)
        if n_channels == 1:
            images = to_grey(images)
        elif images.ndim == 3:
            images = np.repeat(images[..., None], 3, axis=3)
        shape = n_images, grid[0] * grid[1], len(self.atoms_)
        require_memory(8 * math.prod(shape), f"The features of grid={grid}")
        offsets, table, sizes = _patch_table(images.shape[1:], patch, stride, grid)
        sums = np.zeros(shape)
        pool_patches(
            readonly(images).reshape(n_images, height, -1),
            self.unit_,
            _VARIANCE_FLOOR,
            (patch[0], patch[1] * n_channels, stride, stride * n_channels),
            offsets,
            table,
            readonly(self._filters, np.float32),
            readonly(self._biases, np.float32),
            float(self.threshold),
            sums,
        )
        sums *= 1.0 / sizes[:, None]
        return np.sqrt(sums, out=sums).reshape(n_images, -1)
