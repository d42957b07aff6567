"""DSRID and SetFusion on many sets. Run as a module, it fits 20,000 sets once."""

import argparse
import pickle
import resource
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.peers.race import Race, Rival
from benchmarks.workloads.galleries import RIDGES, hard_sets, search_ridge
from fastsets import DSRID, SetFusion, read_dataset

KINDS = {"DSRID": DSRID, "SetFusion": SetFusion}


def _accuracy(queries: Any, labels: Any, model: Any) -> str:
    return f"{model.score(queries, labels):.1%} right"


def _block_races(name: str) -> Iterator[Race]:
    """A quarter of the default block and of 6,000 and 2,000 sets, to keep the races short."""
    sets, labels = hard_sets(1800, 10, (8, 64), signal=0.9)
    quality = partial(_accuracy, sets[1500:], labels[1500:])

    def fit(count: int) -> Any:
        return KINDS[name](block_size=500).fit(sets[:count], labels[:count])

    rivals = {"500 sets, one block": Rival(partial(fit, 500))}
    yield Race(f"{name} fit, 1,500 sets in blocks of 500", partial(fit, 1500), rivals, quality, 1)
    for n_classes, signal in (10, 0.9), (400, 1.8):
        X, y = hard_sets(1200, n_classes, (8, 64), signal)
        blocks, whole = (
            partial(KINDS[name](block_size=size).fit, X[:800], y[:800]) for size in (400, None)
        )
        job = f"{name} fit, 800 sets of {n_classes} classes in two blocks"
        yield Race(
            job, blocks, {"all pairs": Rival(whole)}, partial(_accuracy, X[800:], y[800:]), 1
        )


def races(data: Path) -> Iterator[Race]:
    eth = read_dataset(data / "sets" / "eth80_32.npz")
    search = partial(search_ridge, eth.X, eth.y)
    yield Race(
        "GridSearchCV of DSRID, eight values of ridge, ETH-80",
        partial(search, RIDGES),
        {"one value": Rival(partial(search, [DSRID().ridge]))},
        repeats=2,
    )
    sets, labels = hard_sets(1000, 50)
    yield Race(
        "DSRID fit, 1,000 sets of 13 x 128",
        partial(DSRID().fit, sets, labels),
        {"the Euclidean view alone": Rival(partial(DSRID("euclidean").fit, sets, labels))},
        lambda model: f"keeps {len(pickle.dumps(model)) / sets.nbytes:.1f} times its float32 data",
        repeats=1,
    )
    for name in KINDS:
        yield from _block_races(name)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit many sets of 20 x 128 on two threads.")
    parser.add_argument("kind", nargs="?", choices=KINDS, default="DSRID")
    parser.add_argument("--sets", type=int, default=20_000)
    parser.add_argument("--classes", type=int, default=4000)
    options = parser.parse_args()
    count, (sets, labels) = options.sets, hard_sets(options.sets + 50, options.classes, (20, 128))
    start, used = time.perf_counter(), time.process_time()
    model = KINDS[options.kind](n_jobs=2).fit(sets[:count], labels[:count])
    seconds, used = time.perf_counter() - start, time.process_time() - used
    print(f"{seconds:.0f} s, {used:.0f} s of processor time", flush=True)
    accuracy = _accuracy(sets[count:], labels[count:], model)
    print(f"{accuracy}, peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main()
