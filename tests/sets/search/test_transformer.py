import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from fastsets import InputError, SetDistances, set_distances
from fastsets._core.arrays import unit_rows
from fastsets.datasets import digit_sets
from fastsets.sets.dsrid.admm import PairSolver

DATA = digit_sets()
SETS = [unit_rows(np.reshape(images, (len(images), -1)) * 1.0) for images in DATA.X]
PROMISED = {"rtol": 2e-4, "atol": 1e-4}


def gaussian(distances, gamma=0.2):
    return np.exp(-gamma * distances**2)


@pytest.mark.parametrize("space", ["euclidean", "spd", "grassmann"])
@pytest.mark.parametrize("count", [1, 3])
def test_rows_are_the_set_distances(space, count, monkeypatch):
    monkeypatch.setattr("fastsets.sets.search.gallery._BATCH_IMAGES", 40)
    options = {"space": space, "n_substructures": count, "alpha": 0.01, "subspace_dim": 3}
    model = SetDistances(**options)
    assert_array_equal(model.fit_transform(SETS[:9]), set_distances(SETS[:9], **options))
    expected = set_distances(SETS[9:20], SETS[:9], **options)
    assert_allclose(model.transform(SETS[9:20]), expected, **PROMISED)


def test_narrow_types_mix_and_images_can_be_normalised():
    raw = np.random.default_rng(0).integers(1, 256, (3, 4, 5, 5))
    mixed = [raw[0].astype(np.uint8), raw[1].astype(np.float16), raw[2].tolist()]
    expected = set_distances(unit_rows(raw.reshape(3, 4, 25) * 1.0))
    assert_allclose(SetDistances(normalize=True).fit_transform(mixed), expected, **PROMISED)


def test_the_model_keeps_its_own_copy_and_names_its_columns():
    sets = np.random.default_rng(0).normal(size=(2, 3, 9))
    model, queries = SetDistances().set_output(transform="pandas").fit(sets), sets + 1
    before = model.transform(queries)
    sets[:] = 0
    assert model.transform(queries).equals(before)
    assert list(before) == ["setdistances0", "setdistances1"]
    with pytest.raises(InputError, match="Set 0 of X has 4 features, expected 9"):
        model.transform([np.ones((2, 4))])


def test_a_cached_pipeline_solves_the_training_pairs_once_per_fold(tmp_path, monkeypatch):
    symmetric, distances = [], PairSolver.distances

    def counted(self, left, right, *rest, **options):
        symmetric.append(right is None)
        return distances(self, left, right, *rest, **options)

    monkeypatch.setattr(PairSolver, "distances", counted)
    pipeline = make_pipeline(SetDistances("grassmann"), RidgeClassifier(), memory=str(tmp_path))
    grid = {"ridgeclassifier__alpha": [0.01, 0.1, 1]}
    assert GridSearchCV(pipeline, grid, cv=2, refit=False).fit(SETS, DATA.y).best_score_ > 0.7
    assert sum(symmetric) == 2


@pytest.mark.parametrize("space", ["spd", "grassmann"])
@pytest.mark.parametrize("gamma", [1e-4, 1e-2, 1.0])
def test_the_gaussian_of_a_manifold_distance_is_positive_definite(space, gamma):
    rng = np.random.default_rng(0)
    crowded = [rng.normal(size=(n, 4)) for n in rng.integers(2, 9, 40)]
    for sets in SETS, crowded:
        distances = SetDistances(space, subspace_dim=2).fit_transform(sets)
        assert np.linalg.eigvalsh(gaussian(distances, gamma))[0] > -1e-12


def test_the_gaussian_of_the_euclidean_distance_is_not():
    two_points_and_their_segment = [[[0.0]], [[9.0]], [[0.0], [9.0]]]
    kernel = gaussian(SetDistances().fit_transform(two_points_and_their_segment))
    assert np.linalg.eigvalsh(kernel)[0] < -0.4


def test_a_precomputed_svm_follows_it():
    steps = SetDistances("grassmann"), FunctionTransformer(gaussian), SVC(kernel="precomputed")
    assert cross_val_score(make_pipeline(*steps), SETS, DATA.y, cv=2).mean() > 0.7
