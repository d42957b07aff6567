"""Inputs that break neighbouring libraries, tried on every classifier.

A classifier joins by being exported from its family's subpackage. Select one with ``-k NAME``.
"""

import importlib
import inspect
import multiprocessing
import pickle
import pkgutil
import re
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numba.extending import is_jitted
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

import fastsets
from fastsets import InputError
from fastsets.base import Classifier, ImageClassifier, SetClassifier

SIDE = 12
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def exported_classifiers():
    found = {}
    for module in pkgutil.iter_modules(fastsets.__path__, "fastsets."):
        if module.name.rpartition(".")[2] in FAMILIES:
            package = importlib.import_module(module.name)
            for name in getattr(package, "__all__", ()):
                value = getattr(package, name)
                if inspect.isclass(value) and issubclass(value, Classifier):
                    found[name] = value
    return dict(sorted(found.items()))


FAMILIES = ["sets", "sparse", "dictionary", "transfer", "multikernel"]
# It takes kernels rather than samples; tests/multikernel has its hard inputs.
CLASSIFIERS = {k: v for k, v in exported_classifiers().items() if k != "KernelEnsembleSVM"}
IGNORE_THE_ORIGIN = {"AHISD", "CHISD", "MDA", "RSR", "CDL", "DARG"}
SET_CLASSIFIERS = {k: v for k, v in CLASSIFIERS.items() if issubclass(v, SetClassifier)}


class Case:
    """One classifier with default parameters, and easy data of the kind that it takes."""

    def __init__(self, kind):
        self.kind = kind
        self.takes_sets = issubclass(kind, SetClassifier)
        self.takes_images = issubclass(kind, ImageClassifier)
        self.parameters = kind().get_params()
        self.X, self.y = self.draw()
        self.queries, self.truth = self.draw(seed=1)

    def draw(self, counts=(6, 6, 6), seed=0):
        """Whole grey levels: each class is a grating of its own, with its own way of varying."""
        rng = np.random.default_rng(seed)
        rows, columns = np.mgrid[:SIDE, :SIDE]
        y = np.repeat(np.arange(len(counts)), counts)
        samples = []
        for label in y:
            phase = [0.6 * rows, 1.3 * columns, 2.2 * (rows + columns)][label]
            n_images = rng.integers(6, 12) if self.takes_sets else 1
            shift = rng.uniform(-0.5, 0.5, (n_images, 1, 1))
            noise = rng.normal(0, 4, (n_images, SIDE, SIDE))
            images = np.clip(np.round(140 + 110 * np.sin(phase + shift) + noise), 0, 255)
            samples.append(images if self.takes_sets else images[0])
        if self.takes_sets:
            return [images.reshape(len(images), -1) for images in samples], y
        return np.array(samples if self.takes_images else [s.ravel() for s in samples]), y

    def each(self, function, X):
        return [function(images) for images in X] if self.takes_sets else function(X)

    def build(self, **parameters):
        seeded = {"random_state": 0} if "random_state" in self.parameters else {}
        return self.kind(**seeded | parameters)

    def fit(self, X, y, target=None, **parameters):
        model = self.build(**parameters)
        if "X_target" in inspect.signature(model.fit).parameters:
            return model.fit(X, y, X_target=self.queries if target is None else target)
        return model.fit(X, y)

    def scores(self, convert=lambda array: array, **parameters):
        X, queries = self.each(convert, self.X), self.each(convert, self.queries)
        return self.fit(X, self.y, queries, **parameters).decision_function(queries)


@pytest.fixture(scope="module", params=CLASSIFIERS.values(), ids=CLASSIFIERS.keys())
def case(request):
    return Case(request.param)


@pytest.fixture(scope="module")
def reference(case):
    return case.scores()


def take(X, indices):
    return [X[i] for i in indices] if isinstance(X, list) else X[indices]


def compiled_signatures():
    modules = [m for name, m in list(sys.modules.items()) if name.startswith("fastsets.")]
    return sum(len(f.signatures) for m in modules for f in vars(m).values() if is_jitted(f))


def test_easy_data_is_classified(case):
    model = case.fit(case.X, case.y)
    assert model.score(case.queries, case.truth) >= 0.9
    scores = model.decision_function(case.queries)
    assert_array_equal(model.predict(case.queries), model.classes_[scores.argmax(axis=1)])


