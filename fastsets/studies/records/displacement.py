"""Keeping full results on real data from being set aside for lesser ones."""

from collections.abc import Mapping

from fastsets.datasets import Dataset
from fastsets.studies.declaration import Study
from fastsets.studies.records.folder import RunFolder


def would_displace(
    folder: RunFolder,
    study: Study,
    data: Mapping[str, Dataset],
    *,
    quick: bool,
    most_splits: int | None = None,
) -> bool:
    """Tell whether ``folder`` holds full runs on real data that a new run would not equal.

    ``data`` has the new run's data by task. That run is the lesser if it is quick, is cut to
    fewer splits, or has a stand-in or no data for a task that the folder has real runs of.
    """
    real = [row for row in folder.rows() if not row["stand_in"] and not row["error"]]
    if not real or folder.environment()["quick"]:
        return False
    lacking = {t.name for t in study.tasks if t.name not in data or data[t.name].is_stand_in}
    return (
        quick
        or all(each.is_stand_in for each in data.values())
        or any(row["dataset"] in lacking for row in real)
        or (most_splits is not None and any(row["split"] >= most_splits for row in real))
    )
