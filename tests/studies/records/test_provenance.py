import numpy as np

from fastsets.studies.records.provenance import describe

WIDTH = 3


def cut(X):
    return X[:, :WIDTH]


def recursive(X):
    return X if X.ndim == 2 else recursive(cut(X))


def test_functions_that_differ_are_described_differently():
    def after(first):
        return lambda X: first(X) + 1

    def scaled(factor):
        return lambda X, *, factor=factor: X * factor

    lambdas = [lambda X: X + 1, lambda X: X + 2]
    steps = [*lambdas, *map(after, [*lambdas, np.sqrt]), scaled(2), scaled(3)]
    assert len({str(describe(step)) for step in steps}) == len(steps)
    assert describe(after(cut)) == describe(after(cut))


def test_a_global_variable_counts_and_is_not_recorded(monkeypatch):
    before = describe(recursive)
    assert describe(recursive) == before
    monkeypatch.setitem(globals(), "WIDTH", "private")
    assert describe(recursive) != before
    assert "private" not in describe(recursive)
