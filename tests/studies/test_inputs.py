import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fastsets import CDL, HOG
from fastsets.base import SetClassifier
from fastsets.datasets import digit_sets
from fastsets.errors import InputError
from fastsets.studies import Method, PerClass, compare
from fastsets.studies.inputs import input_kind


class Silent(ClassifierMixin, BaseEstimator):
    """Tells classes apart by the spread of a set, which its mean does not show."""

    def __init__(self, estimator=None):
        self.estimator = estimator

    def fit(self, X, y):
        self.spreads_, self.labels_ = np.array([np.std(each, axis=0).mean() for each in X]), y
        return self

    def predict(self, X):
        spreads = np.array([np.std(each, axis=0).mean() for each in X])
        return self.labels_[np.abs(spreads[:, None] - self.spreads_).argmin(axis=1)]


class Tagged(Silent):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class OwnFit(RidgeClassifier):
    def fit(self, X, y):
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("estimator", "of_sets", "of_images"),
    [
        (RidgeClassifier(), "vectors", "vectors"),
        (Silent(), "sets", "vectors"),
        (Silent(RidgeClassifier()), "sets", "vectors"),
        (OwnFit(), "sets", "vectors"),
        (Tagged(), "sets", "images"),
        (make_pipeline(StandardScaler(), Silent()), "vectors", "vectors"),
        (make_pipeline(HOG(), RidgeClassifier()), "images", "images"),
        (GridSearchCV(Silent(), {}), "sets", "vectors"),
        (GridSearchCV(RidgeClassifier(), {}), "vectors", "vectors"),
        (VotingClassifier([("cdl", CDL())]), "sets", "sets"),
    ],
)
def test_only_a_known_classifier_of_vectors_gets_means(estimator, of_sets, of_images):
    kinds = [input_kind(Method("", estimator), offered) for offered in ("sets", "images")]
    assert kinds == [of_sets, of_images]


def test_a_plain_classifier_of_sets_gets_sets_and_the_runs_say_who_got_means():
    rng, y = np.random.default_rng(0), np.arange(20) % 2
    sets = [(1 + 3 * label) * rng.standard_normal((30, 4)) for label in y]
    sets = [each - each.mean(axis=0) + rng.standard_normal(4) for each in sets]
    runs = compare(sets, y, [Silent(), RidgeClassifier()], verbose=False).runs
    assert runs["mean_images"].tolist() == [0, 1] * 5
    assert runs["accuracy"][::2].tolist() == [1] * 5


def test_a_silent_classifier_of_vectors_is_told_what_to_declare():
    methods = [OwnFit(), Method("Declared", OwnFit(), takes="vectors"), RidgeClassifier()]
    data, protocol = digit_sets(4, size=6, n_classes=3), PerClass(2, n_splits=1)
    runs = compare(data, methods=methods, protocol=protocol, verbose=False).runs
    assert "takes='vectors'" in runs["error"][0]
    assert runs["accuracy"][1] == runs["accuracy"][2]


def test_a_subclass_needs_no_rules():
    class Mine(SetClassifier):
        def __init__(self, power=2, n_jobs=None):
            self.power, self.n_jobs = power, n_jobs

        def _fit(self, sets, labels):
            self.centres_ = np.array([each.mean() for each in sets])

        def _scores(self, sets):
            return -(np.abs([each.mean() - self.centres_ for each in sets]) ** self.power)

    sets = [np.zeros((2, 3)), np.ones((4, 3))]
    assert Mine().fit(sets, ["a", "b"]).predict(sets).tolist() == ["a", "b"]
    with pytest.raises(InputError, match="n_jobs"):
        Mine(n_jobs=0).fit(sets, ["a", "b"])
