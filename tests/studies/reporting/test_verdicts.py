import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from fastsets.studies import (
    Claim,
    Contrast,
    Method,
    PerClass,
    Results,
    Study,
    Sweep,
    Task,
    all_of,
    faster,
    more_accurate,
    reaches,
    rises_then_falls,
    slower,
)
from fastsets.studies.records import runs
from fastsets.studies.reporting.verdict_tables import verdict_table
from fastsets.studies.reporting.verdicts import judge, paired_test


@given(st.integers(0, 999), st.integers(2, 12))
def test_without_overlap_it_is_the_ordinary_paired_test(seed, n_splits):
    differences = np.random.default_rng(seed).normal(0.5, 1, n_splits)
    ours = paired_test(Contrast("", differences, margin=0.2))
    theirs = stats.ttest_1samp(differences, 0.2)
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert ours.mean + ours.half_width == pytest.approx(theirs.confidence_interval().high)


def test_overlapping_splits_raise_few_false_alarms_only_with_the_correction():
    rng = np.random.default_rng(0)
    alarms = []
    for _ in range(400):
        # Two equally good methods, which disagree on each sample by chance.
        leads = rng.choice([-100, 0, 100], 80)
        contrast = Contrast("", [rng.permutation(leads)[:40].mean() for _ in range(10)])
        alarms.append([paired_test(contrast, overlap).p_value < 0.05 for overlap in (0, 1)])
    plain, corrected = np.mean(alarms, axis=0)
    assert plain > 0.3
    assert corrected < 0.08


def test_one_split_or_a_chance_agreement_decides_nothing():
    assert paired_test(Contrast("", [30.0])).outcome() == "within noise"
    assert paired_test(Contrast("", [2.5, 2.5]), overlap=1, step=2.5).outcome() == "within noise"
    assert paired_test(Contrast("", [0.0] * 9)).outcome() == "within noise"


@pytest.fixture(scope="module")
def results():
    levels = {"Good": (90, 1), "Twin": (90, 3), "Poor": (60, 9), "Control": (99, 1)}
    study = Study(
        "made-up",
        "",
        tasks=[Task(name, "orl", PerClass(2)) for name in "ABC"],
        methods=[Method(name, None, control=name == "Control") for name in levels],
        sweeps=[Sweep("g", "", methods=["Good"], tasks=["A"], grid={"g": [1, 4, 8]})],
    )
    rng = np.random.default_rng(0)
    variants = [(t, m, "", {}, *level) for t in "ABC" for m, level in levels.items()]
    variants += [("A", "Good", "g", {"g": g}, top, 1) for g, top in [(1, 70), (4, 90), (8, 75)]]
    rows = [
        runs.to_row(
            {"dataset": task, "method": method, "sweep": sweep, "parameters": setting}
            | {"split": split, "n_train": 100, "n_test": 100, "stand_in": 0}
            | {"accuracy": rng.normal(percent, 1) / 100}
            | {"train_seconds": rng.normal(time, 0.05), "test_seconds": rng.normal(1 / time, 0.01)}
        )
        for task, method, sweep, setting, percent, time in variants
        for split in range(10)
    ]
    return Results(study, runs.to_frame(rows))


@pytest.mark.parametrize(
    ("check", "outcome"),
    [
        (more_accurate("Good", "Poor"), "holds"),
        (more_accurate("Good", "Poor", pooled=True), "holds"),
        (more_accurate("Good", "Poor", by=40), "does not hold"),
        (more_accurate("Good", "Poor", about=28), "holds"),
        (more_accurate("Good", "Poor", about=3), "does not hold"),
        (more_accurate("Good", "Poor", about=80), "does not hold"),
        (more_accurate("Good", "Poor", about=30, within=0.5), "within noise"),
        (reaches("Good", 80), "holds"),
        (reaches("Good", 80, within=2), "does not hold"),
        (reaches("Good", 90, within=3), "holds"),
        (more_accurate("Good"), "within noise"),
        (more_accurate("Good", by=-8), "holds"),
        (more_accurate("Good", ["Poor", "Control"]), "does not hold"),
        (more_accurate("Good", on="Elsewhere"), "not run"),
        (faster("Good", phase="train"), "holds"),
        (faster("Good", phase="test"), "does not hold"),
        (slower("Poor"), "holds"),
        (rises_then_falls("g"), "holds"),
        (all_of(slower("Poor"), more_accurate("Poor")), "does not hold"),
    ],
)
def test_verdicts_follow_the_runs(results, check, outcome):
    assert judge(Claim("", check), results).outcome == outcome


def test_a_mean_that_rests_on_one_task_does_not_hold_across_the_tasks(results):
    runs = results.runs.copy()
    runs.loc[(runs["method"] == "Twin") & (runs["dataset"] == "A"), "accuracy"] -= 0.3
    uneven = Results(results.study, runs)
    verdict = judge(Claim("", more_accurate("Good", "Twin", pooled=True)), uneven)
    leads = np.mean([uneven.accuracy("Good", t) - uneven.accuracy("Twin", t) for t in "ABC"], 1)
    assert verdict.outcome == "within noise"
    assert verdict.evidence[0].p_value == pytest.approx(stats.ttest_1samp(leads, 0).pvalue)
    tally = f"across 3 tasks (won {sum(leads > 0)}, tied 0, lost {sum(leads < 0)})"
    assert tally in verdict_table(uneven, [verdict]).rows[0][-1]


def test_a_contrary_result_that_only_the_correction_spares_is_shown(results):
    contrary = Contrast("Contrary", [-1.0, -1.2, -1.6])
    noisy = [Contrast("Noisy", [-30.0, 20.0, 1.0])] * 5
    verdict = judge(Claim("", lambda _: [*noisy, contrary]), results)
    _, _, outcome, comparisons = verdict_table(results, [verdict]).rows[0]
    assert outcome == "within noise"
    assert "1 against before the correction. Least favourable: Contrary" in comparisons


def test_stand_ins_have_no_say_beside_real_data(results):
    marked = results.runs.assign(stand_in=(results.runs["dataset"] != "B").astype(int))
    verdict = judge(Claim("", more_accurate("Good", "Poor")), Results(results.study, marked))
    assert [each.contrast.task for each in verdict.evidence] == ["B"]
    assert str(verdict) == "holds"
