"""Each paper's own claims and plots, on every run that the paper plans.

Most data is absent and the runs take minutes, so accuracies and times are drawn at random. What a
method records comes from one real fit on a stand-in.
"""

from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from fastsets.datasets import digit_vectors
from fastsets.studies import PerClass, Results, load_study, study_names
from fastsets.studies.records import provenance, runs
from fastsets.studies.reporting.plots import COLUMN, COLUMN_STYLE
from fastsets.studies.reporting.verdicts import judge, judge_all
from fastsets.studies.running.plan import plan_task
from fastsets.studies.workload import workload


def recorded(study, method):
    trial = workload(study.name, method.name)
    trial.fit()
    found = {task.name: replace(trial, task=task)._recorded() for task in study.tasks}
    return {task: {k: runs.rounded(v) for k, v in each.items()} for task, each in found.items()}


def planned_runs(study):
    rng, data = np.random.default_rng(0), digit_vectors(2, size=2)
    splits = PerClass(1, n_splits=3).splits(data)
    records = {method.name: recorded(study, method) for method in study.methods if method.record}
    for task in study.tasks:
        for cell in plan_task(study, task, data, splits, 0, None):
            yield {
                "dataset": task.name,
                "method": cell.method.name,
                "split": cell.split,
                "sweep": cell.sweep,
                "parameters": provenance.describe(cell.parameters),
                "recorded": records[cell.method.name][task.name] if cell.method.record else None,
                **dict.fromkeys(["n_train", "n_test"], 50),
                **{
                    key: rng.uniform(0.1, 1)
                    for key in ("accuracy", "train_seconds", "test_seconds")
                },
            }


@pytest.mark.parametrize("name", study_names())
def test_every_claim_finds_its_runs_and_every_plot_is_drawn(name):
    study = load_study(name)
    results = Results(study, runs.to_frame(map(runs.to_row, planned_runs(study))))
    for claim in study.claims:
        assert judge(claim, results).outcome != "not run", claim.text
    # A paper's claim must not notice when our variants of published methods are taken away.
    published = {m.family or m.name for m in study.methods if m.variant == "paper"}
    ours = [
        m.name
        for m in study.methods
        if m.variant == "fastsets" and (m.family or m.name) in published
    ]
    as_published = Results(study, results.runs[~results.runs["method"].isin(ours)])
    for full, alone in zip(judge_all(results), judge_all(as_published), strict=True):
        assert [e.mean for e in full.evidence] == [e.mean for e in alone.evidence], full.claim.text
    for plot in study.plots:
        with matplotlib.rc_context(COLUMN_STYLE):
            figure = Figure()
            plot.draw(results, figure)
        assert figure.get_figwidth() == COLUMN, plot.name
        assert any(axes.has_data() for axes in figure.axes), plot.name
