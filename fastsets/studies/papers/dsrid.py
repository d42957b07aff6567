"""DSRID in three spaces, their fusion and eleven baselines, on image sets."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from fastsets.features import HOG, LBP, Equalize
from fastsets.sets import AHISD, CDL, CHISD, DARG, DCC, DSRID, HERML, MDA, MMD, RNP, RSR, SANP
from fastsets.sets.fusion import SetFusion
from fastsets.studies import (
    Claim,
    Contrast,
    Folds,
    LeaveOneGroupOut,
    Method,
    PerClass,
    Published,
    Quick,
    Results,
    Study,
    Sweep,
    Task,
    all_of,
    faster,
    more_accurate,
    rises_then_falls,
    robustness_sweeps,
    slower,
)
from fastsets.studies.claims import Check

PIXELS, FEATURES = "Raw pixels", "Features"
TUNED, FACES, ACTIONS = "Objects, tuned", "Faces", "Actions"

TASKS = [
    Task("ETH-80", "eth80-20", PerClass(5), table=PIXELS, tune=False),
    Task("Virus", "virus", PerClass(3), table=PIXELS, tune=False),
    Task("COIL-20", "coil20", PerClass(2), table=PIXELS, tune=False),
    Task(
        "ETH-80 LBP",
        "eth80",
        PerClass(5),
        features=[LBP()],
        table=FEATURES,
        tune=False,
        note="The paper's features, here the roots of 4 x 4 block histograms.",
    ),
    Task("Virus LBP", "virus", PerClass(3), features=[LBP(blocks=1)], table=FEATURES, tune=False),
    Task("ETH-80 DINOv2", "eth80-dinov2", PerClass(5), table=FEATURES, tune=False),
    Task(
        "ETH-80 LBP, tuned",
        "eth80",
        PerClass(5, n_splits=5),
        features=[LBP()],
        table=TUNED,
        note="The paper's protocol, on the first five of its ten splits.",
    ),
    Task("RGB-D", "rgbd", PerClass(3), table=TUNED, optional=True),
    Task("Honda", "honda", PerClass(1), features=[Equalize()], table=FACES, optional=True),
    Task("MoBo", "mobo", PerClass(1), features=[LBP()], table=FACES, optional=True),
    Task(
        "YTC", "ytc", Folds(size=9, n_train=3), features=[LBP(blocks=2)], table=FACES, optional=True
    ),
    Task(
        "UCF11",
        "ucf11",
        LeaveOneGroupOut(n_splits=25),
        features=[HOG()],
        table=ACTIONS,
        optional=True,
        tune=False,
    ),
]

PAPER_GRID: dict[str, Sequence[Any]] = {
    "alpha": [1e-3, 1e-2, 1e-1],
    "n_substructures": [1, 4, 8, 10],
}
RIDGES = [1e-4, 1e-3, 1e-2]
NONLINEARITIES = [1.1, 1.3, 2.0]

COMPARED = [
    Method("AHISD", AHISD(), grid={"energy": [0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 1.0]}),
    Method(
        "CHISD", CHISD(), grid={"max_weight": [1.0, 0.2, 0.1, 0.05], "standardize": ["auto", False]}
    ),
    Method("SANP", SANP(), grid={"energy": [0.85, 0.95, 0.98], "fidelity": [0.001, 0.01, 0.1]}),
    Method(
        "RNP", RNP(), grid={"alpha_query": [1e-3, 1e-2, 1e-1], "alpha_train": [1e-3, 1e-2, 1e-1]}
    ),
    Method("DCC", DCC(), grid={"subspace_dim": [3, 5, 10], "ridge": [0.1, 1.0]}),
    Method("MMD", MMD(), grid={"max_nonlinearity": NONLINEARITIES, "energy": [0.8, 0.9, 0.95]}),
    Method("MDA", MDA(), grid={"max_nonlinearity": NONLINEARITIES, "n_components": [30, 100]}),
    Method("RSR", RSR(), grid={"ridge": RIDGES, "unit_trace": [True, False]}),
    Method("CDL", CDL(), grid={"ridge": RIDGES, "form": ["lda", "pls"]}),
    Method("HERML", HERML(), grid={"zeta": [0.5, 1.0, 2.0], "unit_trace": [True, False]}),
    Method(
        "DARG", DARG(), grid={"max_nonlinearity": [1.1, 1.3], "covariance_weight": [0.5, 1.0, 2.0]}
    ),
    Method("DSRID-E", DSRID(space="euclidean"), grid=PAPER_GRID),
    Method("DSRID-S", DSRID(space="spd"), grid=PAPER_GRID),
    Method("DSRID-G", DSRID(space="grassmann"), grid=PAPER_GRID | {"subspace_dim": [3, 5, 10, 12]}),
    Method(
        "DSRID",
        DSRID(),
        grid={"alpha": PAPER_GRID["alpha"], "n_substructures": [(1, 4), (1, 8), (1, 10)]},
        note="Learned weights over the three spaces, each with two numbers of substructures.",
    ),
]

CONTROLS = [
    Method("SetFusion", SetFusion(), control=True, note="Ours, and no part of the paper."),
    Method(
        "DSRID-paper",
        DSRID.as_published(),
        variant="paper",
        family="DSRID",
        grid=PAPER_GRID,
        control=True,
        note="The paper's own classifier and plain average; four substructures unless tuned.",
    ),
    Method("CDL-PLS", CDL(form="pls"), control=True, note="CDL itself is the LDA form."),
    Method(
        "CHISD-raw",
        CHISD.as_published(),
        variant="paper",
        family="CHISD",
        control=True,
        note="The usual form, without standardising the images.",
    ),
    Method(
        "MMD-closest",
        MMD.as_published(),
        variant="paper",
        family="MMD",
        control=True,
        note="The usual form: the closest pair of patches decides.",
    ),
    Method(
        "MDA-closest",
        MDA.as_published(),
        variant="paper",
        family="MDA",
        control=True,
        note="The usual form: the closest pair of mapped means decides.",
    ),
    Method(
        "Mean pooling",
        make_pipeline(Normalizer(), RidgeClassifierCV(np.logspace(-4, 1, 6))),
        control=True,
        note="Ridge regression on each set's mean, scaled to unit length.",
    ),
]

PUBLISHED = [
    Published(
        "Cheng and Wen, ICIP 2020",
        {
            "ETH-80": {
                "AHISD": 72.50,
                "CHISD": 79.75,
                "MMD": 85.75,
                "MDA": 87.75,
                "RSR": 91.50,
                "CDL": 94.00,
                "CDL-PLS": 94.00,
                "CHISD-raw": 79.75,
                "MMD-closest": 85.75,
                "MDA-closest": 87.75,
            },
            "YTC": {
                "AHISD": 64.65,
                "CHISD": 67.24,
                "MMD": 69.60,
                "MDA": 64.72,
                "RSR": 72.77,
                "CDL": 70.21,
                "CDL-PLS": 69.94,
            },
        },
        note="From the README of their code, which does not state the protocol.",
    ),
    Published(
        "Huang et al., ICML 2015 slides",
        {
            "ETH-80": {"RSR": (93.25, 3.34), "CDL": (93.75, 3.43)},
            "YTC": {"RSR": (72.77, 2.69), "CDL": (72.67, 2.47)},
        },
        note="20x20 grey pixels, with a Gaussian embedding in place of the covariance.",
    ),
    Published(
        "Chen, Ren, Wu and Kittler, Pattern Recognition 2020, Table 4",
        {
            "ETH-80": {"CDL": (93.95, 4.30), "CDL-PLS": (94.23, 4.63)},
            "Virus": {"CDL": (46.40, 5.76), "CDL-PLS": (62.84, 5.99)},
        },
        note="20x20 grey pixels.",
    ),
    Published(
        "Ren and Wu, doi:10.19734/j.issn.1001-3695.2018.10.0843, Tables 1 to 3",
        {
            task: dict(zip(["DCC", "MMD", "AHISD", "CHISD", "SANP", "RNP"], row, strict=True))
            for task, row in {
                "Honda": [92.2, 92.2, 88.9, 91.8, 94.5, 100.0],
                "MoBo": [90.4, 95.5, 91.7, 97.4, 97.2, 97.6],
                "YTC": [75.7, 76.2, 68.9, 74.6, 78.4, 77.7],
            }.items()
        },
        note="200 frames a set; grey pixels on MoBo and YTC.",
    ),
]

EUCLIDEAN = ["AHISD", "CHISD", "SANP", "RNP"]
SUBSPACE = ["DCC", "MMD", "MDA"]
SPD = ["RSR", "CDL"]
COMBINED = ["HERML", "DARG", "DSRID"]
SINGLE = [method.name for method in COMPARED if method.name not in COMBINED]
SPD_FAMILY, OTHER_FAMILIES = [*SPD, "DSRID-S"], [*EUCLIDEAN, "DSRID-E", *SUBSPACE, "DSRID-G"]
OBJECTS = ["ETH-80", "ETH-80 LBP", "RGB-D"]
# The tuned ETH-80 repeats half of the splits of another task.
POOLED = [PIXELS, FEATURES, "RGB-D", FACES, ACTIONS]
STRESSED = ["SetFusion", "DSRID-paper", "AHISD", "CDL", "Mean pooling"]
TIMED = ["ETH-80", "ETH-80 LBP"]


def family_leads(family: list[str], others: list[str], on: list[str]) -> Check:
    """Claim that one family's mean accuracy exceeds that of the others."""

    def check(results: Results) -> Iterator[Contrast]:
        for task in results.tasks(on):
            ours, theirs = (
                pd.concat([results.accuracy(m, task) for m in methods], axis=1)
                .dropna()
                .mean(axis=1)
                for methods in (family, others)
            )
            label = f"mean of {', '.join(family)} against the rest"
            yield Contrast(label, (ours - theirs).dropna(), task)

    return check


