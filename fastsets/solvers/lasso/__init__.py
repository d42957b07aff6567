"""The lasso, solved exactly for many samples on one dictionary."""
