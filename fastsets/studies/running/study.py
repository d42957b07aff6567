"""The way in for every study, a user's as well as ours: load the data, run, and report."""

import os
from contextlib import nullcontext, suppress
from os import PathLike
from pathlib import Path

from fastsets.errors import InputError
from fastsets.studies.declaration import Study
from fastsets.studies.discovery import load_study, load_study_file, study_names
from fastsets.studies.inputs import reduction
from fastsets.studies.records.environment import Origin
from fastsets.studies.records.folder import RunFolder
from fastsets.studies.records.outline import outline
from fastsets.studies.reporting.appendix import missing_advice
from fastsets.studies.reporting.verdicts import judge
from fastsets.studies.results import NotRunError, Results
from fastsets.studies.running.preparation import Supply, gather, quick_form, with_splits
from fastsets.studies.running.progress import Monitor
from fastsets.studies.running.runner import RunOptions, run_cells


def prepare(
    study: Study,
    data_dir: str | PathLike[str] | None,
    options: RunOptions,
    monitor: Monitor,
    home: Path | None = None,
) -> tuple[Study, Supply]:
    """Shorten a study as asked, and load its data; relative paths start at ``home``."""
    if data_dir is not None and not Path(data_dir).is_dir():
        raise InputError(f"The data folder {data_dir} does not exist.")
    study = quick_form(study) if options.quick else study
    study = with_splits(study, options.most_splits) if options.most_splits else study
    supply = gather(study, data_dir, quick=options.quick, home=home)
    monitor.say(f"{study.name}: {len(supply.data)} of {len(study.tasks)} tasks")
    if stand_ins := [name for name, data in supply.data.items() if data.is_stand_in]:
        monitor.say(f"Embedded stand-ins take the place of {', '.join(stand_ins)}.")
    for line in missing_advice(supply.missing):
        monitor.say(f"Not found: {line}")
    return study, supply


def open_study(
    study: Study | str | PathLike[str],
    data_dir: str | PathLike[str] | None,
    options: RunOptions,
    monitor: Monitor,
    command: str,
) -> tuple[Study, Supply, Origin]:
    """Prepare a declaration or the study in a file, and say where it came from."""
    source, home = None, None
    if isinstance(study, str | PathLike):
        home, (study, source) = Path(study).parent, load_study_file(Path(study))
    if not isinstance(study, Study):
        raise InputError(f"study must be a Study or the path of its file, got {study!r}.")
    is_paper = study.name in study_names() and study is load_study(study.name)
    data_dir = data_dir or os.environ.get("FASTSETS_DATA") or None
    study, supply = prepare(study, data_dir, options, monitor, home)
    return study, supply, Origin(command, None if is_paper else source, is_paper)


def _report(results: Results, folder: RunFolder, origin: Origin) -> None:
    from fastsets.studies.reporting.report import write_report  # Slow to import.

    if not origin.is_paper:
        study, sentences = results.study, []
        found = [[e.contrast for e in judge(claim, results).evidence] for claim in study.claims]
        for sentence in study.summary:
            with suppress(NotRunError):
                sentences.append(sentence(results))
        folder.save_study(outline(study, found, sentences), origin.source)
    write_report(results, folder.path)


def conduct(
    study: Study,
    supply: Supply,
    options: RunOptions,
    folder: RunFolder | None,
    monitor: Monitor,
    origin: Origin,
) -> Results:
    """Make the runs that ``folder`` lacks, under its lock, and write the report there."""
    if not supply.data:
        raise InputError(f"No task of {study.name} has its data.")
    for name, data in supply.data.items():
        for method in () if study.task(name).features else study.methods:
            if method.tasks is None or name in method.tasks:
                reduction(method, data.kind)  # Refuses it before any time is spent.
    with folder.locked() if folder else nullcontext():
        results = run_cells(study, supply, options, folder, monitor, origin)
        if folder:
            _report(results, folder, origin)
    monitor.failures(results)
    return results


def run_study(
    study: Study | str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    data_dir: str | PathLike[str] | None = None,
    quick: bool = False,
    splits: int | None = None,
    restart: bool = False,
    seed: int = 0,
    threads: int = 1,
    n_jobs: int | None = None,
    verbose: bool = True,
    command: str = "",
) -> Results:
    """Run every method of a study on the same splits of each of its tasks.

    Parameters
    ----------
    study : Study or path
        A declaration, or a Python file that defines ``STUDY``. The file is run, as an import
        would run it, and is copied to ``out``.
    out : path, optional
        A folder for the runs and the report. A second call resumes from it, unless ``restart``.
    data_dir : path, optional
        The folder of the catalogue's data sets; by default ``$FASTSETS_DATA``.
    quick : bool
        Whether to run few splits and test samples, without tuning; see :class:`Quick`.
    splits : int, optional
        The most splits of a task.
    seed, threads, n_jobs, verbose
        As for :func:`compare`.
    command : str
        What ``out`` records as the command that made it.

    Returns
    -------
    Results
        A method that raises an error does not stop the others: see ``failures()``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> from fastsets.studies import Method, PerClass, Study, Task
    >>> iris = Task("Iris", load_iris(return_X_y=True), PerClass(10, n_splits=3))
    >>> study = Study("iris", "Irises", tasks=[iris], methods=[Method("SVM", SVC())])
    >>> len(run_study(study, verbose=False).runs)
    3
    """
    options = RunOptions(
        seed=seed, threads=threads, n_jobs=n_jobs, quick=quick, restart=restart, most_splits=splits
    )
    folder, monitor = None if out is None else RunFolder(out), Monitor(quiet=not verbose)
    study, supply, origin = open_study(study, data_dir, options, monitor, command)
    return conduct(study, supply, options, folder, monitor, origin)
