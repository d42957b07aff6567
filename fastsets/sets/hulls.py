"""Sets prepared for DSRID's pair solver, and the calls that solve a tile of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fastsets.geometry.tiles import Stack
from fastsets.kernels import pair_problem
from fastsets.kernels.admm import solve_pairs
from fastsets.kernels.barrier import joint_problem, solve_by_barrier
from fastsets.typing import Array, Floats, Ints
from fastsets.validation import readonly


class Hull(NamedTuple):
    """One set's share of the pair problem: see ``pair_problem.prepare_hull``."""

    groups: Array
    gram: Floats
    inverse: Array
    constants: Floats


def prepare_hull(gram: Floats, groups: Ints, alpha: float) -> Hull:
    """Prepare a set from its atoms' Gram matrix and their groups, numbered from 0 without gaps."""
    n_groups = int(groups.max()) + 1
    return Hull(groups.astype(np.int32), *pair_problem.prepare_hull(gram, n_groups, float(alpha)))


@dataclass(frozen=True)
class HullStack:
    """The hulls of many sets, which can be sliced into tiles."""

    groups: Stack
    grams: Stack
    inverses: Stack
    constants: Floats

    @classmethod
    def pack(cls, hulls: Sequence[Hull]) -> Self:
        """Copy hulls into contiguous arrays."""
        groups, grams, inverses, constants = zip(*hulls, strict=True)
        return cls(Stack.pack(groups), Stack.pack(grams), Stack.pack(inverses), np.array(constants))

    def __getitem__(self, sets: slice) -> "HullStack":
        return HullStack(
            self.groups[sets], self.grams[sets], self.inverses[sets], self.constants[sets]
        )

    def __add__(self, other: "HullStack") -> "HullStack":
        constants = np.concatenate([self.constants, other.constants])
        return HullStack(
            self.groups + other.groups,
            self.grams + other.grams,
            self.inverses + other.inverses,
            constants,
        )

    def with_alpha(self, alpha: float) -> "HullStack":
        """Change the penalty. The step sizes stay, since they affect only the speed."""
        constants = self.constants.copy()
        constants[:, pair_problem.ALPHA] = alpha
        return replace(self, constants=constants)

    def arrays(self) -> pair_problem.Hulls:
        """Return the form that the kernel takes."""
        stacks = (self.groups[:], self.grams[:], self.inverses[:])
        parts = [array for stack in stacks for array in (stack.offsets, stack.rows)]
        return pair_problem.Hulls._make([*parts, readonly(self.constants)])


@dataclass(frozen=True)
class PairSolver:
    """The accuracy and the iteration cap of the pair problems."""

    tol: float = 1e-4
    max_iter: int = 2000

    def solve(
        self, products: Floats, left: HullStack, right: HullStack, diagonal: bool = False
    ) -> tuple[Floats, Floats]:
        """Solve all pairs, given the inner products of their atoms.

        Returns distances stacked on iteration counts, ``(2, n_left, n_right)``, where a negative
        count marks a pair that did not converge; and, for a single pair, its weights ``(a, b)``.
        """
        out = np.zeros((2, len(left.groups), len(right.groups)))
        pairs = np.argwhere(~np.tri(*out.shape[1:], dtype=bool) if diagonal else out[0] == 0).copy()
        ours, theirs = left.arrays(), right.arrays()
        longest = int(max(np.diff(ours.offsets).max(), np.diff(theirs.offsets).max()))
        weights = np.empty(2 * longest)
        limits = float(self.tol), int(self.max_iter)
        solve_pairs(products, ours, theirs, pairs, longest, *limits, weights, out)
        for i, j in np.argwhere(out[1] < 0).tolist():
            H, p, c, split, groups, tau, scale = joint_problem(products, ours, i, theirs, j)
            distance, steps, converged = solve_by_barrier(
                H, p, c, split, groups, tau, weights[: len(p)], *limits
            )
            steps -= out[1, i, j]
            out[:, i, j] = distance * scale**0.5, steps if converged else -steps
        return out, weights[: sum(products.shape)]
