"""The decorators that compile a function with Numba, and keep Ctrl-C safe around it."""

import copy
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast, overload

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.pythonapi import PythonAPI
from numba.core.registry import CPUDispatcher

from fastsets._core.cache import DiskCache, cache_for
from fastsets._core.shortcuts import compiler_shortcuts

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    # Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def _box_result(api: Any, result_type: Any, value: Any, environment: Any) -> Any:
    """Emit the conversion of a result to Python objects, with their classes as constants.

    Numba unpickles the class of each returned array in Python code. A Ctrl-C that came during the
    call is raised there, unchecked, and ends in a ``SystemError`` or a segfault.
    """

    def read_class(index: int) -> Any:
        api.incref(constant := environment.read_const(index))
        return constant

    api = copy.copy(api)
    api.serialize_object, api.unserialize = environment.add_const, read_class
    return api.from_native_value(result_type, value, environment)


@contextmanager
def _safe_results() -> Iterator[None]:
    original, PythonAPI.from_native_return = PythonAPI.from_native_return, _box_result
    try:
        yield
    finally:
        PythonAPI.from_native_return = original


@contextmanager
def _ctrl_c_afterwards() -> Iterator[None]:
    """Put off Ctrl-C, which LLVM's callbacks and destructors would swallow, to the block's end."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    received: list[Any] = []
    signal.signal(signal.SIGINT, lambda *arguments: received.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            handler(*received[0])


class _Compiled(CPUDispatcher):
    def compile(self, signature: Any) -> Any:
        # The lock keeps other threads' compilations from seeing the changes to Numba.
        with global_compiler_lock:
            if signature not in self.overloads and isinstance(self._cache, DiskCache):
                self._cache.announce_miss(signature, self.targetctx.codegen())
            with _ctrl_c_afterwards(), _safe_results(), compiler_shortcuts():
                return super().compile(signature)


@overload
def jit[Function: Callable[..., Any]](function: Function, /) -> Function: ...
@overload
def jit[Function: Callable[..., Any]](
    *, cache: bool = True, **options: Any
) -> Callable[[Function], Function]: ...
def jit(function: Any = None, /, *, cache: bool = True, **options: Any) -> Any:
    """Compile a function with Numba, to run without the GIL; ``options`` go to Numba.

    The code is cached on disk until its module changes, or any that the module imports from its
    own package, its folder or fastsets.
    """
    if function is None:
        return partial(jit, cache=cache, **options)
    if numba.config.DISABLE_JIT:
        return function
    compiled = _Compiled(py_func=function, locals={}, targetoptions=_OPTIONS | options)
    if cache:
        compiled._cache = cache_for(function)
    return compiled


# For a function that only compiled code calls and that allocates nothing. Without reference counts
# a row view costs nothing, and without a Python entry point or a cache file it compiles sooner.
inner = cast(Any, partial(jit, _nrt=False, no_cpython_wrapper=True, cache=False))
