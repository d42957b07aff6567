"""Telling when a direction or a covariance alone may say too little about a set."""

from fastsets.sets.baselines._descriptions.subspaces import spanned_dimensions
from fastsets.typing import Floats

FEW_FEATURES = 16


def has_few_features(sets: list[Floats]) -> bool:
    """Return whether the images vary in few features, not counting dependent ones."""
    return spanned_dimensions(sets, FEW_FEATURES + 1) <= FEW_FEATURES
