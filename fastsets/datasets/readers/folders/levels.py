"""What the levels of a tree stand for: the parts of a split, classes, groups and sets."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import get_args

from fastsets.datasets.readers.folders.walk import Leaf
from fastsets.datasets.readers.names import name_key
from fastsets.datasets.readers.options import NO_SPLIT, ReadOptions, listing, option
from fastsets.datasets.readers.splits import Role, are_parts, names_both_sides, parse_part, trains
from fastsets.errors import InputError
from fastsets.typing import Bools

_MOST_LEVELS = 3  # class/group/set
_FOLD = re.compile(r"(k?fold|split|cv)\d+")


def _names(leaves: list[Leaf], level: int) -> list[str]:
    """Return each leaf's folder at ``level``, or "" if it lies above that."""
    return ["".join(leaf.levels[level : level + 1]) for leaf in leaves]


def _below_part(leaf: Leaf, level: int) -> Leaf:
    """Drop the levels down to the part's folder, which an unpacked archive often repeats."""
    part, *below = leaf.levels[level:]
    return replace(leaf, levels=tuple(below[1:] if below[1:] and below[0] == part else below))


def _without_wrapper(leaves: list[Leaf]) -> list[Leaf]:
    """Drop the folder that holds the classes of every part, as in ``train/images/class``."""
    names = {name_key(name) for name in _names(leaves, 0)}
    if names <= {"images", "imgs", "data", "videos"} and len(names) == 1 and all(_names(leaves, 1)):
        return [replace(leaf, levels=leaf.levels[1:]) for leaf in leaves]
    return leaves


def _refuse_unknown_part(root: Path, leaves: list[Leaf], level: int) -> None:
    """Refuse ``train/cat`` beside ``unseen/cat``, which would make classes of the parts."""
    inside: dict[str, set[str]] = {}
    for name, below in zip(_names(leaves, level), _names(leaves, level + 1), strict=True):
        inside.setdefault(name, set()).add(below)
    known = [name for name in inside if are_parts([name])]
    if not known or len(inside) > len(get_args(Role)):
        return
    others = sorted(inside.keys() - known)
    # The sets of different classes may well share names too, but those are mostly numbered.
    shared = {name for name in set.intersection(*inside.values()) if not re.search(r"\d", name)}
    if others and len(shared) > 1:
        raise InputError(
            f"In {root}, {known[0]} and {others[0]} both hold {listing(sorted(shared), 3)}. If "
            "they are the parts of a split, call them train, val or test. If they are classes, "
            f"give {option('split', NO_SPLIT)}."
        )


def _split_above_classes(
    root: Path, leaves: list[Leaf], options: ReadOptions
) -> tuple[list[Leaf], Bools] | None:
    """Read ``train/class``, also inside folders that hold nothing else."""
    level = 0
    while len(found := set(_names(leaves, level))) == 1 and all(found):
        if any(map(parse_part, found)):
            break
        level += 1
    is_train, is_certain = trains(_names(leaves, level)), names_both_sides(found)
    if is_train is None:
        if is_certain and all(found) and options.like is None:
            others = sorted(name for name in found if not parse_part(name))
            raise InputError(
                f"{root} has training and test folders, and also {listing(others)}. Move that "
                f"into one of them, or leave it out with {option('ignore', others[0])}."
            )
        if options.like is None and options.split != NO_SPLIT:
            _refuse_unknown_part(root, leaves, level)
        return None
    inner = _without_wrapper([_below_part(leaf, level) for leaf in leaves])
    unlabelled = [leaf.path for leaf in inner if not leaf.levels]
    if len(unlabelled) == len(inner) and (options.like is not None or not is_certain):
        return None
    if len(found) > 1 and is_train.all() == is_train.any() and not is_certain:
        return None  # Classes such as test1 and test2.
    if unlabelled and options.like is None:
        raise InputError(
            f"{unlabelled[0]} is a part of a split, but holds images that are in no class's "
            f"folder. Leave it out with {option('ignore', unlabelled[0].name)}; `fastsets "
            "classify` can label it."
        )
    return inner, is_train


def _split_inside_classes(
    leaves: list[Leaf], options: ReadOptions
) -> tuple[list[Leaf], Bools] | None:
    """Read ``class/train``. Numbered folders, as ``train1`` and ``train2``, stay sets."""
    names = _names(leaves, 1)
    if not names_both_sides(set(names)) or (is_train := trains(names)) is None:
        return None
    if all(_FOLD.fullmatch(name_key(name)) for name in _names(leaves, 0)):
        raise InputError(
            f"{listing(dict.fromkeys(_names(leaves, 0)), 3)} are splits of their own, not classes. "
            "Name one of these folders, or each as a data set."
        )
    repeats = Counter((leaf.levels[0], parse_part(leaf.levels[1])) for leaf in leaves)
    are_sets = options.kind == "sets" or leaves[0].is_clip or max(repeats.values()) > 1
    if are_sets and all(len(leaf.levels) == 2 for leaf in leaves):
        return leaves, is_train
    return [replace(leaf, levels=leaf.levels[:1] + leaf.levels[2:]) for leaf in leaves], is_train


def take_split(
    root: Path, leaves: list[Leaf], options: ReadOptions
) -> tuple[list[Leaf], Bools | None]:
    """Return the leaves without the level that names a split's parts, and which of them train."""
    split = _split_above_classes(root, leaves, options) or _split_inside_classes(leaves, options)
    return split or (leaves, None)


def common_depth(root: Path, leaves: list[Leaf], options: ReadOptions) -> int:
    """Return the number of levels, which all leaves must share."""
    examples = {len(leaf.levels): leaf for leaf in leaves}
    # One folder above three levels is a wrapper around the classes, and not the only class.
    is_wrapped = (
        options.like is None and options.kind != "sets" and len(set(_names(leaves, 0))) == 1
    )
    most = _MOST_LEVELS - (is_wrapped or options.kind == "images")
    if min(examples) > most:
        raise InputError(
            f"{leaves[0].path} lies too deep for class/image, class/set or class/group/set, where "
            "a set is a clip or a folder of images. Name the folder that holds the classes, or "
            "that holds train and test."
        )
    if max(examples) > most == min(examples):
        raise InputError(
            f"{examples[max(examples)].path} lies too deep for a set. If it holds no "
            f"samples, leave it out with {option('ignore', 'PATTERN')}."
        )
    if len(examples) > 1:
        shown = listing(leaf.images[0] for leaf in examples.values())
        has_clips = any(leaf.is_clip for leaf in leaves)
        raise InputError(
            f"{root} has images at different depths, such as {shown}. Move those that are not "
            f"samples, or leave them out with {option('ignore', 'PATTERN')}."
            + has_clips
            * " A clip counts as a folder of images."
        )
    return min(examples)
