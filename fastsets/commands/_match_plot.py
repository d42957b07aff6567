"""The plot of ``fastsets classify``: which images of a query met which of a training set."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure, SubFigure

from fastsets.datasets import Dataset
from fastsets.sets.dsrid.classifier import DSRID
from fastsets.studies.escaping import plot_text
from fastsets.typing import Array, Floats

MOST_QUERIES = 12
_MOST_IMAGES = 5
# With one group a set, the weights would be spread over all its images.
_N_GROUPS = 10


def _short(text: object, length: int) -> str:
    text = str(text)
    return plot_text(
        text if len(text) <= length else f"\N{HORIZONTAL ELLIPSIS}{text[1 - length :]}"
    )


def _draw_set(panel: SubFigure, title: str, data: Dataset, index: int, weights: Floats) -> None:
    """Show the images of largest weight; for feature vectors, a bar for each."""
    images = data.X[index]
    names = np.arange(1, len(images) + 1) if data.frame_names is None else data.frame_names[index]
    best = [
        row for row in np.argsort(-weights)[:_MOST_IMAGES] if weights[row] > weights.max() / 100
    ]
    captions = [_short(str(names[row]).rpartition("/")[2].rsplit(".", 1)[0], 15) for row in best]
    panel.suptitle(title, x=0.02, ha="left", fontsize=9)
    if images.ndim == 2:
        axes = panel.add_axes((0.02, 0.2, 0.94, 0.6))
        axes.bar_label(axes.bar(range(len(best)), weights[best]), fmt="%.2f", fontsize=7)
        axes.set_xticks(range(len(best)), captions, fontsize=7)
        axes.set(xlim=(-0.5, _MOST_IMAGES - 0.5), ylim=(0, 1.3 * weights.max()), yticks=[])
        axes.spines[["left", "right", "top"]].set_visible(False)
        return
    low, spread = float(images.min()), float(images.max()) - float(images.min())
    for place, (row, caption) in enumerate(zip(best, captions, strict=True)):
        axes = panel.add_axes((0.02 + 0.19 * place, 0.28, 0.18, 0.54), xticks=[], yticks=[])
        axes.imshow((images[row] - low) / (spread or 1), cmap="gray", vmin=0, vmax=1)
        axes.set_xlabel(f"{caption}\n{weights[row]:.2f}", fontsize=7, labelpad=2)


def draw_matches(train: Dataset, queries: Dataset, labels: Array) -> Figure:
    """Draw each query beside the nearest training set of the class that it was given.

    The weights are those of the two sets' closest points under DSRID's Euclidean distance.
    """
    n_rows = min(len(queries), MOST_QUERIES)
    needed = np.isin(train.y, labels[:n_rows])
    needed[needed.argmin()] = True  # A second class, without which nothing can be fitted.
    train = train.subset(needed)
    model = DSRID(space="euclidean", n_substructures=_N_GROUPS).fit(train.X, train.y)
    heights = [0.4, 1.45 * n_rows]
    figure = Figure(figsize=(10, sum(heights)))
    rows = figure.add_gridspec(2, height_ratios=heights)
    heading, body = (figure.add_subfigure(rows[index]) for index in (0, 1))
    shown = f", for the first {n_rows} of {len(queries)} queries" if n_rows < len(queries) else ""
    heading.text(0.5, 0.5, f"Images of largest weight in each match{shown}", ha="center")
    panels = body.add_gridspec(n_rows, 2)
    for index in range(n_rows):
        left, right = (body.add_subfigure(panels[index, side]) for side in (0, 1))
        match = model.match(queries.X[index], label=labels[index])
        assert match.index is not None
        title = f"Query {_short(queries.sample_names[index], 25)}: {_short(labels[index], 25)}"
        _draw_set(left, title, queries, index, match.weights)
        name = _short(train.sample_names[match.index], 25)
        title = f"Training set {name}, at distance {match.distance:.3g}"
        _draw_set(right, title, train, match.index, match.other_weights)
    return figure


def save_matches(path: Path, train: Dataset, queries: Dataset, labels: Array) -> None:
    """Write the plot of :func:`draw_matches`."""
    figure = draw_matches(train, queries, labels)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(path, dpi=110)
