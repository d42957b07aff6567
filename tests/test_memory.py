import subprocess
import sys

import pytest

from fastsets.memory import available_memory


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


def test_a_limit_on_a_parent_cgroup_counts_and_file_cache_is_free(tmp_path):
    write(tmp_path, {"proc/self/cgroup": "0::/slurm/job/step"})
    for folder, limit in [("slurm/job/step", "max"), ("slurm/job", 9000), ("slurm", 50000)]:
        stat = "inactive_file 700\nactive_file 300"
        files = {"memory.max": limit, "memory.current": 4000, "memory.stat": stat}
        write(tmp_path / "sys/fs/cgroup" / folder, files)
    assert available_memory(tmp_path) == 6000


def test_a_version_1_cgroup_mounted_as_a_containers_root(tmp_path):
    write(tmp_path, {"proc/self/cgroup": "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a"})
    files = {"memory.limit_in_bytes": 8000, "memory.usage_in_bytes": 500, "memory.stat": "rss 9"}
    write(tmp_path / "sys/fs/cgroup/memory", files)
    assert available_memory(tmp_path) == 7500


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce these limits")
@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_a_process_limit_counts(kind):
    code = (
        "import resource; from fastsets.memory import available_memory; "
        f"resource.setrlimit(resource.{kind}, (2**28, 2**28)); print(available_memory())"
    )
    assert 0 < int(subprocess.check_output([sys.executable, "-c", code])) < 2**28
