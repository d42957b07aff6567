"""Print the tables on class shares in docs/ka-tsc.md. FASTSETS_DATA must name the data folder.

``python -m benchmarks.shares TABLE [PAIR ...]``, where TABLE is one of:

shifts  KATSC's accuracy less that of the better of GSC and 1-NN, each a mean over the draws
few     the same for two or three classes in all, half of the draws with each
"""

import argparse
from collections.abc import Iterable

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.shares.problems import SHIFTS, TUNED, UNSEEN, Problem, problem
from fastsets import GSC, KATSC

_FEW_PAIRS = ["usps-mnist", "mnist-usps", "coil1-coil2", "blurred", "lighting"]
_FEW_SHIFTS = [None, "20:1 tail", "random shares"]


def lead(draws: Iterable[Problem]) -> float:
    """Return the points by which KATSC's mean accuracy exceeds the better rival's."""
    accuracies = []
    for source, labels, target, truth in draws:
        found = [kind().fit(source, labels, target).transduction_ for kind in (KATSC, GSC)]
        found.append(KNeighborsClassifier(1).fit(source, labels).predict(target))
        accuracies.append(np.mean(np.equal(found, truth), axis=1))
    ours, *rivals = 100 * np.mean(accuracies, axis=0)
    return float(ours - max(rivals))


def main() -> None:
    """Print one table in Markdown, and a summary of its cells."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", choices=["shifts", "few"])
    parser.add_argument("pairs", nargs="*")
    parser.add_argument("--draws", type=int, default=3, help="for each number of classes")
    parser.add_argument("--seed", type=int, default=100, help="that of the first draw")
    given = parser.parse_args()
    is_few, seeds = given.table == "few", range(given.seed, given.seed + given.draws)
    shifts, sizes = (_FEW_SHIFTS, [2, 3]) if is_few else (list(SHIFTS), [None])
    print("| Pair |", " | ".join(shift or "as it is" for shift in shifts), "|")
    print("|---|" + "--:|" * len(shifts))
    leads = []
    for pair in given.pairs or (_FEW_PAIRS if is_few else TUNED + UNSEEN):
        row = [lead(problem(pair, s, seed, n) for seed in seeds for n in sizes) for s in shifts]
        print(f"| {pair} |", " | ".join(f"{cell:+.1f}" for cell in row), "|", flush=True)
        leads += row
    behind = sum(cell < -3 for cell in leads)
    print(f"\nMean {np.mean(leads):+.1f}, worst {min(leads):+.1f}, {behind} over 3 points behind.")


if __name__ == "__main__":
    main()
