"""The jobs of the readers and commands. They run in this process, so start-up is left out."""

import io
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd
import scipy.io
from PIL import Image

from benchmarks.survey.inputs import IMAGES, SETS, VECTORS, Problem
from benchmarks.survey.job import Call, Calls, Job
from fastsets import (
    DSRID,
    NearestNeighbor,
    cli,
    compare,
    load_model,
    read_dataset,
    run_study,
    save_model,
)
from fastsets.datasets import Dataset
from fastsets.models import enrol, train_model
from fastsets.studies import Fraction
from fastsets.typing import Floats

HISTORY = Path(__file__).parents[1] / "results"
N_SPLITS = 2
_STUDY = f"""
from fastsets import read_dataset
from fastsets.studies import Fraction, Study, Task, resolve_method

task = Task("Data", read_dataset({{data!r}}), Fraction(0.5, n_splits={N_SPLITS}))
STUDY = Study("survey", "Survey", proposed="NN", tasks=[task], methods=[resolve_method("NN")])
"""


def _save_npz(problem: Problem, folder: Path) -> Path:
    np.savez(folder / "data.npz", X=problem.X, y=problem.y)
    return folder / "data.npz"


def _save_mat(problem: Problem, folder: Path) -> Path:
    scipy.io.savemat(folder / "data.mat", {"X": problem.X, "y": problem.y})
    return folder / "data.mat"


def _save_csv(problem: Problem, folder: Path) -> Path:
    table = pd.DataFrame(problem.X.round(6)).add_prefix("f").assign(label=problem.y)
    table.to_csv(folder / "data.csv", index=False)
    return folder / "data.csv"


def _save_images(problem: Problem, folder: Path) -> Path:
    for index, (image, label) in enumerate(zip(problem.X, problem.y, strict=True)):
        (folder / str(label)).mkdir(exist_ok=True)
        Image.fromarray(np.uint8(255 * image)).save(folder / str(label) / f"{index}.png")
    return folder


def _load_npz(path: Path) -> object:
    with np.load(path) as arrays:
        return dict(arrays)


def _load_images(folder: Path) -> object:
    return [np.asarray(Image.open(path)) for path in folder.glob("*/*.png")]


def _command(*words: object) -> None:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as messages:
        status = cli.main([str(word) for word in words])
    if status:
        raise RuntimeError(messages.getvalue())


def _bench(problem: Problem, folder: Path, *options: object) -> Call:
    data = _save_npz(problem, folder)
    return partial(_command, "bench", data, "--methods", "NN", "--splits", N_SPLITS, *options)


def _bare_splits(problem: Problem) -> Call:
    """The fits and predictions of ``_bench`` with nothing around them."""
    half = len(problem.X) // 2
    X, y, queries = problem.X[:half], problem.y[:half], problem.X[half:]
    return lambda: [NearestNeighbor().fit(X, y).predict(queries) for _ in range(N_SPLITS)]


def _classify(problem: Problem, folder: Path) -> Call:
    np.savez(folder / "query.npz", X=problem.queries)
    data = _save_npz(problem, folder)
    return partial(_command, "classify", data, folder / "query.npz", "--kind", "sets")


def _train(problem: Problem, folder: Path) -> Call:
    data = _save_npz(problem, folder)
    return partial(_command, "train", data, "--kind", "sets", "--out", folder / "sets.model")


def _save(problem: Problem, folder: Path) -> Call:
    return partial(save_model, DSRID().fit(problem.X, problem.y), folder / "sets.model")


def _load(problem: Problem, folder: Path) -> Call:
    _save(problem, folder)()
    return partial(load_model, folder / "sets.model")


def _report(problem: Problem, folder: Path) -> Call:
    _bench(problem, folder, "--out", folder / "report")()
    return partial(_command, "report", folder / "report")


def _study_file(problem: Problem, folder: Path) -> Path:
    (folder / "study.py").write_text(_STUDY.format(data=str(_save_npz(problem, folder))), "utf-8")
    return folder / "study.py"


def _run_study(problem: Problem, folder: Path) -> Call:
    return partial(run_study, _study_file(problem, folder), verbose=False)


def _run(problem: Problem, folder: Path) -> Call:
    study = _study_file(problem, folder)
    return partial(_command, "run", study, "--out", folder / "report", "--restart")


def _model_calls(problem: Problem, _: int | None) -> Calls:
    """Train and calibrate; then give probabilities and reject strangers."""
    data, models = Dataset("Sets", "sets", problem.X, problem.y), []

    def train() -> None:
        models[:] = [train_model(data)]
        models[0].calibrate()

    def answer(queries: Floats) -> object:
        return models[0].predict_proba(queries), models[0].rejects(queries, 0.2)

    return Calls(train, partial(answer, problem.queries), partial(answer, problem.queries[:1]))


def _enrolment(problem: Problem) -> Call:
    model = train_model(Dataset("Sets", "sets", problem.X, problem.y))
    return partial(enrol, model, Dataset("New", "sets", problem.queries[:1], problem.y[:1]))


def jobs(scratch: Path) -> Iterator[Job]:
    """Yield the jobs, which keep their files under ``scratch``."""

    def with_files(make: Callable[[Problem, Path], Call]) -> Callable[[Problem], Call]:
        return lambda problem: make(problem, Path(mkdtemp(dir=scratch)))

    def single(make: Callable[[Problem], Call]) -> Callable[[Problem, int | None], Calls]:
        return lambda problem, _: Calls(make(problem))

    def reading(save: Callable[..., Path], read: Callable[..., object]) -> Callable[..., Call]:
        return with_files(lambda problem, folder: partial(read, save(problem, folder)))

    formats = [
        (".npz", VECTORS, _save_npz, _load_npz),
        (".mat", VECTORS, _save_mat, scipy.io.loadmat),
        (".csv", VECTORS, _save_csv, pd.read_csv),
        ("images", IMAGES, _save_images, _load_images),
    ]
    for name, kind, save, plain in formats:
        ours = single(reading(save, read_dataset))
        yield Job(f"read_dataset ({name})", kind, ours, reading(save, plain))

    def comparison(problem: Problem) -> Call:
        halvings = Fraction(0.5, n_splits=N_SPLITS)
        return partial(compare, problem.X, problem.y, ["NN"], protocol=halvings, verbose=False)

    def bare_dsrid(problem: Problem) -> Call:
        return lambda: DSRID().fit(problem.X, problem.y).predict(problem.queries)

    yield Job("compare", VECTORS, single(comparison), _bare_splits)
    yield Job("fastsets bench", VECTORS, single(with_files(_bench)), _bare_splits)
    yield Job("run_study", VECTORS, single(with_files(_run_study)), _bare_splits)
    few_axes = replace(SETS, axes=("features",))
    yield Job("fastsets classify", few_axes, single(with_files(_classify)), bare_dsrid)
    yield Job("fastsets train", few_axes, single(with_files(_train)), bare_dsrid)
    yield Job("train_model", few_axes, _model_calls, bare_dsrid)
    yield Job("enrol", few_axes, single(_enrolment), bare_dsrid)
    yield Job("save_model", few_axes, single(with_files(_save)))
    yield Job("load_model", few_axes, single(with_files(_load)))
    fixed = replace(VECTORS, axes=())
    yield Job("fastsets run", fixed, single(with_files(_run)), _bare_splits)
    yield Job("fastsets report", fixed, single(with_files(_report)))
    for words in (["list"], ["history", "--results", HISTORY]):
        call = partial(_command, *words)
        yield Job(f"fastsets {words[0]}", fixed, lambda *_, call=call: Calls(call))
