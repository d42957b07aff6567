"""Bundles are cut and joined field by field."""

from dataclasses import dataclass

import numpy as np
from numpy.testing import assert_array_equal

from fastsets._core.stacks import Bundle, Ragged, join

BLOCKS = [np.full((length, 2), float(length)) for length in (3, 0, 1, 4)]


@dataclass(frozen=True)
class Example(Bundle):
    blocks: Ragged
    named: dict
    optional: np.ndarray | None


def test_joining_the_runs_of_a_bundle_restores_it():
    whole = Example(Ragged.pack(BLOCKS), {"index": np.arange(4)}, np.eye(4))
    assert len(whole[1:3]) == 2
    assert_array_equal(whole[1:3].named["index"], [1, 2])
    joined = join([whole[:1], whole[1:3], whole[3:]])
    assert_array_equal(joined.offsets, [0, 3, 3, 4, 8])
    assert_array_equal(joined.blocks.rows, np.vstack(BLOCKS))
    assert_array_equal(joined.named["index"], np.arange(4))
    assert_array_equal(joined.optional, np.eye(4))


def test_a_field_that_one_part_lacks_is_dropped():
    parts = [Example(Ragged.pack(BLOCKS), {}, optional) for optional in (np.ones(4), None)]
    assert join(parts).optional is None
    assert len(join(parts)) == 8
