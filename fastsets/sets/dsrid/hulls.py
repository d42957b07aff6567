"""Sets prepared for DSRID's pair solver, and the calls that solve a tile of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from fastsets._core.alignment import aligned_zeros
from fastsets._core.stacks import Stack
from fastsets.sets.dsrid._kernels import pair_problem
from fastsets.sets.dsrid._kernels.admm import solve_pairs, workspace_shape
from fastsets.sets.dsrid._kernels.barrier import joint_problem, solve_by_barrier
from fastsets.sets.dsrid._kernels.matvec import LANES
from fastsets.typing import Floats
from fastsets.validation import readonly


@dataclass(frozen=True)
class HullStack:
    """The hulls of many sets, which can be sliced into tiles."""

    groups: Stack
    grams: Stack
    inverses: Stack
    constants: Floats

    @classmethod
    def prepare(cls, grams: Floats, groups: Stack, alpha: float) -> Self:
        """Prepare sets from their atoms' flat Gram matrices and groups, numbered without gaps."""
        sizes = groups.lengths
        hulls = cls(
            groups,
            Stack.zeros(sizes * (sizes + 1)),
            Stack.zeros(sizes * -(-sizes // LANES) * LANES, np.float32),
            np.empty((len(sizes), pair_problem.N_CONSTANTS)),
        )
        pair_problem.prepare_hulls(grams, float(alpha), hulls.arrays())
        return hulls

    @classmethod
    def join(cls, parts: Sequence["HullStack"]) -> Self:
        """Put several runs of sets in one."""
        return cls(
            Stack.join([part.groups for part in parts]),
            Stack.join([part.grams for part in parts]),
            Stack.join([part.inverses for part in parts]),
            np.concatenate([part.constants for part in parts]),
        )

    def __getitem__(self, sets: slice) -> "HullStack":
        constants = readonly(self.constants[sets])
        return HullStack(self.groups[sets], self.grams[sets], self.inverses[sets], constants)

    def with_alpha(self, alpha: float) -> "HullStack":
        """Change the penalty. The step sizes stay, since they affect only the speed."""
        constants = self.constants.copy()
        constants[:, pair_problem.ALPHA] = alpha
        return replace(self, constants=constants)

    def arrays(self) -> pair_problem.Hulls:
        """Return the form that kernels take; a slice's is read-only, as the solvers expect."""
        stacks = (self.groups, self.grams, self.inverses)
        parts = [array for stack in stacks for array in (stack.offsets, stack.rows)]
        return pair_problem.Hulls._make([*parts, self.constants])


@dataclass(frozen=True)
class PairSolver:
    """The accuracy and the iteration cap of the pair problems."""

    tol: float = 1e-4
    max_iter: int = 2000

    def solve(
        self, products: Floats, left: HullStack, right: HullStack, diagonal: bool = False
    ) -> tuple[Floats, Floats]:
        """Solve all pairs, given the inner products of their atoms and slices of hulls.

        Returns distances stacked on iteration counts, ``(2, n_left, n_right)``, where a negative
        count marks a pair that did not converge; and, for a single pair, its weights ``(a, b)``.
        """
        out = np.zeros((2, len(left.groups), len(right.groups)))
        ours, theirs, weights = left.arrays(), right.arrays(), np.empty(sum(products.shape))
        limits, pair = (float(self.tol), int(self.max_iter)), -1
        longest = int(max(left.groups.lengths.max(), right.groups.lengths.max()))
        work = aligned_zeros(workspace_shape(longest), np.float32)
        solve_from = partial(solve_pairs, products, ours, theirs)
        while (pair := solve_from(pair + 1, diagonal, *limits, work, weights, out)) >= 0:
            i, j = divmod(pair, out.shape[2])
            H, p, c, split, groups, tau, scale = joint_problem(products, ours, i, theirs, j)
            distance, steps, converged = solve_by_barrier(
                H, p, c, split, groups, tau, weights, *limits
            )
            steps += out[1, i, j]
            out[:, i, j] = distance * scale**0.5, steps if converged else -steps
        return out, weights
