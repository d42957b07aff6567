"""The paper's figures of the objective and of similar codes, and what runs record for them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastsets._core.arrays import unit_rows
from fastsets.studies import Fit, NotRunError, Plot, Results
from fastsets.studies.papers.ka_tsc.tasks import BASELINES, OURS, PAPER, PICTURED, SWEPT
from fastsets.transfer import KATSC
from fastsets.typing import Ints

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURED_METHODS = (*BASELINES, PAPER)
_N_PICTURED, _N_SIMILAR = 100, 10


def _similar_pairs(fit: Fit) -> Ints:
    """Return each picked row's most similar codes, for rows of both domains in class order."""
    picked = [
        offset + np.argsort(y, stable=True)[np.linspace(0, len(y) - 1, _N_PICTURED, dtype=int)]
        for offset, y in [(0, fit.y_train), (len(fit.y_train), fit.y_test)]
    ]
    codes = unit_rows(fit.model.codes_[np.concatenate(picked)])
    similarity = codes @ codes.T - 2.0 * np.eye(len(codes))
    return np.argsort(-similarity, axis=1)[:, :_N_SIMILAR]


def record(fit: Fit) -> dict[str, Any]:
    """Record the objective, the capped beta and, on one task, which codes are similar."""
    recorded = {"objective": fit.model.objective_}
    if isinstance(fit.model, KATSC):
        recorded["beta"] = fit.model.beta_
    if fit.task == PICTURED:
        similar = _similar_pairs(fit)
        is_source = np.arange(len(similar)) < _N_PICTURED
        recorded["crossing"] = 100 * np.mean(is_source[similar] != is_source[:, None])
        if fit.split == 0:
            recorded["similar"] = similar
    return recorded


def _draw_similarity(results: Results, figure: Figure) -> None:
    figure.set_figheight(4.2)
    for axes, method in zip(figure.subplots(2, 2).flat, _PICTURED_METHODS, strict=True):
        similar = results.recorded(method, PICTURED, "similar")[0]
        crossing = results.recorded(method, PICTURED, "crossing")[0]
        axes.plot(
            similar.ravel(), np.repeat(np.arange(len(similar)), _N_SIMILAR), "s", ms=0.7, mew=0
        )
        axes.axhline(_N_PICTURED - 0.5, color="grey", linewidth=0.8)
        axes.axvline(_N_PICTURED - 0.5, color="grey", linewidth=0.8)
        middles, ends = [0.5 * _N_PICTURED, 1.5 * _N_PICTURED], (-1, len(similar))
        axes.set_xticks(middles, ["source", "target"])
        axes.set_yticks(middles, ["source", "target"], rotation=90, va="center")
        title = f"{results.label(method)}\n{crossing:.0f}% across domains"
        axes.set(title=title, xlim=ends, ylim=ends[::-1])
        axes.set_aspect("equal")
        axes.grid(False)


def _draw_objective(results: Results, figure: Figure) -> None:
    tasks = results.tasks(SWEPT)
    if not tasks:
        raise NotRunError("None of the pictured tasks was run.")
    figure.set_figheight(0.4 + 1.4 * len(tasks))
    panels = figure.subplots(len(tasks), 2, squeeze=False, sharex=True)
    for column, method, skipped in zip(panels.T, (PAPER, OURS), (1, 0), strict=True):
        for axes, task in zip(column, tasks, strict=True):
            for history in results.recorded(method, task, "objective"):
                axes.plot(np.arange(skipped, len(history)) + 1, history[skipped:], marker=".")
            axes.set_title(f"{results.label(method)}\n{task}")
    axes.locator_params("x", integer=True)
    figure.supxlabel("Iteration", size="medium")
    figure.supylabel("Objective", size="medium")


PLOTS = [
    Plot(
        "objective",
        "The objective after each iteration, for each seed. At the paper's values the first "
        "iteration has no pseudo-labels and so lacks terms; it is left out.",
        _draw_objective,
    ),
    Plot(
        "code-similarity",
        f"Similar codes among {_N_PICTURED} Caltech and {_N_PICTURED} DSLR images in class "
        f"order. Each row marks the {_N_SIMILAR} images whose codes have the largest cosine "
        "with its own. Domains that mix fully have about 50% of the marks across them.",
        _draw_similarity,
    ),
]
