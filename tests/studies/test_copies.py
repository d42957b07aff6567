import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from sklearn.neighbors import KNeighborsClassifier

from fastsets.cli import main
from fastsets.datasets import Dataset
from fastsets.studies import Folds, Fraction, Method, PerClass, compare, load_results
from fastsets.studies.copies import first_copies

NOISE = np.random.default_rng(0).normal(size=(40, 5))
TRIPLED = Dataset("noise", "vectors", np.tile(NOISE, (3, 1)), np.tile(np.arange(40) % 2, 3))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(0, 17), max_size=30), st.integers(0))
def test_no_sample_is_on_both_sides_of_a_random_split(repeated, seed):
    ids = np.array([*range(18), *repeated])
    data = Dataset("toy", "vectors", NOISE[ids], ids % 2)
    for protocol in PerClass(3, n_splits=2), Fraction(0.5, n_splits=2), Folds(n_splits=2):
        for train, test in protocol.splits(data, seed):
            assert not set(ids[train]) & set(ids[test])
            assert sorted([*train, *test]) == list(range(len(ids)))
    assert len(set(ids[PerClass(3).splits(data, seed)[0].train])) == 6


def test_copies_are_found_across_labels_signed_zeros_and_orders_of_frames():
    vectors = Dataset("", "vectors", [[0.0, 1], [2, 1], [-0.0, 1]], [0, 0, 1])
    sets = Dataset("", "sets", [NOISE[:3], NOISE[:2], NOISE[2::-1]], [0, 0, 0])
    assert first_copies(vectors).tolist() == first_copies(sets).tolist() == [0, 1, 0]


def test_memorising_gains_nothing_and_the_copies_are_counted(tmp_path, capsys):
    results = compare(TRIPLED, methods=[KNeighborsClassifier(1)], out=tmp_path)
    assert results.runs["accuracy"].mean() < 0.7
    said = "80 of 120 samples are identical"
    assert said in capsys.readouterr().err
    assert said in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("features", [[], [lambda X: X * 2]])
def test_tuning_folds_keep_copies_together(features):
    class Strict(KNeighborsClassifier):
        def predict(self, X):
            assert self.kneighbors(X)[0].min() > 1e-6
            return super().predict(X)

    method = Method("NN", Strict(), grid={"n_neighbors": [1, 3]})
    runs = compare(TRIPLED, methods=[method], features=features).runs
    assert set(runs["error"]) == {""}
    assert all(runs["parameters"])


def test_a_given_split_stays_and_its_overlap_is_said(capsys):
    data = Dataset("toy", "vectors", TRIPLED.X[:50], TRIPLED.y[:50], is_train=np.arange(50) < 30)
    runs = compare(data, methods=[KNeighborsClassifier(1)]).runs
    assert runs["n_train"].tolist() == [30]
    assert "test up to 10 that they also train on" in capsys.readouterr().err


@pytest.mark.parametrize(("size", "is_cut"), [("0.7", False), ("4", True)])
def test_a_share_keeps_groups_whole_and_a_count_says_that_it_cuts_them(
    size, is_cut, tmp_path, capsys
):
    rng, groups = np.random.default_rng(0), np.arange(120) // 3
    X = rng.normal(size=(40, 30))[groups] + rng.normal(0, 0.01, (120, 30))
    np.savez(tmp_path / "scenes.npz", X=X, y=groups % 10, groups=groups)
    method, out = "sklearn.neighbors.KNeighborsClassifier(n_neighbors=1)", tmp_path / "report"
    options = ["--train", size, "--methods", method, "--out", str(out)]
    assert main(["bench", str(tmp_path / "scenes.npz"), *options]) == 0
    # Only the scene can be recognised, since the labels have nothing to do with the features.
    assert (load_results(out).runs["accuracy"].mean() > 0.35) == is_cut
    for text in capsys.readouterr().err, (out / "README.md").read_text():
        assert ("these splits cut groups" in text) == is_cut


@pytest.mark.parametrize(
    ("n_lone", "status", "said"),
    [(0, 0, None), (3, 0, "3 of 4 classes are never tested"), (4, 2, "give --train a count")],
)
def test_classes_with_one_group_are_not_left_untested_in_silence(
    n_lone, status, said, tmp_path, capsys
):
    y = np.arange(40) % 4
    groups = 2 * y + (y >= n_lone) * (np.arange(40) // 20)
    np.savez(tmp_path / "scenes.npz", X=NOISE, y=y, groups=groups)
    options = ["--methods", "sklearn.linear_model.RidgeClassifier"]
    assert main(["bench", str(tmp_path / "scenes.npz"), *options]) == status
    errors = capsys.readouterr().err
    assert said in errors if said else "never tested" not in errors
