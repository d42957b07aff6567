import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning

from fastsets import match_sets, set_distances
from fastsets._core.arrays import unit_rows
from fastsets.errors import TooLargeError

DIGITS = unit_rows(load_digits().data)
SPACES = ["euclidean", "spd", "grassmann"]
PROMISED = {"rtol": 2e-4, "atol": 1e-4}
pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def clarabel_distance(X, Y, groups, other_groups, alpha, other_alpha=None):
    a, b = cp.Variable(len(X)), cp.Variable(len(Y))
    sides = [(a, groups, alpha), (b, other_groups, alpha if other_alpha is None else other_alpha)]
    penalty = sum(
        weight * np.sum(labels == g) * cp.norm(z[np.flatnonzero(labels == g)])
        for z, labels, weight in sides
        for g in np.unique(labels)
    )
    objective = cp.Minimize(cp.sum_squares(a @ X - b @ Y) / 2 + penalty)
    cp.Problem(objective, [cp.sum(a) == 1, cp.sum(b) == 1]).solve(
        cp.CLARABEL, tol_gap_abs=1e-10, tol_gap_rel=1e-10
    )
    return np.linalg.norm(a.value @ X - b.value @ Y)


def digit_sets(lengths, seed=0):
    rng = np.random.default_rng(seed)
    return [DIGITS[rng.choice(len(DIGITS), n, replace=False)] for n in lengths]


def random_groups(sets, count, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.integers(count, size=len(images)) * 3 - 2 for images in sets]


RNG = np.random.default_rng(0)
COLLECTIONS = {
    "ragged": digit_sets([1, 2, 17, 55]),
    "longer than wide": [unit_rows(RNG.normal(size=(n, 5)) + 1) for n in (9, 30, 14)],
    "overlapping": [DIGITS[:20], DIGITS[10:30], DIGITS[5:12]],
    "repeated frames": [DIGITS[[0, 0, 0]], DIGITS[[1, 2, 1, 2, 3]], np.zeros((3, 64)), DIGITS[:4]],
}


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("name", COLLECTIONS)
@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("alpha", [1e-5, 1e-3, 1e-1, 10.0])
def test_euclidean_distances_agree_with_clarabel(name, count, alpha):
    sets = COLLECTIONS[name]
    groups = random_groups(sets, count)
    found = set_distances(sets, groups=groups, alpha=alpha)
    for i, j in zip(*np.triu_indices(len(sets), 1), strict=True):
        expected = clarabel_distance(sets[i], sets[j], groups[i], groups[j], alpha)
        assert_allclose(found[i, j], expected, **PROMISED)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("alpha", [1e-3, 1e-2, 1e-1])
def test_real_sets_agree_with_clarabel(unfetched, alpha):
    images = np.load(unfetched("sets/eth80_20.npz"))["images"].reshape(3280, -1)
    sets = np.split(unit_rows(images.astype(float)), 80)
    for i, j in [(0, 1), (3, 44), (21, 62)]:
        match = match_sets(sets[i], sets[j], alpha=alpha, n_substructures=4)
        found = set_distances([sets[i]], [sets[j]], alpha=alpha, n_substructures=4)
        expected = clarabel_distance(sets[i], sets[j], match.groups, match.other_groups, alpha)
        assert_allclose([found[0, 0], match.distance], expected, **PROMISED)


def test_each_side_has_its_own_penalty():
    sets = digit_sets([12, 20])
    groups = random_groups(sets, 3)
    found = set_distances(sets, groups=groups, alpha=1e-3, other_alpha=0.05)
    for i, j in [(0, 1), (1, 0)]:
        expected = clarabel_distance(sets[i], sets[j], groups[i], groups[j], 1e-3, 0.05)
        assert_allclose(found[i, j], expected, **PROMISED)


def test_the_extreme_penalties_give_affine_hulls_and_means():
    X, Y = digit_sets([6, 9])
    directions = np.vstack([X[1:] - X[0], Y[1:] - Y[0]]).T
    affine = np.sqrt(np.linalg.lstsq(directions, X[0] - Y[0])[1][0])
    for alpha in [0, 1e-30]:
        assert_allclose(set_distances([X], [Y], alpha=alpha), affine, **PROMISED)
    for alpha in [1e6, 1e200]:
        between_means = np.linalg.norm(X.mean(axis=0) - Y.mean(axis=0))
        assert_allclose(set_distances([X], [Y], alpha=alpha), between_means, **PROMISED)


@pytest.mark.parametrize("width", [3, 7])
def test_without_a_penalty_sets_of_dependent_images_give_their_affine_hulls(width):
    rng = np.random.default_rng(0)
    sets = [rng.normal(size=(n, width)) for n in [1, 2, 3, 4, 5, 6, 9, 17, 30] * 3]
    found = set_distances(sets, alpha=0)
    for i, j in zip(*np.triu_indices(len(sets), 1), strict=True):
        directions = np.vstack([sets[i] - sets[i][0], sets[j] - sets[j][0]]).T
        gap = sets[i][0] - sets[j][0]
        expected = np.linalg.norm(gap - directions @ np.linalg.lstsq(directions, gap)[0])
        assert_allclose(found[i, j], expected, **PROMISED)


def dense_embedding(images, space):
    if space == "grassmann":
        basis = np.linalg.svd(images, full_matrices=False)[2][:5]
        return (basis.T @ basis).ravel()
    centred = images - images.mean(axis=0)
    scatter = centred.T @ centred
    values, vectors = np.linalg.eigh(scatter / (scatter.trace() or 1) + 1e-3 * np.eye(len(scatter)))
    return (vectors * np.log(values) @ vectors.T).ravel()


