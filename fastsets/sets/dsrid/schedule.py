"""The paper's own solver, for timing its algorithm. It stops short of the optimum."""

import numpy as np

from fastsets._core.stacks import Ragged
from fastsets.sets.dsrid._kernels.pair_problem import MEAN_SQUARE, Hulls
from fastsets.sets.dsrid._kernels.schedule import run_schedule
from fastsets.sets.dsrid.admm import PairSolver
from fastsets.typing import Floats


def _with_spectra(hulls: Hulls) -> Hulls:
    """Replace each set's centred Gram matrix by the eigenpairs of the uncentred one."""
    spectra = np.empty_like(hulls.grams)
    blocks = (Ragged(rows, hulls.gram_offsets).blocks() for rows in (hulls.grams, spectra))
    for n, constants, flat, out in zip(
        np.diff(hulls.offsets), hulls.constants, *blocks, strict=True
    ):
        centred, means = flat[: n * n].reshape(n, n), flat[n * n :]
        values, vectors = np.linalg.eigh(centred + means + means[:, None] + constants[MEAN_SQUARE])
        out[: n * n], out[n * n :] = vectors.T.ravel(), np.maximum(values, 0.0)
    return hulls._replace(grams=spectra)


class ScheduleSolver(PairSolver):
    """Lets the two sets take turns, each by an ADMM whose penalty starts at 0.9 and grows by 1.1.

    The tolerance is the paper's 1e-3 on the weights, whatever ``tol``. ``max_iter`` caps the turns,
    which are the iterations that are counted, and the steps of each.
    """

    def solve(
        self, products: Floats, left: Hulls, right: Hulls, diagonal: bool = False
    ) -> tuple[Floats, Floats]:
        """Solve all pairs; see :meth:`PairSolver.solve`."""
        out = np.zeros((2, len(left.constants), len(right.constants)))
        weights, sides = np.empty(sum(products.shape)), (_with_spectra(left), _with_spectra(right))
        run_schedule(products, *sides, diagonal, int(self.max_iter), weights, out)
        return out, weights
