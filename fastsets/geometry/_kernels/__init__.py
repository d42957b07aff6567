"""Compiled code for the geometry of SPD matrices."""
