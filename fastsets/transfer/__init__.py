"""Cross-domain classification by sparse coding: KA-TSC and its baselines."""

from fastsets.transfer.estimators import GSC, KATSC, SC, TSC

__all__ = ["GSC", "KATSC", "SC", "TSC"]
