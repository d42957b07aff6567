"""Public data sets by name: where each lies, how to fetch it, and its embedded stand-in."""
