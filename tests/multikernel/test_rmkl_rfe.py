import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.peers import multikernel_reference as reference
from fastsets.datasets import load_dataset
from fastsets.errors import TooLargeError
from fastsets.features import LBP, RegionCovariance, Resize
from fastsets.multikernel import MKLSVM, RMKLRFE, SingleKernelSVM, SPDProjection, descriptors
from fastsets.multikernel.mkl import SimplexSolver
from fastsets.multikernel.selection import start_solver
from fastsets.multikernel.solver import EnsembleSettings
from fastsets.multikernel.spd_projection import learn_projection, neighbour_moments
from fastsets.studies.protocols import Fraction

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def textures(n=45, seed=0, channels=(), streak=0.1):
    """Noise with faint streaks, whose direction is the class."""
    noise = np.random.default_rng(seed).random((n, 40, 40, *channels))
    y = np.arange(n) % 3
    shifts = [(0, 1), (1, 0), (1, 1)]
    echoes = [np.roll(image, shifts[label], (0, 1)) for image, label in zip(noise, y, strict=True)]
    return noise + streak * np.array(echoes), y


@pytest.mark.parametrize("channels", [(), (3,)], ids=["grey", "colour"])
def test_the_whole_method_agrees_with_the_peer_libraries(channels):
    (images, y), (queries, _) = textures(channels=channels), textures(seed=1, channels=channels)
    train, test = (reference.describe(X, np.ptp(images)) for X in (images, queries))
    labels, kept = reference.classify(train, y, test, n_rounds=4, tol=1e-7)
    model = RMKLRFE(n_rounds=4, tol=1e-7).fit(images, y)
    assert len(model.support_) == (81 if channels else 62)
    assert_array_equal(np.flatnonzero(model.support_), kept)
    assert_array_equal(model.predict(queries), labels)


def test_each_fold_learns_its_own_reference_from_training_images_only(monkeypatch):
    sizes, at_mean = [], descriptors.TangentSpace.at_mean
    monkeypatch.setattr(
        descriptors.TangentSpace, "at_mean", lambda S, m: sizes.append(len(S)) or at_mean(S, m)
    )
    RMKLRFE(C=[1, 10]).fit(*textures()).predict(textures(seed=1)[0])
    assert sizes == [30, 30, 30, 45]


@pytest.mark.parametrize("metric", ["riemann", "logeuclid"])
def test_flat_grey_and_odd_sized_images_in_a_colour_set(metric):
    (images, y), (queries, truth) = (textures(60, seed, (3,), streak=1) for seed in (0, 1))
    mixed = [np.zeros((40, 40, 3)), np.ones((25, 60)), images[2, ..., 0], *images[3:]]
    model = RMKLRFE(metric=metric).fit(mixed, y)
    assert model.score(queries, truth) > 0.9
    assert np.isfinite(model.decision_function(mixed)).all()
    grey = queries[..., 0]
    expected = model.decision_function(np.stack([grey] * 3, axis=-1))
    assert_allclose(model.decision_function(grey), expected, atol=1e-6)


@pytest.mark.parametrize("kind", [RMKLRFE, MKLSVM, SingleKernelSVM, SPDProjection])
def test_only_flat_images_give_finite_scores(kind):
    flat = np.arange(9.0)[:, None, None] * np.ones((20, 20))
    model = kind().fit(flat, np.arange(9) % 3)
    assert np.isfinite(model.decision_function([*flat, textures(1)[0][0, :20, :20]])).all()


@pytest.mark.parametrize("most", [0, 2**23], ids=["in turn", "side by side"])
@pytest.mark.parametrize("kind", [RMKLRFE, MKLSVM, SingleKernelSVM, SPDProjection])
def test_threads_change_neither_the_choice_nor_the_fit(kind, most, monkeypatch):
    monkeypatch.setattr("fastsets.multikernel.selection._MOST_SIDE_BY_SIDE", most)
    monkeypatch.setattr("fastsets.multikernel.selection._FEWEST_SHARED", 0)
    images, y = textures(60)
    one, *others = (kind(n_jobs=n_jobs).fit(images, y) for n_jobs in (None, 2, 7))
    for other in others:
        assert_array_equal(other.decision_function(images), one.decision_function(images))
        assert getattr(other, "n_iter_", 0) == getattr(one, "n_iter_", 0)


