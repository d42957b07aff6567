"""Comparing and sorting names as people type them."""

import re
import unicodedata

# The keys (see ``name_key``) of the columns and variables in these roles.
SET_KEYS = ("set", "setid", "setids", "setidx", "setindex")
GROUP_KEYS = ("group", "groups", "groupid", "groupids", "groupidx", "groupindex")
SPLIT_KEYS = ("split", "subset", "partition", "istrain", "istraining", "setistrain", "istest")


def name_key(name: str) -> str:
    """Make names compare equal whatever their case and spacing."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name)).casefold()


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sort ``frame2`` before ``frame10``, whatever the letter case."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
