"""RMKL-RFE on textures, weather, car logos and skins."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from fastsets.multikernel import MKLSVM, RMKLRFE, SingleKernelSVM, SPDProjection
from fastsets.multikernel.selection import C_GRID
from fastsets.studies import (
    Ablation,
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
    helps,
    more_accurate,
    reaches,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROPOSED, NO_ELIMINATION = "RMKL-RFE", "RMKL"
PAPER, PAPER_UNPRUNED = "RMKL-RFE (paper)", "RMKL (paper)"
BASELINES = ["Linear-SVM", "Gaussian-SVM", "Poly-SVM", "COV-SVM", "SPD-projection", "MKL-SVM"]
LOGOS, SKINS = "Logos (substitute)", "Skins (substitute)"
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


def kernel_weights(fit: Fit) -> dict[str, Any]:
    """Record the weight of each kernel."""
    return {"weights": fit.model.weights_}


def draw_features_kept(results: Results, figure: Figure) -> None:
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


def draw_weights(results: Results, figure: Figure) -> None:
    """Draw the mean weight of each kernel on each task."""
    tasks = results.tasks()
    figure.set_figheight(1.4 + 0.45 * len(tasks))
    for axes, method in zip(figure.subplots(2, sharex=True), [PAPER, PROPOSED], strict=True):
        weights = np.array([np.mean(results.recorded(method, t, "weights"), axis=0) for t in tasks])
        starts = weights.cumsum(axis=1) - weights
        for i, kernel in enumerate(["Linear", "Gaussian", "Cubic", "Riemannian"]):
            bars = axes.barh(tasks, weights[:, i], left=starts[:, i], label=kernel)
            labels = [f"{weight:.2f}" if weight > 0.12 else "" for weight in weights[:, i]]
            axes.bar_label(bars, labels, label_type="center", color="white", size=7)
        axes.set(title=results.label(method), xlim=(0, 1))
        axes.invert_yaxis()
    axes.set_xlabel("Weight")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)


def logos_are_hardest(results: Results) -> Iterator[Contrast]:
    """Compare the accuracy on each other task with that on the logos."""
    for task in results.tasks(["Brodatz", "Weather", SKINS]):
        lead = results.accuracy(PAPER, task) - results.accuracy(PAPER, LOGOS)
        yield Contrast(f"{PAPER} on {task} against the logos", lead.dropna(), [task, LOGOS])


def what_the_channels_give(results: Results) -> str:
    """Set the paper's method beside a plain SVM, without and with the covariance's channels."""

    def mean(method: str) -> str:
        splits = [results.accuracy(method, task) for task in results.tasks()]
        return f"{np.mean([each.mean() for each in splits]):.1f}%"

    return (
        f"A plain Gaussian SVM scores {mean('Gaussian-SVM')} on the LBP histogram, and "
        f"{mean('Entries-SVM')} when it also gets the covariance's raw entries, against "
        f"{mean(PAPER)} for the paper's method."
    )


def control(name: str, estimator: Any, note: str) -> Method:
    """Declare a row with a part switched off, or a plain rival."""
    return Method(name, estimator, variant="control", note=note)


def baseline(name: str, estimator: Any, note: str) -> Method:
    """Declare one of the paper's rivals."""
    return Method(name, estimator, variant="paper", note=note)


ours = partial(Ablation, source="fastsets", of=PROPOSED, n_splits=3)

