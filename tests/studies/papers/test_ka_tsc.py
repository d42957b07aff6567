"""The KA-TSC study's PIE tasks, on a small made-up copy."""

from dataclasses import replace

import numpy as np
from scipy.io import savemat

from fastsets.studies import Quick, load_study
from fastsets.studies.running.features import with_features
from fastsets.studies.running.preparation import gather
from fastsets.studies.running.trial import Trial

STUDY = load_study("ka-tsc")


def test_pie_runs_on_the_users_copy(tmp_path):
    tasks = [task for task in STUDY.tasks if task.table == "PIE"]
    rest = {"sweeps": (), "ablations": (), "published": (), "workload": None, "quick": Quick()}
    alone = replace(STUDY, tasks=tasks, methods=[STUDY.method("KA-TSC")], **rest)
    assert len(tasks) == 20
    assert not gather(alone, tmp_path).data

    rng = np.random.default_rng(0)
    faces = rng.uniform(40, 200, (4, 1024))
    (tmp_path / "transfer").mkdir()
    for pose, n_images in [("PIE05", 30), ("PIE27", 20)]:
        people = np.repeat(np.arange(4), n_images)
        pixels = faces[people] + rng.normal(0, 5, 1024) + rng.normal(0, 5, (len(people), 1024))
        variables = {"fea": pixels.astype(np.uint8), "gnd": people[:, None] + 1.0}
        savemat(tmp_path / "transfer" / f"{pose}.mat", variables)
    found = gather(alone, tmp_path).data
    assert set(found) == {"PIE05→PIE27", "PIE27→PIE05"}

    task = STUDY.task("PIE05→PIE27")
    data = with_features(task, found[task.name])
    split = task.protocol.splits(data)[0]
    assert (data.X.shape, *map(len, split)) == ((200, 100), 120, 80)
    errors = {}
    for method in STUDY.methods:
        trial = Trial.on(data, split, method, task)
        trial.fit()
        errors[method.name] = trial.error_rate()
    assert errors["KA-TSC"] == errors["PCA + logistic"] == 0
