"""Set distances to a prepared gallery: all of them as a transformer, or the least as a search."""

from fastsets.sets.search.nearest import NearestSets
from fastsets.sets.search.transformer import SetDistances

__all__ = ["NearestSets", "SetDistances"]