def test_the_unit_of_brightness_does_not_matter():
    images, y = textures()
    one, other = (RMKLRFE(tol=1e-8).fit(X, y).decision_function(X) for X in (images, 255 * images))
    assert_allclose(one, other, atol=1e-5)


def test_resize_in_a_pipeline_admits_other_sizes():
    images, y = textures(streak=1)
    with pytest.raises(ValueError, match="put Resize before"):
        RMKLRFE(n_rounds=0).fit(images, y).predict(images[:, 1:])
    pipeline = make_pipeline(Resize(40), RMKLRFE(n_rounds=0)).fit(images, y)
    assert pipeline.predict(images[:, 1:]).shape == y.shape
    with pytest.raises(ValueError, match="must hold images"):
        RMKLRFE().fit(images.reshape(15, 3, 40, 40), y[:15])


@pytest.mark.parametrize("kind", [RMKLRFE, MKLSVM, SingleKernelSVM])
def test_too_many_images_are_refused_before_any_is_read(kind):
    unreadable = np.broadcast_to(np.nan, (10**6, 40, 40))
    with pytest.raises(TooLargeError, match=r"1000000 images would need \d+\.\d GB"):
        kind().fit(unreadable, np.arange(10**6) % 2)


@pytest.mark.parametrize(
    ("features", "kernel"),
    [
        ("histogram", "linear"),
        ("histogram", "rbf"),
        ("histogram", "poly"),
        ("covariance", "linear"),
    ],
)
def test_single_kernel_baselines_are_plain_scikit_learn(features, kernel):
    images, y = textures(60)
    model = SingleKernelSVM(features=features, kernel=kernel).fit(images[:45], y[:45])
    X = LBP(24, 3, blocks=1, rotation_invariant=True, sqrt=False).transform(images)
    if features == "covariance":
        X = RegionCovariance().fit(images[:45]).transform(images)[:, *np.triu_indices(8)]
    X = StandardScaler().fit(X[:45]).transform(X) / np.sqrt(X.shape[1])
    svc = SVC(kernel=kernel, C=model.C_ * model._kernel.gain, gamma=model.gamma_, coef0=1)
    expected = svc.fit(X[:45], y[:45]).decision_function(X[45:])
    assert_allclose(model.decision_function(images[45:]), expected, atol=2e-3)


def test_ordinary_mkl_closes_its_duality_gap(monkeypatch):
    monkeypatch.setattr("fastsets.multikernel.solver._WEIGHT_TOL", 1e-6)
    X, y = np.random.default_rng(0).normal(size=(45, 4)), np.repeat([0, 1, 2], 15)
    settings = EnsembleSettings(sharing=0.0, max_solves=1000, tol=1e-8)
    _, solver = start_solver(X + y[:, None], y, None, settings, SimplexSolver)
    solver.fit(1.0)
    B = solver.svm.expand(np.eye(45))
    norms = solver.gains * np.einsum("ps,kst,pt->k", B, solver.kernels, B)
    assert solver.weights @ norms == pytest.approx(norms.max(), rel=1e-3)


def test_the_projection_removes_the_direction_that_varies_within_classes():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 15)
    diagonals = np.column_stack([y, -y, 0 * y]) + rng.normal(size=(30, 3)) * [0.01, 0.01, 3]
    axes = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    logs = (axes * diagonals[:, None]) @ axes.T
    U = learn_projection(neighbour_moments(logs, y, 3), 2)
    assert_allclose(U.T @ U, np.eye(2), atol=1e-12)
    assert_allclose(axes[:, 2] @ U, 0, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "protocol", "floor"),
    [
        ("brodatz", Fraction(0.7, n_classes=24), 0.95),
        ("weather", Fraction(0.7, per_class=125, n_splits=20), 0.89),
        ("car-logos", Fraction(0.7, n_splits=20), 0.93),
    ],
    ids=["brodatz", "weather", "logos"],
)
def test_accuracy_on_real_images(data_dir, name, protocol, floor):
    data = load_dataset(name, data_dir)
    splits = protocol.splits(data)
    scores = [RMKLRFE().fit(data.X[a], data.y[a]).score(data.X[b], data.y[b]) for a, b in splits]
    assert np.mean(scores) >= floor
