import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

import fastsets
from fastsets import HOG, LBP, Embed, Equalize, RegionCovariance, Resize

pytestmark = pytest.mark.filterwarnings("error:.*feature names")
IMAGES = np.random.default_rng(0).integers(0, 256, (18, 12, 12), np.uint8)
LABELS = np.arange(18) % 3
SETS = np.split(IMAGES, 6)
TRANSFORMERS = [name for name in fastsets.__all__ if hasattr(getattr(fastsets, name), "transform")]


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_vectors_become_named_columns_and_images_stay_arrays(name, request):
    if name == "Embed":
        model = Embed(request.getfixturevalue("tiny_model"), cache=False)
    else:
        model = getattr(fastsets, name)()
    X = IMAGES if model.__sklearn_tags__().input_tags.three_d_array else IMAGES.reshape(18, -1)
    X = SETS if name == "SetDistances" else X
    with pytest.raises(NotFittedError):
        model.get_feature_names_out()
    expected = model.fit_transform(X, LABELS)
    names = [f"{name.lower()}{i}" for i in range(expected[0].size)]
    assert model.get_feature_names_out().tolist() == names
    pipeline = clone(make_pipeline(model).set_output(transform="pandas"))
    results = [pipeline.fit_transform(X, LABELS), pipeline.transform(X)]
    with config_context(transform_output="pandas"):
        results += [model.transform(X), clone(model).fit_transform(X, LABELS)]
        assert type(model.set_output(transform="default").transform(X)) is np.ndarray
    for result in results:
        # A set's distance to its copy is the root of a rounding error.
        assert_allclose(result, expected, atol=1e-3 if X is SETS else 1e-9)
        assert list(result.columns) == names if expected.ndim == 2 else type(result) is np.ndarray


def test_a_pipeline_passes_images_on_and_ends_in_a_table():
    model = make_pipeline(Resize(10), Equalize(), make_union(LBP(), HOG()), StandardScaler())
    expected = model.fit_transform(IMAGES)
    table = model.set_output(transform="pandas").fit_transform(IMAGES)
    assert_allclose(table, expected)
    assert_array_equal(table.columns, model.get_feature_names_out())
    assert list(table.columns[[0, -1]]) == ["lbp__lbp0", "hog__hog35"]


def test_a_series_of_images_keeps_its_index_without_a_fit():
    images = pd.Series(list(IMAGES[:2]), index=["b", "a"])
    assert list(HOG().set_output(transform="pandas").transform(images).index) == ["b", "a"]


def test_each_set_gets_a_table_that_set_classifiers_take():
    model = make_pipeline(Resize(10), HOG(), fastsets.RNP()).set_output(transform="pandas")
    assert_array_equal(model.fit(SETS, LABELS[:6]).predict(SETS), LABELS[:6])
    for table, rows in zip(
        model[:-1].transform(SETS), HOG().transform(Resize(10).transform(SETS)), strict=True
    ):
        assert_array_equal(table, rows)
        assert_array_equal(table.columns, model[1].get_feature_names_out())
    matrices = RegionCovariance().set_output(transform="pandas").fit_transform(SETS)
    assert [each.shape for each in matrices] == [(3, 8, 8)] * 6


@pytest.mark.parametrize(
    ("X", "steps", "method"),
    [
        (IMAGES, [HOG(), lambda X: X[:, ::2], PCA(3)], "NearestNeighbor"),
        (SETS * 2, [Equalize(), LBP()], "RNP"),
    ],
    ids=["images", "sets"],
)
def test_a_study_gets_arrays_whatever_the_global_output(X, steps, method):
    def accuracies():
        methods = [getattr(fastsets, method)()]
        return fastsets.compare(X, LABELS[: len(X)], methods, features=steps).runs["accuracy"]

    with config_context(transform_output="pandas"):
        found = accuracies()
    assert_array_equal(found, accuracies())
    assert found.notna().all()
