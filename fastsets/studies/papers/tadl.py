"""The experiments of the TADL paper, on faces and scenes."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from fastsets.dictionary import ADLSVM, DPL, TADL, RidgeLDA, SparLow
from fastsets.studies import (
    Claim,
    Method,
    PerClass,
    Plot,
    Published,
    Quick,
    Results,
    Study,
    Sweep,
    Task,
    all_of,
    best_where,
    faster,
    more_accurate,
)
from fastsets.studies.inputs import flatten_images
from fastsets.typing import Array, Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCENES = ("Scene15", "Scene15, published features")
_AR = ("AR", "AR, published features")
_NEAREST = "TADL, nearest neighbour"
_COMPARISONS = {
    "Analysis dictionaries": ("ADL+SVM", "DPL", "TADL"),
    "Discriminant embeddings": ("LDA", "SparLow", "TADL"),
}


def random_faces(images: Array, n_features: int) -> Floats:
    """Project images on fixed Gaussian directions."""
    pixels = flatten_images(images)
    return pixels @ np.random.default_rng(0).standard_normal((pixels.shape[1], n_features))


def _sizes(scenes: int, ar: int, **on_ar: float) -> dict[str, dict[str, float]]:
    on_scenes: dict[str, float] = {"n_atoms": scenes}
    return dict.fromkeys(_SCENES, on_scenes) | {task: {"n_atoms": ar, **on_ar} for task in _AR}


def _draw_comparisons(results: Results, figure: "Figure") -> None:
    tasks = results.tasks()
    figure.set_size_inches(8, 2 * len(tasks))
    panels = figure.subplots(len(tasks), len(_COMPARISONS), sharex="row", squeeze=False)
    for row, task in zip(panels, tasks, strict=True):
        for axes, (title, methods) in zip(row, _COMPARISONS.items(), strict=True):
            runs = [results.accuracy(method, task) for method in methods]
            means = [each.mean() for each in runs]
            axes.errorbar(means, methods, xerr=[each.std() for each in runs], fmt="o", capsize=3)
            for method, mean in zip(methods, means, strict=True):
                axes.annotate(
                    f"{mean:.1f}", (mean, method), (0, 6), textcoords="offset points", ha="center"
                )
            axes.set(title=f"{title}: {task}", xlabel="Accuracy (%)", ylim=(-0.5, 2.7))


_PAPER_SIZE = _sizes(50, 6)

STUDY = Study(
    "tadl",
    "Task-driven analysis dictionary learning",
    paper="Gao Rong, Chen Chanjuan and Wei Xian, Task-driven analysis dictionary learning for "
    "image classification (in Chinese)",
    proposed="TADL",
    tasks=[
        Task(
            "YaleB",
            "yaleb",
            PerClass(32, n_splits=10),
            features=[partial(random_faces, n_features=504)],
            note="504 Gaussian projections of the pixels. The paper does not use this data set.",
        ),
        Task(
            "Scene15",
            "scene15",
            PerClass(100, n_splits=10),
            note="These 1000 pyramid features are not the published 3000 and are much weaker, so "
            "no published figure compares with this column. Their PCA saw all images, unlabelled.",
        ),
        Task(
            "AR",
            "ar",
            PerClass(20, n_splits=5),
            features=[partial(random_faces, n_features=540)],
            optional=True,
            note="540 Gaussian projections of the pixels.",
        ),
        Task(_AR[1], "ar-540", PerClass(20, n_splits=5), optional=True),
        Task(_SCENES[1], "scene15-3000", PerClass(100, n_splits=5), optional=True),
    ],
    methods=[
        Method("TADL", TADL(), note="Our defaults, with 10 atoms a class."),
        Method("DPL", DPL(), by_task=_sizes(50, 20)),
        Method("ADL+SVM", ADLSVM(), by_task=_sizes(750, 600)),
        Method("LDA", RidgeLDA(), note="The same leave-one-out ridge and angle rule as TADL."),
        Method(
            "SparLow",
            SparLow(),
            by_task=_sizes(50, 6, alpha=0.005) | {"YaleB": {"n_atoms": 15, "alpha": 0.005}},
            note="The same angle rule as TADL.",
        ),
        Method(
            "TADL, paper's size",
            TADL(),
            by_task=_PAPER_SIZE,
            tasks=[*_SCENES, *_AR],
            control=True,
            note="750 atoms on Scene15 and 600 on AR.",
        ),
        Method(
            "TADL, no ascent",
            TADL(max_iter=0),
            control=True,
            note="The structured dictionary and its best subspace, with no conjugate gradient.",
        ),
        Method(
            "TADL, embedding only",
            TADL(block_weight=0),
            control=True,
            note="Without the blocks' responses, which the paper does not use to classify.",
        ),
        Method(
            _NEAREST,
            TADL(rule="nearest"),
            by_task=_PAPER_SIZE,
            control=True,
            note="The Euclidean nearest neighbour in the embedding, at the paper's size.",
        ),
        Method("LDA, nearest neighbour", RidgeLDA(rule="nearest"), control=True),
        Method(
            "TADL, paper's objective",
            TADL(whiten=False, anchor=0, rule="nearest"),
            by_task=_PAPER_SIZE,
            control=True,
            max_splits=5,
            note="No whitening and no anchor, with the nearest neighbour.",
        ),
    ],
    sweeps=[
        Sweep(
            "sensitivity",
            "TADL's accuracy on the paper's grid of λ1 and λ2, extended to larger values.",
            methods=["TADL"],
            tasks=["Scene15"],
            grid={"suppression": [3e-3, 8e-3, 1e-2, 0.3], "ridge": [1e-7, 1e-4, 8e-4, 0.03, 1.0]},
            labels={"suppression": "λ1", "ridge": "λ2"},
            n_splits=3,
        )
    ],
    plots=[
        Plot(
            "comparisons",
            "The paper's two comparisons, its Tables 2 and 3: mean and standard deviation.",
            _draw_comparisons,
        )
    ],
    published=[
        Published(
            "Guo et al., AAAI 2016, Table 2",
            {
                _AR[1]: {"ADL+SVM": 96.1, "SRC": 97.5, "LC-KSVD": 97.8, "DPL": 98.3},
                "YaleB": {"ADL+SVM": 95.4, "SRC": 96.5, "LC-KSVD": 96.7, "DPL": 97.5},
                _SCENES[1]: {"ADL+SVM": 90.1, "SRC": 91.8, "LC-KSVD": 92.9, "DPL": 97.7},
            },
            note="On Jiang's features, so the YaleB projections differ from ours.",
        ),
        Published(
            "Wang et al., IEEE SPL 2017, Table II",
            {_AR[1]: {"CADL": 98.8}, _SCENES[1]: {"CADL": 98.6}},
        ),
        Published(
            "Wei, Shen and Kleinsteuber, TPAMI 2019, Table 3",
            {_SCENES[1]: {"LDA": 91.69, "SparLow": 97.47}},
        ),
        Published("The TADL paper's text", {_SCENES[1]: {"TADL": 98.6}}),
    ],
    claims=[
        Claim("TADL is more accurate than ADL+SVM.", more_accurate("TADL", "ADL+SVM")),
        Claim("TADL is more accurate than DPL.", more_accurate("TADL", "DPL")),
        Claim("TADL is more accurate than LDA.", more_accurate("TADL", "LDA")),
        Claim("TADL leads SparLow by over a point.", more_accurate("TADL", "SparLow", by=1)),
        Claim(
            "On Scene15, TADL leads SparLow by nearly 0.7 points.",
            more_accurate("TADL", "SparLow", on=_SCENES, by=0.6),
        ),
        Claim(
            "Learning the dictionary jointly with the trace quotient improves accuracy.",
            more_accurate("TADL", "TADL, no ascent"),
        ),
        Claim(
            "On Scene15, TADL does best at λ1 = 0.01 and λ2 = 1e-7.",
            best_where("sensitivity", lambda first, second: (first, second) == (1e-2, 1e-7)),
        ),
        *(
            Claim(
                f"TADL tests faster than {rival}, both with our defaults and with the nearest "
                "neighbour at the paper's size.",
                all_of(*(faster(ours, rival, phase="test") for ours in ("TADL", _NEAREST))),
            )
            for rival in ("SparLow", "DPL", "ADL+SVM")
        ),
        Claim(
            "Having no sparsity constraint, TADL trains faster than the sparse methods.",
            faster("TADL", ["SparLow", "ADL+SVM"], phase="train"),
        ),
    ],
    quick=Quick(tasks=["YaleB"], n_splits=2, max_test=200),
    workload="YaleB",
    bench=["TADL", "DPL", "LDA"],
    notes=[
        "The accuracy claims are judged for our TADL, whose whitening, anchor and decision rule "
        "are not the paper's. The control rows remove these in turn, down to the paper's own "
        "objective.",
        "The paper's tables were not available to us. The one figure of its own comes from its "
        "text. Its second comparison first reduces the features by PCA, to sizes that the text "
        "does not give; we keep all of them and rely on the ridge.",
        "TADL's ascent runs in single precision, and its predictions are screened in it. The "
        "baselines use double precision throughout, so part of TADL's lead in time is ours and "
        "not the method's; docs/speed.md has rows at equal precision.",
    ],
)
