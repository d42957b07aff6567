"""Polynomial filters, one bank for each patch position, that tell classes apart."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fastsets._core.arrays import offsets_of, peak_signs
from fastsets._core.linalg.lapack import generalized_eigenvectors
from fastsets._core.threads import even_chunks, thread_map
from fastsets.base import Estimator
from fastsets.errors import InputError
from fastsets.features import volterra_design as layout
from fastsets.features._kernels.volterra import LANES, adjust_tones, filter_patches, product_sums
from fastsets.parameters import BOOLEAN, COUNT, FRACTION, NONE, POSITIVE, Rule, one_of
from fastsets.solvers.discriminant import leading_eigenvectors
from fastsets.typing import Floats, Ints
from fastsets.validation import check_images, encode_labels, readonly, require_memory

# A scatter is a difference of sums, so it is known only to about this share of them.
_ROUNDING = 1e-12
_PIXELS_PER_TASK = 2**16


class VolterraFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Filter each patch of an image with Volterra kernels learned from labelled images.

    The design matrix ``A`` of a patch has a row for each pixel, which holds its neighbours
    ``x_a`` and, for order 2, their products ``x_a x_b``. The kernels ``k`` of a patch position
    are the leading solutions of ``Sb k = eta Sw k``, where ``Sw`` sums
    ``(A_i - A_j)'(A_i - A_j)`` over pairs of images of one class and ``Sb`` over the other pairs.
    A patch's feature is the responses ``A k`` of all its kernels, scaled to unit length.

    After Kumar, Banerjee and Vemuri, "Volterrafaces", CVPR 2009.

    Parameters
    ----------
    order : {1, 2}
    patch_size : int
        The side of a patch, cut down to the image's where that is smaller.
    stride : int, optional
        The distance between patches, by default ``patch_size``. The last patch of each row and
        column is flush with the border.
    kernel_size : int
        The side of a pixel's neighbourhood. Edge pixels are repeated beyond the image.
    n_kernels : int
        Kernels for each patch, at most as many as a kernel has coefficients.
    ridge : float
        The share of its mean eigenvalue that is added to the diagonal of ``Sw``.
    gamma : float
        Pixels are raised to this power, keeping their sign. Below 1 it lifts shadows.
    normalize : bool
        Whether each image is then scaled to a root mean square of 1. Otherwise all are scaled
        by one factor, which takes the largest training pixel to 1.
    n_jobs : int, optional
        Threads.

    Attributes
    ----------
    kernels_ : array of shape (n_patches, n_kernels, n_coefficients)
        The coefficients of ``x_a`` in reading order, then of ``x_a x_b`` for ``a <= b``.
    corners_ : array of shape (n_patches, 2)
        The row and column of each patch's first pixel.
    image_shape_, patch_shape_ : tuple

    Examples
    --------
    >>> images = np.random.default_rng(0).random((6, 16, 20))
    >>> features = VolterraFeatures().fit(images, [0, 0, 0, 1, 1, 1])
    >>> features.kernels_.shape, features.transform(images).shape
    ((6, 3, 54), (6, 1152))
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "order": one_of(1, 2),
        "patch_size": COUNT,
        "stride": COUNT | NONE,
        "kernel_size": COUNT,
        "n_kernels": COUNT,
        "ridge": POSITIVE,
        "gamma": FRACTION,
        "normalize": BOOLEAN,
    }

    def __init__(
        self,
        *,
        order: int = 2,
        patch_size: int = 8,
        stride: int | None = None,
        kernel_size: int = 3,
        n_kernels: int = 3,
        ridge: float = 5e-4,
        gamma: float = 0.5,
        normalize: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.order = order
        self.patch_size = patch_size
        self.stride = stride
        self.kernel_size = kernel_size
        self.n_kernels = n_kernels
        self.ridge = ridge
        self.gamma = gamma
        self.normalize = normalize
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the kernels from grey images ``(n_images, height, width)`` and their labels."""
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Do as ``fit(X, y).transform(X)``, checking the images and adjusting their tones once."""
        pixels = self._fit(X, y)
        return self._filter(len(pixels), pixels.__getitem__)

    def _fit(self, X: Any, y: Any) -> Floats:
        """Learn the kernels, and return the flat images with their tones adjusted."""
        self._check_parameters()
        images = check_images(X, "X")
        classes, labels = encode_labels(y, len(images))
        if len(classes) == len(labels):
            raise InputError(
                "Volterra kernels need a class with two images, but class "
                f"{classes.tolist()[0]!r} and all the others have one."
            )
        self._lay_out(images.shape[1:])
        self._scale = 0.0
        if not self.normalize:
            self._scale = float(max(images.max(), -images.min()) or 1.0) ** -self.gamma
        pixels = np.empty((len(images), images[0].size))
        thread_map(
            lambda part: self._adjust_tones(images[part], pixels[part]),
            even_chunks(len(images), _PIXELS_PER_TASK // images[0].size),
            self.n_jobs,
        )
        members = np.argsort(labels, kind="stable")
        bounds = offsets_of(np.bincount(labels))
        design, windows = self._tables()
        tables = design.displacements, design.summed_rows
        tiles = design.of_image.tiles, design.of_class.tiles

        def learn(pack: int) -> Floats:
            sums = product_sums(pixels, members, bounds, windows[pack], *tables, *tiles)
            plain, weighted = map(design.of_image.matrices, sums[:2])
            of_classes, of_overall = map(design.of_class.matrices, sums[2:])
            # The pairs of n matrices with sum S have the scatter n sum(A'A) - S'S.
            within = weighted - of_classes
            between = len(images) * plain - of_overall - within
            count = min(LANES, len(self.corners_) - pack * LANES)
            magnitudes = np.einsum("pii->p", weighted[:count])
            return self._best_kernels(between[:count], within[:count], magnitudes)

        self.kernels_ = np.concatenate(thread_map(learn, range(len(windows)), self.n_jobs))
        return pixels

    def _lay_out(self, shape: tuple[int, ...]) -> None:
        size, order = int(self.kernel_size), int(self.order)
        self.image_shape_ = shape
        self.patch_shape_ = min(int(self.patch_size), shape[0]), min(int(self.patch_size), shape[1])
        stride = min(int(self.stride or self.patch_size), max(shape))
        self.corners_ = layout.patch_corners(shape, self.patch_shape_, stride)
        window = (self.patch_shape_[0] + size) * (self.patch_shape_[1] + size)
        n_columns = layout.count_columns(size, order)
        require_memory(
            400 * n_columns**2 + 24 * len(self.corners_) * (window + n_columns),
            f"{len(self.corners_)} patches with kernel_size={size} and order={order}",
        )
        self._geometry = stride, size, order

    def _tables(self) -> tuple[layout.Design, Ints]:
        stride, size, order = self._geometry
        windows = layout.patch_windows(self.image_shape_, self.patch_shape_, stride, size)
        return layout.design(self.patch_shape_, size, order), windows

    def _adjust_tones(self, images: Floats, out: Floats) -> None:
        adjust_tones(images.reshape(out.shape), float(self.gamma), self._scale, out)

    def _best_kernels(self, between: Floats, within: Floats, magnitudes: Floats) -> Floats:
        """Solve each patch's eigenproblem, adding the ridge to ``within`` in place."""
        size = within.shape[1]
        count = min(int(self.n_kernels), size)
        diagonals = np.einsum("pii->pi", within)
        shifts = np.maximum(self.ridge * diagonals.mean(axis=1), _ROUNDING * magnitudes)
        diagonals += np.where(shifts, shifts, 1.0)[:, None]
        kernels = np.empty((len(within), count, size))
        for patch, (matrix, metric) in enumerate(zip(between, within, strict=True)):
            if generalized_eigenvectors(matrix.copy(), metric.copy(), kernels[patch]):
                kernels[patch] = kernels[patch, ::-1]
            else:
                kernels[patch] = leading_eigenvectors(matrix, count, metric)[1].T
        return kernels * peak_signs(kernels)

    @property
    def _n_features_out(self) -> int:
        return math.prod(self.kernels_.shape[:2] + self.patch_shape_)

    def transform(self, X: Any) -> Floats:
        """Return the features of all patches side by side, ``(n_images, n_patches * n_values)``.

        A patch has ``n_values = n_kernels * patch height * patch width``, kernel after kernel.
        """
        check_is_fitted(self, "kernels_")
        images = check_images(X, "X")
        if images.shape[1:] != self.image_shape_:
            raise InputError(
                f"X has images of shape {images.shape[1:]}, but VolterraFeatures was fitted on "
                f"{self.image_shape_}."
            )

        def adjusted(part: slice) -> Floats:
            pixels = np.empty((part.stop - part.start, images[0].size))
            self._adjust_tones(images[part], pixels)
            return pixels

        return self._filter(len(images), adjusted)

    def _filter(self, n_images: int, adjusted: Callable[[slice], Floats]) -> Floats:
        (design, windows), kernels = self._tables(), readonly(self.kernels_)
        n_patches, n_kernels, _ = kernels.shape
        shape = n_images, n_patches, n_kernels, len(design.rows)
        require_memory(8.0 * np.prod(shape), f"The Volterra features of {n_images} images")
        features = np.empty(shape)
        tables = design.displacements, design.rows, self.patch_shape_[1], design.columns

        def fill(part: slice) -> None:
            pixels = adjusted(part)
            for pack, window in enumerate(windows):
                filter_patches(pixels, window, *tables, kernels, pack * LANES, features[part])

        per_task = _PIXELS_PER_TASK // (n_patches * len(design.rows))
        thread_map(fill, even_chunks(n_images, per_task), self.n_jobs)
        return features.reshape(n_images, -1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags
