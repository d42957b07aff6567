"""A paper's claims, each stated as differences that should be positive.

A check maps :class:`Results` to contrasts. The builders here cover the usual claims; any
function that yields :class:`Contrast` objects serves as well.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from fastsets.studies.results import NotRunError, Results

type Names = str | Sequence[str] | None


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
    about : float, optional
        The figure that is claimed, in place of a margin. One far from it, on either side, is a
        mismatch.
    within : float, optional
        How far from ``about`` still agrees with it; by default half of it.
    across_tasks : bool
        Whether there is one difference for each task, and not for each split.
    """

    label: str
    differences: Any
    task: Names = None
    unit: str = "points"
    margin: float = 0.0
    _: KW_ONLY
    about: float | None = None
    within: float | None = None
    across_tasks: bool = False


def mean_lead(
    label: str,
    leads: Mapping[str, pd.Series],
    margin: float = 0.0,
    *,
    about: float | None = None,
    within: float | None = None,
) -> Contrast:
    """Return the contrast of the mean over tasks, from each task's leads by split.

    It is tested across the tasks, so a mean that rests on one or two of them does not hold.
    """
    means = pd.Series({task: np.mean(each) for task, each in leads.items()}, dtype=float).dropna()
    tasks = list(means.index)
    return Contrast(
        label, means, tasks, margin=margin, about=about, within=within, across_tasks=True
    )


type Check = Callable[[Results], Iterable[Contrast]]


def as_list(names: Names) -> list[str]:
    """Return no name, one or several as a list."""
    return [names] if isinstance(names, str) else list(names or ())


def _rivals(results: Results, method: str, than: Names) -> list[str]:
    if than is not None:
        return [results.study.method(name).name for name in as_list(than)]
    own = results.study.method(method)
    among_papers = own.variant == "paper" and bool(results.study.paper)
    return [
        each.name
        for each in results.study.methods
        if (each.family or each.name) != (own.family or own.name)
        and not each.control
        and (each.variant == "paper" or not among_papers)
    ]


def _by_task(
    results: Results, on: Names, differences: Callable[..., pd.Series], *methods: str
) -> dict[str, pd.Series]:
    found = {}
    for task in results.tasks(on):
        with suppress(NotRunError):
            found[task] = differences(task, *methods).dropna()
    return found


def _leads(
    label: str, leads: Mapping[str, pd.Series], pooled: bool, by: float, **figure: float | None
) -> Iterator[Contrast]:
    if pooled and len(leads) > 1:
        yield mean_lead(label, leads, by, **figure)
    else:
        for task, each in leads.items():
            yield replace(Contrast(label, each, task, margin=by), **figure)  # type: ignore[arg-type]


def more_accurate(
    method: str,
    than: Names = None,
    *,
    on: Names = None,
    by: float = 0.0,
    about: float | None = None,
    within: float | None = None,
    pooled: bool = False,
) -> Check:
    """Claim that ``method`` leads by more than ``by`` points, or by ``about`` so many.

    ``than`` defaults to all other methods but the controls and its own variants; in a paper's
    study, the paper's variant meets only such variants. ``on`` (task names or table titles)
    defaults to all tasks. The lead must show on each task or, if ``pooled``, across them. For
    ``about`` and ``within``, see :class:`Contrast`.
    """

    def check(results: Results) -> Iterator[Contrast]:
        def lead(task: str, rival: str) -> pd.Series:
            return results.accuracy(method, task) - results.accuracy(rival, task)

        for rival in _rivals(results, method, than):
            label = f"{results.label(method)} against {results.label(rival)}"
            leads = _by_task(results, on, lead, rival)
            yield from _leads(label, leads, pooled, by, about=about, within=within)

    return check


def helps(
    ingredient: str, method: str, *, on: Names = None, by: float = 0.0, pooled: bool = False
) -> Check:
    """Claim that ``method`` is more accurate with the ingredient of an ablation than without."""

    def check(results: Results) -> Iterator[Contrast]:
        def lead(task: str) -> pd.Series:
            return results.accuracy(method, task) - results.without(ingredient, method, task)

        label = f"{results.label(method)} with against without {ingredient}"
        yield from _leads(label, _by_task(results, on, lead), pooled, by)

    return check


def reaches(method: str, percent: float, *, on: Names = None, within: float | None = None) -> Check:
    """Claim an accuracy of over ``percent`` on each task or, given ``within``, one that near it."""

    def check(results: Results) -> Iterator[Contrast]:
        about = None if within is None else percent
        for task, each in _by_task(results, on, partial(results.accuracy, method)).items():
            label = f"accuracy of {results.label(method)}"
            yield Contrast(label, each, task, "%", percent, about=about, within=within)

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
                pair = f"{results.label(slow)} over {results.label(fast)}"
                label = f"{phase.replace('train', 'training')} time of {pair}"
                yield Contrast(label, each, task, "log ratio")

    return check


def _curves(results: Results, sweep: str) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Yield a sweep's tables: those of the papers' variants, if it has any."""
    declared = [
        name for each in results.study.sweeps if each.name == sweep for name in each.methods
    ]
    judged = [m for m in declared if results.study.method(m).variant == "paper"] or declared
    for method, task in results.rows(sweep)[["method", "dataset"]].drop_duplicates().to_numpy():
        if method in judged:
            yield results.label(method), task, results.swept(sweep, method, task)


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
