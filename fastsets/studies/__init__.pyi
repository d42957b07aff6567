from .claims import (
    Contrast,
    all_of,
    best_where,
    faster,
    helps,
    more_accurate,
    reaches,
    rises_then_falls,
    slower,
)
from .comparison import compare
from .declaration import Ablation, Claim, Fit, Method, Plot, Published, Quick, Study, Sweep, Task
from .discovery import load_study, study_names
from .methods import default_methods, resolve_method
from .predictions import Predictions
from .protocols import (
    Fixed,
    Folds,
    Fraction,
    GroupFraction,
    LeaveOneGroupOut,
    PerClass,
    Protocol,
    Transfer,
)
from .records.saved import load_results
from .results import NotRunError, Results
from .running.robustness import robustness_sweeps
from .running.study import run_study

__all__ = [
    "Ablation",
    "Claim",
    "Contrast",
    "Fit",
    "Fixed",
    "Folds",
    "Fraction",
    "GroupFraction",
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
    "default_methods",
    "faster",
    "helps",
    "load_results",
    "load_study",
    "more_accurate",
    "reaches",
    "resolve_method",
    "rises_then_falls",
    "robustness_sweeps",
    "run_study",
    "slower",
    "study_names",
]
