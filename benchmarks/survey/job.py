"""What is timed for one public name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.survey.inputs import Kind, Problem, Shape

Call = Callable[[], object]


class Calls(NamedTuple):
    """A function, a command or an estimator's fit; then its prediction of many and of one."""

    main: Call
    many: Call | None = None
    one: Call | None = None


@dataclass(frozen=True)
class Job:
    """``prepare`` takes a problem and ``n_jobs``, which only a ``threaded`` job uses.

    ``floor`` prepares the plain operation that the job's time is divided by.
    """

    name: str
    kind: Kind
    prepare: Callable[[Problem, int | None], Calls]
    floor: Callable[[Problem], Call] | None = None
    threaded: bool = False

    def run(self, shape: Shape) -> list[object]:
        """Make each call once, untimed, and return the results."""
        return [call() for call in self.prepare(self.kind.draw(shape), None) if call]
