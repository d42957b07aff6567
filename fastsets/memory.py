"""How much more memory this process may take: on its host, in its cgroup and under ``ulimit``."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# The limit, the use, and the prefix of the lines of memory.stat that count nested groups too.
_CGROUP_V2 = ("memory.max", "memory.current", "")
_CGROUP_V1 = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")


def _cgroup_room(root: Path) -> Iterator[int]:
    """Yield the room under each cgroup limit, as Docker sets on its root and SLURM on a parent."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        limit, used, prefix = _CGROUP_V1 if controllers else _CGROUP_V2
        group = Path(path.lstrip("/"))
        for level in [group, *group.parents]:
            folder = root / "sys/fs/cgroup" / controllers / level
            with suppress(OSError, ValueError):  # A level is hidden, or its limit is "max".
                room = int((folder / limit).read_text()) - int((folder / used).read_text())
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                # The kernel gives back its cache of files, also of those read a moment ago.
                yield room + sum(int(stat.get(f"{prefix}{k}active_file", 0)) for k in ("", "in"))


def _ulimit_room() -> Iterator[int]:
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        used = process.memory_info()
        for kind, n_bytes in [(psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)]:
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - n_bytes


def available_memory(root: Path = Path("/")) -> int:
    """Return the bytes left under the tightest limit; ``root`` holds ``proc`` and ``sys``."""
    return max(0, min([psutil.virtual_memory().available, *_cgroup_room(root), *_ulimit_room()]))
