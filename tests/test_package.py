import importlib
import subprocess
import sys

import pytest

import fastsets


def test_importing_loads_nothing_heavy():
    code = "import fastsets, sys; print({'numba', 'sklearn', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "subpackage",
    ["dictionary", "features", "geometry", "multikernel", "sets", "sparse", "transfer"],
)
def test_public_names_are_at_the_top_level(subpackage):
    module = importlib.import_module(f"fastsets.{subpackage}")
    for name in module.__all__:
        assert getattr(fastsets, name) is getattr(module, name)
