import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier

from fastsets.studies import (
    Claim,
    Method,
    PerClass,
    Plot,
    Published,
    Quick,
    Study,
    Sweep,
    Task,
    best_where,
    faster,
    more_accurate,
)


def draw_norms(results, figure):
    figure.add_subplot().plot(np.mean(results.recorded("Ridge", "Few", "norms"), axis=0))


@pytest.fixture(scope="session")
def toy_study():
    """A study that uses every part of a declaration, with scikit-learn's classifiers."""
    return Study(
        "toy",
        "A toy study",
        proposed="Ridge",
        tasks=[
            Task("Few", "orl", PerClass(3, n_splits=4), features=[lambda X: X[:, ::4, ::4] / 255]),
            Task("More", "orl", PerClass(6, n_splits=4), features=[lambda X: X[:, ::4, ::4] / 255]),
            Task("Private", "ar", PerClass(2), optional=True),
        ],
        methods=[
            Method(
                "Ridge",
                RidgeClassifier(),
                record=lambda fit: {"norms": np.linalg.norm(fit.model.coef_, axis=1)},
            ),
            Method("Guess", DummyClassifier(strategy="uniform"), max_splits=3),
            Method("NN", KNeighborsClassifier(1), tasks=["More"], control=True),
        ],
        sweeps=[
            Sweep(
                "k",
                "Neighbours.",
                methods=["NN"],
                tasks=["More"],
                grid={"n_neighbors": [1, 2, 3, 60]},
            ),
            Sweep(
                "both",
                "Two parameters.",
                methods=["Ridge"],
                tasks=["Few"],
                grid={"alpha": [1e-5, 1.0], "fit_intercept": [False, True]},
                n_splits=1,
            ),
        ],
        plots=[Plot("norms", "Lengths of the weights.", draw_norms)],
        published=[Published("A source", {"Few": {"Ridge": (80.5, 1.25), "Theirs": 99.0}})],
        claims=[
            Claim("Ridge is best.", more_accurate("Ridge")),
            Claim("Guessing is best.", more_accurate("Guess", "Ridge", on="More")),
            Claim("Few neighbours suit.", best_where("k", lambda k: k < 10)),
            Claim("Ridge is fast on private data.", faster("Ridge", on="Private")),
        ],
        quick=Quick(tasks=["More"], max_test=10),
    )