CLAIMS = [
    Claim("The fusion is the most accurate method on every data set.", more_accurate("DSRID")),
    Claim(
        "The paper's plain average is more accurate than each space alone, as classified here.",
        more_accurate("DSRID-paper", ["DSRID-E", "DSRID-S", "DSRID-G"]),
    ),
    Claim(
        "In each space, DSRID is more accurate than the other methods of that space. (The paper "
        "says so of UCF11; here it is tried on the mean of the tasks.)",
        all_of(
            more_accurate("DSRID-E", EUCLIDEAN, on=POOLED, pooled=True),
            more_accurate("DSRID-G", SUBSPACE, on=POOLED, pooled=True),
            more_accurate("DSRID-S", SPD, on=POOLED, pooled=True),
        ),
    ),
    Claim(
        "On objects and actions, SPD methods are more accurate than Euclidean and subspace ones.",
        family_leads(SPD_FAMILY, OTHER_FAMILIES, [*OBJECTS, "UCF11"]),
    ),
    Claim(
        "On Honda and MoBo, DSRID-S is as accurate as any baseline, to within a point.",
        more_accurate(
            "DSRID-S", [*EUCLIDEAN, *SUBSPACE, *SPD, "HERML", "DARG"], on=["Honda", "MoBo"], by=-1
        ),
    ),
    Claim(
        "On YouTube Celebrities, the combined methods are more accurate than the others.",
        family_leads(COMBINED, SINGLE, ["YTC"]),
    ),
    Claim(
        "Accuracy rises and then falls with the number of substructures.",
        rises_then_falls("substructures"),
    ),
    Claim(
        "DSRID-E takes the longest to train of the Euclidean methods.",
        slower("DSRID-E", EUCLIDEAN, phase="train", on=TIMED),
    ),
    Claim(
        "DSRID-E has the shortest test time of the Euclidean methods.",
        faster("DSRID-E", EUCLIDEAN, phase="test", on=TIMED),
    ),
    Claim(
        "DSRID-G is slower than DCC, and faster than MMD and MDA.",
        all_of(slower("DSRID-G", "DCC", on=TIMED), faster("DSRID-G", ["MMD", "MDA"], on=TIMED)),
    ),
    Claim("DSRID-S is slower than CDL and RSR.", slower("DSRID-S", SPD, on=TIMED)),
    Claim(
        "The combined methods, HERML, DARG and the fusion, are the slowest.",
        all_of(*(slower(method, SINGLE, on=TIMED) for method in COMBINED)),
    ),
]

