"""How well unknown classes are rejected: ``python -m benchmarks.rejection [DATA ...]``.

Half of each class trains, and each of the first eight classes is left out in turn. The AUC sets
that class's samples against the other half of the known ones. Needs ``FASTSETS_DATA``.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from fastsets.datasets import Dataset, load_dataset
from fastsets.models.novelty import Novelty

RATES = (0.05, 0.2)
_MOST_LEFT_OUT = 8


def trials(data: Dataset, seed: int, length: int | None) -> Iterator[list[float]]:
    """Yield the AUC, then for each rate the shares of known and of unknown queries rejected."""
    rng, trains = np.random.default_rng(seed), np.zeros(len(data), bool)
    for label in np.unique(data.y):
        members = rng.permutation(np.flatnonzero(data.y == label))
        trains[members[: len(members) // 2]] = True
    for label in np.unique(data.y)[:_MOST_LEFT_OUT]:
        chosen = trains & (data.y != label)
        novelty, queries = Novelty(data.subset(chosen)), data.subset(~chosen)
        X, unknown = queries.X, queries.y == label
        if length and data.kind == "sets":
            X = [images[rng.integers(len(images) - length + 1) :][:length] for images in X]
        rejected = [novelty.rejects(X, rate) for rate in RATES]
        shares = [each[part].mean() for each in rejected for part in (~unknown, unknown)]
        yield [roc_auc_score(unknown, novelty.scores(X)), *shares]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["eth80-20", "eth80-dinov2", "orl"])
    parser.add_argument("--seeds", type=int, nargs="+", default=range(10, 15))
    parser.add_argument("--length", type=int, help="cut query sets to this many images")
    arguments = parser.parse_args()
    print("data", "AUC", *(f"{k}@{r}" for r in RATES for k in ("known", "unknown")), sep="\t")
    for name in arguments.data:
        data = load_dataset(name)
        rows = [row for seed in arguments.seeds for row in trials(data, seed, arguments.length)]
        print(name, *(f"{mean:.3f}" for mean in np.mean(rows, axis=0)), sep="\t", flush=True)


if __name__ == "__main__":
    main()
