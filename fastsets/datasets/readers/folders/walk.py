"""Finding the images and clips under a folder, so that no sample is passed over."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fastsets.datasets.readers.clips.files import is_video
from fastsets.datasets.readers.folders.clips import sort_media
from fastsets.datasets.readers.images.files import is_image, is_named_as_image
from fastsets.datasets.readers.names import natural_key
from fastsets.datasets.readers.options import ReadOptions, listing, option
from fastsets.errors import InputError

_MASK_FOLDERS = {"map", "maps", "mask", "masks"}
_SYSTEM_FOLDERS = {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
_UNSUPPORTED = {
    *(".arw", ".cr2", ".cr3", ".dcm", ".dng", ".emf", ".eps", ".exr", ".hdr", ".heic", ".heif"),
    *(".jxl", ".nef", ".nii", ".orf", ".raf", ".rw2", ".svg", ".wmf", ".xcf", ".jxr", ".wdp"),
    *(".czi", ".dicom", ".heics", ".hif", ".nd2", ".nrw", ".pam", ".pef", ".raw", ".srw"),
    *(".dav", ".dv", ".h264", ".h265", ".m2v", ".mjpeg", ".mjpg", ".mxf", ".rm", ".rmvb", ".y4m"),
    *(".npy", ".npz"),
}
_ARCHIVES = {".7z", ".rar", ".tar", ".tbz2", ".tgz", ".txz", ".zip"}
# A compressed file, or the stub that iCloud leaves of one that is not downloaded.
_WRAPPED = re.compile(r"(.+)\.(?:gz|bz2|xz|z|zst)|\.(.+)\.icloud", re.IGNORECASE)
# No layout is deeper, and a link to a parent folder would never end.
_MAX_DEPTH = 6


@dataclass(frozen=True)
class Leaf:
    """Images that lie together: a set, or some of a class.

    ``levels`` names the folders that lead to them, such as ``("cat", "clip1")``. A clip
    stands for a folder: it is the leaf's ``path``, its last level and its only image.
    """

    path: Path
    levels: tuple[str, ...]
    images: list[Path]

    @property
    def is_clip(self) -> bool:
        """Whether this is one file of many frames."""
        return self.images == [self.path]


@dataclass
class _Contents:
    """A folder's entries by what they are, each in natural order."""

    folders: list[Path] = field(default_factory=list)
    images: list[Path] = field(default_factory=list)
    videos: list[Path] = field(default_factory=list)
    unsupported: list[Path] = field(default_factory=list)
    strays: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Tree:
    """The leaves under a folder, and the files there that cannot be read as its samples."""

    leaves: list[Leaf]
    unsupported: list[Path]

    def refuse_unsupported(self, *, are_sets: bool) -> None:
        """Refuse files that would be samples, or frames, if they could be read."""
        images = {leaf.path: leaf.images for leaf in self.leaves}
        n_videos = Counter(path.parent for path in self.unsupported if is_video(path))
        for path in self.unsupported:
            leave_out = f"leave it out with {option('ignore', repr('*' + path.suffix))}"
            if _is_archive(path):
                raise InputError(
                    f"{path} is an archive, which may hold samples. Unpack it, or {leave_out}."
                )
            if not is_video(path):
                raise InputError(
                    f"{path} looks like a sample, but its format cannot be read. Convert it, or "
                    f"{leave_out}."
                )
            beside = images.get(path.parent, [])
            is_source_of_frames = are_sets and n_videos[path.parent] == 1 < len(beside)
            if not is_source_of_frames:
                raise InputError(
                    f"{path} is a clip, which is a set, but the samples there are images: "
                    f"{listing((image.name for image in beside), 3)}. Leave those out, or "
                    f"{leave_out}."
                )


def _unwrapped(path: Path) -> Path:
    match = _WRAPPED.fullmatch(path.name)
    return Path(match[1] or match[2]) if match else path


