"""The files that are made from public folders, each with a record of the right result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fastsets.datasets.catalogue import conversions, downloads, loaders
from fastsets.datasets.catalogue.fingerprint import Fingerprint
from fastsets.datasets.dataset import Dataset
from fastsets.datasets.readers.reading import read_dataset

MODEL, MODEL_MEGABYTES = "facebook/dinov2-small", 88
_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"


@dataclass(frozen=True)
class Recipe:
    """How an archive's folder becomes a data set, and ``Fingerprint.of`` that data set.

    Values have a tolerance where they are floats, or come from a JPEG or video decoder.
    """

    archive: downloads.Archive
    convert: Callable[[Path], Dataset]
    record: Fingerprint
    embeds: bool = False


# The keys are paths under the data folder.
RECIPES = {
    "sets/eth80_32.npz": Recipe(
        downloads.ETH80,
        partial(conversions.eth80_views, size=32),
        Fingerprint("0138fc3993faf3cf50b33f321b1cb95704f9281d27119b7a8f7556a8d8af957c"),
    ),
    "sets/eth80_dinov2.npz": Recipe(
        downloads.ETH80,
        partial(conversions.eth80_views, embed=MODEL, revision=_REVISION),
        Fingerprint(
            "3f46601ed1f298049a4b686fe34a22acaa2b6ed6ac34f7ef4ae2277371198284",
            0.05,
            (0.681, -0.506, -0.172, -1.624, -1.572, -0.517),
        ),
        embeds=True,
    ),
    "sets/virus.npz": Recipe(
        downloads.VIRUS,
        partial(read_dataset, kind="sets", size=41),
        Fingerprint("811d4f6fe330c533190fd4f729bc77caaf2e6a30b4ca6fc8a01f0c7d1d546581"),
    ),
    "sets/utd_mhad.npz": Recipe(
        downloads.UTD_MHAD,
        conversions.utd_depth_clips,
        Fingerprint("afde02da53b9845d3f3752975b682f5d5f0b232f9c3d25d367dcd0ec8067b2bb"),
    ),
    "sets/ucf11_subset.npz": Recipe(
        downloads.UCF11,
        partial(conversions.ucf11_clips, size=20, frames=64),
        Fingerprint(
            "0b05065658c9178a213a5ffcae200e72877c310e43778016532212a4779ab6a2",
            4,
            (1.2, 7.7, 133.5, -82.3, -71.3, -74.7),
        ),
    ),
    "sets/ucf11_subset_dinov2.npz": Recipe(
        downloads.UCF11,
        partial(conversions.ucf11_clips, frames=8, embed=MODEL, revision=_REVISION),
        Fingerprint(
            "49f180104e94f0179ac832102f769d322c8961b76f164094e92397e88c1013b6",
            0.5,
            (0.288, 0.644, -1.818, -4.179, -2.551, 0.613),
        ),
        embeds=True,
    ),
    "faces/scene15_spm.npz": Recipe(
        downloads.SCENE15,
        conversions.scene_pyramids,
        Fingerprint(
            "d3425e29c5519254a3942cdd1fc44360e72925a80325157d2a7d17dd7624764e",
            0.005,
            (0.0792, -0.0943, 0.242, 0.0543, -0.0357, 0.0641),
        ),
    ),
    "textures/brodatz.npz": Recipe(
        downloads.BRODATZ,
        loaders.brodatz_tiles,
        Fingerprint("bf4d67fc33643f14733fc3f2868546e8307f02d7c8c47572eb36d6c1bc4cd5e8"),
    ),
    "textures/brodatz_skins.npz": Recipe(
        downloads.BRODATZ,
        loaders.skin_tiles,
        Fingerprint("3ac06c3cec4de0f8dcb6a7630bab529fc57f4f1ae122ef1c3820ab6c389ec3dc"),
    ),
    "textures/weather.npz": Recipe(
        downloads.WEATHER,
        conversions.distinct_weather,
        Fingerprint(
            "a93af6b2df1686dd311d9a75568c122388dd8abc3a09d2d08f48644ab2de1870",
            2,
            (5.6, -18.2, 87.4, 114.3, -100.6, 8.3),
        ),
    ),
    "textures/car_logos7.npz": Recipe(
        downloads.CAR_LOGOS,
        partial(read_dataset, size=40, colour=True),
        Fingerprint(
            "22d4a09ae7639bcf7bb4b772d9e88c625b8a5f7d9fbd168aebd472f288504d29",
            2,
            (49.5, -263.6, 93.6, 23.1, -117.8, -41.5),
        ),
    ),
}
