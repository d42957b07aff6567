"""The experiments of the TADL paper, on faces and scenes."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from fastsets.dictionary import ADLSVM, DPL, TADL, RidgeLDA, SparLow
from fastsets.dictionary.base import PAPER_PCA
from fastsets.dictionary.tadl import PAPER_GRID
from fastsets.studies import (
    Ablation,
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
    helps,
    more_accurate,
    reaches,
)
from fastsets.studies.inputs import flatten_images
from fastsets.studies.reporting.tables import figure_text
from fastsets.typing import Array, Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCENES = ("Scene15", "Scene15, published features")
_AR = ("AR", "AR, published features")
_PAPER_TASKS = (*_SCENES, *_AR)
_PAPER, _REDUCED = "TADL (paper)", "TADL after PCA (paper)"
_DPL, _LDA, _SPARLOW = "DPL (paper)", "LDA (paper)", "SparLow (paper)"
_COMPARED = ("ADL+SVM", _DPL, _PAPER, _LDA, _SPARLOW, _REDUCED)
_LAMBDAS = {"suppression": 1e-2, "ridge": 8e-4}


def random_faces(images: Array, n_features: int) -> Floats:
    """Project images on fixed Gaussian directions."""
    pixels = flatten_images(images)
    return pixels @ np.random.default_rng(0).standard_normal((pixels.shape[1], n_features))


def _sizes(scenes: int, ar: int, **on_ar: float) -> dict[str, dict[str, float]]:
    on_scenes: dict[str, float] = {"n_atoms": scenes}
    return dict.fromkeys(_SCENES, on_scenes) | {task: {"n_atoms": ar, **on_ar} for task in _AR}


def _draw_comparisons(results: Results, figure: Figure) -> None:
    from fastsets.studies.reporting.plots import colour, panels  # Matplotlib is slow to import.

    tasks = results.tasks()
    for axes, task in zip(panels(figure, len(tasks), 1, 1.6), tasks, strict=True):
        for method in _COMPARED:
            runs = results.accuracy(method, task)
            mean, tint = runs.mean(), colour(results, method)
            axes.errorbar([mean], [method], xerr=runs.std(), fmt="o", capsize=2, color=tint)
            text = figure_text(results, mean)
            axes.annotate(
                text, (mean, method), (0, 3), textcoords="offset points", ha="center", size=7
            )
        axes.axhline(2.35, color="0.7", linewidth=0.6)
        axes.set(title=task, ylim=(5.5, -1))
    axes.set_xlabel("Accuracy (%)")


def _on_scenes(results: Results) -> str:
    def mean(method: str) -> str:
        return f"{figure_text(results, results.accuracy(method, _SCENES[0]).mean())}%"

    return (
        f"On Scene15, the paper's TADL scores {mean(_PAPER)} and ours {mean('TADL')}; LDA with our "
        f"ridge and angle rule, and no dictionary, scores {mean('LDA')}."
    )


_PAPER_SIZE = _sizes(50, 6)
_EQUAL_SIZE = _PAPER_SIZE | {"YaleB": {"n_atoms": 16}}
_paper = partial(Method, variant="paper")
_ours = partial(Method, variant="fastsets")
_control = partial(Method, variant="control")
_ablate = partial(Ablation, tasks=_PAPER_TASKS)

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
            PerClass(32, n_splits=4),
            features=[partial(random_faces, n_features=504)],
            note="504 Gaussian projections of the pixels. The paper does not use this data set.",
        ),
        Task(
            "Scene15",
            "scene15",
            PerClass(100, n_splits=4),
            note="Our own features (996 LBP and HOG values, as `fastsets fetch` makes them), not "
            "the published 3000, so no published figure compares with this column.",
        ),
        Task(
            "AR",
            "ar",
            PerClass(20, n_splits=4),
            features=[partial(random_faces, n_features=540)],
            optional=True,
            note="540 Gaussian projections of the pixels.",
        ),
        Task(_AR[1], "ar-540", PerClass(20, n_splits=4), optional=True),
        Task(_SCENES[1], "scene15-3000", PerClass(100, n_splits=4), optional=True),
    ],
    methods=[
        _paper(
            _PAPER,
            TADL.as_published(**_LAMBDAS),
            family="TADL",
            grid={"suppression": PAPER_GRID["suppression"]},
            by_task=_EQUAL_SIZE,
            note="The paper's objective and size, with the nearest neighbour. λ1 is "
            "cross-validated on the paper's grid; λ2 is its largest value, to save time.",
        ),
        _paper(
            "ADL+SVM",
            ADLSVM.as_published(),
            by_task=_sizes(750, 600),
            note="With our leave-one-out ridge, as we have no published one.",
        ),
        _paper(
            _DPL,
            DPL.as_published(),
            family="DPL",
            grid={"suppression": [1e-3, 3e-3, 1e-2]},
            by_task=_EQUAL_SIZE,
            note="At the values of its own paper, but for λ, which is searched like TADL's λ1.",
        ),
        _paper(
            _REDUCED,
            TADL.as_published(**_LAMBDAS, pca=PAPER_PCA),
            family="TADL",
            label=_REDUCED,
            by_task=_EQUAL_SIZE,
            note="The paper's second experiment. Untuned, like its two rivals, with λ1 = 0.01.",
        ),
        _paper(_LDA, RidgeLDA.as_published(), family="LDA", note="PCA, LDA, nearest neighbour."),
        _paper(
            _SPARLOW,
            SparLow.as_published(),
            family="SparLow",
            by_task=_sizes(50, 6, alpha=0.005) | {"YaleB": {"n_atoms": 16, "alpha": 0.005}},
            note="After PCA, with the nearest neighbour. The penalties' weights are ours.",
        ),
        _ours("TADL", TADL(), note="Our defaults, with 10 atoms a class."),
        _control(
            "TADL, paper's size",
            TADL(),
            label="TADL, our defaults at the paper's size (control)",
            by_task=_PAPER_SIZE,
            tasks=_PAPER_TASKS,
            note="Our defaults, with the paper's 750 atoms on Scene15 and 600 on AR.",
        ),
        _ours("DPL", DPL(), by_task=_sizes(50, 20), note="With our leave-one-out ridge."),
        _ours("LDA", RidgeLDA(), note="With our leave-one-out ridge and angle rule."),
        _ours(
            "SparLow",
            SparLow(),
            by_task=_sizes(50, 6, alpha=0.005) | {"YaleB": {"n_atoms": 15, "alpha": 0.005}},
            note="With our angle rule.",
        ),
        _control(
            "TADL, no ascent",
            TADL(max_iter=0),
            note="Our TADL's structured dictionary and its best subspace, with no ascent.",
        ),
        _control(
            "TADL, embedding only",
            TADL(block_weight=0),
            note="Our TADL without the blocks' responses, which the paper does not use.",
        ),
        _control(
            "TADL, nearest neighbour",
            TADL(rule="nearest"),
            by_task=_PAPER_SIZE,
            note="Our TADL with the nearest neighbour, at the paper's size where it gives one.",
        ),
        _control("LDA, nearest neighbour", RidgeLDA(rule="nearest"), note="With our ridge."),
        _control(
            "TADL, paper's objective",
            TADL(whiten=False, anchor=0, rule="nearest"),
            label="TADL, paper's objective at our λ1 and λ2 (control)",
            by_task=_PAPER_SIZE,
            note="No whitening and no anchor, with the nearest neighbour and our automatic ridge.",
        ),
    ],
    ablations=[
        Ablation("the ascent", "paper", of=_PAPER, off={"max_iter": 0}, n_splits=3),
        _ablate("the PCA step", "paper", of=_REDUCED, off={"pca": None}),
        _ablate("suppression", "paper", of=_REDUCED, off={"suppression": 1e-9}),
        _ablate("the barrier", "paper", of=_REDUCED, off={"barrier": 0.0}),
        _ablate("a large guard", "fastsets", of=_REDUCED, off={"guard": 1e-3}),
        Ablation("the ascent", "paper", of="TADL", off="TADL, no ascent"),
        _ablate("whitening", "fastsets", of="TADL", off={"whiten": False}),
        _ablate("the anchor", "fastsets", of="TADL", off={"anchor": 0.0}),
        _ablate("the automatic ridge", "fastsets", of="TADL", off={"ridge": 8e-4}),
        _ablate("a larger λ1", "fastsets", of="TADL", off={"suppression": 1e-2}),
        Ablation("the blocks' responses", "fastsets", of="TADL", off="TADL, embedding only"),
        Ablation("the angle rule", "fastsets", of="TADL, embedding only", off={"rule": "nearest"}),
    ],
    sweeps=[
        Sweep(
            "sensitivity",
            "The accuracy of the paper's TADL on its grid of λ1 and λ2: its Figure 2.",
            methods=[_PAPER],
            tasks=["Scene15"],
            grid=PAPER_GRID,
            labels={"suppression": "λ1", "ridge": "λ2"},
            n_splits=2,
        )
    ],
    plots=[
        Plot(
            "comparisons",
            "The rivals of the paper's Table 2 above the line, and of its Table 3, after PCA, "
            "below it. Whiskers are the deviation between splits.",
            _draw_comparisons,
        )
    ],
    published=[
        Published(
            "Guo et al., AAAI 2016, Table 2",
            {
                _AR[1]: {"ADL+SVM": 96.1, "SRC": 97.5, "LC-KSVD": 97.8, _DPL: 98.3},
                "YaleB": {"ADL+SVM": 95.4, "SRC": 96.5, "LC-KSVD": 96.7, _DPL: 97.5},
                _SCENES[1]: {"ADL+SVM": 90.1, "SRC": 91.8, "LC-KSVD": 92.9, _DPL: 97.7},
            },
            note="On Jiang's features, so the YaleB projections differ from ours.",
        ),
        Published(
            "Wang et al., IEEE SPL 2017, Table II",
            {_AR[1]: {"CADL": 98.8}, _SCENES[1]: {"CADL": 98.6}},
        ),
        Published(
            "Wei, Shen and Kleinsteuber, TPAMI 2019, Table 3",
            {_SCENES[1]: {_LDA: 91.69, _SPARLOW: 97.47}},
        ),
        Published("The TADL paper's text", {_SCENES[1]: {_PAPER: 98.6}}),
    ],
    claims=[
        *(
            Claim(
                f"TADL is more accurate than {name}.",
                more_accurate(form, rival),
                topic=f"the lead over {name}",
            )
            for name, form, rival in [
                ("ADL+SVM", _PAPER, "ADL+SVM"),
                ("DPL", _PAPER, _DPL),
                ("LDA", _REDUCED, _LDA),
            ]
        ),
        Claim(
            "TADL leads SparLow by a little over a point.",
            more_accurate(_REDUCED, _SPARLOW, about=1.5),
            topic="a lead of over a point on SparLow",
        ),
        Claim(
            "On Scene15, TADL leads SparLow by nearly 0.7 points.",
            more_accurate(_REDUCED, _SPARLOW, on=_SCENES, about=0.7),
            topic="a lead of 0.7 points on Scene15",
        ),
        Claim(
            "Learning the dictionary jointly with the trace quotient improves accuracy.",
            helps("the ascent", _PAPER),
            topic="the gain from joint learning",
        ),
        Claim(
            "On Scene15, TADL does best at λ1 = 0.01 and λ2 = 1e-7.",
            best_where("sensitivity", lambda first, second: (first, second) == (1e-2, 1e-7)),
            topic="the best λ1 and λ2",
        ),
        *(
            Claim(
                f"TADL tests faster than {name}.",
                faster(form, rival, phase="test"),
                topic=f"faster testing than {name}",
            )
            for name, form, rival in [
                ("SparLow", _REDUCED, _SPARLOW),
                ("DPL", _PAPER, _DPL),
                ("ADL+SVM", _PAPER, "ADL+SVM"),
            ]
        ),
        Claim(
            "Having no sparsity constraint, TADL trains faster than the sparse methods.",
            all_of(
                faster(_REDUCED, _SPARLOW, phase="train"), faster(_PAPER, "ADL+SVM", phase="train")
            ),
            topic="faster training",
        ),
        Claim(
            "On Scene15's published features, TADL reaches 98.6%.",
            reaches(_PAPER, 98.6, on=_SCENES[1], within=1),
            topic="98.6% on Scene15",
        ),
        Claim(
            "Our TADL is more accurate than DPL and SparLow with our additions.",
            more_accurate("TADL", ["DPL", "SparLow"]),
            source="fastsets",
        ),
        Claim(
            "Our TADL is more accurate than LDA with the same ridge and angle rule.",
            more_accurate("TADL", "LDA"),
            source="fastsets",
        ),
    ],
    summary=[_on_scenes],
    quick=Quick(tasks=["YaleB"], n_splits=2, max_test=200),
    workload="YaleB",
    bench=["TADL", "DPL", "LDA"],
    notes=[
        "The paper's claims are judged on the rows marked (paper) and ADL+SVM, whose dictionaries "
        "are of one size: 750 atoms on Scene15, 600 on AR, and 600 or 608 on YaleB.",
        "The paper's tables and most of its equations were not available to us, so a claim that "
        "fails here fails for our reconstruction, on our features. The paper gives no guard, no "
        "weight for the barrier and no classifier. Its PCA sizes are in its Table 4; we keep 99% "
        "of the training samples' variance. Our guard can count against the published form, as "
        "the ablations show.",
        "TADL's ascent runs in single precision and the baselines in double, so part of its lead "
        "in training time is ours and not the method's; docs/speed.md has rows at equal precision.",
    ],
)
