"""Deciding whether one commit is worse than another.

asv builds the commits and defines the benchmarks. Each benchmark is then measured in one pair of
processes after another, until its case is clear.
"""

import re
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from fastsets.errors import InputError
from fastsets.tracking.inquiry import Inquiry, extend_independent
from fastsets.tracking.project import BrokenBuildError, Build, Project
from fastsets.tracking.runner import Case, NoResultError, Runner
from fastsets.tracking.sampling import Sampler
from fastsets.tracking.verdicts import LOOKS, Outcome, Verdict

# The pairs that an open case has after each round. Every round starts new servers.
_ROUNDS = (1, 2, 3, 4, 6, *LOOKS)
_FAILS_AT_BASE = "fails at the base"


@dataclass
class Comparison:
    """What became of each benchmark: a verdict, or the reason why it has none."""

    base: str
    head: str
    verdicts: dict[Case, Verdict] = field(default_factory=dict)
    uncompared: dict[Case, str] = field(default_factory=dict)
    failures: dict[Case, str] = field(default_factory=dict)

    def having(self, outcome: Outcome) -> dict[Case, Verdict]:
        """Return the verdicts of one kind."""
        return {case: each for case, each in self.verdicts.items() if each.outcome is outcome}


def _try_once(runner: Runner, case: Case) -> NoResultError | None:
    try:
        runner.open(case)
        runner.reply()
        runner.ask(number=1 if case.timed else None)
    except NoResultError as error:
        return error
    finally:
        runner.close()
    return None


class _Gate:
    def __init__(self, project: Project, base: str, head: str, stack: ExitStack) -> None:
        self.project, self.stack, self.result = project, stack, Comparison(base, head)
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.runners: list[Runner] = []
        self.head = self._runner(project.build(head, "head"))
        self.base = self._runner(project.build(base, "base"))

    def _runner(self, build: Build) -> Runner:
        self.runners.append(runner := Runner(build, self.scratch))
        self.stack.callback(runner.stop)
        return runner

    def _cases(self, runner: Runner) -> dict[str, Case]:
        try:
            return runner.cases(lenient=runner is not self.head)
        except NoResultError as error:
            commit = runner.build.commit[:8]
            raise BrokenBuildError(f"The benchmarks do not load at {commit}:\n{error}") from error

    def _counterparts(self, cases: Sequence[Case]) -> dict[Case, tuple[Runner, Case]]:
        """Find the cases at the base. If today's files do not load there, its own stand in."""
        known = self._cases(self.base)
        found = {case: (self.base, known[case.key]) for case in cases if case.key in known}
        missing = [case for case in cases if case not in found]
        if missing and (suite := self.project.own_suite(self.result.base, self.scratch / "base")):
            runner = self._runner(replace(self.base.build, suite=suite))
            own = self._cases(runner)
            known |= own
            for case in missing:
                if case.key in own and own[case.key].version == case.version:
                    found[case] = (runner, own[case.key])
        if not known:
            raise BrokenBuildError(f"No benchmark loads at {self.result.base[:8]}.")
        return found

    def _run_at_head(self, case: Case, reason: str) -> None:
        """A benchmark with nothing to compare with must still work."""
        if (error := _try_once(self.head, case)) is None:
            self.result.uncompared[case] = reason
        elif error.skipped:
            self.result.uncompared[case] = "skipped"
        else:
            self.result.failures[case] = str(error)

    def _explain(self, sampler: Sampler, error: NoResultError) -> None:
        case = sampler.case
        self.result.verdicts.pop(case, None)
        if error.runner is self.head:
            # A skip counts too, if the base runs: it would hide a method that broke.
            if error.skipped and _try_once(*sampler.sides[0]):
                self.result.uncompared[case] = "skipped"
            else:
                self.result.failures[case] = str(error)
        elif error.skipped:
            self._run_at_head(case, "skipped at the base")
        else:
            print(f"{case.title} fails at the base:\n{error}", file=sys.stderr)
            self._run_at_head(case, _FAILS_AT_BASE)

    def _select(self, patterns: Sequence[str]) -> list[Inquiry]:
        cases = [
            case
            for key, case in self._cases(self.head).items()
            if any(re.search(pattern, key) for pattern in patterns)
        ]
        if not cases:
            raise BrokenBuildError(f"No benchmark matches {' or '.join(patterns)}.")
        for case in cases:
            if case.worse not in (None, "higher", "lower"):
                raise InputError(f'{case.name}.worse is "{case.worse}", not "higher" or "lower".')
        counterparts = self._counterparts(cases)
        for case in cases:
            if case not in counterparts:
                self._run_at_head(case, "absent at the base")
        return [Inquiry(Sampler(base, (self.head, case))) for case, base in counterparts.items()]

    def run(self, patterns: Sequence[str], factor: float) -> Comparison:
        result, inquiries = self.result, self._select(patterns)
        n_benchmarks = len(inquiries)
        for n_pairs in _ROUNDS:
            if not inquiries:
                break
            print(f"Measuring {len(inquiries)} benchmarks, to pair {n_pairs}", file=sys.stderr)
            extend_independent(inquiries, n_pairs)
            unsettled = []
            for inquiry in inquiries:
                try:
                    inquiry.extend(n_pairs)
                except NoResultError as error:
                    self._explain(inquiry.sampler, error)
                    continue
                verdict = inquiry.judge(factor, n_benchmarks)
                result.verdicts[inquiry.sampler.case] = verdict
                if verdict.outcome is Outcome.UNDECIDED and not inquiry.is_exhausted(verdict):
                    unsettled.append(inquiry)
            inquiries = unsettled
            for runner in self.runners:
                runner.stop()
        if not result.verdicts and _FAILS_AT_BASE in result.uncompared.values():
            raise BrokenBuildError(f"No benchmark runs at {result.base[:8]}.")
        return result


def compare(
    project: Project, base: str, head: str, patterns: Sequence[str], factor: float
) -> Comparison:
    """Build two commits, given by hash, and judge the benchmarks that match any pattern."""
    with ExitStack() as stack:
        return _Gate(project, base, head, stack).run(patterns, factor)
