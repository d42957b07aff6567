"""Our additions to the baselines, for data that their descriptions of a set do not suit."""
