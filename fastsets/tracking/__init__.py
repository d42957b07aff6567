"""Judging a project's asv benchmarks: two commits side by side, or a recorded history."""

import importlib.util

from fastsets.errors import InputError


def require_asv() -> None:
    """Call this before importing the modules here, most of which import asv."""
    if importlib.util.find_spec("asv") is None:
        raise InputError("asv is not installed; run `pip install asv virtualenv`.")