def _is_archive(path: Path) -> bool:
    return _unwrapped(path).suffix.lower() in _ARCHIVES


def _is_unsupported(path: Path) -> bool:
    inner = _unwrapped(path)
    is_wrapped_sample = inner != path and (is_named_as_image(inner) or is_video(inner))
    return is_wrapped_sample or _is_archive(path) or inner.suffix.lower() in _UNSUPPORTED


def _contents(folder: Path, options: ReadOptions) -> _Contents:
    found = _Contents()
    for path in sorted(folder.iterdir(), key=lambda path: natural_key(path.name)):
        is_hidden = _unwrapped(path).name.startswith(".") or path.name in _SYSTEM_FOLDERS
        if is_hidden or any(map(path.match, options.ignore)):
            continue
        if path.is_symlink() and not path.exists():
            raise InputError(
                f"The link {path} leads nowhere. Mend it, or leave it out with "
                f"{option('ignore', path.name)}."
            )
        if path.is_dir():
            found.folders.append(path)
        elif is_video(path):
            found.videos.append(path)
        elif _is_unsupported(path):
            found.unsupported.append(path)
        else:
            (found.images if is_image(path) else found.strays).append(path)
    return found


def _unconverted(found: _Contents) -> Iterator[Path]:
    """Yield the unsupported files that have no sample or folder of the same name beside them."""
    converted = {path.stem for path in found.images + found.videos}
    converted |= {path.name for path in found.folders}
    return (path for path in found.unsupported if _unwrapped(path).stem not in converted)


def walk(root: Path, options: ReadOptions) -> Tree:
    """Find every leaf under ``root``. A class, set or query folder without one is refused."""
    tree = Tree([], [])

    def visit(folder: Path, levels: tuple[str, ...], may_be_empty: bool) -> None:
        if len(levels) > _MAX_DEPTH:
            raise InputError(f"{folder} lies too deep; leave it out with {option('ignore')}.")
        found = _contents(folder, options)
        if not (found.images or found.videos or found.folders or may_be_empty):
            files = [path.name for path in found.unsupported + found.strays]
            raise InputError(
                f"{folder} holds no images"
                + (f" that can be read, only {listing(files, 3)}." if files else ".")
                + (f" Leave it out with {option('ignore', folder.name)}." if levels else "")
            )
        # Beside the class folders, a file is no sample; beside queries it would be one.
        holds_samples = bool(levels) or options.like is not None
        media = sort_media(found.images, found.videos, options)
        if media.images:
            tree.leaves.append(Leaf(folder, levels, media.images))
        tree.unsupported.extend(
            path
            for path in _unconverted(found)
            # An archive may be a class, unless it is the one that this folder came from.
            if (
                _unwrapped(path).stem != folder.resolve().name
                if _is_archive(path)
                else holds_samples
            )
        )
        beside_samples = holds_samples and bool(found.images or found.videos)
        extracted = set()
        for subfolder in found.folders:
            # "maps" is a fair name for a class, so it means masks only beside the images they mask.
            if not (beside_samples and subfolder.name.lower() in _MASK_FOLDERS):
                start = len(tree.leaves)
                is_extra = beside_samples and (
                    bool(media.images) or any(c.stem == subfolder.name for c in media.clips)
                )
                visit(subfolder, (*levels, subfolder.name), may_be_empty or is_extra)
                if any(leaf.path == subfolder for leaf in tree.leaves[start:]):
                    extracted.add(subfolder.name)
        if holds_samples or not found.folders:
            # A folder of frames stands for the clip that it is named after.
            clips = [clip for clip in media.clips if clip.stem not in extracted]
            tree.leaves.extend(Leaf(clip, (*levels, clip.name), [clip]) for clip in clips)
            tree.unsupported.extend(v for v in media.misplaced if v.stem not in extracted)

    visit(root, (), may_be_empty=False)
    tree.leaves.sort(key=lambda leaf: [natural_key(level) for level in leaf.levels])
    return tree
