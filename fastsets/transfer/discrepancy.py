"""Maximum mean discrepancies between groups of codes, and the cap on the subtracted one.

Each term is ``|v' S|^2`` for the groups' sums of codes ``S``, and is held as the column ``v``.
Groups ``0..C-1`` are the source classes and ``C..2C-1`` the target's pseudo-classes.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from fastsets.solvers.arrays import one_hot
from fastsets.solvers.kmeans import group_sums
from fastsets.transfer.coding import Coupling
from fastsets.transfer.graph import SparseOperator, padded
from fastsets.typing import Floats, Ints

# Added to the Laplacian, which is singular.
_RIDGE = 1e-6
# The error of the cap is of the order of this squared, far inside the margin below.
_RESIDUAL = 5e-2
_SHARE_OF_CAP = 0.9


def marginal(n_source: int, n_target: int, weight: float) -> Coupling:
    """Return ``weight M0``, which measures the distance between the domains' mean codes."""
    column = np.array([1.0 / n_source, -1.0 / n_target])
    groups = np.repeat(np.arange(2), [n_source, n_target])
    return Coupling(groups, weight * np.outer(column, column))


def discrepancy_columns(sizes: Ints) -> tuple[Floats, Floats]:
    """Return the columns of ``M0 + sum_c Mc`` and those of ``Mb``, given the groups' sizes."""
    source, target = np.split(sizes, 2)
    domains = np.repeat([1.0 / source.sum(), -1.0 / target.sum()], len(source))
    classes = np.vstack([np.diag(1.0 / source), np.diag(-1.0 / np.maximum(target, 1))])
    between = np.where(np.eye(len(source), dtype=bool), 1.0 / source, 1.0 / (source - source.sum()))
    return np.c_[domains, classes[:, target > 0]], np.vstack([between, np.zeros_like(between)])


class Compliance:
    """Gives ``E' inv(graph_weight L + 1e-6 I) E`` for indicator matrices ``E`` of changing groups.

    Factors of a neighbour graph fill in almost completely, so conjugate gradients solve instead.
    The connected components, on which they would be slowest, are handled in closed form.
    """

    def __init__(self, graph: csr_array) -> None:
        # Scaled to a unit diagonal, the system is the identity plus `off_diagonal`.
        self.scales = (graph.sum(axis=1)[:, None] + _RIDGE) ** -0.5
        self.off_diagonal = SparseOperator(csr_array(graph * -self.scales * self.scales.T))
        self.n_components, components = connected_components(graph > 0, directed=False)
        self.components = components.astype(np.int64)
        self.starts: list[Floats | None] = [None, None]

    def _solve(self, right: Floats, domain: int) -> tuple[Floats, Floats]:
        """Return one domain's columns of the solution and of the residual."""
        n_columns, right = right.shape[1], padded(right)

        def multiply(flat: Floats) -> Floats:
            values = flat.reshape(right.shape)
            return self.off_diagonal(values, values)

        system = LinearOperator((right.size, right.size), multiply, dtype=float)
        flat = self.starts[domain] = cg(system, right.ravel(), self.starts[domain], rtol=_RESIDUAL)[
            0
        ]
        return flat.reshape(right.shape)[:, :n_columns], (right - multiply(flat))[:, :n_columns]

    def __call__(self, groups: Ints, n_groups: int) -> Floats:
        indicators = one_hot(groups, n_groups)
        counts = group_sums(indicators, self.components, self.n_components)
        means = counts / counts.sum(axis=1, keepdims=True)
        right = self.scales * (indicators - means[self.components])
        # The source's columns never change, so its earlier solution already meets the tolerance.
        solved = map(self._solve, np.hsplit(right, 2), range(2))
        solution, residual = map(np.hstack, zip(*solved, strict=True))
        # The variational form, whose error is quadratic in that of the solution.
        energy = solution.T @ (right + residual)
        return 0.5 * (energy + energy.T) + counts.T @ means / _RIDGE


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
        self, source_groups: Ints, weight: float, beta: float, compliance: Compliance | None
    ) -> None:
        self.source_groups, self.weight, self.beta = source_groups, weight, beta
        self.compliance = compliance
        self.n_classes = int(source_groups.max()) + 1

    def __call__(self, pseudo_labels: Ints) -> tuple[Coupling, float]:
        """Return the coupling and the beta in it."""
        groups = np.r_[self.source_groups, pseudo_labels + self.n_classes]
        sizes = np.bincount(groups, minlength=2 * self.n_classes)
        added, subtracted = discrepancy_columns(sizes)
        beta = self.beta
        if self.compliance is not None and beta * self.weight > 0:
            root = np.sqrt(self.weight)
            cap = largest_beta(self.compliance(groups, len(sizes)), root * added, root * subtracted)
            beta = min(beta, _SHARE_OF_CAP * cap)
        matrix = added @ added.T - beta * subtracted @ subtracted.T
        if self.compliance is None:
            matrix *= (sizes @ added[:, 0] ** 2) / np.sqrt(sizes @ matrix**2 @ sizes)
        return Coupling(groups, self.weight * matrix), beta
