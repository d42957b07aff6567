"""The pairs of domains, and the names of the rows that claims and plots read."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

from sklearn.preprocessing import Normalizer, StandardScaler

from fastsets.studies import Task, Transfer
from fastsets.transfer import GSC, SC, TSC, SphericalPCA

MAIN = "The 16 tasks"
OURS, PAPER, ALONE = "KA-TSC", "KA-TSC, paper's values", "DomainPropagation"
BASELINES = {"SC": SC(), "GSC": GSC(), "TSC": TSC()}
SWEPT = ("USPS→MNIST", "MSRC→VOC", "A→C")
PICTURED = "C→D"
_OFFICE = {"A": "amazon", "C": "caltech", "D": "dslr", "W": "webcam"}


def _pairs(domains: Sequence[str], table: str, **options: Any) -> Iterator[Task]:
    for pair in permutations(domains, 2):
        data = "-".join(_OFFICE.get(domain, domain.lower()) for domain in pair)
        yield Task(
            "→".join(pair), data, Transfer(), features=[SphericalPCA()], table=table, **options
        )


DIGITS = list(_pairs(["USPS", "MNIST"], MAIN))
OBJECTS = list(_pairs(["MSRC", "VOC"], MAIN))
SURF = list(_pairs(list(_OFFICE), MAIN, domain_features=[Normalizer("l1"), StandardScaler()]))
SIXTEEN = [*DIGITS, *OBJECTS, *SURF]
TASKS = [
    *SIXTEEN,
    *_pairs(["COIL1", "COIL2"], "COIL"),
    *_pairs(["PIE05", "PIE07", "PIE09", "PIE27", "PIE29"], "PIE", optional=True),
]
