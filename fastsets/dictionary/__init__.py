"""Task-driven analysis dictionary learning and its baselines."""

from fastsets.dictionary.adl import ADLSVM
from fastsets.dictionary.dpl import DPL
from fastsets.dictionary.lda import RidgeLDA
from fastsets.dictionary.sparlow import SparLow
from fastsets.dictionary.tadl import TADL

__all__ = ["ADLSVM", "DPL", "TADL", "RidgeLDA", "SparLow"]