STUDY = Study(
    "rmkl-rfe",
    "Riemannian multiple-kernel SVM with feature elimination",
    paper='"A Multi Core Integrated Computer Vision Classification Method Based on Riemann Kernel" '
    "(in Chinese). Our copy names no authors",
    proposed=PROPOSED,
    tasks=[
        Task(
            "Brodatz",
            "brodatz",
            Fraction(0.7, n_classes=24),
            note="Tiles of one plate fall on both sides of a split, which flatters every method.",
        ),
        Task(
            "Weather",
            "weather",
            Fraction(0.7, per_class=125),
            note="`fastsets fetch` removes the photographs that repeat, so that no copy of a "
            "training image is tested.",
        ),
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
            note="Tiles of eight Brodatz plates stand in for the paper's animal skins, which are "
            "unavailable. Tiles of one plate fall on both sides of a split.",
        ),
    ],
    methods=[
        baseline(
            "Linear-SVM", SingleKernelSVM.as_published(kernel="linear"), "On the LBP histogram."
        ),
        baseline("Gaussian-SVM", SingleKernelSVM.as_published(), "On the LBP histogram."),
        baseline(
            "Poly-SVM", SingleKernelSVM.as_published(kernel="poly"), "Cubic, on the LBP histogram."
        ),
        baseline(
            "COV-SVM",
            SingleKernelSVM.as_published(features="covariance", kernel="linear"),
            "Linear, on the entries of the region covariance.",
        ),
        Method(
            "SPD-projection",
            SPDProjection(),
            variant="fastsets",
            note="Our substitute for the paper's SPDMPL, which could not be identified.",
        ),
        baseline(
            "MKL-SVM", MKLSVM.as_published(), "Ordinary MKL on three kernels of the LBP histogram."
        ),
        Method(
            PAPER,
            RMKLRFE.as_published(C=C_GRID),
            variant="paper",
            family=PROPOSED,
            record=kernel_weights,
            note="The printed objective on MKL-SVM's three kernels and the Riemannian one, with "
            "features ranked by deleting them.",
        ),
        Method(
            PROPOSED,
            RMKLRFE(C=C_GRID),
            variant="fastsets",
            record=forced_elimination,
            note="Our defaults, with C tuned like the others'.",
        ),
        Method(
            PAPER_UNPRUNED,
            RMKLRFE.as_published(C=C_GRID, n_rounds=0),
            variant="control",
            label="RMKL, paper's objective (control)",
            note="The paper's method without elimination.",
        ),
        control(
            "Riemann-MKL",
            MKLSVM.as_published(features="separate"),
            "Ordinary MKL on the paper's four kernels.",
        ),
        control(
            "Entries-SVM",
            SingleKernelSVM(features="entries"),
            "A Gaussian SVM on the LBP histogram and the covariance's entries: the same channels "
            "as RMKL-RFE, and no geometry.",
        ),
        Method(
            NO_ELIMINATION,
            RMKLRFE(C=C_GRID, n_rounds=0),
            variant="control",
            label="RMKL, our objective (control)",
            note="Our RMKL-RFE without elimination. The next three rows start from it.",
        ),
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
    ablations=[
        Ablation("elimination", "paper", of=PAPER, off=PAPER_UNPRUNED),
        Ablation("the shared coefficients", "paper", of=PAPER_UNPRUNED, off={"sharing": 0}),
        Ablation("learned weights", "paper", of=PAPER_UNPRUNED, off={"max_solves": 1}),
        Ablation(
            "the Riemannian kernel with its channels", "paper", of="Riemann-MKL", off="MKL-SVM"
        ),
        Ablation("the tangent map", "paper", of="Joint-SVM", off="Entries-SVM"),
        Ablation("elimination", "paper", of=PROPOSED, off=NO_ELIMINATION),
        Ablation("the shared coefficients", "paper", of=NO_ELIMINATION, off="RMKL-unshared"),
        Ablation("learned weights", "paper", of=NO_ELIMINATION, off="RMKL-uniform"),
        Ablation("the Riemannian mean", "paper", of=NO_ELIMINATION, off="RMKL-logeuclid"),
        ours("tangent coordinates in every kernel", off={"joint": False}),
        ours("the pull towards even weights", off={"evenness": 0.0, "max_solves": 30}),
        ours("a weaker shared term", off={"sharing": "n_samples"}),
        ours("ranking by the derivative", off={"ranking": "deletion"}, n_splits=2),
    ],
    plots=[
        Plot(
            "features-kept",
            "Our RMKL-RFE's accuracy under forced elimination. Bands are one standard deviation.",
            draw_features_kept,
        ),
        Plot("weights", "Kernel weights of RMKL-RFE, averaged over the splits.", draw_weights),
    ],
    published=[
        Published(
            "The paper's text",
            {LOGOS: {PAPER: 80.1}},
            note="Measured on the paper's own logo set, so it is not comparable.",
        )
    ],
    claims=[
        Claim(
            "RMKL-RFE is more accurate than six baselines on each set.",
            more_accurate(PAPER, BASELINES),
            topic="the lead over all six baselines",
        ),
        Claim(
            "RMKL-RFE reaches 90% on every set but the logos.",
            reaches(PAPER, 90, on=["Brodatz", "Weather", SKINS]),
            topic="90% on all but the logos",
        ),
        Claim(
            "RMKL-RFE is least accurate on the logos.",
            logos_are_hardest,
            topic="the logos being hardest",
        ),
        Claim(
            "Adding the Riemannian kernel improves on traditional multiple kernel learning.",
            more_accurate(PAPER_UNPRUNED, "MKL-SVM"),
            topic="the lead over MKL on LBP alone",
        ),
        Claim(
            "The shared-parameter ensemble improves on ordinary MKL with the same kernels.",
            more_accurate(PAPER_UNPRUNED, "Riemann-MKL"),
            topic="the gain from the ensemble",
        ),
        Claim(
            "Feature elimination raises accuracy.",
            helps("elimination", PAPER),
            topic="the gain from elimination",
        ),
        Claim(
            "Elimination speeds up training.",
            faster(PAPER, PAPER_UNPRUNED, phase="train"),
            topic="faster training",
        ),
        Claim(
            "Elimination speeds up testing.",
            faster(PAPER, PAPER_UNPRUNED, phase="test"),
            topic="faster testing",
        ),
        Claim(
            "The paper's method is more accurate than a Gaussian SVM on the same channels.",
            more_accurate(PAPER, "Entries-SVM", pooled=True),
            source="fastsets",
        ),
        Claim(
            "Our defaults are more accurate than the paper's method.",
            more_accurate(PROPOSED, PAPER, pooled=True),
            source="fastsets",
        ),
        Claim(
            "Our defaults are more accurate than ordinary MKL on the same kernels.",
            more_accurate(PROPOSED, "Joint-MKL", pooled=True),
            source="fastsets",
        ),
    ],
    summary=[what_the_channels_give],
    notes=[
        "The paper's table was unavailable. Its text gives 90.45 as the best mean accuracy without "
        "naming the set, and states no splits; the 70/30 splits here are ours.",
        "The paper names no channels for the covariance; position, gradients, LBP codes and "
        "colour are our choice in both variants. The baselines on the histogram see none of them "
        "but the codes, so a lead over those is no evidence for the geometry or the classifier. "
        "Entries-SVM, Joint-SVM, Riemann-MKL and Joint-MKL get the same channels.",
        "Every method tunes itself on the same three folds of the training images. Its training "
        "time includes that search, and both times include resizing and describing the images.",
    ],
    quick=Quick(tasks=["Weather", LOGOS]),
    workload="Weather",
    bench=["Gaussian-SVM", "COV-SVM", PROPOSED],
)
