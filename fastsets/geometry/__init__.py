"""SPD and Grassmann geometry as plain functions."""

from fastsets.geometry.spd import spd_exp, spd_kernel, spd_log, spd_mean, tangent_vectors

__all__ = ["spd_exp", "spd_kernel", "spd_log", "spd_mean", "tangent_vectors"]
