"""What the columns of a table mean, going by its header."""

import re
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase

from fastsets.datasets.readers.names import GROUP_KEYS, SET_KEYS, SPLIT_KEYS, name_key
from fastsets.datasets.readers.options import NO_SPLIT, ReadOptions, listing, option
from fastsets.errors import InputError

# For each role, the headers that claim it; the second group counts only without the first.
_HEADERS = {
    "labels": (("label", "labels", "class", "classname"), ("y", "target", "category")),
    "sets": ((*SET_KEYS, "sets", "setname"),),
    "groups": ((*GROUP_KEYS, "groupname"),),
    "split": (SPLIT_KEYS,),
    "samples": (("path", "file", "filename", "filepath", "image", "imagepath"),),
    "names": (("name", "sample", "samplename"), ("id", "sampleid", "index", "unnamed:0", "#")),
}
_NEVER_FEATURES = re.compile("|".join([*sum(_HEADERS["names"], GROUP_KEYS), r"unnamed:0\.\d+"]))


def may_hold_labels(name: str, label_header: str) -> bool:
    """Tell whether a header such as ``target`` or ``label_id`` suggests the labels."""
    words = (name_key(label_header).removesuffix("name"), *sum(_HEADERS["labels"], ()))
    return any(
        word in name_key(name) if len(word) > 1 else word == name_key(name) for word in words
    )


def is_header(cells: list[str], options: ReadOptions) -> bool:
    """Tell the header from a title above it."""
    keys = {name_key(cell) for cell in cells if cell}
    if options.like is not None:
        features = options.like.feature_names
        wanted = features or ([options.samples] if options.samples else _HEADERS["samples"][0])
        if keys.intersection(map(name_key, wanted)):
            return True
    labels = [options.labels] if options.labels else sum(_HEADERS["labels"], ())
    return len(keys) > 1 and bool(keys.intersection(map(name_key, labels)))


@dataclass(frozen=True)
class Columns:
    """Positions in a row: of each role that the table has, and of the features."""

    roles: dict[str, int]
    features: list[int]


def _role_column(
    role: str, free: dict[str, int], header: list[str], given: str | None
) -> list[str]:
    groups = ((name_key(given),),) if given else _HEADERS[role]
    found = next(filter(None, ([key for key in group if key in free] for group in groups)), [])
    if len(found) > 1 and role != "names":
        raise InputError(
            f"The {role} could be in {listing(header[free[key]] for key in found)}; choose with "
            f"{option(role)}."
        )
    return found[:1]


def find_columns(header: list[str], options: ReadOptions) -> Columns:
    """Give each column its role."""
    ignored = [name_key(pattern) for pattern in options.ignore]
    kept = [
        (key, index)
        for index, key in enumerate(map(name_key, header))
        if key and not any(fnmatchcase(key, pattern) for pattern in ignored)
    ]
    for key, count in Counter(key for key, _ in kept).items():
        if count > 1:
            raise InputError(f"The header names the column {key!r} {count} times.")
    free = dict(kept)
    trained = options.like.feature_names or () if options.like is not None else ()
    if missing := [name for name in trained if name_key(name) not in free]:
        raise InputError(f"The training data's columns {listing(missing)} are missing.")
    features = [free.pop(name_key(name)) for name in trained]

    roles = {}
    asked = {role: getattr(options, role) for role in _HEADERS}
    if options.split == NO_SPLIT:
        asked["split"] = None
    for role, given in sorted(asked.items(), key=lambda item: item[1] is None):
        for key in _role_column(role, free, header, given):
            roles[role] = free.pop(key)
        is_needed = given or role == "labels"
        if is_needed and role not in roles and (options.like is None or role == "sets"):
            raise InputError(
                f"There is no column for the {role}. The columns are {listing(header)}; choose "
                f"with {option(role)}."
            )
    if not header[0]:  # pandas and R write the row names under an empty header.
        roles.setdefault("names", 0)
    if trained:
        if "samples" in roles:
            roles.setdefault("names", roles.pop("samples"))
        return Columns(roles, features)
    features = [index for key, index in free.items() if not _NEVER_FEATURES.fullmatch(key)]
    if "samples" not in roles:
        if not features:
            raise InputError(f"There are no features or image paths among {listing(header)}.")
        return Columns(roles, features)
    if features and not options.samples and options.like is None:
        path = header[roles["samples"]]
        raise InputError(
            f"The table has both paths and the columns {listing(header[i] for i in features)}. "
            f"Read the images with {option('samples', path)}, or take those columns as features "
            f"with {option('names', path)}."
        )
    return Columns(roles, [])