STUDY = Study(
    "dsrid",
    "Image set distances with double sparse regularisation",
    paper="Double sparse regularizations for image set distance learning (DSRID)",
    proposed="DSRID",
    tasks=TASKS,
    methods=[*COMPARED, *CONTROLS],
    sweeps=[
        Sweep(
            "substructures",
            "Accuracy against the number of substructures.",
            methods=["DSRID-E", "DSRID-S", "DSRID-G", "DSRID-paper"],
            tasks=["ETH-80", "Virus LBP", "MoBo"],
            grid={"n_substructures": [1, 2, 4, 6, 8, 10]},
            labels={"n_substructures": "Substructures per set"},
            n_splits=5,
        ),
        *map(Sweep.thinned, robustness_sweeps(STRESSED, ["ETH-80"], n_splits=2)),
    ],
    published=PUBLISHED,
    claims=CLAIMS,
    notes=[
        "The paper's own tables were not available, so the published figures come from other "
        "comparisons on the same data.",
        "Defaults, of DSRID and of the baselines alike, were chosen with ETH-80, Virus and COIL-20 "
        "in view, so accuracies on them are slightly optimistic.",
        "The paper timed MATLAB programs. Verdicts on its timing claims describe the "
        "implementations here, which share one fast core.",
    ],
    quick=Quick(tasks=["ETH-80", "Virus LBP"]),
    workload="ETH-80",
    bench=[*(method.name for method in COMPARED), "SetFusion"],
)
