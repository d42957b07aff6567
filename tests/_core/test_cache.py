import os
import shutil
import subprocess
import sys

import pytest

MODULE = "from fastsets import jit\n{}\n@jit\ndef {}():\n    return {}\n"
PROBE = "from mine.top import top; print(top(), len(top.stats.cache_hits))"
COMPILED, LOADED = ["1", "0"], ["1", "1"]


@pytest.fixture
def package(tmp_path):
    """Three compiled functions that call each other across folders."""
    files = {
        "deep/leaf.py": MODULE.format("", "leaf", 1),
        "other/middle.py": MODULE.format("from ..deep import leaf", "middle", "leaf.leaf()"),
        "top.py": MODULE.format("from mine.other.middle import middle", "top", "middle()"),
    }
    for name, source in files.items():
        path = tmp_path / "mine" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
        (path.parent / "__init__.py").touch()
    return tmp_path / "mine"


def start(package, before="", **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")} | variables
    command = [sys.executable, "-B", "-c", before + PROBE]
    return subprocess.Popen(
        command, cwd=package.parent, env=environment, text=True, stdout=subprocess.PIPE
    )


def probe(package, before="", **variables):
    return start(package, before, **variables).communicate()[0].split()


def test_the_cache_is_used_until_a_callee_in_another_folder_changes(package):
    assert probe(package) == COMPILED
    assert probe(package) == LOADED
    (package / "deep" / "leaf.py").write_text(MODULE.format("", "leaf", 2))
    assert probe(package) == ["2", "0"]


def test_damaged_files_are_replaced(package):
    probe(package)
    leaf, middle, top = sorted((package.parent / "cache").rglob("*.nbc"))
    leaf.write_bytes(b"")
    middle.write_bytes(middle.read_bytes()[:500])
    stored = bytearray(top.read_bytes())
    stored[len(stored) // 2] ^= 1
    top.write_bytes(stored)
    assert probe(package) == COMPILED
    assert probe(package) == LOADED


def test_code_runs_with_nowhere_to_write(package):
    (package.parent / "cache").touch()  # A file in place of the folder stops even a superuser.
    assert probe(package) == COMPILED


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_full_disk_leaves_no_partial_file(package):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)); "
    assert probe(package, limit) == COMPILED
    assert not any(path.is_file() for path in (package.parent / "cache").rglob("*"))


def test_processes_on_different_cpus_fill_one_cache_at_once(package):
    cpus = [{}, {}, {"NUMBA_CPU_NAME": "generic"}]
    for process in [start(package, **cpu) for cpu in cpus]:
        assert process.communicate()[0].split()[0] == "1"
    assert len(list((package.parent / "cache").rglob("top-*.nbc"))) == 2
    assert probe(package, **cpus[2]) == LOADED


def test_a_moved_package_keeps_its_cache(package, tmp_path):
    probe(package)
    moved = shutil.copytree(package, tmp_path / "elsewhere" / "mine")
    assert probe(moved, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == LOADED


def test_compiling_our_code_is_announced_once_unless_silenced(tmp_path):
    code = (
        "from fastsets._core.arrays import _add_rows as ours; import numpy as np;"
        "[ours(np.ones((1, 1), t), np.zeros(1, int), np.ones((1, 1))) for t in 'fd']"
    )

    def lines(cache, quiet):
        variables = {"NUMBA_CACHE_DIR": str(tmp_path / cache), "FASTSETS_QUIET": quiet}
        command = [sys.executable, "-c", code]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
        return done.stderr.count(b"fastsets: compiling")

    assert [lines("a", ""), lines("a", ""), lines("b", "1")] == [1, 0, 0]