@pytest.mark.parametrize("space", ["spd", "grassmann"])
def test_manifold_distances_agree_with_the_dense_formulas(space):
    sets = digit_sets([1, 3, 20, 90])
    points = np.array([dense_embedding(images, space) for images in sets])
    expected = np.linalg.norm(points[:, None] - points, axis=2)
    assert_allclose(set_distances(sets, space=space), expected, atol=1e-6)

    groups = random_groups(sets, 4)
    atoms = [
        np.array([dense_embedding(images[labels == g], space) for g in np.unique(labels)])
        - points[0]
        for images, labels in zip(sets, groups, strict=True)
    ]
    found = set_distances(sets, space=space, groups=groups, alpha=1e-2)
    for i, j in [(0, 2), (1, 3), (2, 3)]:
        singles = np.arange(len(atoms[i])), np.arange(len(atoms[j]))
        assert_allclose(
            found[i, j], clarabel_distance(atoms[i], atoms[j], *singles, 1e-2), **PROMISED
        )


@given(st.integers(2, 12), st.integers(2, 12), st.integers(0, 99))
def test_spd_distances_agree_with_dense_logarithms_at_any_rank(n_images, width, seed):
    sets = np.random.default_rng(seed).normal(size=(2, n_images, width))
    expected = np.linalg.norm(dense_embedding(sets[0], "spd") - dense_embedding(sets[1], "spd"))
    assert_allclose(set_distances(sets, space="spd")[0, 1], expected, atol=1e-8)


def test_a_spread_of_rounding_error_is_no_spread():
    frame = np.random.default_rng(0).uniform(size=9)
    sets = [np.tile(frame, (7, 1)), np.array([frame, frame * 3 / 3, frame / 7 * 7]), [0 * frame]]
    assert not set_distances(sets, space="spd").any()


@given(
    st.lists(st.integers(1, 25), min_size=2, max_size=4),
    st.sampled_from(SPACES),
    st.integers(1, 5),
    st.integers(0, 99),
)
def test_a_distance_depends_on_its_two_sets_alone(lengths, space, count, seed):
    sets = digit_sets(lengths, seed)
    options = {"space": space, "n_substructures": count}
    together = set_distances(sets, **options)
    assert_array_equal(together, together.T)
    assert not together.diagonal().any()
    assert_allclose(set_distances(sets[::-1], sets[1:], **options), together[::-1, 1:], **PROMISED)


@given(st.sampled_from([1e-40, 1e-3, 255.0, 1e40]), st.integers(0, 99))
def test_euclidean_distances_follow_shifts_and_scales(scale, seed):
    sets = digit_sets([5, 12, 8], seed)
    moved = [(images + 1e6) * scale for images in sets]
    found = set_distances(moved, alpha=1e-2 * scale**2, n_substructures=2)
    assert_allclose(found / scale, set_distances(sets, alpha=1e-2, n_substructures=2), **PROMISED)


@pytest.mark.parametrize("space", SPACES)
def test_many_tiles_and_any_workers_give_one_result(space):
    sets = digit_sets(np.random.default_rng(0).integers(4, 9, 260))
    options = {"space": space, "groups": [np.arange(len(s)) % 5 for s in sets], "alpha": 1e-2}
    whole = set_distances(sets, **options)
    assert_array_equal(set_distances(sets, n_jobs=2, **options), whole)
    options["groups"] = options["groups"][::37]
    assert_allclose(set_distances(sets[::37], **options), whole[::37, ::37], **PROMISED)


def test_a_match_gives_the_weights_of_the_distance():
    X, Y = digit_sets([24, 30])
    match = match_sets(X, Y, n_substructures=4, alpha=0.1)
    assert_allclose(
        np.linalg.norm(match.weights @ X - match.other_weights @ Y), match.distance, 1e-4
    )
    assert_allclose([match.weights.sum(), match.other_group_weights.sum()], 1)
    assert 0 < np.count_nonzero(match.group_weights) < 4


@pytest.mark.parametrize("space", ["spd", "grassmann"])
def test_a_manifold_match_finds_the_shared_substructure(space):
    shared, first, second = digit_sets([6, 7, 8])
    match = match_sets(
        np.vstack([first, shared]),
        np.vstack([shared, second]),
        space=space,
        groups=np.repeat([0, 1], [7, 6]),
        other_groups=np.repeat([0, 1], [6, 8]),
    )
    assert_allclose([match.group_weights, match.other_group_weights], [[0, 1], [1, 0]], atol=1e-4)


def test_the_iteration_cap_gives_one_warning_with_the_count():
    with pytest.warns(ConvergenceWarning, match="6 of 6 .*max_iter") as caught:
        set_distances(digit_sets([9, 9]), digit_sets([9, 9, 9], 1), max_iter=1)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": "fusion"}, "space .*'fusion'"),
        ({"alpha": -1}, "alpha .*-1"),
        ({"n_substructures": 0}, "n_substructures .*0"),
        ({"n_jobs": 0}, "n_jobs .*0"),
        ({"groups": [[0, 0, 0]]}, "groups .*2 sets"),
        ({"groups": [[0, 0, 0], [0, 1]]}, r"groups\[1\] must be 4 integers"),
        ({"others": [np.ones((2, 5))]}, "Set 0 of others has 5 features, expected 64"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        set_distances(digit_sets([3, 4]), **options)


def test_a_set_too_long_for_memory_is_refused():
    with pytest.raises(TooLargeError, match=r"2000000 images would need .* GB"):
        set_distances([np.zeros((2_000_000, 1))])
