import ast
import signal
import subprocess
import sys
from pathlib import Path

import numba.extending
import pytest

import fastsets

# The signal comes from inside the call, so it is pending when the result is converted.
INTERRUPTED = """
import collections, ctypes, signal, numpy as np
from fastsets import jit
signal.signal(signal.SIGINT, signal.default_int_handler)
send = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(("raise", ctypes.CDLL(None)))
Pair = collections.namedtuple("Pair", "first second")
for function in [lambda: np.zeros(send(2) + 1), lambda: Pair(np.zeros(send(2) + 1), np.ones(2))]:
    compiled = jit(function)
    for attempt in range(2):
        try:
            compiled()
            print("swallowed")
        except KeyboardInterrupt:
            print("stopped")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs the C library's raise")
def test_ctrl_c_in_a_function_that_returns_arrays():
    output = subprocess.check_output([sys.executable, "-c", INTERRUPTED], text=True)
    assert output.split() == ["stopped"] * 4


def test_ctrl_c_is_not_lost_in_a_destructor_during_compilation():
    class Interrupting:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def placeholder():
        pass

    @numba.extending.overload(placeholder)
    def implement():
        Interrupting()
        return lambda: 7

    compiled = fastsets.jit(lambda: placeholder())
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            compiled()
    finally:
        signal.signal(signal.SIGINT, previous)
    assert compiled() == 7


def test_compiled_code_lies_in_the_core_or_a_kernels_folder():
    for path in Path(fastsets.__file__).parent.rglob("*.py"):
        decorators = {
            ast.unparse(getattr(decorator, "func", decorator))
            for node in ast.walk(ast.parse(path.read_bytes()))
            for decorator in getattr(node, "decorator_list", [])
        }
        assert not any("njit" in name or name == "numba.jit" for name in decorators), path
        if decorators & {"jit", "inner", "intrinsic"}:
            assert {"_core", "_kernels"} & set(path.parts), path
