"""From a method's name, or any classifier's import path, to a :class:`Method`."""

import ast
import importlib.util
import os
import pkgutil
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sklearn.base import ClusterMixin, RegressorMixin, clone

import fastsets
from fastsets.base import Estimator
from fastsets.datasets import Kind
from fastsets.errors import InputError
from fastsets.studies.blame import complaints_as_input_errors
from fastsets.studies.declaration import Method, Study
from fastsets.studies.discovery import load_study, study_names
from fastsets.studies.inputs import input_kind, reduction, suits
from fastsets.studies.variants import variant_of


def _studies() -> Iterator[Study]:
    return map(load_study, study_names())


def _general(method: Method) -> Method:
    """Strip what ties a method to its paper's tasks."""
    return replace(method, by_task={}, tasks=None, max_splits=None, record=None)


def default_methods(kind: Kind = "sets") -> list[Method]:
    """Return the methods that ``fastsets bench`` runs on a kind of data."""
    taken = {kind} if kind == "sets" else {kind, "vectors"}
    found: dict[str, Method] = {}
    for study in _studies():
        for method in study.methods:
            wanted = not method.control if study.bench is None else method.name in study.bench
            if wanted and input_kind(method) in taken:
                found.setdefault(method.name, _general(method))
    return list(found.values())


def split_names(text: str) -> list[str]:
    """Split a list of methods at the commas that stand outside brackets.

    >>> split_names("DSRID, sklearn.svm.SVC(C=10, gamma=0.1)")
    ['DSRID', 'sklearn.svm.SVC(C=10, gamma=0.1)']
    """
    names, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            names.append("")
        else:
            names[-1] += character
    return [name.strip() for name in names if name.strip()]


def is_import_path(text: str) -> bool:
    """Tell whether ``text`` points into a module, and so is no name of ours."""
    return bool(re.match(r"\s*\w+[.:]", text))


def _loose(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def _declared(name: str, kind: Kind) -> Method | None:
    unsuitable = None
    for study in _studies():
        for method in study.methods:
            if _loose(method.name) == _loose(name):
                if suits(method, kind):
                    return _general(method)
                unsuitable = method
    return unsuitable


def _exported(name: str) -> Method | None:
    """Return the method for the name of one of our classes, with a paper's grid for that class."""
    for public in dir(fastsets):
        if _loose(public) == _loose(name) and hasattr(found := getattr(fastsets, public), "fit"):
            declared = (m for study in _studies() for m in study.methods if not m.control)
            grid = next((m.grid for m in declared if type(m.estimator) is found and m.grid), {})
            return replace(_imported(f"fastsets.{public}"), grid=grid)
    return None


def _with_parameters(method: Method, arguments: str) -> Method:
    if not (parameters := _keywords(arguments)):
        return method
    if "takes" in parameters and "takes" not in method.estimator.get_params():
        method = replace(method, takes=parameters.pop("takes"))
        if not parameters:
            return method
    with complaints_as_input_errors():
        estimator = clone(method.estimator).set_params(**parameters)
    for part in [estimator, *estimator.get_params().values()]:
        if isinstance(part, Estimator):
            part._check_parameters()
    grid = {key: values for key, values in method.grid.items() if key not in parameters}
    # Other parameters make a control no less of one, but may make or unmake the paper's method.
    variant = "control" if method.variant == "control" else variant_of(estimator)
    name = f"{method.name}({arguments})"
    return replace(
        method, name=name, estimator=estimator, grid=grid, variant=variant, family="", label=""
    )


def _imported(path: str) -> Method:
    if not re.fullmatch(r"(?!\d)\w+(\.(?!\d)\w+)*[.:](?!\d)\w+(\.(?!\d)\w+)*", path):
        raise InputError(
            f"There is no method {path!r}. Give a name from `fastsets list`, or an import path "
            "such as sklearn.svm.SVC."
        )
    package = re.split("[.:]", path)[0]
    if package not in sys.modules and importlib.util.find_spec(package) is None:
        sys.path.append(os.getcwd())  # An installed command does not look there by itself.
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"Cannot import {path}: {error}") from error
    if isinstance(found, Method):
        return found
    if not (hasattr(found, "fit") and hasattr(found, "get_params")):
        raise InputError(f"{path} is not a scikit-learn classifier, its class or a Method.")
    try:
        estimator = found() if isinstance(found, type) else found
    except TypeError as error:
        raise InputError(
            f"{path} needs arguments; give the path of an instance: {error}"
        ) from error
    if not hasattr(estimator, "predict") or isinstance(estimator, RegressorMixin | ClusterMixin):
        raise InputError(f"{path} is not a classifier: it does not predict given labels.")
    return Method(re.split("[.:]", path)[-1], estimator)


def _keywords(arguments: str) -> dict[str, Any]:
    try:
        call = ast.parse(f"f({arguments})", mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            raise ValueError
        return {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    except SyntaxError, ValueError, TypeError:
        raise InputError(
            f"Cannot read the parameters ({arguments}); write them as in (C=10, kernel='rbf')."
        ) from None


def resolve_method(text: str, kind: Kind = "sets") -> Method:
    """Return the method that ``text`` names, for data of ``kind``.

    ``text`` is a declared name or the name of one of our classes, in any case, or the import
    path of a classifier, its class or a :class:`Method`. Each may be followed by literal
    parameters in brackets, and by ``takes`` among them.

    >>> resolve_method("sklearn.svm.SVC(C=10)", "vectors").estimator
    SVC(C=10)
    """
    method = _declared(text, kind)
    if method is None:
        call = re.fullmatch(r"(.+?)\((.*=.*|)\)", text.strip())
        name, arguments = (call[1].strip(), call[2]) if call else (text, "")
        method = _declared(name, kind) or _exported(name) or _imported(name)
        method = _with_parameters(method, arguments)
    reduction(method, kind)  # Refuses a method that cannot take this data.
    return method
