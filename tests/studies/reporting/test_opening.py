"""The opening sentences and the ablations, on runs whose outcome is known."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier

from fastsets.datasets import digit_vectors
from fastsets.studies import (
    Ablation,
    Claim,
    Method,
    PerClass,
    Results,
    Study,
    Task,
    helps,
    more_accurate,
)
from fastsets.studies.records import runs
from fastsets.studies.reporting.ablations import ablation_table
from fastsets.studies.reporting.opening import opening
from fastsets.studies.reporting.verdicts import judge_all
from fastsets.studies.running.plan import plan_task

STUDY = Study(
    "made-up",
    "",
    paper="A paper",
    proposed="M",
    tasks=[Task(name, "orl", PerClass(2)) for name in "ABC"],
    methods=[
        Method("Rival", None, variant="paper"),
        Method("M-paper", None, variant="paper", family="M"),
        Method("M", None, variant="fastsets"),
    ],
    ablations=[
        Ablation("the filter", "paper", of="M", off={}),
        Ablation("the vote", "fastsets", of="M", off="M-paper"),
    ],
    claims=[
        Claim("", more_accurate("M-paper"), topic="the lead"),
        Claim("", more_accurate("M-paper", about=3), topic="its size"),
        Claim("", helps("the vote", "M"), source="fastsets"),
    ],
    summary=[lambda results: f"On C it has {results.accuracy('M', 'C').mean():.0f}%."],
)


def made_up(rival, paper, ours, unfiltered):
    levels = [("Rival", "", rival, 0.1), ("M-paper", "", paper, 1), ("M", "", ours, 1)]
    rows = [
        {"dataset": task, "method": method, "sweep": sweep, "split": split}
        | {"n_train": 900, "n_test": 900, "accuracy": (percent + shift) / 100}
        | {"train_seconds": seconds, "test_seconds": 0, "tune_seconds": 0}
        for task, shift in zip("ABC", (-1, 0, 1), strict=True)
        for method, sweep, percent, seconds in [*levels, ("M", "without the filter", unfiltered, 1)]
        for split in range(5)
    ]
    return Results(STUDY, runs.to_frame(map(runs.to_row, rows)))


def sentences(results):
    return opening(results, judge_all(results))


def test_the_opening_tells_what_the_runs_show():
    assert sentences(made_up(50, 70, 90, 85)) == [
        "Of the paper's 2 claims, 1 holds here: the lead.",
        "The runs contradict 1: its size (+20.0 here).",
        "On 3 tasks, the mean accuracy is 70.0% for M (paper), 90.0% for M (fastsets) and 50.0% "
        "for the best other method, Rival.",
        "Of our additions, the most useful is the vote (without it, M (fastsets) loses 20.0 "
        "points); of the paper's ingredients, the most useful is the filter (without it, "
        "M (fastsets) loses 5.0 points).",
        "On 3 tasks, the most accurate choice is M (fastsets) (90.0% accuracy, 1.00 s a run).",
        "On C it has 91%.",
    ]


def test_every_direction_turns_with_the_runs():
    text = " ".join(sentences(made_up(89.5, 90, 60, 65)))
    assert "none helps, not even the filter (without it, M (fastsets) gains 5.0 points)" in text
    assert "choice is M (paper) (90.0% accuracy, 1.00 s a run); for speed, Rival (89.5%" in text
    assert "The runs contradict 2: the lead and" in " ".join(sentences(made_up(90, 70, 60, 65)))


def test_a_partial_run_speaks_only_of_what_it_has():
    full = made_up(50, 70, 90, 85)
    text = " ".join(
        sentences(replace(full, runs=full.runs.query("dataset == 'A' and method == 'M'")))
    )
    assert text.startswith("These runs test none of the paper's 2 claims. On A")
    assert "On A, the mean accuracy is 89.0% for M (fastsets)." in text
    assert "vote" not in text
    assert "On C" not in text
    assert sentences(replace(full, runs=full.runs.assign(error="Failed"))) == ["No run succeeded."]


def test_stand_ins_are_owned_up_to_and_yield_to_real_data():
    full = made_up(50, 70, 90, 85)
    assert "stand-ins" in sentences(replace(full, runs=full.runs.assign(stand_in=1)))[0]
    mixed = replace(full, runs=full.runs.assign(stand_in=(full.runs["dataset"] != "A") * 1))
    assert sentences(mixed)[2].startswith("On A, the mean accuracy is 69.0%")


def test_an_ablation_is_compared_on_the_splits_that_it_ran():
    full = made_up(50, 70, 90, 85)
    runs = full.runs.query("sweep == '' or split < 3").copy()
    runs.loc[runs["split"] >= 3, "accuracy"] = 0
    row = ablation_table(replace(full, runs=runs)).rows[0]
    assert row[:7] == [
        "M (fastsets)",
        "the filter",
        "the paper's",
        "3 tasks",
        "90.0",
        "85.0",
        "+5.0",
    ]
    assert row[-1] == "3 / 0"


def test_neither_a_grid_nor_a_task_switches_an_ingredient_back_on():
    grid = {"fit_intercept": [True], "alpha": [1, 2]}
    method = Method("M", RidgeClassifier(), grid=grid, by_task={"A": {"fit_intercept": True}})
    ablation = Ablation("the intercept", "paper", of="M", off={"fit_intercept": False}, n_splits=2)
    study = replace(STUDY, methods=[method], ablations=[ablation])
    data, task = digit_vectors(4, size=2), study.task("A")
    cells = plan_task(study, task, data, task.protocol.splits(data), 0, None)
    first, second = (cell for cell in cells if cell.sweep == "without the intercept")
    assert not first.method.estimator.fit_intercept
    assert (first.method.grid, first.method.by_task) == ({"alpha": [1, 2]}, {"A": {}})
    assert first.method.variant == "control"
    assert np.array_equal(second.rows.test, cells[1].rows.test)


@pytest.mark.parametrize("source", ["paper", "fastsets"])
def test_claims_and_findings_are_counted_apart(source):
    verdicts = judge_all(made_up(50, 70, 90, 85), source)
    assert len(verdicts) == {"paper": 2, "fastsets": 1}[source]


def test_a_task_that_is_not_pooled_moves_no_mean_and_drops_no_method():
    full = made_up(70, 60, 80, 75)
    study = replace(STUDY, tasks=[replace(t, pooled=t.name != "C") for t in STUDY.tasks])
    results = Results(study, full.runs.query("dataset != 'C' or method != 'Rival'"))
    assert results.ranks()["accuracy"].to_dict() == pytest.approx(
        {"M": 79.5, "Rival": 69.5, "M-paper": 59.5}
    )
    assert list(results.ranks(["A", "C"]).index) == ["M", "M-paper"]
    sentences = " ".join(opening(results, []))
    assert "On 2 tasks, the mean accuracy is 59.5%" in sentences
    assert "69.5% for the best other method" in sentences
