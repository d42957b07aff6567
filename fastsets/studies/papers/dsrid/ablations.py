"""The ingredients of DSRID, as published and with our defaults, and of SetFusion."""

from collections.abc import Collection
from functools import partial
from typing import Any

from fastsets.sets import DSRID
from fastsets.sets.dsrid.views import SPACES
from fastsets.sets.fusion import SetFusion
from fastsets.sets.weighing.decisions import Decision
from fastsets.studies import Ablation
from fastsets.studies.papers.dsrid.methods import PAPER
from fastsets.typing import Ints

_ablate = partial(Ablation, tasks=["ETH-80", "COIL-20", "Virus LBP"], n_splits=3)
_of_paper = partial(_ablate, source="paper", of=PAPER["DSRID"])
_of_fusion = partial(_ablate, source="fastsets", of="SetFusion", n_splits=2)
_SPACE_NAMES = {"euclidean": "Euclidean", "spd": "SPD", "grassmann": "Grassmann"}


class NearestSetRule(DSRID):
    """DSRID's distances with the hull methods' rule: a class scores by its nearest set."""

    def _decisions(self, labels: Ints) -> list[Decision]:
        return [Decision(view, "nearest", power=1) for view in range(len(self.views_))]


def _views_without(parts: Collection[str]) -> dict[str, Any]:
    return {"views": [view for view in SetFusion.default_views if set(view).isdisjoint(parts)]}


ABLATIONS = [
    _of_paper("the use of substructures", off={"n_substructures": 1}),
    _of_paper("the sparse penalty", off={"alpha": 0.0}),
    _of_paper("the ridge classifier", off=NearestSetRule.as_published()),
    *(
        _of_paper(f"the {name} space", off={"space": [s for s in SPACES if s != space]})
        for space, name in _SPACE_NAMES.items()
    ),
    _ablate("the ridge classifier", "paper", of="DSRID-E", off=NearestSetRule("euclidean")),
    Ablation("the unit trace", "fastsets", of="DSRID-paper", off=PAPER["DSRID"]),
    _ablate("the use of substructures", "paper", of="DSRID", off={"n_substructures": 1}),
    _ablate("the learned weighting", "fastsets", of="DSRID", off={"fusion": "mean"}),
    _ablate("the unit trace", "fastsets", of="DSRID", off={"unit_trace": False}),
    _ablate("the squaring", "fastsets", of="DSRID", off={"squared": False}),
    _of_fusion(
        "the patch dictionary",
        off=_views_without(["patches", "whitened patches"]),
        tasks=["ETH-80", "COIL-20"],
    ),
    _of_fusion("the whitening", off=_views_without(["whitened", "whitened patches"])),
    _of_fusion("the scoring of single images", off=_views_without(["vote", "kernel"])),
    _of_fusion("the use of set distances", off=_views_without(SPACES)),
]
