"""Quicker equivalents of the hottest Python code in Numba's compiler. They change no machine code.

They replace private methods, so they apply only to versions of Numba whose methods were compared
with them. Any other version compiles the same code more slowly.
"""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numba
from numba.core import ir, targetconfig

_COMPARED_VERSIONS = {(0, 68)}
_LEAVES = {str, int, float, bool, type(None), ir.Loc}


def _equal_options(self: Any, other: Any) -> Any:
    """Compare the flags in the key of every overload that is tried for an operator or a call."""
    if not isinstance(other, targetconfig.TargetConfig):
        return NotImplemented
    if self.options.keys() != other.options.keys():
        return False
    ours, theirs = self._values, other._values
    return ours == theirs or all(getattr(self, k) == getattr(other, k) for k in ours | theirs)


def _hash_options(self: Any) -> int:
    """Return Numba's own hash, which depends on the names of the options alone."""
    return _hash_names(self.__class__)


@cache
def _hash_names(kind: Any) -> int:
    return hash(tuple(sorted(kind.options)))


def _variables_in(self: Any, value: Any) -> list[Any]:
    """List the variables of an instruction, as is done again after each pass."""
    if isinstance(value, dict):
        value = value.values()
    elif not isinstance(value, (list, tuple)):
        return value.list_vars() if isinstance(value, ir.Inst) else [value][: type(value) is ir.Var]
    found = []
    for item in value:
        if (kind := type(item)) is ir.Var:
            found.append(item)
        elif kind not in _LEAVES:
            found += _variables_in(self, item)
    return found


@contextmanager
def compiler_shortcuts() -> Iterator[None]:
    """Speed up compilation inside the block. The caller holds Numba's compiler lock."""
    with ExitStack() as stack:
        if gc.isenabled():  # The collector would walk the compiler's growing graphs many times.
            stack.callback(gc.enable)
            gc.disable()
        if numba.version_info.short in _COMPARED_VERSIONS:
            for owner, name, quicker in (
                (targetconfig.TargetConfig, "__eq__", _equal_options),
                (targetconfig.TargetConfig, "__hash__", _hash_options),
                (ir.Inst, "_rec_list_vars", _variables_in),
            ):
                stack.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, quicker)
        yield
