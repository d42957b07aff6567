"""Telling scikit-learn's complaints about the user's data and options from bugs."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from fastsets.errors import InputError

_CALLERS = ("fastsets.studies.", "fastsets.commands.")


@contextmanager
def complaints_as_input_errors() -> Iterator[None]:
    """Raise :class:`InputError` where scikit-learn refuses what the user gave to its estimator.

    An error that passed through a method of fastsets, or arose outside scikit-learn, may be a
    bug, and stays as it is.
    """
    try:
        yield
    except (ValueError, TypeError) as error:
        frames = traceback.walk_tb(error.__traceback__)
        modules = [frame.f_globals.get("__name__", "") for frame, _ in frames]
        ours = [m for m in modules if m.startswith("fastsets.") and not m.startswith(_CALLERS)]
        if ours or not modules[-1].startswith("sklearn."):
            raise
        raise InputError(str(error)) from error
