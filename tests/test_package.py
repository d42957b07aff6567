import importlib
import subprocess
import sys
from collections import Counter
from pathlib import Path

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


def test_no_folder_holds_more_than_16_modules():
    sizes = Counter(path.parent for path in Path(fastsets.__file__).parent.rglob("*.py"))
    assert {folder: size for folder, size in sizes.items() if size > 16} == {}
