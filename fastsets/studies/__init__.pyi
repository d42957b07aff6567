from .claims import (
    Contrast,
    all_of,
    best_where,
    faster,
    more_accurate,
    rises_then_falls,
    slower,
)
from .comparison import compare
from .declaration import Claim, Fit, Method, Plot, Published, Quick, Study, Sweep, Task
from .discovery import load_study, study_names
from .predictions import Predictions
from .protocols import Fixed, Folds, Fraction, LeaveOneGroupOut, PerClass, Protocol, Transfer
from .records.saved import load_results
from .results import NotRunError, Results

__all__ = [
    "Claim",
    "Contrast",
    "Fit",
    "Fixed",
    "Folds",
    "Fraction",
    "LeaveOneGroupOut",
    "Method",
    "NotRunError",
    "PerClass",
    "Plot",
    "Predictions",
    "Protocol",
    "Published",
    "Quick",
    "Results",
    "Study",
    "Sweep",
    "Task",
    "Transfer",
    "all_of",
    "best_where",
    "compare",
    "faster",
    "load_results",
    "load_study",
    "more_accurate",
    "rises_then_falls",
    "slower",
    "study_names",
]
