"""A small job for each method that needs no outside data, for tracking its times."""

from fastsets.datasets import load_stand_in
from fastsets.studies.discovery import load_study
from fastsets.studies.running.features import split_features, with_features
from fastsets.studies.running.trial import Trial


def workload(study_name: str, method_name: str) -> Trial:
    """Return a method on the first split of its study's workload task, on stand-in data.

    Call ``fit()``, then ``predict()`` or ``error_rate()``. A method that does not run on that
    task gets the first that it does run on.
    """
    study = load_study(study_name)
    method = study.method(method_name)
    tasks = [task for task in study.tasks if method.tasks is None or task.name in method.tasks]
    task = min(tasks, key=lambda task: (task.name != study.workload, task.optional))
    data = load_stand_in(str(task.data))
    rows, shared = task.protocol.splits(data)[0], with_features(task, data)
    train, test = split_features(task, shared.subset(rows.train), shared.subset(rows.test), 0)
    return Trial(method, task, train, test)
