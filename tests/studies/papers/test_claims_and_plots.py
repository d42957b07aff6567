"""Each paper's own claims and plots, on real runs of its methods on the embedded stand-ins."""

from dataclasses import replace

import pytest
from matplotlib.figure import Figure

from fastsets.studies import load_study, study_names
from fastsets.studies.reporting.verdicts import judge
from fastsets.studies.running.preparation import gather, quick_form
from fastsets.studies.running.progress import Monitor
from fastsets.studies.running.runner import RunOptions, run_study


@pytest.mark.parametrize("name", study_names())
def test_a_papers_claims_are_judged_and_its_plots_drawn(name):
    study = load_study(name)
    study = quick_form(replace(study, quick=replace(study.quick, max_test=20)))
    supply = gather(study, None, quick=True)
    results = run_study(study, supply, RunOptions(quick=True), None, Monitor(quiet=True))
    assert results.failures().empty

    verdicts = [judge(claim, results) for claim in study.claims]
    assert [c.text for c, v in zip(study.claims, verdicts, strict=True) if not v.evidence] == []
    for plot in study.plots:
        figure = Figure()
        plot.draw(results, figure)
        assert any(axes.has_data() for axes in figure.axes), plot.name
