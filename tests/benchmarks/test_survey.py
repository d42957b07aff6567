import pkgutil

import numpy as np
import pytest

import fastsets
import fastsets.commands
import fastsets.models
from benchmarks.survey import library, toolkit
from benchmarks.survey.measuring import Figures, measure
from benchmarks.survey.table import tables

NOT_COMPUTING = {
    "InputError",
    "SetMatch",
    "TooLargeError",
    "jit",
    "show_progress",
    "thread_map",
}
JOBS = {job.name: job for job in library.jobs()}


def test_every_public_name_is_surveyed(tmp_path):
    names = {job.name.split()[0] for job in [*JOBS.values(), *toolkit.jobs(tmp_path)]}
    assert set(fastsets.__all__) - names == NOT_COMPUTING | {"Embed"}
    assert set(fastsets.models.__all__) - names == {"Model", "Novelty"}  # In train_model's job.


def test_every_command_is_surveyed(tmp_path):
    names = {job.name.removeprefix("fastsets ") for job in toolkit.jobs(tmp_path)}
    commands = {module.name for module in pkgutil.iter_modules(fastsets.commands.__path__)}
    missing = {name for name in commands - names if not name.startswith("_")}
    assert missing == {"compile", "fetch", "gate", "reproduce"}


@pytest.mark.parametrize("name", JOBS)
def test_each_library_job_answers_its_whole_problem(name):
    job = JOBS[name]
    problem = job.kind.draw(job.kind.tiny)
    main, *answers = job.run(job.kind.tiny)
    if answers:
        many, one = answers
        assert (len(many), len(one)) == (len(problem.queries), 1)
        np.testing.assert_allclose(one[0], many[0], atol=1e-3)
    elif isinstance(main, np.ndarray):
        assert np.isfinite(main).all()
        assert len(main) in (len(problem.X), problem.X.shape[-1])
    assert not job.floor or np.size(job.floor(problem)()[0]) > 0


def test_each_reader_and_command_is_measured(tmp_path):
    for job in toolkit.jobs(tmp_path):
        figures = measure(job, job.kind.tiny, two_threads=False)
        assert (figures.floor is None) == (job.floor is None)


def test_jobs_are_ranked_by_their_worst_size():
    def sizes(usual, tenfold):
        seconds = {"tiny": 1e-4, "usual": usual, "samples": tenfold}
        return {
            size: Figures(value, None, None, 1e-3, 10**6, []) for size, value in seconds.items()
        }

    result = tables({"steady": sizes(0.004, 0.004), "steep": sizes(0.002, 0.05)})
    assert result["times"].splitlines()[2:] == [
        "| `steep` | 0.10 | 2.0 |  |  | 1.0 | 2.0 | 50 |",
        "| `steady` | 0.10 | 4.0 |  |  | 1.0 | 4.0 | 4.0 |",
    ]
    assert result["growth"].splitlines()[2].startswith("| `steep` | 25 |")
