"""DSRID: distances between image sets by sparse representation, fused over three spaces.

``classifier`` takes three steps, which can be used apart:

1. ``describer`` turns sets into the atoms of ``views``, after ``clustering`` them.
2. ``admm`` finds the distances between described sets; ``distances`` offers both as functions.
3. ``fastsets.sets.weighing`` classifies from distances, and weighs the views.
"""

from fastsets.sets.dsrid.classifier import DSRID
from fastsets.sets.dsrid.distances import SetMatch, match_sets, set_distances

__all__ = ["DSRID", "SetMatch", "match_sets", "set_distances"]
