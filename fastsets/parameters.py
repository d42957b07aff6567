"""Rules for parameter values, shared by functions and estimators."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, cast

import numpy as np

from fastsets.errors import InputError
from fastsets.typing import Seed


@dataclass(frozen=True)
class Rule:
    """The values that a parameter may take. ``a | b`` accepts what either accepts."""

    description: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: Rule) -> Rule:
        return Rule(
            f"{self.description} or {other.description}",
            lambda value: self.accepts(value) or other.accepts(value),
        )


def _is_number(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and math.isfinite(value)  # type: ignore[arg-type]


def integer(least: int) -> Rule:
    """Accept integers from ``least`` upwards."""
    return Rule(f"an integer >= {least}", lambda v: _is_number(v, Integral) and v >= least)


def one_of(*choices: str | int | None) -> Rule:
    """Accept only the given values."""
    return Rule(
        " or ".join(map(repr, choices)),
        lambda v: (v is None or isinstance(v, str) or _is_number(v, Integral)) and v in choices,
    )


def sequence_of(rule: Rule) -> Rule:
    """Accept a non-empty list, tuple or array whose items all follow ``rule``."""
    return Rule(
        f"a sequence whose items are {rule.description}",
        lambda v: (
            isinstance(v, list | tuple | np.ndarray) and len(v) > 0 and all(map(rule.accepts, v))
        ),
    )


NONE = one_of(None)
BOOLEAN = Rule("True or False", lambda v: isinstance(v, bool | np.bool_))
COUNT = integer(1)
POSITIVE = Rule("a number > 0", lambda v: _is_number(v, Real) and v > 0)
NON_NEGATIVE = Rule("a number >= 0", lambda v: _is_number(v, Real) and v >= 0)
FRACTION = Rule("a number in (0, 1]", lambda v: _is_number(v, Real) and 0 < v <= 1)

_COMMON_RULES = {
    "n_jobs": Rule("a non-zero integer", lambda v: _is_number(v, Integral) and v != 0) | NONE,
    "random_state": integer(0)
    | NONE
    | Rule("a RandomState", lambda v: isinstance(v, np.random.RandomState)),
}


def check_parameters(rules: Mapping[str, Rule], **values: Any) -> None:
    """Raise ``ValueError`` for a value that breaks its rule.

    ``n_jobs`` and ``random_state`` need no entry in ``rules``. Any other parameter without one,
    such as a subclass may add, takes every value.
    """
    for name, value in values.items():
        rule = rules.get(name) or _COMMON_RULES.get(name)
        if rule and not rule.accepts(value):
            raise InputError(f"{name} must be {rule.description}, got {value!r}.")


def draw_seed(random_state: Seed) -> int:
    """Turn a ``random_state`` parameter into the integer that seeds a computation."""
    if isinstance(random_state, Integral):
        return int(random_state) % 2**32
    # As in scikit-learn, None draws from NumPy's global state.
    return int(cast(Any, random_state or np.random).randint(2**31))