def test_a_unit_that_underflows_is_refused_or_harmless(case):
    X, queries = (case.each(lambda array: array * 1e-170, each) for each in (case.X, case.queries))
    try:
        outcome = case.fit(X, case.y, queries).score(queries, case.truth) >= 0.9
    except InputError as error:
        outcome = "rescale the data" in str(error)
    assert outcome


def test_a_query_is_scored_alone_as_in_a_batch(case, reference):
    alone = case.fit(case.X, case.y).decision_function(take(case.queries, [7]))
    assert_allclose(alone[0], reference[7], atol=1e-3 * np.abs(reference).max())


def test_degenerate_samples_give_finite_scores(case):
    X = [images.copy() for images in case.X] if case.takes_sets else case.X.copy()
    X[0] = X[0] * 0
    X[1] = X[2]
    X[6] = X[6] * 0 + 255
    if case.takes_sets:
        X[7] = X[7][:1]
        X[8] = X[8][[0] * 9]
        X[12][0] = 0
        X[13] = X[13][:2]
    model = case.fit(X, case.y)
    assert np.isfinite(model.decision_function(X)).all()
    assert model.score(case.queries, case.truth) > 0.5


def test_fewer_distinct_samples_than_clusters_or_atoms(case):
    X = take(case.X, [0, 0, 0, 6, 6, 6, 12, 12, 12])
    if case.takes_sets:
        X = [images[[0, 1, 0, 1]] for images in X]
    y = np.repeat([0, 1, 2], 3)
    model = case.fit(X, y, X)
    assert np.isfinite(model.decision_function(case.queries)).all()
    assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize("counts", [(1, 1, 1), (6, 1, 6), (6, 6)], ids=str)
def test_small_classes_work_or_are_named(case, counts):
    X, y = case.draw(counts)
    names = np.array(["ant", "bee", "cat"])[y]
    try:
        model, refusal = case.fit(X, names, X), None
    except ValueError as error:
        model, refusal = None, str(error)
    if refusal:
        assert not case.takes_sets
        assert any(
            name in refusal for name, n in zip(np.unique(names), counts, strict=True) if n == 1
        )
    else:
        assert model.score(X, names) >= 0.9
        shape = (len(y),) if len(counts) == 2 else (len(y), 3)
        assert model.decision_function(X).shape == shape


def frozen(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "uint8": lambda a: a.astype(np.uint8),
    "float32": lambda a: a.astype(np.float32),
    "big-endian": lambda a: a.astype(">f8"),
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "read-only": frozen,
    "lists": lambda a: a.tolist(),
    "frame": lambda a: pd.DataFrame(a) if a.ndim == 2 else a,
}


def test_every_dtype_and_layout_gives_one_result_without_recompiling(case, reference, tmp_path):
    def mapped(array):
        path = tmp_path / f"{id(array)}.npy"
        np.save(path, array)
        return np.load(path, mmap_mode="r")

    before = compiled_signatures()
    for name, convert in {**FORMS, "memory-mapped": mapped}.items():
        assert_allclose(case.scores(convert), reference, rtol=1e-9, atol=1e-9, err_msg=name)
    assert compiled_signatures() == before


@pytest.mark.parametrize("offset", [1e6, -1e4])
def test_data_far_from_the_origin(case, reference, offset):
    scores = case.scores(lambda array: array + offset)
    assert np.isfinite(scores).all()
    assert np.mean(scores.argmax(axis=1) == case.truth) >= 0.9
    if case.kind.__name__ in IGNORE_THE_ORIGIN:
        assert_allclose(scores, reference, atol=1e-6 * np.abs(reference).max())


def test_the_callers_arrays_are_neither_changed_nor_kept(case, reference):
    X = case.each(np.copy, case.X)
    model = case.fit(X, case.y)
    for sample, original in zip(X, case.X, strict=True):
        assert_array_equal(sample, original)
        sample[...] = 0
    assert_allclose(model.decision_function(case.queries), reference, rtol=1e-9, atol=1e-9)


