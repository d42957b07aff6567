"""The objective that TADL and SparLow share: a trace quotient, a barrier and an anchor."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fastsets._core.linalg.gram import gram_matrix
from fastsets._core.threads import even_chunks, thread_map
from fastsets.dictionary._kernels.atoms import coherence_barrier, squared_shift, subtract_penalties
from fastsets.dictionary.manifold import Ascent, Evaluation, Objective, Pair, maximize
from fastsets.solvers.discriminant import leading_eigenvectors
from fastsets.typing import Array, Floats
from fastsets.validation import require_memory


def check_dictionary_size(n_atoms: int, width: int) -> None:
    """Refuse a dictionary whose Gram matrices and search directions do not fit in memory."""
    require_memory(8 * n_atoms * (3 * n_atoms + 10 * width), f"Learning {n_atoms} atoms")


def denominator_guard(share: float, between: Floats, within_trace: float) -> float:
    """Return ``share`` of the within-class trace, kept positive where classes have no spread."""
    return share * max(within_trace, 1e-6 * float(np.vdot(between, between)), 1e-100)


def best_subspace(
    between: Floats,
    apply_within: Callable[[Floats], Floats],
    guard: float,
    n_components: int,
    n_blocks: int = 3,
) -> tuple[Floats, float]:
    """Return an orthonormal ``U`` that nearly maximises a trace quotient, and that quotient.

    The quotient is ``|between U|^2 / (tr(U.T B U) + guard)``, where ``apply_within(U) = B U``.
    The best columns have the form ``(c I + B)^-1 between.T v``, so Newton's iteration runs in
    ``n_blocks`` Krylov blocks of ``B`` instead of the whole space.
    """
    blocks = [np.linalg.qr(between.T)[0]]
    for _ in range(n_blocks - 1):
        blocks.append(np.linalg.qr(apply_within(blocks[-1]))[0])
    space = np.linalg.qr(np.hstack(blocks))[0]
    factor = between @ space
    spread, within = factor.T @ factor, space.T @ apply_within(space)
    quotient = 0.0
    for _ in range(30):
        basis = leading_eigenvectors(spread - quotient * within, n_components)[1]
        previous = quotient
        quotient = float(np.sum((factor @ basis) ** 2) / (np.vdot(basis, within @ basis) + guard))
        if quotient - previous <= 1e-2 * quotient:  # The error left is about the square of this.
            break
    return space @ basis, quotient


@dataclass(frozen=True)
class Penalised:
    """``quotient - barrier h(atoms) - anchor/2 |atoms - origin|^2``.

    Here ``h = -sum_{i<j} log(1 - (atoms[i] . atoms[j])^2)``. The logarithm's argument is clipped
    where the atoms' precision can no longer resolve it.
    """

    quotient: Objective
    origin: Array
    barrier: float
    anchor: float
    n_jobs: int | None = None

    def __call__(self, point: Pair) -> Evaluation:
        atoms, size = point.atoms, len(point.atoms)
        value, finish_quotient = self.quotient(point)
        value -= 0.5 * self.anchor * squared_shift(atoms, self.origin)
        slopes = gram_matrix(atoms, self.n_jobs, out=np.empty((size, size), atoms.dtype))
        value -= self.barrier * coherence_barrier(slopes, 100 * float(np.finfo(atoms.dtype).eps))

        def finish_gradient() -> Pair:
            gradient = finish_quotient()

            def penalise_rows(rows: slice) -> None:
                part, repulsion = gradient.atoms[rows], slopes[rows] @ atoms
                subtract_penalties(
                    part, 2.0 * self.barrier, repulsion, self.anchor, atoms[rows], self.origin[rows]
                )

            thread_map(penalise_rows, even_chunks(size, 512), self.n_jobs)
            return gradient

        return value, finish_gradient


@dataclass(frozen=True)
class Problem:
    """A penalised trace quotient and the point from which to climb it."""

    objective: Penalised
    start: Pair
    basis_pace: float = 1.0

    def solve(self, max_iter: int, tol: float) -> Ascent:
        """Climb by conjugate gradient."""
        # The anchor gives most of the curvature, which sizes the first step.
        curvature = 1.2 * self.objective.anchor
        return maximize(
            self.objective,
            self.start,
            max_iter=max_iter,
            tol=tol,
            curvature=curvature,
            basis_pace=self.basis_pace,
        )


def penalise(
    quotient: Objective,
    start: Pair,
    start_value: float,
    barrier: float,
    anchor: float,
    n_jobs: int | None = None,
) -> Problem:
    """Add the penalties, weighted relative to the quotient per atom at the start."""
    unit = start_value / len(start.atoms)
    return Problem(Penalised(quotient, start.atoms, barrier * unit, anchor * unit, n_jobs), start)
