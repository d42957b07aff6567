"""Deciding claims by paired tests that allow for overlapping splits."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from fastsets.studies.analysis.significance import LEVEL, corrected_mean
from fastsets.studies.claims import Contrast, as_list
from fastsets.studies.declaration import Claim
from fastsets.studies.results import NotRunError, Results
from fastsets.studies.variants import Source

Outcome = Literal["holds", "does not hold", "within noise", "not run"]


@dataclass(frozen=True)
class Evidence:
    """A contrast's mean, the half-width of its 95% interval, and the two-sided p-value."""

    contrast: Contrast
    mean: float
    half_width: float
    p_value: float

    @property
    def tolerance(self) -> float:
        """How far the mean may lie from a claimed figure."""
        contrast = self.contrast
        return abs(contrast.about or 0) / 2 if contrast.within is None else contrast.within

    @property
    def excess(self) -> float:
        """How far the mean lies on the claim's side of the margin, or inside the tolerance."""
        if self.contrast.about is None:
            return self.mean - self.contrast.margin
        return self.tolerance - abs(self.mean - self.contrast.about)

    def outcome(self, n_contrasts: int = 1) -> Outcome:
        """Decide the contrast as one of the ``n_contrasts`` of a claim.

        One contrary result refutes a claim, so that side takes Bonferroni's correction. The
        other side needs none, because a claim holds only if all of its contrasts do. A claimed
        figure holds if the mean is within the tolerance, and its interval within twice that.
        """
        if self.excess <= 0:
            return "does not hold" if self.p_value < LEVEL / n_contrasts else "within noise"
        if self.contrast.about is None:
            return "holds" if self.p_value < LEVEL else "within noise"
        return "holds" if self.half_width < self.excess + self.tolerance else "within noise"


def paired_test(contrast: Contrast, overlap: float = 0.0, step: float = 0.0) -> Evidence:
    """Test a contrast; for ``overlap`` and ``step``, see :func:`corrected_mean`."""
    estimate = corrected_mean(contrast.differences, overlap, step)
    evidence = Evidence(contrast, estimate.mean, estimate.half_width, 1.0)
    return replace(evidence, p_value=estimate.p_value(evidence.excess))


@dataclass(frozen=True)
class Verdict:
    """A claim with the evidence on each of its contrasts, the least favourable first."""

    claim: Claim
    evidence: list[Evidence]
    on_stand_ins: bool

    @property
    def outcomes(self) -> list[Outcome]:
        """The outcome of each contrast."""
        return [each.outcome(len(self.evidence)) for each in self.evidence]

    @property
    def outcome(self) -> Outcome:
        """The outcome of the claim: that of its least favourable contrast."""
        return self.outcomes[0] if self.evidence else "not run"

    def __str__(self) -> str:
        return self.outcome + (" on stand-ins" if self.on_stand_ins and self.evidence else "")


def _tested(contrast: Contrast, results: Results) -> Evidence:
    tasks = as_list(contrast.task)
    if not tasks or contrast.unit == "log ratio":
        return paired_test(contrast)
    step = fmean(map(results.step, tasks)) if contrast.unit in ("points", "%") else 0.0
    if contrast.across_tasks:
        return paired_test(contrast, step=step)
    return paired_test(contrast, fmean(map(results.overlap, tasks)), step / len(tasks))


def judge(claim: Claim, results: Results) -> Verdict:
    """Compute a claim's verdict, from the runs on real data if there are any."""
    results = results.real
    try:
        contrasts = [each for each in claim.check(results) if len(each.differences)]
    except NotRunError:
        contrasts = []
    evidence = [_tested(contrast, results) for contrast in contrasts]
    order = ["does not hold", "within noise", "holds"]

    def favour(each: Evidence) -> tuple[int, int, float]:
        return order.index(each.outcome(len(evidence))), order.index(each.outcome()), each.excess

    return Verdict(
        claim, sorted(evidence, key=favour), on_stand_ins=bool(results.runs["stand_in"].all())
    )


def judge_all(results: Results, source: Source = "paper") -> list[Verdict]:
    """Return the verdicts on the paper's claims, or on our own findings."""
    return [judge(claim, results) for claim in results.study.claims if claim.source == source]
