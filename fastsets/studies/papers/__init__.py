"""One module for each paper, defining its ``STUDY``."""
