"""The lasso against SPAMS and scikit-learn, and the Volterra stage against NumPy."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import sklearn.decomposition
import spams

from benchmarks.peers.race import Race, Rival
from benchmarks.peers.sparse_numpy import volterra_stage
from fastsets._core.arrays import unit_rows
from fastsets.datasets import Dataset, load_dataset
from fastsets.features.volterra import VolterraFeatures
from fastsets.sparse import sparse_encode
from fastsets.studies.protocols import PerClass
from fastsets.typing import Floats


def _shuffled_unit_rows(data: Dataset) -> Floats:
    rows = unit_rows(data.X.reshape(len(data), -1).astype(np.float64))
    return np.random.default_rng(0).permutation(rows)


def _lasso_race(what: str, X: Floats, atoms: Floats, alpha: float, *, lars: bool = True) -> Race:
    def optimality(codes: Any) -> str:
        codes = codes.T.toarray() if scipy.sparse.issparse(codes) else codes
        # LARS leaves crumbs of rounding, of either sign, on the atoms that it has dropped.
        codes = np.where(np.abs(codes) > 1e-12, codes, 0.0)
        products = (X - codes @ atoms) @ atoms.T / alpha
        breach = np.where(codes, np.abs(products - np.sign(codes)), np.abs(products) - 1)
        return f"optimal to {breach.max():.0e} of alpha"

    # Transposes are already in the Fortran order that SPAMS needs, and its result stays sparse.
    options = {"lambda1": alpha, "mode": 2, "numThreads": 1}
    rivals = {
        "`spams.lasso`": Rival(lambda: spams.lasso(X.T, D=atoms.T, **options)),
        "`spams.lasso` on NumPy's Gram matrix": Rival(
            lambda: spams.lasso(X.T, Q=(atoms @ atoms.T).T, q=(X @ atoms.T).T, **options)
        ),
        "The two matrix products alone": Rival(
            lambda: (atoms @ atoms.T, X @ atoms.T), judged=False
        ),
    }
    if len(X) == 1:
        rivals = {"`spams.lasso`": Rival(rivals["`spams.lasso`"].run)}
    if lars:
        # The same problem in larger units: LARS has absolute tolerances, and stops short otherwise.
        larger = 1e3 * X, 1e3 * atoms
        rivals["scikit-learn LARS, inputs scaled by 1000"] = Rival(
            lambda: sklearn.decomposition.sparse_encode(*larger, alpha=1e6 * alpha)
        )
    job = f"Lasso: {len(X)} {what} on {len(atoms)} atoms, alpha {alpha:g}"
    repeats = 101 if len(X) == 1 else 3
    return Race(job, lambda: sparse_encode(X, atoms, alpha=alpha), rivals, optimality, repeats)


def _volterra_race(what: str, data: Dataset, per_class: int) -> Race:
    train = PerClass(per_class, n_splits=1).splits(data)[0].train
    images, codes = data.X[train].astype(np.float64), np.unique_inverse(data.y[train])[1]
    model = VolterraFeatures(order=2)
    sizes = np.abs(volterra_stage(images, codes, model.ridge))
    return Race(
        f"Volterra stage, order 2: fit and transform {len(images)} {what} faces",
        lambda: model.fit_transform(images, codes),
        {"Vectorised NumPy": Rival(lambda: volterra_stage(images, codes, model.ridge))},
        lambda features: f"within {np.abs(np.abs(features) - sizes).max():.0e} of NumPy's",
    )


def races(data: Path) -> Iterator[Race]:
    yale = load_dataset("yaleb", data)
    faces, digits = map(_shuffled_unit_rows, [yale, load_dataset("usps-mnist", data)])
    # LARS runs on one shape only, since it takes many seconds on the others.
    yield _lasso_race("YaleB faces", faces[-200:], faces[:1216], 1e-3, lars=False)
    yield _lasso_race("YaleB faces", faces[-500:], faces[:304], 1e-2)
    yield _lasso_race("digits", digits, digits[:128], 0.05, lars=False)
    yield _lasso_race("YaleB face", faces[-1:], faces[:304], 1e-2, lars=False)
    yield _lasso_race("digit", digits[-1:], digits[:128], 0.05, lars=False)
    yield _volterra_race("YaleB", yale, 32)
    yield _volterra_race("ORL", load_dataset("orl", data), 7)
