"""Decision rules, which turn a query's distances to the training sets into class scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fastsets._core.arrays import best_per_class, group_sums, one_hot, unit_rows
from fastsets._core.linalg.lapack import solve_positive
from fastsets.errors import InputError
from fastsets.typing import Array, Floats, Ints

_MOST_BAGS = 32
# A ridge with more coefficients keeps them in single precision.
_MOST_DOUBLES = 2**17


class Decision(NamedTuple):
    """A way to score classes from the distances of view number ``view``, raised to ``power``.

    The kinds are ``"ridge"``, DSRID's classifier; ``"nearest"`` and ``"mean"``, a class's least and
    mean distance; and ``"linear"``, a ridge classifier of the points that lie at these distances.
    With ``balance``, ``"ridge"`` sees classes cut to that quantile of their sizes.
    """

    view: int
    kind: str
    power: int = 2
    ridge: float = 1e-3
    balance: float | None = None


@dataclass(frozen=True)
class Scorer:
    """A decision with what it learned: ``coef`` is ``(n_sets, n_classes)``."""

    decision: Decision
    coef: Array | None = None
    intercept: Floats | None = None

    def compact(self) -> Self:
        """Return the scorer as a model keeps it."""
        if self.decision.kind != "ridge" or self.coef is None or self.coef.size <= _MOST_DOUBLES:
            return self
        return replace(self, coef=self.coef.astype(np.float32))

    def scores(self, distances: Floats, labels: Ints) -> Floats:
        """Score the classes of ``labels`` from distances ``(n_queries, n_sets)``."""
        features, kind = distances**self.decision.power, self.decision.kind
        if self.coef is not None and self.intercept is not None:
            return features @ self.coef + self.intercept
        features = unit_rows(features)
        if self.coef is not None:
            return features @ self.coef
        features *= -np.sqrt(len(labels))  # Scores keep their size in a smaller gallery.
        if kind == "nearest":
            return best_per_class(features, labels)
        sizes = np.bincount(labels)
        return group_sums(features.T, labels, len(sizes)).T / sizes


def usual_decisions(view: int, labels: Ints, power: int = 2, ridge: float = 1e-3) -> list[Decision]:
    """Return the decisions among which the weights choose in one view."""
    sizes = np.bincount(labels)
    # A few small classes should not cut all the others down to their size.
    balances = [0.0, 0.25] if np.quantile(sizes, 0.25, method="lower") >= 2 * sizes.min() else [0.0]
    ridges = [Decision(view, "ridge", power, ridge, balance) for balance in balances]
    return [*ridges, Decision(view, "nearest"), Decision(view, "mean")]


def fit_ridge(features: Floats, targets: Floats, ridge: float) -> Floats:
    """Return ``W`` minimising ``|F W - targets|^2 + ridge |W|^2``, ``F`` having unit rows."""
    rows = unit_rows(features)
    normal, solution = rows.T @ rows, targets.T @ rows
    normal.flat[:: len(normal) + 1] += ridge
    if not solve_positive(normal, solution):
        raise InputError(f"ridge={ridge!r} is too small for these distances; raise it.")
    return solution.T


def _bags(labels: Ints, most: int) -> list[Ints]:
    """Return galleries that have equally many sets of each class and together cover them all.

    The ridge classifier all but interpolates, so weights on its rows would not help small classes.
    """
    sizes = np.bincount(labels)
    n_bags = min(-(-int(sizes.max()) // most), _MOST_BAGS)
    order, own_size = np.argsort(labels, kind="stable"), sizes.repeat(sizes)
    ranks = np.arange(len(labels)) - (sizes.cumsum() - sizes).repeat(sizes)
    return [order[(ranks - bag * most) % own_size < most] for bag in range(n_bags)]


def _fit_linear(decision: Decision, squares: Floats, labels: Ints, targets: Floats) -> Scorer:
    """Fit a ridge of penalty 1, with an intercept, in which every class weighs the same."""
    weights = 1.0 / (np.bincount(labels)[labels] * targets.shape[1])
    means = squares @ weights
    kernel = (means + means[:, None] - weights @ means - squares) / 2
    dual = np.linalg.solve(kernel + np.diag(1 / weights), targets - 1 / targets.shape[1])
    return Scorer(decision, -dual / 2, means @ dual / 2)


def fit_decisions(
    decisions: Sequence[Decision], distances: Floats, labels: Ints, sizes: Ints | None = None
) -> list[Scorer]:
    """Fit decisions of one view to the training sets' distances ``(n_sets, n_sets)``.

    Balancing goes by the class ``sizes``, which by default are those of ``labels``.
    """
    sizes = np.bincount(labels) if sizes is None else sizes
    targets, scorers = one_hot(labels, int(labels.max()) + 1), []
    for decision in decisions:
        if decision.kind == "ridge":
            rank = 1.0 if decision.balance is None else decision.balance
            most = np.sort(sizes)[int(rank * (len(sizes) - 1))]
            coef, bags = np.zeros_like(targets), _bags(labels, int(most))
            for bag in bags:
                features = distances[bag].take(bag, axis=1) ** decision.power
                # A query's row is scaled to unit length over all sets, not over the bag.
                gain = np.sqrt(len(labels) / len(bag)) / len(bags)
                coef[bag] += gain * fit_ridge(features, targets[bag], decision.ridge)
            scorers.append(Scorer(decision, coef))
        elif decision.kind == "linear":
            scorers.append(_fit_linear(decision, distances**decision.power, labels, targets))
        else:
            scorers.append(Scorer(decision))
    return scorers
