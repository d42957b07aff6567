"""How peak memory is measured."""

import tracemalloc
from collections.abc import Callable


def peak_bytes(*calls: Callable[[], object]) -> int:
    """Count what the calls allocate; the whole process's peak would be mostly libraries."""
    tracemalloc.start()
    try:
        for call in calls:
            call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
