"""The folder of a run: saving each finished cell, resuming, and leaving others' files alone."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fastsets.errors import InputError
from fastsets.studies.escaping import one_line
from fastsets.studies.predictions import Predictions
from fastsets.studies.records.answers import PREDICTIONS, SCORES, read_answers, write_answers
from fastsets.studies.records.migration import HEADER_1, released_method, treatment, with_variants
from fastsets.studies.records.runs import HEADER, Row, from_lines, to_line

FORMAT_VERSION = 2
RUNS, ENVIRONMENT = "runs.csv", "environment.json"
REPORT, TABLES, PLOTS = "README.md", "tables.tex", "plots"
COMPARISONS = "comparisons.md"
OUTLINE, STUDY_FILE = "study.json", "study.py"
STUDY_FORMAT, INDEX_FORMAT = "fastsets runs", "fastsets reports"
LOCK = ".fastsets.lock"
# A folder with only these is empty. File browsers leave the last three.
_NO_CONTENT = {f".{ENVIRONMENT}.partial", LOCK, ".DS_Store", "Thumbs.db", "desktop.ini"}
# What reports and resumed runs read from the environment, and from each entry of its parts.
_FACTS = {
    *("study", "title", "date", "commit", "code", "cpu", "blas", "packages", "threads"),
    *("blas_threads", "seed", "quick", "datasets", "missing", "parameters", "variants", "workers"),
}
_INNER_FACTS = {
    "datasets": {"contents", "credit", "stand_in", "splits", "resamples", "max_test"},
    "workers": {"cpu", "blas"},
    "added": {"method", "date", "code", "cpu"},
    "variants": {"variant"},
}
_LISTED = [("method", "parameters"), ("method", "variants"), ("dataset", "datasets")]


def write_text(path: Path, text: str | bytes) -> None:
    """Replace a file in one step, so that a kill leaves either the old or the new."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(text.encode() if isinstance(text, str) else text)
    partial.replace(path)


