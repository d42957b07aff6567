"""Finding the images under a folder, so that nothing that looks like a sample is passed over."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fastsets.datasets.readers.images.files import is_image
from fastsets.datasets.readers.names import natural_key
from fastsets.datasets.readers.options import ReadOptions, listing, option
from fastsets.errors import InputError

_MASK_FOLDERS = {"map", "maps", "mask", "masks"}
_SYSTEM_FOLDERS = {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
_VIDEOS = {
    *(".3gp", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv"),
    *(".webm", ".wmv"),
}
_UNSUPPORTED_IMAGES = {
    *(".arw", ".cr2", ".cr3", ".dcm", ".dng", ".emf", ".eps", ".exr", ".hdr", ".heic", ".heif"),
    *(".jxl", ".nef", ".nii", ".orf", ".raf", ".rw2", ".svg", ".wmf"),
}
# No layout is deeper, and a link to a parent folder would never end.
_MAX_DEPTH = 6


@dataclass(frozen=True)
class Leaf:
    """Images that lie together: a set, or some of a class.

    ``levels`` names the folders that lead to them, such as ``("cat", "clip1")``.
    """

    path: Path
    levels: tuple[str, ...]
    images: list[Path]


@dataclass
class _Contents:
    """A folder's entries by what they are, each in natural order."""

    folders: list[Path] = field(default_factory=list)
    images: list[Path] = field(default_factory=list)
    unsupported: list[Path] = field(default_factory=list)
    strays: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Tree:
    """The leaves under a folder, and the videos and images there that cannot be read."""

    leaves: list[Leaf]
    unsupported: list[Path]

    def refuse_unsupported(self, *, are_sets: bool) -> None:
        """Refuse files that would be samples, or frames, if they could be read."""
        folders = {leaf.path for leaf in self.leaves}
        for path in self.unsupported:
            is_source_of_frames = path.suffix.lower() in _VIDEOS and path.parent in folders
            if not (are_sets and is_source_of_frames):
                raise InputError(
                    f"{path} looks like a sample, but its format cannot be read. Convert it, or "
                    f"leave it out with {option('ignore', repr('*' + path.suffix))}."
                )


def _contents(folder: Path, options: ReadOptions) -> _Contents:
    found = _Contents()
    for path in sorted(folder.iterdir(), key=lambda path: natural_key(path.name)):
        is_hidden = path.name.startswith(".") or path.name in _SYSTEM_FOLDERS
        if is_hidden or any(map(path.match, options.ignore)):
            continue
        if path.is_symlink() and not path.suffix and not path.exists():
            raise InputError(
                f"The link {path} leads nowhere. Mend it, or leave it out with "
                f"{option('ignore', path.name)}."
            )
        if path.is_dir():
            found.folders.append(path)
        elif path.suffix.lower() in _VIDEOS or path.suffix.lower() in _UNSUPPORTED_IMAGES:
            found.unsupported.append(path)
        else:
            (found.images if is_image(path) else found.strays).append(path)
    return found


def _unconverted(found: _Contents) -> Iterator[Path]:
    """Yield the unsupported files that have no image or folder of the same name beside them."""
    converted = {path.stem for path in found.images} | {path.name for path in found.folders}
    return (path for path in found.unsupported if path.stem not in converted)


def walk(root: Path, options: ReadOptions) -> Tree:
    """Find every leaf under ``root``. A class, set or query folder without one is refused."""
    tree = Tree([], [])

    def visit(folder: Path, levels: tuple[str, ...], may_be_empty: bool) -> None:
        if len(levels) > _MAX_DEPTH:
            raise InputError(f"{folder} lies too deep; leave it out with {option('ignore')}.")
        found = _contents(folder, options)
        if not (found.images or found.folders or may_be_empty):
            files = [path.name for path in found.unsupported + found.strays]
            raise InputError(
                f"{folder} holds no images"
                + (f" that can be read, only {listing(files, 3)}." if files else ".")
                + (f" Leave it out with {option('ignore', folder.name)}." if levels else "")
            )
        if found.images:
            tree.leaves.append(Leaf(folder, levels, found.images))
        # Beside the class folders, a file is no sample; beside queries it would be one.
        holds_samples = bool(levels) or options.like is not None
        if holds_samples:
            tree.unsupported.extend(_unconverted(found))
        beside_images = holds_samples and bool(found.images)
        for subfolder in found.folders:
            # "maps" is a fair name for a class, so it means masks only beside the images they mask.
            if not (beside_images and subfolder.name.lower() in _MASK_FOLDERS):
                visit(subfolder, (*levels, subfolder.name), may_be_empty or beside_images)

    visit(root, (), may_be_empty=False)
    return tree
