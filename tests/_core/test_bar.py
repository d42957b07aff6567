import builtins

import numpy as np
import pytest

import fastsets
from fastsets._core import progress
from fastsets._core.progress import progress_bar, report_progress
from fastsets._core.threads import thread_map


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    for name in "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE":
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_outermost_step_with_several_parts_is_counted(n_jobs):
    def nested(sizes):
        return thread_map(lambda _: nested(sizes[1:]), range(sizes[0]), n_jobs) if sizes else 0

    seen = []
    with report_progress(lambda *counts: seen.append(counts)):
        assert nested([1, 3, 2]) == [[[0, 0]] * 3]
    assert seen == [(1, 3), (2, 3), (3, 3)]


def test_a_step_with_its_own_bar_reports_once():
    seen = []
    with report_progress(lambda *counts: seen.append(counts)), progress_bar("x", 4) as advance:
        thread_map(advance, [2, 2], 1)
    assert seen == [(0, 4), (2, 4), (4, 4)]


def test_a_log_gets_lines_only_on_request_and_the_result_is_the_same(capsys):
    sets = np.random.default_rng(0).normal(size=(80, 10, 12))
    expected = fastsets.set_distances(sets)
    assert capsys.readouterr().err == ""
    with fastsets.show_progress():
        assert np.array_equal(fastsets.set_distances(sets), expected)
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("[1/")
    assert "\r" not in err


def test_a_notebook_gets_one_line_that_is_wiped(capsys, monkeypatch):
    shell = type("ZMQInteractiveShell", (), {})()
    monkeypatch.setattr(builtins, "get_ipython", lambda: shell, raising=False)
    with fastsets.show_progress():
        thread_map(abs, range(4), 1)
    err = capsys.readouterr().err
    assert "1/4 fastsets, step 1" in err
    assert "\n" not in err
    assert err.split("\r")[-2].isspace()


def test_a_terminal_gets_its_cursor_back_after_an_error(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with pytest.raises(ZeroDivisionError), fastsets.show_progress():
        thread_map(lambda x: 1 / x, [1, 0], 1)
    err = capsys.readouterr().err
    assert "1/2" in err
    assert err.rindex("\x1b[?25h") > err.rindex("\x1b[?25l")
