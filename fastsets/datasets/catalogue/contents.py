"""The data sets of the five papers: where each lies, whose it is, and what stands in for it."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from itertools import permutations
from zlib import crc32

import numpy as np

from fastsets.datasets.catalogue import loaders
from fastsets.datasets.catalogue.embedded import (
    digit_domains,
    digit_images,
    digit_sets,
    digit_vectors,
    photo_textures,
)
from fastsets.datasets.catalogue.entry import Entry, Folder, Source
from fastsets.datasets.dataset import Dataset, Kind, as_collection
from fastsets.datasets.readers.reading import read_dataset
from fastsets.errors import InputError

_EMBEDDED = "; embedded with facebook/dinov2-small"


def _file(path: str) -> Source:
    return Source(read_dataset, path)


def _own_copy(
    name: str,
    kind: Kind,
    title: str,
    credit: str,
    path: str,
    layout: str,
    loader: Callable[..., Dataset],
    stand_in: Callable[[], Dataset],
) -> Entry:
    """Describe data that the user lays out in ``path``, or that is converted in ``path.npz``."""
    sources = (_file(f"{path}.npz"), Source(loader, path))
    advice = f"Put your copy in the data folder as {path}/{layout}."
    return Entry(name, kind, title, credit, sources, stand_in, advice)


def _frames(size: int) -> Callable[..., Dataset]:
    return partial(read_dataset, kind="sets", size=size)


def _image_sets() -> Iterator[Entry]:
    eth = "Leibe and Schiele 2003"
    yield _own_copy(
        "eth80",
        "sets",
        "ETH-80, 32x32",
        eth,
        "sets/eth80_32",
        "<class>/<object>/<view>",
        _frames(32),
        partial(digit_sets, 10, 32, 6),
    )
    yield Entry(
        "eth80-20",
        "sets",
        "ETH-80, 20x20",
        f"{eth}; Wang, Wu, Chen and Kittler 2018",
        (_file("sets/eth80_20.npz"), Source(loaders.eth80_cells, "sets/demo-ETH.mat")),
        _halved_sets,
    )
    yield Entry(
        "eth80-dinov2",
        "sets",
        "ETH-80, DINOv2 embeddings",
        eth + _EMBEDDED,
        (_file("sets/eth80_dinov2.npz"),),
        _vector_sets,
    )
    yield _own_copy(
        "virus",
        "sets",
        "Virus, 41x41",
        "Kylberg, Uppstrom and Sintorn 2011; sets by Kai-Xuan Chen",
        "sets/virus",
        "<class>/<set>/<image>",
        _frames(41),
        partial(digit_sets, 5, 20, 6),
    )
    yield Entry(
        "coil20",
        "sets",
        "COIL-20 in arcs of 12 views",
        "Nene, Nayar and Murase 1996",
        (_file("sets/coil20.npz"), Source(loaders.coil_arcs, "transfer/COIL_1.mat")),
        partial(digit_sets, 6, 20, 6),
    )
    video = "<person>/<video>/<face crop>"
    yield _own_copy(
        "honda",
        "sets",
        "Honda/UCSD, 20x20",
        "Honda/UCSD video database",
        "sets/honda",
        video,
        _frames(20),
        partial(digit_sets, 4, 20, 6),
    )
    yield _own_copy(
        "mobo",
        "sets",
        "CMU MoBo, 40x40",
        "CMU Motion of Body database",
        "sets/mobo",
        video,
        _frames(40),
        partial(digit_sets, 4, 40, 6),
    )
    yield _own_copy(
        "ytc",
        "sets",
        "YouTube Celebrities, 20x20",
        "YouTube Celebrities data set",
        "sets/ytc",
        video,
        _frames(20),
        partial(digit_sets, 20, 20, 4),
    )
    yield _own_copy(
        "ucf11",
        "sets",
        "UCF11, 20x20",
        "UCF11 action data set",
        "sets/ucf11",
        "<action>/v_<action>_<group>_<clip>/<frame>",
        loaders.grouped_clips,
        partial(digit_sets, 6, 20, 6),
    )
    for suffix, form, stand_in in (
        ("", "20x20", partial(digit_sets, 5, 20, 6)),
        ("-dinov2", "DINOv2 embeddings", partial(_vector_sets, 5)),
    ):
        yield Entry(
            f"ucf11-subset{suffix}",
            "sets",
            f"UCF11 subset of 274 clips, {form}",
            "Liu, Luo and Shah 2009" + _EMBEDDED * bool(suffix),
            (_file(f"sets/ucf11_subset{suffix.replace('-', '_')}.npz"),),
            stand_in,
        )
    yield Entry(
        "utd-mhad",
        "sets",
        "UTD-MHAD depth videos, 32x32",
        "Chen, Jafari and Kehtarnavaz 2015",
        (_file("sets/utd_mhad.npz"),),
        _subject_sets,
    )
    yield _own_copy(
        "rgbd",
        "sets",
        "RGB-D objects, 32x32",
        "RGB-D Object data set",
        "sets/rgbd",
        "<class>/<object>/<view>",
        partial(_frames(32), ignore=("*depth*.png", "*mask*.png")),
        partial(digit_sets, 6, 32, 6),
    )


def _halved_sets() -> Dataset:
    data = digit_sets(10, 20, 6)
    return replace(data, is_train=np.arange(len(data)) % 10 < 5)


def _subject_sets() -> Dataset:
    data = digit_sets(8, 32, 6)
    return replace(data, is_train=np.arange(len(data)) % 2 == 0)


def _vector_sets(sets_per_class: int = 10) -> Dataset:
    data = digit_sets(sets_per_class, 12, 6)
    return replace(data, X=as_collection([s.reshape(len(s), -1) / 255 for s in data.X]))


def _faces_and_scenes() -> Iterator[Entry]:
    yale = "Georghiades et al. 2001; Lee et al. 2005"
    ar = "AR face database"
    scenes = "Lazebnik, Schmid and Ponce 2006"
    yield Entry(
        "orl",
        "images",
        "ORL faces, 32x32",
        "AT&T Laboratories Cambridge; crops by Deng Cai",
        (Source(loaders.square_faces, "faces/ORL_32x32.mat"),),
        partial(digit_images, 10),
    )
    yield Entry(
        "yaleb",
        "images",
        "Extended YaleB, 32x32",
        f"{yale}; crops by Deng Cai",
        (Source(loaders.square_faces, "faces/YaleB_32x32.mat"),),
        partial(digit_images, 44),
    )
    yield _own_copy(
        "ar",
        "images",
        "AR faces, 40x40",
        ar,
        "faces/ar",
        "<person>/<face crop>",
        partial(read_dataset, size=40),
        partial(digit_images, 26, 40),
    )
    yield Entry(
        "scene15",
        "vectors",
        "Scene15, our own pyramid features",
        scenes,
        (_file("faces/scene15_spm.npz"),),
        partial(digit_vectors, 130),
    )
    for name, title, credit, path, per_class in (
        ("ar-540", "AR, 540 random-face features", ar, "faces/randomfaces4ar.mat", 26),
        (
            "scene15-3000",
            "Scene15, 3000 pyramid features",
            scenes,
            "faces/spatialpyramidfeatures4scene15.mat",
            130,
        ),
    ):
        yield Entry(
            name,
            "vectors",
            title,
            f"{credit}; features by Jiang, Lin and Davis",
            (Source(partial(read_dataset, samples="featureMat", labels="labelMat"), path),),
            partial(digit_vectors, per_class),
            f"Put the file from the LC-KSVD authors' page in the data folder as {path}.",
        )


def _textures() -> Iterator[Entry]:
    yield _own_copy(
        "brodatz",
        "images",
        "Brodatz, 16 tiles a plate",
        "Brodatz 1966",
        "textures/brodatz",
        "D<number>.gif",
        loaders.brodatz_tiles,
        partial(photo_textures, 24, 16, 64),
    )
    yield _own_copy(
        "brodatz-skins",
        "images",
        "Brodatz skins, 36 tiles a plate",
        "Brodatz 1966",
        "textures/brodatz_skins",
        "D<number>.gif",
        loaders.skin_tiles,
        partial(photo_textures, 8, 20),
    )
    # Some of the cloudy photographs carry a wrong rotation tag.
    yield _own_copy(
        "weather",
        "images",
        "Weather, colour 40x40",
        "Ajayi 2018, doi:10.17632/4drtyfjtfy.1",
        "textures/weather",
        "<class>/<image>",
        partial(read_dataset, size=40, colour=True, exif=False),
        partial(photo_textures, 4, 40, colour=True),
    )
    yield _own_copy(
        "car-logos",
        "images",
        "Car logos, colour 40x40",
        "xinyuexy",
        "textures/car_logos7",
        "<brand>/<image>",
        partial(read_dataset, size=40, colour=True),
        partial(photo_textures, 7, 20, colour=True),
    )


def _task(source: str, target: str, credit: str, files: Source, advice: str = "") -> Entry:
    name = f"{source}-{target}".lower()
    stand_in = partial(digit_domains, seed=crc32(name.encode()))
    return Entry(name, "vectors", f"{source} to {target}", credit, (files,), stand_in, advice)


def _transfer_tasks() -> Iterator[Entry]:
    for names, file, credit in (
        (("USPS", "MNIST"), "USPS_vs_MNIST", "Hull 1994; LeCun et al."),
        (("MSRC", "VOC"), "MSRC_vs_VOC", "Microsoft Research; PASCAL VOC 2007"),
        (("COIL1", "COIL2"), "COIL_1", "Nene, Nayar and Murase 1996"),
    ):
        for source, target in permutations(names):
            loader = partial(loaders.two_domains, names=names, reverse=source != names[0])
            files = Source(loader, f"transfer/{file}.mat")
            yield _task(source, target, f"Long et al. 2013; {credit}", files)
    office = {"Amazon": "amazon", "Caltech": "Caltech10", "DSLR": "dslr", "Webcam": "webcam"}
    for source, target in permutations(office, 2):
        paths = [f"transfer/{office[domain]}_SURF_L10.mat" for domain in (source, target)]
        files = Source(partial(loaders.domain_files, names=(source, target)), *paths)
        yield _task(
            source, target, "Gong et al. 2012; Saenko et al. 2010; Griffin et al. 2007", files
        )
    poses = ("PIE05", "PIE07", "PIE09", "PIE27", "PIE29")
    names_of_files = ", ".join(f"transfer/{pose}.mat" for pose in poses)
    advice = f"Put your copies, with fea and gnd, in the data folder as {names_of_files}."
    for source, target in permutations(poses, 2):
        paths = [f"transfer/{domain}.mat" for domain in (source, target)]
        files = Source(partial(loaders.domain_files, names=(source, target)), *paths)
        yield _task(source, target, "CMU PIE face database", files, advice)


CATALOGUE = {
    entry.name: entry
    for entries in (_image_sets, _faces_and_scenes, _textures, _transfer_tasks)
    for entry in entries()
}


def find_entry(name: str) -> Entry:
    """Return the catalogue's entry for ``name``."""
    if name not in CATALOGUE:
        near = get_close_matches(name.lower(), CATALOGUE)
        hint = f"Did you mean {' or '.join(near)}?" if near else "`fastsets list` names them."
        raise InputError(f"There is no data set called {name!r}. {hint}")
    return CATALOGUE[name]


def load_dataset(name: str, data_dir: Folder | None = None) -> Dataset:
    """Read a catalogued data set from ``data_dir``, by default the folder ``FASTSETS_DATA``."""
    return find_entry(name).load(data_dir or os.environ.get("FASTSETS_DATA") or None)


def load_stand_in(name: str) -> Dataset:
    """Make the embedded stand-in for a catalogued data set.

    >>> load_stand_in("orl")
    <Dataset orl: 100 images of 32x32 pixels, 10 classes>
    """
    return find_entry(name).stand_in()
