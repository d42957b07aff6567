"""Classifiers of image sets: SetFusion, DSRID and its eleven baselines."""

from fastsets.sets.baselines.ahisd import AHISD
from fastsets.sets.baselines.cdl import CDL
from fastsets.sets.baselines.chisd import CHISD
from fastsets.sets.baselines.darg import DARG
from fastsets.sets.baselines.dcc import DCC
from fastsets.sets.baselines.herml import HERML
from fastsets.sets.baselines.mda import MDA
from fastsets.sets.baselines.mmd import MMD
from fastsets.sets.baselines.rnp import RNP
from fastsets.sets.baselines.rsr import RSR
from fastsets.sets.baselines.sanp import SANP
from fastsets.sets.dsrid import DSRID, SetMatch, match_sets, set_distances
from fastsets.sets.fusion import SetFusion
from fastsets.sets.reuse import reuse_distances
from fastsets.sets.search import NearestSets, SetDistances

__all__ = [
    "AHISD",
    "CDL",
    "CHISD",
    "DARG",
    "DCC",
    "DSRID",
    "HERML",
    "MDA",
    "MMD",
    "RNP",
    "RSR",
    "SANP",
    "NearestSets",
    "SetDistances",
    "SetFusion",
    "SetMatch",
    "match_sets",
    "reuse_distances",
    "set_distances",
]
