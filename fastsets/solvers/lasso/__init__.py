"""The lasso, solved exactly for many samples on one dictionary."""

from fastsets.solvers.lasso.solver import lasso_gram

__all__ = ["lasso_gram"]
