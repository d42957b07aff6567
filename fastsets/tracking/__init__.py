"""Reading and judging the measurements that asv makes of the suites in ``benchmarks/suites``."""
