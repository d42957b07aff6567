"""Progress on standard error: who is told of it, and the one bar that draws it."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

type Callback = Callable[[int, int], None]

_callback: ContextVar[Callback | None] = ContextVar("progress", default=None)
_LOG_SECONDS = 5.0
# Quick calls draw nothing.
_PATIENCE_SECONDS = 0.5


@contextmanager
def report_progress(callback: Callback | None) -> Iterator[None]:
    """Call ``callback(done, total)`` as the parts of each step finish, or with ``None`` nobody."""
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


def counted[Item](results: Iterable[Item], total: int) -> Iterable[Item]:
    """Report lazily computed ``results`` as the parts of a step, and keep steps inside it quiet."""
    if (callback := _callback.get()) is None or total < 2:
        return results

    def count(source: Iterator[Item]) -> Iterator[Item]:
        for done in range(1, total + 1):
            with report_progress(None):
                result = next(source)
            callback(done, total)
            yield result
        yield from source  # It is empty, but has threads to join.

    return count(iter(results))


class Bar:
    """A bar on a terminal, a line that is rewritten in a notebook, and a rare line in a log.

    It draws only when called, because a thread that redraws would disturb timings.
    """

    def __init__(self, *, quiet: bool = False, remaining: bool = False) -> None:
        from rich import progress
        from rich.console import Console

        # Rich draws in a notebook only with ipywidgets, whereas plain text needs nothing.
        self._in_notebook = Console().is_jupyter
        plain: dict[str, Any] = {"markup": False, "highlight": False, "emoji": False}
        self._console = Console(stderr=True, quiet=quiet, force_jupyter=False, **plain)
        self._on_terminal = self._console.is_terminal and not self._in_notebook
        self.is_watched = (self._on_terminal or self._in_notebook) and not quiet
        self._bar = progress.Progress(
            progress.BarColumn(20),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn() if remaining else progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )
        self._row = self._bar.add_task("")
        self._drawn = -float("inf")
        self._width = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()
        self._rewrite("")

    def _rewrite(self, line: str) -> None:
        if line or self._width:
            print(f"\r{line:{self._width}}", end="" if line else "\r", file=sys.stderr, flush=True)
            self._width = len(line)

    def say(self, text: str) -> None:
        """Print text that stays."""
        self._rewrite("")
        self._console.print(text, soft_wrap=True)

    def restart(self) -> None:
        """Set the bar's clock to zero."""
        self._bar.reset(self._row)

    def draw(self, done: int, total: int, text: str, interval: float = 0.1) -> None:
        """Show the count, unless it was shown less than ``interval`` seconds ago."""
        if time.monotonic() - self._drawn < (interval if self.is_watched else _LOG_SECONDS):
            return
        self._drawn = time.monotonic()
        if not self.is_watched:
            self.say(f"[{done}/{total}] {text}")
        elif self._in_notebook:
            self._rewrite(f"{'█' * (20 * done // max(total, 1)):·<20} {done}/{total} {text}")
        else:
            self._bar.tasks[0].finished_time = None  # Another step may follow a finished one.
            self._bar.update(self._row, completed=done, total=total, description=text)
            self._bar.start()
            self._bar.refresh()


@contextmanager
def show_progress() -> Iterator[None]:
    """Show on standard error how far the long calls inside a ``with`` block have come.

    A call is a series of steps, such as describing the sets and then comparing all pairs. The
    bar counts the parts of the present step. A log gets a line every five seconds instead.

    Examples
    --------
    >>> from fastsets import set_distances
    >>> from fastsets.datasets import digit_sets
    >>> with show_progress():
    ...     distances = set_distances(digit_sets().X[:5])
    """
    start, step = time.monotonic(), 0

    def draw(done: int, total: int) -> None:
        nonlocal step
        step += done == 1
        if time.monotonic() - start >= _PATIENCE_SECONDS:
            bar.draw(done, total, f"fastsets, step {max(step, 1)}")

    with Bar() as bar, report_progress(draw):
        yield


@contextmanager
def progress_bar(text: str, total: int, *, shown: bool = True) -> Iterator[Callable[[int], None]]:
    """Count a step that is slow enough to be ``shown`` unasked, though not in a log.

    Any thread may call the yielded ``advance``.
    """
    callback, lock, done = _callback.get(), threading.Lock(), 0

    def advance(n_done: int) -> None:
        nonlocal done
        with lock:
            done += n_done
            if callback is not None:
                callback(done, total)
            elif shown and total > 1 and bar.is_watched:
                bar.draw(done, total, text)

    with Bar(remaining=True) as bar, report_progress(None):
        advance(0)
        yield advance
