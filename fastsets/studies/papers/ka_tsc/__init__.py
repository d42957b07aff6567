"""The experiments of the KA-TSC paper: sixteen pairs of domains, with COIL and PIE beside them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from fastsets.studies import Ablation, Method, Published, Quick, Study, Sweep
from fastsets.studies.papers.ka_tsc.claims import CLAIMS, where_the_lead_lies
from fastsets.studies.papers.ka_tsc.plots import PLOTS, record
from fastsets.studies.papers.ka_tsc.tasks import (
    ALONE,
    BASELINES,
    DIGITS,
    OBJECTS,
    OURS,
    PAPER,
    PICTURED,
    SIXTEEN,
    SURF,
    SWEPT,
    TASKS,
)
from fastsets.transfer import KATSC, TSC, DomainPropagation

_ablate = partial(Ablation, tasks=[task.name for task in SIXTEEN], n_splits=1)


def _sweep(name: str, label: str, values: Sequence[float], note: str = "", **options: Any) -> Sweep:
    return Sweep(
        name,
        f"Accuracy against {label}{note}.",
        methods=[PAPER],
        tasks=SWEPT,
        grid={name: values},
        labels={name: label.replace("the number", "Number")},
        **options,
    )


STUDY = Study(
    "ka-tsc",
    "K-means initialised transfer sparse coding",
    paper='Meng Qianqian, Fu Minglan, Shen Longfeng and Li Mengwen, "Cross-domain image '
    'classification by joint features and transfer learning" (in Chinese)',
    proposed=OURS,
    tasks=TASKS,
    methods=[
        Method(
            "1-NN",
            KNeighborsClassifier(1),
            control=True,
            note="The label of the nearest source row, on the same features.",
        ),
        Method(
            "PCA + logistic",
            LogisticRegression(alpha=0.01, max_iter=1000),
            control=True,
            note="The same classifier with no coding.",
        ),
        # Their defaults depart from the paper's values only on fewer rows than any task has.
        *(Method(name, each, variant="paper", record=record) for name, each in BASELINES.items()),
        Method(
            "TSC, k-means",
            TSC(init="kmeans"),
            control=True,
            note="TSC with the start of KA-TSC.",
        ),
        Method(
            PAPER,
            KATSC.as_published(),
            variant="paper",
            family=OURS,
            by_task={task.name: {"alpha": 0.1, "mmd_weight": 1e6} for task in OBJECTS},
            record=record,
            note="β is capped, since the objective has no minimum at the printed value.",
        ),
        Method(
            "KA-TSC, ridge labels",
            KATSC(mmd_weight=1e5, pseudo_labels="ridge", weigh_classes=False),
            control=True,
            note="The paper's values with λ = 0.1 throughout.",
        ),
        Method(
            OURS,
            KATSC(),
            variant="fastsets",
            record=record,
            note="Our defaults, the same on every task. They include our propagation.",
        ),
        Method(ALONE, DomainPropagation(), note="Our propagation, with no sparse coding."),
        *(
            Method(
                f"{name} + propagation",
                DomainPropagation(each),
                max_splits=1,
                note=f"Our propagation with {name} as its classifier, on one seed.",
            )
            for name, each in BASELINES.items()
        ),
    ],
    ablations=[
        _ablate("the k-means start", "paper", of=PAPER, off={"init": "random"}, n_splits=3),
        _ablate("the between-class term", "paper", of=PAPER, off={"beta": 0.0}),
        _ablate(
            "both class terms",
            "paper",
            of=PAPER,
            off=TSC(alpha=0.01, init="kmeans"),
            # The others have values of their own.
            tasks=[task.name for task in (*DIGITS, *SURF)],
        ),
        _ablate("all discrepancy terms", "paper", of=PAPER, off={"mmd_weight": 0.0}),
        _ablate("the k-means start", "paper", of=OURS, off={"init": "random"}),
        _ablate("the between-class term", "paper", of=OURS, off={"beta": 0.0}),
        _ablate("all discrepancy terms", "paper", of=OURS, off={"mmd_weight": 0.0}),
        _ablate("sparse coding", "paper", of=OURS, off=ALONE),
        _ablate("propagation", "fastsets", of=OURS, off={"pseudo_labels": "ridge"}, n_splits=3),
        _ablate("a larger λ", "fastsets", of=OURS, off={"alpha": 0.01}),
        _ablate("the automatic μ", "fastsets", of=OURS, off={"mmd_weight": 1e5}),
        _ablate("class weights", "fastsets", of=OURS, off={"weigh_classes": False}),
    ],
    sweeps=[
        _sweep(
            "beta",
            "β",
            [0.0, 0.1, 0.45],
            ", uncapped and rescaled, because every β above the cap gives one result",
            fixed={"beta_mode": "rescaled", "mmd_weight": 1e5},
        ),
        _sweep("n_atoms", "the number of atoms k", [64, 128, 192]),
        _sweep("mmd_weight", "μ", [1e3, 1e5, 1e6]),
        _sweep("alpha", "λ", [0.01, 0.1, 0.4]),
        _sweep("graph_weight", "γ", [0.01, 1.0, 10.0]),  # noqa: RUF001
        _sweep("n_iter", "the number of iterations", [1, 3, 10], n_splits=1),
    ],
    plots=PLOTS,
    published=[
        Published(
            "Wang et al., ACM MM 2018, Tables 2 and 3",
            {
                "USPS→MNIST": {"TCA": 51.2, "JDA": 59.7, "MEDA": 72.1},
                "MNIST→USPS": {"TCA": 56.3, "JDA": 67.3, "MEDA": 89.5},
            },
            note="Their means over the 12 Office tasks are 46.2 (TCA), 46.8 (JDA) and 52.7 (MEDA).",
        )
    ],
    claims=CLAIMS,
    summary=[where_the_lead_lies],
    notes=[
        "The paper counts 16 tasks without listing them; these are the only reading that adds up. "
        "A, C, D and W are Amazon, Caltech, DSLR and Webcam. Its own table was not available to "
        "us, only the mean leads that its text states. Its claims and the sweeps are judged on "
        "KA-TSC (paper).",
        "Target labels serve only for scoring, but scores on the 16 tasks and COIL informed our "
        "defaults and the propagation, so the rows marked as ours are optimistic. PIE played no "
        "part. The baselines keep the paper's values.",
        "Only the seed differs between the runs of a task, so claims about the mean are tested "
        "across the tasks. Those share domains, which makes the tests somewhat lenient.",
        "The two class terms are the conditional and the between-class one. The ablations of "
        "propagation, sparse coding and the published k-means start have three seeds. The others "
        "have one, so no single task can show them to be significant.",
    ],
    quick=Quick(tasks=["A→C", PICTURED, "COIL1→COIL2"]),
    bench=(),
)
