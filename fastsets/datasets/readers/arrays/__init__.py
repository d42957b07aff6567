""".npz and MATLAB files: ``variables`` loads the arrays, and ``reader`` gives each its role."""
