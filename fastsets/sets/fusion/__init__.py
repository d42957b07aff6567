"""SetFusion: ``inputs`` transform the images, ``measures`` compare sets, ``gallery`` pairs them."""

from fastsets.sets.fusion.classifier import SetFusion

__all__ = ["SetFusion"]
