"""Other comparisons' figures for the baselines, shown beside their published forms."""

from dataclasses import replace

from fastsets.studies import Published
from fastsets.studies.papers.dsrid.methods import PAPER

_SOURCES = [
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

PUBLISHED = [
    replace(
        source,
        accuracy={
            task: {PAPER.get(name, name): figure for name, figure in figures.items()}
            for task, figures in source.accuracy.items()
        },
    )
    for source in _SOURCES
]
