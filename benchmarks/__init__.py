"""Benchmarks: asv suites in ``suites``, side-by-side ratios in ``peers``."""
