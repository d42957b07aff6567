"""RMKL-RFE on textures, weather, car logos and skins."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from fastsets.multikernel import MKLSVM, RMKLRFE, SingleKernelSVM, SPDProjection
from fastsets.multikernel.selection import C_GRID
from fastsets.studies import (
    Claim,
    Contrast,
    Fit,
    Fraction,
    Method,
    Plot,
    Published,
    Quick,
    Results,
    Study,
    Task,
    faster,
    more_accurate,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROPOSED, NO_ELIMINATION = "RMKL-RFE", "RMKL"
LOGOS, SKINS = "Logos (stand-in)", "Skins (stand-in)"
FORCED_ROUNDS = (0, 1, 2, 4, 6, 8, 11)


def forced_elimination(fit: Fit) -> dict[str, Any]:
    """Record the test accuracy after fixed numbers of rounds, at the chosen ``C``."""
    shares, accuracies = [], []
    for n_rounds in FORCED_ROUNDS:
        model = clone(fit.model).set_params(C=fit.model.C_, n_rounds=n_rounds)
        model.fit(fit.X_train, fit.y_train)
        shares.append(100 * model.support_.mean())
        accuracies.append(100 * model.score(fit.X_test, fit.y_test))
    return {
        "percent_kept": np.array(shares),
        "accuracy": np.array(accuracies),
        "weights": fit.model.weights_,
    }


def draw_features_kept(results: Results, figure: "Figure") -> None:
    """Draw test accuracy against the share of features that elimination leaves."""
    from fastsets.studies.reporting.plots import draw_band  # Matplotlib is slow to import.

    axes = figure.subplots()
    for task in results.tasks():
        shares = np.mean(results.recorded(PROPOSED, task, "percent_kept"), axis=0)
        accuracies = results.recorded(PROPOSED, task, "accuracy")
        draw_band(axes, shares, pd.DataFrame(accuracies), marker="o", label=task)
    axes.set(xlabel="Features kept (%)", ylabel="Accuracy (%)")
    axes.grid()
    axes.legend()


def draw_weights(results: Results, figure: "Figure") -> None:
    """Draw the mean weight of each kernel on each task."""
    axes, tasks = figure.subplots(), results.tasks()
    weights = np.array([np.mean(results.recorded(PROPOSED, t, "weights"), axis=0) for t in tasks])
    starts = weights.cumsum(axis=1) - weights
    for i, kernel in enumerate(["Linear", "Gaussian", "Cubic", "Riemannian"]):
        bars = axes.barh(tasks, weights[:, i], left=starts[:, i], label=kernel)
        axes.bar_label(bars, fmt="%.2f", label_type="center", color="white")
    axes.set(xlabel="Weight", xlim=(0, 1))
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=4)


def reaches_ninety(results: Results) -> Iterator[Contrast]:
    """Compare the accuracy with 90% on all tasks but the logos."""
    for task in results.tasks(["Brodatz", "Weather", SKINS]):
        yield Contrast(f"{PROPOSED} against 90%", results.accuracy(PROPOSED, task) - 90, task)


def logos_are_hardest(results: Results) -> Iterator[Contrast]:
    """Compare the accuracy on each other task with that on the logos."""
    for task in results.tasks(["Brodatz", "Weather", SKINS]):
        lead = results.accuracy(PROPOSED, task) - results.accuracy(PROPOSED, LOGOS)
        yield Contrast(f"{PROPOSED} on {task} against the logos", lead.dropna(), [task, LOGOS])


def control(name: str, estimator: Any, note: str) -> Method:
    """Declare a row that is not in the paper."""
    return Method(name, estimator, control=True, note=note)


STUDY = Study(
    "rmkl-rfe",
    "Riemannian multiple-kernel SVM with feature elimination",
    paper="A Multi Core Integrated Computer Vision Classification Method Based on Riemann Kernel",
    proposed=PROPOSED,
    tasks=[
        Task(
            "Brodatz",
            "brodatz",
            Fraction(0.7, n_classes=24),
            note="Tiles of one plate fall on both sides of a split, which flatters every method.",
        ),
        Task("Weather", "weather", Fraction(0.7, per_class=125)),
        Task(
            LOGOS,
            "car-logos",
            Fraction(0.7),
            note="Stands in for the paper's three-brand ABVBN set, which is unavailable.",
        ),
        Task(
            SKINS,
            "brodatz-skins",
            Fraction(0.7),
            note="Stands in for the paper's animal skins, which are unavailable.",
        ),
    ],
    methods=[
        Method(
            "Linear-SVM",
            SingleKernelSVM(features="histogram", kernel="linear"),
            note="On the LBP histogram.",
        ),
        Method(
            "Gaussian-SVM",
            SingleKernelSVM(features="histogram", kernel="rbf"),
            note="On the LBP histogram.",
        ),
        Method(
            "Poly-SVM",
            SingleKernelSVM(features="histogram", kernel="poly"),
            note="Cubic, on the LBP histogram.",
        ),
        Method(
            "COV-SVM",
            SingleKernelSVM(features="covariance", kernel="linear"),
            note="Linear, on the entries of the region covariance.",
        ),
        Method(
            "SPD-projection",
            SPDProjection(),
            note="Stands in for the paper's SPDMPL, which could not be identified.",
        ),
        Method(
            "MKL-SVM",
            MKLSVM(features="histogram"),
            note="Ordinary MKL on three kernels of the LBP histogram.",
        ),
        Method(PROPOSED, RMKLRFE(C=C_GRID), record=forced_elimination),
        control(NO_ELIMINATION, RMKLRFE(C=C_GRID, n_rounds=0), "RMKL-RFE without elimination."),
        control(
            "RMKL-unshared",
            RMKLRFE(C=C_GRID, n_rounds=0, sharing=0),
            "RMKL without the shared coefficients.",
        ),
        control(
            "RMKL-uniform", RMKLRFE(C=C_GRID, n_rounds=0, max_solves=1), "RMKL with equal weights."
        ),
        control(
            "RMKL-logeuclid",
            RMKLRFE(C=C_GRID, n_rounds=0, metric="logeuclid"),
            "RMKL with log-Euclidean tangent vectors.",
        ),
        control("Joint-MKL", MKLSVM(features="joint"), "Ordinary MKL on RMKL's four kernels."),
        control(
            "Joint-SVM", SingleKernelSVM(features="joint"), "A Gaussian SVM on RMKL's features."
        ),
        control(
            "Riemann-SVM",
            SingleKernelSVM(features="tangent", kernel="linear"),
            "An SVM on the Riemannian kernel alone.",
        ),
        control("Pixel-SVM", SingleKernelSVM(features="pixels"), "A Gaussian SVM on grey levels."),
    ],
    plots=[
        Plot(
            "features-kept",
            "Accuracy of RMKL-RFE when elimination is forced. Bands are one standard deviation.",
            draw_features_kept,
        ),
        Plot("weights", "Kernel weights of RMKL-RFE, averaged over the splits.", draw_weights),
    ],
    published=[
        Published(
            "The paper's text",
            {LOGOS: {PROPOSED: 80.1}},
            note="Measured on the paper's own logo set, so it is not comparable.",
        )
    ],
    claims=[
        Claim("RMKL-RFE is more accurate than six baselines on each set.", more_accurate(PROPOSED)),
        Claim("RMKL-RFE reaches 90% on every set but the logos.", reaches_ninety),
        Claim("RMKL-RFE is least accurate on the logos.", logos_are_hardest),
        Claim(
            "Adding the Riemannian features improves on traditional multiple kernel learning.",
            more_accurate("Joint-MKL", "MKL-SVM"),
        ),
        Claim(
            "The shared-parameter ensemble improves on ordinary MKL with the same kernels.",
            more_accurate(NO_ELIMINATION, "Joint-MKL"),
        ),
        Claim("Feature elimination raises accuracy.", more_accurate(PROPOSED, NO_ELIMINATION)),
        Claim("Elimination speeds up training.", faster(PROPOSED, NO_ELIMINATION, phase="train")),
        Claim("Elimination speeds up testing.", faster(PROPOSED, NO_ELIMINATION, phase="test")),
    ],
    notes=[
        "The paper's table was unavailable. Its text gives 90.45 as the best mean accuracy without "
        "naming the set, and states no splits; the 70/30 splits here are ours.",
        "The paper's baselines see only part of what RMKL-RFE sees, and those on the histogram see "
        "no colour. Joint-MKL and Joint-SVM get the same features as RMKL-RFE: their rows show how "
        "much of its lead comes from the features, and how much from the classifier.",
        "Every method tunes itself on the same three folds of the training images. Its training "
        "time includes that search, and both times include resizing and describing the images.",
    ],
    quick=Quick(tasks=["Weather", LOGOS]),
    workload="Weather",
    bench=["Gaussian-SVM", "COV-SVM", PROPOSED],
)