def format_of(path: Path) -> str | None:
    """Return the format that a folder's ``environment.json`` declares, if any."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return json.loads((path / ENVIRONMENT).read_bytes())["format"]
    return None


class RunFolder:
    """A folder that is new, empty, or marked as ours by the ``format`` in its environment."""

    def __init__(self, path: str | PathLike[str], format: str = STUDY_FORMAT) -> None:
        self.path, self.format = Path(path), format
        self._check()

    def _check(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; the output needs a folder.")
        if (found := format_of(self.path)) == self.format:
            if (version := self.environment().get("format_version")) not in (1, FORMAT_VERSION):
                raise InputError(
                    f"{self.path} has format version {version}; this fastsets reads up to "
                    f"{FORMAT_VERSION}."
                )
        elif {entry.name for entry in self.path.glob("*")} - _NO_CONTENT:
            ours = found in (STUDY_FORMAT, INDEX_FORMAT)
            holds = "the output of another command" if ours else "files that fastsets did not make"
            raise InputError(f"{self.path} holds {holds}; choose a new or empty folder.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Make the folder and keep other commands out of it. A killed process leaves it free."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / LOCK).acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another fastsets command is writing to {self.path}; wait, or choose another."
            ) from None
        with held:
            self._check()
            yield

    def environment(self) -> dict[str, Any]:
        """Return the saved environment, with all that the present format has."""
        saved = json.loads((self.path / ENVIRONMENT).read_bytes())
        saved = with_variants(saved) if saved.get("format_version") == 1 else saved
        if self.format == STUDY_FORMAT and saved.get("format_version") in (1, FORMAT_VERSION):
            self._check_facts(saved)
        return saved

    def _check_facts(self, saved: Mapping[str, Any]) -> None:
        lacking = _FACTS - saved.keys()
        for part, keys in _INNER_FACTS.items():
            for name, facts in saved.get(part, {}).items():
                lacking |= {f"{key} for {name}" for key in keys - facts.keys()}
        if "packages" in saved and "fastsets" not in saved["packages"]:
            lacking.add("the version of fastsets")
        if lacking:
            raise InputError(
                f"{self.path / ENVIRONMENT} lacks {', '.join(sorted(lacking))}; undo the change, "
                "or choose another folder."
            )

    def rows(self) -> list[Row]:
        """Return the runs in ``runs.csv``, but for a last line that a kill cut off."""
        if not (self.path / RUNS).exists():
            return []
        header, *lines = (self.path / RUNS).read_text("utf-8-sig", "replace").split("\n")
        if f"{header}\n" not in (HEADER, HEADER_1):
            raise InputError(f"The columns of {self.path / RUNS} were changed; move it away.")
        last = next(csv.reader(lines[-1:]), [])
        is_whole = len(last) == len(header.split(",")) and last[-1]  # Editors drop the last break.
        try:
            rows = from_lines(lines if is_whole else lines[:-1], header)
        except ValueError as error:
            raise InputError(f"{self.path / RUNS} is damaged ({error}); move it away.") from error
        environment = self.environment()
        for column, listed in _LISTED if self.format == STUDY_FORMAT else ():
            names = {row[column] for row in rows}
            if unknown := names - set(map(one_line, environment[listed])):
                raise InputError(
                    f"{self.path / RUNS} has the {column} {min(unknown)}, which {ENVIRONMENT} "
                    "lacks; undo the change, or move it away."
                )
        if self.format == STUDY_FORMAT:
            self._refuse_repeats(rows)
        if f"{header}\n" == HEADER_1:
            known = environment.get("variants", {})
            for row in rows:
                # The index of several papers lists no methods of its own.
                facts = known.get(row["method"]) or vars(
                    released_method(row["study"], row["method"])
                )
                row |= {"variant": facts["variant"], **treatment(row, environment)}
        return rows

    def _refuse_repeats(self, rows: Iterable[Row]) -> None:
        """A run that stood twice would count twice in every mean and test."""
        seen = set()
        for row in rows:
            setting = json.dumps(row["parameters"], sort_keys=True) if row["sweep"] else ""
            run = (row["dataset"], row["method"], row["split"], row["sweep"], setting)
            if run in seen:
                raise InputError(
                    f"{self.path / RUNS} has split {row['split']} of {row['method']} on "
                    f"{row['dataset']} twice; delete one of the two rows."
                )
            seen.add(run)

    def predictions(self, *, scores: bool = True) -> dict[str, Predictions]:
        """Return the saved predictions by the key of their run. Folders of format 1 have none."""
        return read_answers(self.path, scores)

    def ignore_in_git(self) -> None:
        """Keep the whole folder out of version control."""
        write_text(self.path / ".gitignore", "*\n")

    def set_aside(self) -> Path:
        """Move the present results to a new subfolder, which Git ignores, and return it."""
        shelf = self.path / "superseded"
        place = next(p for n in count(1) if not (p := shelf / str(n)).exists())
        place.mkdir(parents=True)
        write_text(shelf / ".gitignore", "*\n")
        # The environment stays behind too, because it marks the folder as ours.
        write_text(place / ENVIRONMENT, (self.path / ENVIRONMENT).read_text("utf-8"))
        made = (RUNS, PREDICTIONS, SCORES, OUTLINE, STUDY_FILE, REPORT, COMPARISONS, TABLES, PLOTS)
        for name in made:
            with suppress(FileNotFoundError):
                (self.path / name).rename(place / name)
        return place

    def save_environment(self, environment: Mapping[str, Any]) -> None:
        """Write ``environment.json``, making the folder if need be."""
        self.path.mkdir(parents=True, exist_ok=True)
        marked = {**environment, "format": self.format, "format_version": FORMAT_VERSION}
        text = json.dumps({"format": None, "format_version": None} | marked, indent=1)
        write_text(self.path / ENVIRONMENT, f"{text}\n")

    def save_study(self, outline: Mapping[str, Any] | None, source: bytes | None) -> None:
        """Write a study's outline, of which our papers need none, and the copy of its file."""
        if outline is None:
            (self.path / OUTLINE).unlink(missing_ok=True)
        else:
            write_text(self.path / OUTLINE, f"{json.dumps(outline, indent=1)}\n")
        if source is not None:
            write_text(self.path / STUDY_FILE, source)

    def save_rows(self, rows: Iterable[Row]) -> None:
        """Write ``runs.csv`` anew."""
        write_text(self.path / RUNS, HEADER + "".join(map(to_line, rows)))

    def save_predictions(self, answers: Mapping[str, Predictions], *, scores: bool = True) -> None:
        """Write the predictions anew, and with ``scores`` the file of those too."""
        for name in (PREDICTIONS, SCORES) if scores else (PREDICTIONS,):
            partial = self.path / f".{name}.partial"
            write_answers(partial, name, answers, "wb")
            partial.replace(self.path / name)

    def append(self, row: Row, predictions: Predictions | None = None) -> None:
        """Add a finished run. Its row comes last, so that a saved row has its predictions."""
        if predictions is not None:
            for name in (SCORES, PREDICTIONS):
                write_answers(self.path / name, name, {row["key"]: predictions}, "ab")
        with (self.path / RUNS).open("a", encoding="utf-8", newline="\n") as file:
            file.write(to_line(row))
