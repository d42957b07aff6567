"""A paper's claims, each stated as differences that should be positive.

A check maps :class:`Results` to contrasts. The builders here cover the usual claims; any
function that yields :class:`Contrast` objects serves as well.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from fastsets.studies.results import NotRunError, Results

Names: TypeAlias = str | Sequence[str] | None


@dataclass(frozen=True)
class Contrast:
    """Paired differences, one for each split, that are positive where the claim is true.

    Attributes
    ----------
    label : str
        What is compared, as in "TADL against DPL".
    differences : array-like
    task : str or list of str, optional
        The task whose splits these are, or the tasks that they combine, so that the test can
        allow for their overlap. Without it the differences count as independent, as timings do.
    unit : str
        "points" of accuracy, "log ratio" (shown as a factor), or any other word.
    margin : float
        The value that the differences should exceed. A negative one expresses "no worse than".
    """

    label: str
    differences: Any
    task: Names = None
    unit: str = "points"
    margin: float = 0.0


def mean_lead(label: str, leads: Mapping[str, pd.Series], margin: float = 0.0) -> Contrast:
    """Return the contrast of the mean over tasks, from each task's leads by split.

    Leads are averaged split by split, which allows for tasks that share their samples. The
    tasks are those that the claim names, not a sample, so their differences are not noise.
    """
    ahead = sum(np.mean(each) > 0 for each in leads.values())
    label = f"{label}, mean of {len(leads)} tasks (ahead on {ahead})"
    return Contrast(label, pd.DataFrame(leads).dropna().mean(axis=1), list(leads), margin=margin)


Check: TypeAlias = Callable[[Results], Iterable[Contrast]]


def as_list(names: Names) -> list[str]:
    """Return no name, one or several as a list."""
    return [names] if isinstance(names, str) else list(names or ())


def _rivals(results: Results, method: str, than: Names) -> list[str]:
    if than is None:
        return [m.name for m in results.study.methods if m.name != method and not m.control]
    return [results.study.method(name).name for name in as_list(than)]


def _by_task(
    results: Results, on: Names, differences: Callable[..., pd.Series], *methods: str
) -> dict[str, pd.Series]:
    found = {}
    for task in results.tasks(on):
        with suppress(NotRunError):
            found[task] = differences(task, *methods).dropna()
    return found


def more_accurate(
    method: str, than: Names = None, *, on: Names = None, by: float = 0.0, pooled: bool = False
) -> Check:
    """Claim that ``method`` leads by more than ``by`` points.

    ``than`` defaults to all other methods but the controls, and ``on`` (task names or table
    titles) to all tasks. The lead must show on each task or, if ``pooled``, on their mean.
    """

    def check(results: Results) -> Iterator[Contrast]:
        def lead(task: str, rival: str) -> pd.Series:
            return results.accuracy(method, task) - results.accuracy(rival, task)

        for rival in _rivals(results, method, than):
            leads = _by_task(results, on, lead, rival)
            if pooled and len(leads) > 1:
                yield mean_lead(f"{method} against {rival}", leads, by)
            else:
                for task, each in leads.items():
                    yield Contrast(f"{method} against {rival}", each, task, margin=by)

    return check


def faster(
    method: str,
    than: Names = None,
    *,
    phase: Literal["train", "test", "total"] = "total",
    on: Names = None,
) -> Check:
    """Claim that ``method`` takes less time on each task; see :func:`more_accurate`."""
    return _timing(method, than, phase, on, sign=1)


def slower(
    method: str,
    than: Names = None,
    *,
    phase: Literal["train", "test", "total"] = "total",
    on: Names = None,
) -> Check:
    """Claim that ``method`` takes more time on each task; see :func:`more_accurate`."""
    return _timing(method, than, phase, on, sign=-1)


def _timing(method: str, than: Names, phase: str, on: Names, sign: int) -> Check:
    def check(results: Results) -> Iterator[Contrast]:
        def log_ratio(task: str, slow: str, fast: str) -> pd.Series:
            return np.log(results.seconds(slow, task, phase) / results.seconds(fast, task, phase))

        for rival in _rivals(results, method, than):
            slow, fast = (rival, method)[::sign]
            for task, each in _by_task(results, on, log_ratio, slow, fast).items():
                label = f"{phase.replace('train', 'training')} time of {slow} over {fast}"
                yield Contrast(label, each, task, "log ratio")

    return check


def _curves(results: Results, sweep: str) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for method, task in results.rows(sweep)[["method", "dataset"]].drop_duplicates().to_numpy():
        yield method, task, results.swept(sweep, method, task)


def best_where(sweep: str, favoured: Callable[..., bool]) -> Check:
    """Claim that a sweep does better, on average, at the settings that ``favoured`` accepts.

    ``favoured`` gets the value of each swept parameter, as in ``lambda mu: 1e4 <= mu <= 1e5``.
    Averages are compared because picking each side's best setting would bias the test.
    """

    def check(results: Results) -> Iterator[Contrast]:
        for method, task, table in _curves(results, sweep):
            inside = np.array([favoured(*(s if type(s) is tuple else [s])) for s in table])
            if inside.any() and not inside.all():
                lead = table.loc[:, inside].mean(axis=1) - table.loc[:, ~inside].mean(axis=1)
                yield Contrast(f"{method}, favoured against other settings", lead, task)

    return check


def rises_then_falls(sweep: str) -> Check:
    """Claim that the inner settings of a sweep do better, on average, than each end."""

    def check(results: Results) -> Iterator[Contrast]:
        for method, task, table in _curves(results, sweep):
            for end, name in [(0, "first"), (-1, "last")] if table.shape[1] > 2 else []:
                lead = table.iloc[:, 1:-1].mean(axis=1) - table.iloc[:, end]
                yield Contrast(f"{method}, inner settings against the {name}", lead, task)

    return check


def all_of(*checks: Check) -> Check:
    """Claim that every one of ``checks`` is true."""
    return lambda results: (contrast for check in checks for contrast in check(results))
