"""Writing each point's name beside it in a scatter plot, clear of the other names and points."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from fastsets.typing import Floats

# Lengths are in typographic points.
_MARKER_RADIUS = 4.5
_GAPS = np.repeat(np.arange(_MARKER_RADIUS + 1, 90, 6), 16)
_TURNS = np.resize(np.exp(2j * np.pi * np.arange(16) / 16), len(_GAPS))
_DIRECTIONS = np.column_stack([_TURNS.real, _TURNS.imag])
_LINE_SAMPLES = np.linspace(0.3, 1, 8)[:, None, None]


def _best_place(point: Floats, half: Floats, boxes: Floats, area: Floats) -> tuple[Floats, Floats]:
    """Return the centre of a name of size ``2 * half``, and the end of the line to it.

    ``boxes`` holds the centre and half the size of each obstacle; ``area`` is the panel's size.
    """
    ends = point + _GAPS[:, None] * _DIRECTIONS
    centres = ends + half * np.sign(_DIRECTIONS.round(6))
    covered = (abs(centres[:, None] - boxes[:, 0]) < half + boxes[:, 1]).all(axis=2).sum(axis=1)
    outside = ((centres < half) | (centres > area - half)).any(axis=1)
    starts = point + (_MARKER_RADIUS + 1) * _DIRECTIONS
    lines = starts + _LINE_SAMPLES * (ends - starts)
    crossed = (abs(lines[:, :, None] - boxes[:, 0]) < boxes[:, 1]).all(axis=3).any(axis=0)
    best = np.argmin(_GAPS + 1000 * (covered + outside) + 25 * crossed.sum(axis=1))
    return centres[best], ends[best]


def name_points(axes: Axes, points: Floats, names: Sequence[str]) -> None:
    """Name ``points`` of shape ``(n, 2)``, in data units, once the figure's layout is final."""
    scale = 72 / axes.figure.dpi
    places = scale * (axes.transData.transform(points) - axes.bbox.min)
    area = np.multiply(axes.bbox.size, scale)
    boxes = [(place, np.full(2, _MARKER_RADIUS)) for place in places]
    # Points with many neighbours have few free places for a name, so they are named first.
    crowding = (np.linalg.norm(places[:, None] - places, axis=2) < 25).sum(axis=1)
    for index in np.argsort(-crowding, kind="stable"):
        point, place = tuple(points[index]), places[index]
        name = axes.annotate(
            names[index],
            point,
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            size=6.5,
        )
        half = np.multiply(name.get_window_extent().size, scale / 2) + 1
        centre, end = _best_place(place, half, np.array(boxes), area)
        name.set_position(tuple(centre - place))
        line = {"arrowstyle": "-", "lw": 0.6, "color": "0.4", "shrinkA": 0, "shrinkB": 2}
        axes.annotate("", point, tuple(end - place), textcoords="offset points", arrowprops=line)
        boxes.append((centre, half))
        # The line from a point to its name is an obstacle for later names too.
        boxes += [(place + share * (end - place), np.ones(2)) for share in _LINE_SAMPLES.flat]
