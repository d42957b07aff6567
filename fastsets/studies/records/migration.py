"""Reading folders of format 1, whose runs do not say which variant a method is."""

import json
from collections.abc import Mapping
from typing import Any

from fastsets.studies.declaration import Method
from fastsets.studies.discovery import load_study, study_names
from fastsets.studies.records.provenance import describe
from fastsets.studies.records.runs import COLUMNS, Row

HEADER_1 = ",".join(list(COLUMNS)[: list(COLUMNS).index("variant")]) + "\n"


def released_method(study: str, name: str, estimator: Any = None) -> Method:
    """Return the method that ``name`` meant in format 1, where names have kept their meaning.

    ``estimator`` is its description in ``environment.json``. In a user's comparison, it tells our
    methods from the user's own of the same name.
    """
    if study in study_names():
        namesakes = (method for method in load_study(study).methods if method.name == name)
        return next(namesakes, Method(name, None, variant="fastsets"))
    if not isinstance(estimator, dict) or len(estimator) != 1:
        return Method(name, None)
    declared = (method for each in study_names() for method in load_study(each).methods)
    namesakes = (m for m in declared if m.name == name and _agree(estimator, describe(m.estimator)))
    is_ours = next(iter(estimator)).startswith("fastsets.")
    return next(namesakes, Method(name, None, variant="fastsets" if is_ours else "user"))


def _agree(saved: Mapping[str, Any], declared: Mapping[str, Any]) -> bool:
    """Tell whether two descriptions have one class, and the same values where both have any."""
    ((old_class, old),), ((new_class, new),) = saved.items(), declared.items()
    is_same_class = old_class.rpartition(".")[2] == new_class.rpartition(".")[2]
    # A pipeline is its steps: the defaults of its other settings change with scikit-learn.
    keys = {"steps"} if old_class == "sklearn.pipeline.Pipeline" else old.keys() & new.keys()
    return is_same_class and all(old[key] == new[key] for key in keys)


def with_variants(environment: Mapping[str, Any]) -> dict[str, Any]:
    """Return an environment of format 1 with the variants of its methods."""
    variants = {
        name: released_method(environment["study"], name, facts.get("estimator")).attribution()
        for name, facts in environment.get("parameters", {}).items()
        if "study" in environment
    }
    return {**environment, "variants": variants}


def treatment(row: Row, environment: Mapping[str, Any]) -> dict[str, int]:
    """Return ``tuned`` and ``mean_images`` for a run of format 1, as far as its folder shows."""
    contents = environment.get("datasets", {}).get(row["dataset"], {}).get("contents", "")
    estimator = json.dumps(environment.get("parameters", {}).get(row["method"], {}))
    may_take_sets = "fastsets.sets." in estimator or "FunctionTransformer" in estimator
    # A class of the user's own has a hash after its name, and may have been declared to take sets.
    took_vectors = not may_take_sets and "@" not in estimator
    return {
        "tuned": int(not row["sweep"] and bool(row["parameters"])),
        "mean_images": int(" sets of " in contents and took_vectors),
    }
