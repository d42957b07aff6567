"""Cross-domain classification by sparse coding: KA-TSC and its baselines."""

from fastsets.transfer.estimators import GSC, KATSC, SC, TSC
from fastsets.transfer.plain import learn_dictionary
from fastsets.transfer.propagation import DomainPropagation
from fastsets.transfer.spherical_pca import SphericalPCA

__all__ = ["GSC", "KATSC", "SC", "TSC", "DomainPropagation", "SphericalPCA", "learn_dictionary"]