def test_model_selection(case):
    collections = [case.X]
    if case.takes_sets:
        collections.append(np.array(case.X, dtype=object))
    for X in collections:
        assert cross_val_score(case.build(), X, case.y, cv=2, error_score="raise").mean() >= 0.8
    grid = {name: [value] for name, value in case.build().get_params().items()}
    search = GridSearchCV(case.build(), grid, cv=2, error_score="raise").fit(X, case.y)
    assert search.score(case.queries, case.truth) >= 0.8


@pytest.mark.parametrize(
    "labels",
    [np.array(["a", "b", "é"]), np.array([-7, -1, 40]), np.array([3, 200, 255], np.uint8)],
    ids=["text", "negative", "unsigned"],
)
def test_labels_come_back_as_given(case, reference, labels):
    predicted = case.fit(case.X, labels[case.y]).predict(case.queries)
    assert predicted.dtype == labels.dtype
    assert_array_equal(predicted, labels[reference.argmax(axis=1)])


def test_storage_order_does_not_change_accuracy(case, reference):
    order = np.random.default_rng(0).permutation(len(case.y))
    shuffled = case.fit(take(case.X, order), case.y[order]).score(case.queries, case.truth)
    assert shuffled == pytest.approx(np.mean(reference.argmax(axis=1) == case.truth), abs=0.06)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "inf")])
def test_non_finite_values_are_named(case, value, word):
    X = case.each(np.copy, case.X)
    X[4].flat[3] = value
    with pytest.raises(InputError, match=f"Set 4 .*{word}" if case.takes_sets else word):
        case.fit(X, case.y)
    with pytest.raises(InputError, match=word):
        case.fit(case.X, case.y).predict(X)


def test_wrong_shapes_are_named(case):
    with pytest.raises(InputError, match="17 labels for 18"):
        case.fit(case.X, case.y[1:])
    with pytest.raises(InputError, match="one class"):
        case.fit(case.X, case.y * 0)
    with pytest.raises(InputError, match=r"features|shape"):
        case.fit(case.X, case.y).predict(case.each(lambda a: a[..., 1:], case.queries))
    if case.takes_sets:
        with pytest.raises(InputError, match=r"Set 17 .*empty"):
            case.fit([*case.X[:-1], case.X[-1][:0]], case.y)
        with pytest.raises(InputError, match=r"Set 17 .*143 features"):
            case.fit([*case.X[:-1], case.X[-1][:, 1:]], case.y)


def test_bad_parameters_are_named(case):
    with pytest.raises(NotFittedError):
        case.build().predict(case.queries)
    for name in case.parameters:
        for value in ["nonsense", np.nan]:
            with pytest.raises(InputError, match=f"{name} .*{re.escape(repr(value))}"):
                case.fit(case.X, case.y, **{name: value})


def test_a_cap_that_changes_the_answer_gives_one_warning(case, reference):
    if "max_iter" not in case.parameters:
        pytest.skip("no iteration cap")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = case.fit(case.X, case.y, max_iter=1)
        in_fit = len(caught)
        scores = model.decision_function(case.queries)
    for call in caught[:in_fit], caught[in_fit:]:
        assert len(call) <= 1
        assert all(re.search(r"\d+ of \d+.*max_iter", str(w.message)) for w in call)
    assert caught or np.allclose(scores, reference, atol=1e-3 * np.abs(reference).max())


def test_reordered_columns_are_refused(case):
    if case.takes_images:
        pytest.skip("images have no columns")
    names = [f"pixel {index}" for index in range(SIDE**2)]
    X = case.each(lambda rows: pd.DataFrame(rows, columns=names), case.X)
    model = case.fit(X, case.y, X)
    assert model.score(X, case.y) >= 0.9
    with pytest.raises(InputError, match="same order"):
        model.predict(case.each(lambda frame: frame[names[::-1]], X))


def test_copies_give_the_same_scores(case, reference):
    model = case.fit(case.X, case.y)
    assert clone(model).get_params() == model.get_params()
    restored = pickle.loads(pickle.dumps(model))
    assert_allclose(restored.decision_function(case.queries), reference, rtol=1e-9, atol=1e-9)


