"""DSRID in three spaces, their fusion, eleven baselines and SetFusion, on image sets."""

from fastsets.studies import Quick, Study, Sweep, robustness_sweeps
from fastsets.studies.papers.dsrid.ablations import ABLATIONS
from fastsets.studies.papers.dsrid.claims import CLAIMS, best_baselines
from fastsets.studies.papers.dsrid.methods import FIFTEEN, METHODS, PAPER, SCHEDULED
from fastsets.studies.papers.dsrid.published import PUBLISHED
from fastsets.studies.papers.dsrid.tasks import TASKS

_STRESSED = ["SetFusion", PAPER["DSRID"], PAPER["AHISD"], PAPER["CDL"], "CDL", "Mean pooling"]

STUDY = Study(
    "dsrid",
    "Image set distances with double sparse regularisation",
    paper="on double sparse regularizations for image set distance learning (DSRID), in Chinese. "
    "Our copy has no title or authors",
    proposed="DSRID",
    tasks=TASKS,
    methods=METHODS,
    ablations=ABLATIONS,
    sweeps=[
        Sweep(
            "substructures",
            "Accuracy against the number of substructures.",
            methods=[PAPER[name] for name in SCHEDULED],
            tasks=["ETH-80", "Virus LBP", "MoBo"],
            grid={"n_substructures": [1, 2, 4, 8, 10]},
            labels={"n_substructures": "Substructures per set"},
        ),
        *map(Sweep.thinned, robustness_sweeps(_STRESSED, ["ETH-80"], n_splits=2)),
    ],
    published=PUBLISHED,
    claims=CLAIMS,
    summary=[best_baselines],
    notes=[
        "The paper's own tables were not available, so its claims come from its text, and the "
        "published figures from other comparisons on the same data. Of its six data sets, only "
        "ETH-80 can be fetched in full.",
        "The paper chooses the number of substructures by cross-validation. Only rows marked "
        "*tuned* do so here; the other DSRID rows marked *paper* have four. Where the paper is "
        "silent we chose: images have unit length, and a covariance gets 0.001 of its trace on the "
        "diagonal, as in CDL, which the paper cites for that step.",
        "AHISD, SANP, RNP, DCC, CDL and DARG have only their published rows. Our defaults add "
        "safeguards to them that act on hard input, as the sweeps over the data show for CDL.",
        "Defaults, of DSRID, SetFusion and the baselines alike, were chosen with ETH-80, Virus and "
        "COIL-20 in view, so accuracies on them are slightly optimistic.",
        "Rows marked *own ADMM* follow the paper's solver, and its timing claims are judged on "
        "them; all others solve each pair to the optimum. The paper timed MATLAB programs, and "
        "here every method is compiled.",
        "The action clips are cut to 12 frames, which leaves about three to a substructure and may "
        "count against the published DSRID.",
    ],
    quick=Quick(tasks=["ETH-80", "Virus LBP"]),
    workload="ETH-80",
    bench=[*FIFTEEN, "SetFusion"],
)
