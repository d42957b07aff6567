"""DSRID: distances between image sets by sparse representation, fused over three spaces."""

from fastsets.sets.dsrid.classifier import DSRID
from fastsets.sets.dsrid.distances import match_sets, set_distances
from fastsets.sets.dsrid.matching import SetMatch

__all__ = ["DSRID", "SetMatch", "match_sets", "set_distances"]