def test_threads_give_the_same_scores(case, reference):
    threaded = {"n_jobs": 2} if "n_jobs" in case.parameters else {}
    with ThreadPoolExecutor(2) as pool:
        for scores in pool.map(lambda _: case.scores(**threaded), range(2)):
            assert_allclose(scores, reference, rtol=1e-9, atol=1e-9)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_after_first_use(case, reference):
    threaded = {"n_jobs": 2} if "n_jobs" in case.parameters else {}
    case.scores(**threaded)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_allclose(case.scores(**threaded), reference, rtol=1e-9, atol=1e-9),
        daemon=True,
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.fixture(scope="module", params=SET_CLASSIFIERS.values(), ids=SET_CLASSIFIERS.keys())
def set_case(request):
    return Case(request.param)


def still(images, length, noise=1.0):
    """The first image over and over, with noise."""
    rng = np.random.default_rng(int(images.sum()))
    return images[0] + rng.normal(0, noise, (length, images.shape[1]))


@pytest.mark.parametrize(("level", "count"), [(0, 1), (255, 2), (128, 15)])
def test_constant_frames_change_nothing(set_case, level, count):
    def padded(images):
        return np.vstack([images[:2], np.full((count, SIDE**2), level), images[2:]])

    assert_allclose(set_case.scores(padded), set_case.scores(), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("length", "noise"), [(1, 0), (2, 1), (3, 1), (5, 0), (5, 4), (30, 1)], ids=str
)
def test_a_query_with_no_spread_is_labelled_by_its_images(set_case, length, noise):
    model = set_case.fit(set_case.X, set_case.y)
    stills = [still(images, length, noise) for images in set_case.queries]
    assert_array_equal(model.predict(stills), set_case.truth)
    together = model.decision_function([stills[0], set_case.queries[7], stills[-1]])
    assert_array_equal(together.argmax(axis=1), [0, 1, 2])


@pytest.mark.parametrize("length", [1, 8])
@pytest.mark.parametrize("classes", [[1], [0, 1, 2]], ids=["one class", "all classes"])
def test_training_sets_with_no_spread(set_case, length, classes):
    pairs = zip(set_case.X, set_case.y, strict=True)
    X = [still(images, length) if label in classes else images for images, label in pairs]
    model = set_case.fit(X, set_case.y)
    assert model.score(set_case.queries, set_case.truth) >= 0.9
    assert model.score([still(images, 8) for images in set_case.queries], set_case.truth) >= 0.9


@pytest.mark.parametrize("copies", [1, 20], ids=["alone", "repeated"])
@pytest.mark.parametrize("width", [1, 2, 3, 5, 10])
def test_sets_of_few_features(set_case, width, copies):
    """Classes lie along one ray from the origin, and every set spans the whole space."""
    rng, y = np.random.default_rng(0), np.arange(48) % 3
    X = [np.tile(rng.normal(3 + 3 * label, 1, (20, width)), copies) for label in y]
    assert set_case.fit(X[:18], y[:18]).score(X[18:], y[18:]) >= 0.9


@pytest.mark.parametrize("width", [5, 10, 20])
def test_noise_does_not_fill_a_small_space(set_case, width):
    rng, y = np.random.default_rng(0), np.arange(48) % 3
    planes = rng.normal(size=(3, 3, width))
    X = [
        3 * plane[0] + rng.normal(size=(20, 2)) @ plane[1:] + rng.normal(0, 0.05, (20, width))
        for plane in planes[y]
    ]
    assert set_case.fit(X[:18], y[:18]).score(X[18:], y[18:]) >= 0.9


def test_a_class_of_one_set_is_predicted_beside_large_ones(set_case):
    rng = np.random.default_rng(0)
    means, axes = rng.normal(size=(4, 80)), rng.normal(size=(4, 3, 80))

    def draw(y):
        own = axes[y] + rng.normal(0, 1, (len(y), 3, 80))
        noise = rng.normal(0, 0.5, (len(y), 15, 80))
        return means[y, None] + rng.normal(0, 0.5, (len(y), 15, 3)) @ own + noise

    y, truth = np.repeat(range(4), [12, 1, 12, 1]), np.repeat(range(4), 10)
    right = set_case.fit(draw(y), y).predict(draw(truth)) == truth
    assert right.reshape(4, -1).mean(axis=1).min() >= 0.8


def test_global_pandas_output_changes_no_score(case, reference):
    with config_context(transform_output="pandas"):
        scores = case.scores()
    assert type(scores) is np.ndarray
    assert_array_equal(scores, reference)
