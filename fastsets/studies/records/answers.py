"""The format of the predictions: gzipped JSON, with one line for each run.

A run is appended as a gzip member of its own, so a kill can damage only the last. The scores are
many times larger than the rest, and have a file of their own that no report needs.
"""

import base64
import gzip
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fastsets.studies.predictions import Predictions

PREDICTIONS, SCORES = "predictions.jsonl.gz", "predictions_scores.jsonl.gz"
_INTEGERS = ("samples", "true", "predicted", "ranks")


def _lines(name: str, answers: Mapping[str, Predictions]) -> Iterator[dict[str, Any]]:
    for key, each in answers.items():
        if name == PREDICTIONS:
            arrays = {field: getattr(each, field) for field in ("classes", *_INTEGERS)}
            yield {"key": key} | {f: a.tolist() for f, a in arrays.items() if a is not None}
        elif each.scores is not None:
            values = each.scores.astype("<f4").tobytes()
            yield {"key": key, "float32": base64.b64encode(values).decode()}


def write_answers(path: Path, name: str, answers: Mapping[str, Predictions], mode: str) -> None:
    """Write ("wb") or append ("ab") to ``path`` what belongs in the file called ``name``."""
    lines = (
        f"{json.dumps(line, separators=(',', ':'), default=str)}\n".encode()
        for line in _lines(name, answers)
    )
    # Runs repeat their samples and labels, which pack well together. Scores do not.
    members, level = ([b"".join(lines)], 6) if name == PREDICTIONS else (lines, 1)
    with path.open(mode) as file:
        file.writelines(gzip.compress(member, level, mtime=0) for member in members)


def _whole_lines(path: Path) -> Iterator[dict[str, Any]]:
    cut_off = (EOFError, gzip.BadGzipFile, zlib.error, ValueError)
    with suppress(FileNotFoundError, *cut_off), gzip.open(path) as file:
        yield from map(json.loads, file)


def read_answers(folder: Path, with_scores: bool = True) -> dict[str, Predictions]:
    """Return the predictions in a folder by the key of their run, as far as they are whole."""
    scores = {
        line["key"]: np.frombuffer(base64.b64decode(line["float32"]), "<f4")
        for line in (_whole_lines(folder / SCORES) if with_scores else ())
    }
    answers = {}
    for line in _whole_lines(folder / PREDICTIONS):
        arrays: Any = {field: np.array(line[field]) for field in _INTEGERS if field in line}
        if (key := line["key"]) in scores:
            arrays["scores"] = scores[key].reshape(-1, len(line["classes"]))
        answers[key] = Predictions(np.array(line["classes"]), **arrays)
    return answers
