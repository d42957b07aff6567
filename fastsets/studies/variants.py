"""Whose method a row is: a paper's, ours, a control, or the user's own."""

from typing import Any, Literal

from fastsets.base import is_pipeline

type Variant = Literal["paper", "fastsets", "control", "user"]
type Source = Literal["paper", "fastsets"]

# Settings that change how a method runs, and not which method it is.
_INCIDENTAL = {"n_jobs", "random_state"}
#: Our classifiers that follow no paper.
OWN_CLASSES = {"SetFusion", "DomainPropagation", "SPDProjection"}


def _settings(estimator: Any) -> dict[str, str]:
    return {k: repr(v) for k, v in estimator.get_params(deep=False).items() if k not in _INCIDENTAL}


def variant_of(estimator: Any) -> Variant:
    """Return the variant of an estimator that was given without one.

    One of our classes is the paper's only with exactly the published settings, which are its
    defaults unless it has ``as_published()``. Subclasses and pipelines are the user's.

    >>> from fastsets import VolterraSRC
    >>> variant_of(VolterraSRC()), variant_of(VolterraSRC.as_published())
    ('fastsets', 'paper')
    """
    if is_pipeline(estimator) and len(estimator) == 1:
        return variant_of(estimator[0])
    kind = type(estimator)
    if not kind.__module__.startswith("fastsets."):
        return "user"
    if kind.__name__ in OWN_CLASSES:
        return "fastsets"
    published = getattr(kind, "as_published", kind)()
    return "paper" if _settings(estimator) == _settings(published) else "fastsets"
