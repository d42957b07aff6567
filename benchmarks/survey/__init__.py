"""Time and memory of every public name at several sizes: ``python -m benchmarks.survey``."""
