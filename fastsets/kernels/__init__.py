"""Numba kernels: arrays in, arrays out, no validation. Private to the package."""
