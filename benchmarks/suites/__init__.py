"""The asv suites, generated from the study declarations and from ``benchmarks.workloads``."""

import sys
from pathlib import Path

# asv imports this folder alone. The checkout goes last, so that ``fastsets`` is still the
# commit that asv installed.
sys.path.append(str(Path(__file__).parents[2]))
