"""Region covariance descriptors."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from fastsets.features._kernels.covariance import region_covariances
from fastsets.features.image_input import ImageInput
from fastsets.features.lbp import PATTERN_RULES, pattern_bins
from fastsets.features.transformer import ImageTransformer, to_grey
from fastsets.parameters import POSITIVE, Rule
from fastsets.typing import Array, Floats, Ints
from fastsets.validation import readonly


@dataclass(frozen=True)
class Palette:
    """What the training images fix for all later ones: colour or grey, and the intensity unit."""

    colour: bool
    value_range: float

    @classmethod
    def of(cls, source: ImageInput) -> Self:
        """Read the palette from training images."""
        return cls(source.has_colour, source.value_range() or 1.0)

    def covariances(
        self, images: Array, grey: Floats, bins: Ints, n_points: int, ridge: float = 1e-6
    ) -> Floats:
        """Return the descriptors of a batch, given its luma and rotation-invariant bins."""
        colours = grey[..., None]
        if self.colour:
            colours = readonly(images if images.ndim == 4 else np.repeat(colours, 3, axis=3))
        gains = np.full(7 + colours.shape[3], 1.0 / self.value_range)
        gains[[0, 1, 6]] = 1.0 / bins.shape[2], 1.0 / bins.shape[1], 1.0 / (int(n_points) + 1)
        result = np.empty((len(bins), len(gains), len(gains)))
        region_covariances(grey, colours, bins, gains, result)
        diagonals = np.einsum("nii->ni", result)
        # In an image far brighter than the training ones, rounding would swamp a fixed ridge.
        diagonals += ridge + 1e-12 * diagonals
        return result


class RegionCovariance(ImageTransformer):
    """The covariance of per-pixel measurements over each image (Tuzel et al.).

    The measurements are ``x``, ``y``, ``|Ix|``, ``|Iy|``, ``|Ixx|``, ``|Iyy|``, the
    rotation-invariant local binary pattern, and grey or R, G, B, each scaled to about [0, 1]. An
    image gives an 8 x 8 SPD matrix, or 10 x 10 if any training image is in colour.

    Parameters
    ----------
    n_points : int, default=24
    radius : float, default=3
        The pattern's neighbours and their distance. Pixels nearer to the edge are skipped.
    ridge : float, default=1e-6
        Added to the diagonal. It keeps flat images, and grey ones among colour, definite.
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Attributes
    ----------
    palette_ : Palette
        ``colour``, and ``value_range``: the spread of the training values, by which intensities
        are divided. Images in [0, 1] and in [0, 255] therefore give the same descriptors.

    Examples
    --------
    >>> import numpy as np
    >>> RegionCovariance().fit_transform(np.random.default_rng(0).random((5, 40, 40, 3))).shape
    (5, 10, 10)
    """

    _rules: ClassVar[dict[str, Rule]] = PATTERN_RULES | {"ridge": POSITIVE}
    _needs_fit = True

    def __init__(
        self,
        *,
        n_points: int = 24,
        radius: float = 3,
        ridge: float = 1e-6,
        n_jobs: int | None = None,
    ) -> None:
        self.n_points = n_points
        self.radius = radius
        self.ridge = ridge
        self.n_jobs = n_jobs

    def _fit(self, source: ImageInput, /) -> None:
        """Learn whether the images are in colour, and the range of their values."""
        self.palette_ = Palette.of(source)

    def _transform(self, images: Array, /) -> Floats:
        grey = to_grey(images)
        bins = pattern_bins(grey, self.n_points, self.radius, rotation_invariant=True)
        return self.palette_.covariances(images, grey, bins, self.n_points, self.ridge)
