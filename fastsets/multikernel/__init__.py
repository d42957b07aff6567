"""RMKL-RFE, its parts and its baselines."""

from fastsets.multikernel.elimination import KernelRFE
from fastsets.multikernel.ensemble import KernelEnsembleSVM
from fastsets.multikernel.mkl import MKLSVM
from fastsets.multikernel.rmkl_rfe import RMKLRFE
from fastsets.multikernel.single_kernel import SingleKernelSVM
from fastsets.multikernel.spd_projection import SPDProjection

__all__ = [
    "MKLSVM",
    "RMKLRFE",
    "KernelEnsembleSVM",
    "KernelRFE",
    "SPDProjection",
    "SingleKernelSVM",
]
