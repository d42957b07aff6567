"""RMKL-RFE, its parts and its baselines."""

from fastsets.multikernel.baselines import MKLSVM, SingleKernelSVM
from fastsets.multikernel.elimination import KernelRFE
from fastsets.multikernel.ensemble import KernelEnsembleSVM
from fastsets.multikernel.projection import SPDProjection
from fastsets.multikernel.rmkl_rfe import RMKLRFE

__all__ = [
    "MKLSVM",
    "RMKLRFE",
    "KernelEnsembleSVM",
    "KernelRFE",
    "SPDProjection",
    "SingleKernelSVM",
]
