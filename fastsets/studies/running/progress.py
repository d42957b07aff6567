"""What a study says on standard error while it runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastsets._core.progress import Bar
from fastsets.studies.escaping import one_line
from fastsets.studies.reporting.tables import message_table
from fastsets.studies.results import Results


class Monitor:
    """Shows how far a study has come, unless it is ``quiet``."""

    def __init__(self, *, quiet: bool = False) -> None:
        self._bar = Bar(quiet=quiet)
        self._done = self._total = 0
        self._activity = ""
        self._said_compiling = False
        self._traced: set[str] = set()

    def say(self, text: str) -> None:
        """Print a line that stays."""
        self._bar.say(one_line(text))

    def failures(self, results: Results) -> None:
        """Name each method that failed, with its first error."""
        for method, tasks, count, error in message_table(results, "error").rows:
            runs = "1 run" if count == "1" else f"{count} runs"
            self.say(f"{method} failed in {runs} on {tasks}: {error}")

    def traceback(self, method: str, text: str) -> None:
        """Print the traceback of a method's first unexpected error."""
        if method not in self._traced:
            self._traced.add(method)
            self._bar.say("\n".join(map(one_line, text.splitlines())))

    def compiling(self) -> None:
        """Say, once, that kernels are being compiled."""
        if not self._said_compiling:
            self._said_compiling = True
            self.say("Compiling kernels. They are cached for next time, and this is not timed.")

    @contextmanager
    def counting(self, done: int, total: int) -> Iterator[None]:
        """Show a count of runs while the block lasts."""
        self._done, self._total = done, total
        self._bar.restart()
        with self._bar:
            yield

    def working_on(self, activity: object) -> None:
        """Name what is running now."""
        self._activity = one_line(activity)
        self._bar.draw(self._done, self._total, self._activity)

    def within(self, done: int, total: int) -> None:
        """Show progress inside a long run."""
        self._bar.draw(self._done, self._total, f"{self._activity} (part {done} of {total})", 1.0)

    def advance(self) -> None:
        """Count a finished run."""
        self._done += 1
