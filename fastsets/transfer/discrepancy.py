"""Maximum mean discrepancies between cohorts of codes, and the cap on the subtracted one.

Each term is ``|v' S|^2`` for the cohorts' sums of codes ``S``, and is held as the column ``v``.
Groups ``0..C-1`` are the source classes and ``C..2C-1`` the target's pseudo-classes.
"""

import numpy as np

from fastsets.transfer.coding import Coupling
from fastsets.transfer.compliance import Compliance
from fastsets.typing import Floats, Ints

_SHARE_OF_CAP = 0.9


def marginal(n_source: int, n_target: int, weight: float) -> Coupling:
    """Return ``weight M0``, which measures the distance between the domains' mean codes."""
    column = np.array([1.0 / n_source, -1.0 / n_target])
    cohorts = np.repeat(np.arange(2), [n_source, n_target])
    return Coupling(cohorts, weight * np.outer(column, column))


def discrepancy_columns(sizes: Ints, ratios: Floats | float = 1.0) -> tuple[Floats, Floats]:
    """Return the columns of ``M0 + sum_c Mc`` and those of ``Mb``, given the cohorts' sizes.

    ``ratios`` holds each class's share of the target over its share of the source. It weighs the
    source's rows in ``M0``, and weakens ``Mc`` for a class that the target hardly has.
    """
    source, target = sizes.reshape(2, -1)
    ones = np.ones(len(source))
    domains = np.concatenate([ratios * ones / source.sum(), -ones / target.sum()])
    classes = np.vstack([np.diag(1.0 / source), np.diag(-1.0 / np.maximum(target, 1))])
    classes *= np.minimum(ratios, 1.0)
    between = np.where(np.eye(len(source), dtype=bool), 1.0 / source, 1.0 / (source - source.sum()))
    return np.c_[domains, classes[:, target > 0]], np.vstack([between, np.zeros_like(between)])


def largest_beta(compliance: Floats, added: Floats, subtracted: Floats) -> float:
    """Return the largest beta that keeps ``inv(compliance) + V V' - beta B B'`` semidefinite.

    ``V`` is ``added`` and ``B`` is ``subtracted``. Square roots keep the twenty orders of
    magnitude between the terms within reach of double precision.
    """
    values, vectors = np.linalg.eigh(compliance)
    root = (vectors * np.sqrt(np.maximum(values, 0.0))).T
    basis, stiffness, _ = np.linalg.svd(root @ added)
    stiffness = np.pad(stiffness, (0, len(basis) - len(stiffness)))
    softened = basis.T @ root @ subtracted / np.hypot(1.0, stiffness)[:, None]
    return float(np.linalg.norm(softened, 2) ** -2)


class JointDiscrepancy:
    """Builds ``weight (M0 + sum_c Mc - beta Mb)`` for changing pseudo-labels.

    With a ``compliance`` beta is capped so that the objective keeps a lower bound. Without, it is
    used as given and the matrix is scaled to the Frobenius norm of ``M0``.
    """

    def __init__(
        self,
        source_labels: Ints,
        weight: float,
        beta: float,
        compliance: Compliance | None,
        ratios: Floats | float = 1.0,
    ) -> None:
        self.source_labels, self.weight, self.beta = source_labels, weight, beta
        self.compliance, self.ratios = compliance, ratios
        self.n_classes = int(source_labels.max()) + 1

    def __call__(self, pseudo_labels: Ints) -> tuple[Coupling, float]:
        """Return the coupling and the beta in it."""
        cohorts = np.r_[self.source_labels, pseudo_labels + self.n_classes]
        sizes = np.bincount(cohorts, minlength=2 * self.n_classes)
        added, subtracted = discrepancy_columns(sizes, self.ratios)
        beta = self.beta
        if self.compliance is not None and beta * self.weight > 0:
            root = np.sqrt(self.weight)
            cap = largest_beta(
                self.compliance(cohorts, len(sizes)), root * added, root * subtracted
            )
            beta = min(beta, _SHARE_OF_CAP * cap)
        matrix = added @ added.T - beta * subtracted @ subtracted.T
        if self.compliance is None:
            matrix *= (sizes @ added[:, 0] ** 2) / np.sqrt(sizes @ matrix**2 @ sizes)
        return Coupling(cohorts, self.weight * matrix), beta
