"""Volterra-SRC against SRC on ORL and Extended YaleB, by the number of training images."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from fastsets.sparse import SRC, NearestNeighbor, NearestSubspace, VolterraSRC
from fastsets.studies import (
    Ablation,
    Claim,
    Contrast,
    Method,
    PerClass,
    Plot,
    Quick,
    Results,
    Study,
    Sweep,
    Task,
    helps,
    more_accurate,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OURS, _LITERAL, _WRIGHT = "Volterra-SRC", "Volterra-SRC (paper)", "SRC (bounded)"
_TABLES = {"ORL": (2, 4, 6, 7), "YaleB": (4, 8, 16, 32)}
# Each YaleB split tests over a thousand images, which steadies its figure and makes it slow.
_N_SPLITS = {"YaleB 4": 5, "YaleB 8": 5, "YaleB 16": 3, "YaleB 32": 3}
_FEWEST = ["ORL 2", "YaleB 4"]
_ablate = partial(Ablation, tasks=_FEWEST, n_splits=3)


def _sizes(results: Results, table: str) -> dict[int, str]:
    """Map the numbers of training images that were run to their tasks."""
    return {int(task.split()[-1]): task for task in results.tasks(table)}


def _draw_gains(results: Results, figure: Figure) -> None:
    tables = [table for table in _TABLES if results.tasks(table)]
    figure.set_figheight(2 * len(tables))
    for axes, table in zip(figure.subplots(len(tables), squeeze=False).flat, tables, strict=True):
        sizes = _sizes(results, table)
        for method, style in [(_OURS, "o-"), (_LITERAL, "s-")]:
            gains = [
                results.accuracy(method, t) - results.accuracy("SRC", t) for t in sizes.values()
            ]
            means, deviations = [g.mean() for g in gains], [g.std() for g in gains]
            label = results.label(method)
            axes.errorbar(list(sizes), means, deviations, fmt=style, capsize=3, label=label)
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.set(title=table, xlabel="Training images per person", xticks=list(sizes))
    figure.supylabel("Fall in error against SRC (points)")
    figure.axes[-1].legend()


def _gain_shrinks(results: Results) -> Iterator[Contrast]:
    for table in _TABLES:
        tasks = results.tasks(table)
        if len(tasks) > 1:
            few, many = (
                results.accuracy(_LITERAL, task) - results.accuracy("SRC", task)
                for task in (tasks[0], tasks[-1])
            )
            ends = [tasks[0], tasks[-1]]
            yield Contrast("Gain on {} over that on {}".format(*ends), (few - many).dropna(), ends)


STUDY = Study(
    "volterra-src",
    "Volterra-SRC: sparse representation of filtered patches",
    paper='Jiao Yang and Zhao Song, "SRC face recognition optimised with Volterra kernels" '
    "(in Chinese)",
    proposed=_OURS,
    shows="error",
    tasks=[
        Task(name, table.lower(), PerClass(n, n_splits=_N_SPLITS.get(name, 10)), table=table)
        for table, sizes in _TABLES.items()
        for name, n in {f"{table} {n}": n for n in sizes}.items()
    ],
    methods=[
        Method(
            "NN", NearestNeighbor.as_published(), note="Nearest neighbour among unit-length images."
        ),
        Method("Nearest subspace", NearestSubspace.as_published()),
        Method(
            _WRIGHT,
            SRC.as_published(),
            variant="paper",
            tasks=[*(f"ORL {n}" for n in _TABLES["ORL"]), "YaleB 4"],
            note="Wright's form, with residual 0.05. For its cost, it stops at YaleB 4.",
        ),
        Method(
            "SRC",
            SRC.as_published(max_residual=None),
            variant="paper",
            grid={"alpha": [3e-4, 1e-3, 3e-3, 1e-2]},
            note="The penalised form, with the penalty tuned inside each training set.",
        ),
        Method(
            "Patch SRC",
            VolterraSRC(order=1, kernel_size=1),
            variant="control",
            note="The defaults without filters, which shows what patches and tones alone give.",
        ),
        Method(
            _LITERAL,
            VolterraSRC.as_published(),
            variant="paper",
            family=_OURS,
            note="The paper's reading: one linear kernel a patch, plain pixels, and voting.",
        ),
        Method(
            _OURS,
            VolterraSRC(),
            variant="fastsets",
            note="Our defaults, the same on every task and not tuned.",
        ),
    ],
    ablations=[
        _ablate("the learned filters", "paper", of=_LITERAL, off={"kernel_size": 1}),
        _ablate("the learned filters", "paper", of=_OURS, off="Patch SRC"),
        _ablate("the quadratic terms", "paper", of=_OURS, off={"order": 1}),
        _ablate("three kernels a patch", "fastsets", of=_OURS, off={"n_kernels": 1}),
        _ablate("summed residuals", "fastsets", of=_OURS, off={"combine": "vote"}),
        _ablate("the gamma curve", "fastsets", of=_OURS, off={"gamma": 1.0}),
        _ablate("normalisation", "fastsets", of=_OURS, off={"normalize": False}),
    ],
    sweeps=[
        Sweep(
            "alpha",
            "Error against the lasso's penalty, with the fewest training images.",
            methods=["SRC", _LITERAL],
            tasks=_FEWEST,
            grid={"alpha": [1e-4, 1e-3, 1e-2, 1e-1]},
            labels={"alpha": "λ"},
            n_splits=2,
        )
    ],
    plots=[
        Plot(
            "gain",
            "The gain over SRC by training size: mean and standard deviation over paired splits.",
            _draw_gains,
        )
    ],
    claims=[
        Claim(
            "Volterra-SRC has a lower error than SRC on ORL.",
            more_accurate(_LITERAL, "SRC", on="ORL"),
            topic="the lead over SRC on ORL",
        ),
        Claim(
            "Volterra-SRC has a lower error than SRC on Extended YaleB.",
            more_accurate(_LITERAL, "SRC", on="YaleB"),
            topic="the lead over SRC on YaleB",
        ),
        Claim(
            "With two images per person on ORL, the gain is nearly 4 points.",
            more_accurate(_LITERAL, "SRC", on="ORL 2", about=4),
            topic="a gain of nearly 4 points on ORL",
        ),
        Claim(
            "With few images per person on YaleB, the gain is nearly 3 points.",
            more_accurate(_LITERAL, "SRC", on=["YaleB 4", "YaleB 8"], about=3),
            topic="a gain of nearly 3 points on YaleB",
        ),
        Claim(
            "The gain is largest when training images are fewest.",
            _gain_shrinks,
            topic="a larger gain from fewer images",
        ),
        Claim(
            "With our defaults, Volterra-SRC beats a tuned SRC at every size.",
            more_accurate(_OURS, "SRC"),
            source="fastsets",
        ),
        Claim(
            "The gain is not that of patches alone: the learned filters add to it.",
            helps("the learned filters", _LITERAL),
            source="fastsets",
        ),
    ],
    notes=[
        "The paper's two tables were not available, so no published error rate is shown; its "
        f"claims come from its text and are judged on {_LITERAL}.",
        "ORL has ten splits. YaleB, where all remaining images are tested, has five with 4 and 8 "
        "training images a person, and three with 16 and 32.",
        "The defaults were chosen on other splits of the same images, so their figures here are "
        "slightly optimistic.",
    ],
    quick=Quick(tasks=["ORL 2", "ORL 7", "YaleB 4", "YaleB 8"], n_splits=2, max_test=100),
    workload="ORL 7",
    bench=["NN", "SRC", _OURS],
)
