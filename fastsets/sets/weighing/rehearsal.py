"""Learning the decisions' weights by classifying held-out training sets, whole and cut short."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np

from fastsets._core.threads import thread_map
from fastsets.sets.reuse import entry, fingerprint
from fastsets.sets.weighing.decisions import Decision, Scorer, fit_decisions
from fastsets.sets.weighing.folds import Fold
from fastsets.sets.weighing.frames import shuffled
from fastsets.sets.weighing.lengths import Ruler
from fastsets.sets.weighing.weights import Weights, lean_on_shorter, learn_weights
from fastsets.typing import Floats, Ints

_SHORT_LENGTHS = (1, 3, 8)
_LEAST_PROBES, _MOST_PROBES = 48, 256
# With fewer training sets a ridge problem is mostly Python, which threads only slow down.
_LEAST_THREADED = 150


@dataclass(frozen=True)
class Measured:
    """Training sets' distances ``(n_views, n, n)``, and a function that gives those of queries.

    ``by_angle`` says that images of different lengths but one direction count as the same.
    ``key`` stands for the sets and that function, where ``reuse_distances`` is in force.
    """

    distances: Floats
    measure: Callable[[list[Floats]], Floats]
    by_angle: bool
    key: bytes | None = None


@dataclass(frozen=True)
class Probes:
    """Queries made from training sets ``sources``, with distances ``(n_views, n, n_sets)``."""

    sources: Ints
    distances: Floats


def _by_view(decisions: Sequence[Decision]) -> list[list[Decision]]:
    return [list(run) for _, run in groupby(decisions, lambda decision: decision.view)]


def fit_scorers(
    decisions: Sequence[Decision],
    distances: Floats | Mapping[int, Floats],
    labels: Ints,
    n_jobs: int | None,
    sizes: Ints | None = None,
) -> list[Scorer]:
    """Fit every decision to all training sets, given their distances in each view."""
    n_jobs = n_jobs if len(labels) >= _LEAST_THREADED else None
    runs = thread_map(
        lambda r: fit_decisions(r, distances[r[0].view], labels, sizes), _by_view(decisions), n_jobs
    )
    return [scorer.compact() for run in runs for scorer in run]


def held_out_scores(
    decisions: Sequence[Decision],
    distances: Floats,
    labels: Ints,
    folds: Sequence[Fold],
    trials: Sequence[Probes],
    n_jobs: int | None,
) -> list[Floats]:
    """Score each trial's probes out of fold: ``(n_decisions, n_probes, n_classes)`` each."""
    sources = np.concatenate([probes.sources for probes in trials])
    scores = np.zeros((len(decisions), len(sources), labels.max() + 1))

    def score(task: tuple[Fold, list[Decision]]) -> None:
        (held, kept), run = task
        view, rows = run[0].view, np.isin(sources, held)
        queries = np.concatenate([p.distances[view][np.isin(p.sources, held)] for p in trials])
        queries, known = queries.take(kept, axis=1), distances[view][kept].take(kept, axis=1)
        for scorer in fit_decisions(run, known, labels[kept]):
            scores[decisions.index(scorer.decision), rows] = scorer.scores(queries, labels[kept])

    n_jobs = n_jobs if len(labels) >= _LEAST_THREADED else None
    thread_map(score, product(folds, _by_view(decisions)), n_jobs)
    return np.split(scores, np.cumsum([len(probes.sources) for probes in trials])[:-1], axis=1)


def _make_trials(
    sets: Sequence[Floats], held: Ints, measured: Measured, seed: int
) -> tuple[list[Probes], list[float], Ruler]:
    """Return probes of rising lengths made from the ``held`` sets, the lengths and their ruler."""
    rng = np.random.default_rng(seed)
    sample = [sets[index] for index in rng.permutation(held)[:_MOST_PROBES]]
    ruler = Ruler.fit(sample, measured.by_angle, rng)

    def usual_length(queries: Sequence[Floats]) -> float:
        return float(np.median([ruler.length(query) for query in queries[:_LEAST_PROBES]]))

    trials, lengths = [Probes(held, measured.distances[:, held])], [usual_length(sample)]
    count = min(np.clip(len(held) // 4, _LEAST_PROBES, _MOST_PROBES), 4 * len(held))
    for n_images in reversed(_SHORT_LENGTHS):
        sources = np.resize(rng.permutation(held), count)
        queries = [sets[index][shuffled(sets[index], rng)[:n_images]] for index in sources]
        if 1.25 * (length := usual_length(queries)) < lengths[0]:
            trials.insert(0, Probes(sources, measured.measure(queries)))
            lengths.insert(0, length)
    return trials, lengths, ruler


def rehearse(
    decisions: Sequence[Decision],
    sets: Sequence[Floats],
    labels: Ints,
    measured: Measured,
    folds: Sequence[Fold],
    seed: int,
    n_jobs: int | None,
) -> Weights:
    """Weigh decisions for whole sets and for short queries; without folds, on the sets as known."""
    everything = np.arange(len(sets))
    folds = folds or [Fold(everything, everything)]
    held = np.concatenate([fold.held for fold in folds])
    key = measured.key and fingerprint((measured.key, seed), [held])
    known = entry(key, measured.distances.nbytes + 8 * _MOST_PROBES * sets[0].shape[1])
    if not known:
        known["trials"] = _make_trials(sets, held, measured, seed)
    trials, lengths, ruler = known["trials"]
    scores = held_out_scores(decisions, measured.distances, labels, folds, trials, n_jobs)
    fitted = [
        learn_weights(part, labels[probes.sources], len(np.unique(probes.sources)))
        for part, probes in zip(scores, trials, strict=True)
    ]
    strengths, sizes = map(np.array, zip(*fitted, strict=True))
    lean_on_shorter(strengths, sizes, scores, [labels[probes.sources] for probes in trials])
    return Weights(np.array(lengths), strengths, sizes, ruler)
