"""SPD and Grassmann geometry as plain functions."""
