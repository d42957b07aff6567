"""The rows on which the claims of TADL and RMKL-RFE are judged."""

import pytest

from fastsets.studies import load_study

TADL, RMKL = load_study("tadl"), load_study("rmkl-rfe")
ADDITIONS = {
    "TADL (paper)": {"whiten": False, "anchor": 0, "rule": "nearest", "block_weight": 0},
    "RMKL-RFE (paper)": {
        "evenness": 0,
        "sharing": "n_samples",
        "joint": False,
        "ranking": "deletion",
    },
}


@pytest.mark.parametrize("study", [TADL, RMKL], ids=lambda study: study.name)
def test_a_papers_row_has_none_of_our_additions(study):
    rows = [method for method in study.methods if method.variant == "paper"]
    assert ADDITIONS.keys() & {method.name for method in rows}
    for method in rows:
        parameters = method.estimator.get_params()
        assert parameters.items() >= ADDITIONS.get(method.name, {}).items()
        assert not any(map(parameters.get, ["lift", "limit_rank", "protect_small"])), method.name


@pytest.mark.parametrize(("task", "n_classes"), [("YaleB", 38), ("Scene15", 15), ("AR", 100)])
def test_the_published_dictionaries_are_of_one_size(task, n_classes):
    def n_atoms(method):
        return (method.estimator.get_params() | dict(method.by_task.get(task, {})))["n_atoms"]

    total = n_atoms(TADL.method("ADL+SVM"))
    for name in "TADL (paper)", "TADL after PCA (paper)", "DPL (paper)", "SparLow (paper)":
        assert abs(n_classes * n_atoms(TADL.method(name)) - total) < n_classes / 2, name
