"""Progress on standard error: a bar on a terminal, and an occasional line in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from fastsets.studies.escaping import one_line
from fastsets.studies.reporting.tables import message_table
from fastsets.studies.results import Results


class Monitor:
    """Shows how far a study has come, unless it is ``quiet``.

    It draws only when called, because a thread that redraws would disturb the timings.
    """

    def __init__(self, *, quiet: bool = False) -> None:
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False
        )
        self._bar = Progress(
            BarColumn(20),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._row = self._bar.add_task("")
        self._activity = ""
        self._drawn = -float("inf")
        self._said_compiling = False
        self._traced: set[str] = set()

    def say(self, text: str) -> None:
        """Print a line that stays."""
        self._console.print(one_line(text), soft_wrap=True)

    def failures(self, results: Results) -> None:
        """Name each method that failed, with its first error."""
        for method, tasks, count, error in message_table(results, "error").rows:
            runs = "1 run" if count == "1" else f"{count} runs"
            self.say(f"{method} failed in {runs} on {tasks}: {error}")

    def traceback(self, method: str, text: str) -> None:
        """Print the traceback of a method's first unexpected error."""
        if method not in self._traced:
            self._traced.add(method)
            self._console.print(*map(one_line, text.splitlines()), sep="\n", soft_wrap=True)

    def compiling(self) -> None:
        """Say, once, that kernels are being compiled."""
        if not self._said_compiling:
            self._said_compiling = True
            self.say("Compiling kernels. They are cached for next time, and this is not timed.")

    @contextmanager
    def counting(self, done: int, total: int) -> Iterator[None]:
        """Show a count of runs while the block lasts."""
        self._bar.reset(self._row, completed=done, total=total)
        if self._bar.disable:
            yield
        else:
            with self._bar:
                yield

    def working_on(self, activity: object) -> None:
        """Name what is running now."""
        self._activity = one_line(activity)
        self._draw(self._activity, 0.1)

    def within(self, done: int, total: int) -> None:
        """Show progress inside a long run."""
        if total > 1:
            self._draw(f"{self._activity} (part {done} of {total})", 1.0)

    def advance(self) -> None:
        """Count a finished run."""
        self._bar.advance(self._row)

    def _draw(self, text: str, interval: float) -> None:
        if time.monotonic() - self._drawn < (5.0 if self._bar.disable else interval):
            return
        self._drawn = time.monotonic()
        if self._bar.disable:
            count = self._bar.tasks[0]
            self.say(f"[{count.completed:.0f}/{count.total:.0f}] {text}")
        else:
            self._bar.update(self._row, description=text, refresh=True)
