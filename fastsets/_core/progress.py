"""A bar for the slow steps that come before any study: decoding and embedding."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial


@contextmanager
def progress_bar(text: str, total: int, *, shown: bool = True) -> Iterator[Callable[[int], None]]:
    """Draw a bar if standard error is a terminal; any thread may call the yielded ``advance``."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if not (shown and total > 1 and console.is_terminal):
        yield lambda n_done: None
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(text, total=total))
