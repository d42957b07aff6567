import gc
import itertools

import numba
import numpy as np
from numba.core import ir
from numba.core.compiler import Flags, run_frontend

from fastsets._core import shortcuts
from fastsets._core.compact import frozen
from fastsets._core.shortcuts import compiler_shortcuts
from fastsets.sets.dsrid._kernels import admm, barrier


def test_instructions_have_the_variables_that_numba_finds():
    for kernel in admm.run_admm, barrier.joint_problem:
        body = [s for block in run_frontend(kernel.py_func).blocks.values() for s in block.body]
        expected = [statement.list_vars() for statement in body]
        with compiler_shortcuts():
            assert [statement.list_vars() for statement in body] == expected
        assert any(expected)


def test_flags_compare_and_hash_as_in_numba():
    flags = [Flags() for _ in range(4)]
    flags[1].nrt, flags[2].nrt, flags[3].fastmath = False, True, {"contract"}

    def outcomes():
        return [(a == b, hash(a)) for a, b in itertools.product(flags, [*flags, None])]

    expected = outcomes()
    with compiler_shortcuts():
        assert outcomes() == expected


def test_numba_is_left_as_it_was_and_an_unknown_version_is_not_touched(monkeypatch):
    original = ir.Inst._rec_list_vars
    with compiler_shortcuts(), compiler_shortcuts():
        assert not gc.isenabled()
    assert gc.isenabled()
    assert ir.Inst._rec_list_vars is original
    monkeypatch.setattr(shortcuts, "_COMPARED_VERSIONS", set())
    with compiler_shortcuts():
        assert ir.Inst._rec_list_vars is original


def test_a_frozen_array_is_read_only_and_outlives_its_maker():
    result = numba.njit(lambda n: frozen(np.full(n, 7.0)))(3)
    assert not result.flags.writeable
    assert result.tolist() == [7, 7, 7]
