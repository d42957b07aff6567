"""Making sure that Ctrl-C ends as ``KeyboardInterrupt``."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def _stems_from_interrupt(error: BaseException | None) -> bool:
    seen = set()
    while error is not None and id(error) not in seen:
        if isinstance(error, KeyboardInterrupt):
            return True
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return False


@contextmanager
def interruptible() -> Iterator[None]:
    """End with ``KeyboardInterrupt`` if Ctrl-C came, whatever the block made of it.

    Compiled code and imports turn it into other errors, and scikit-learn's ``MLPClassifier``
    swallows it and returns a half-trained model.
    """
    handler: Any = signal.getsignal(signal.SIGINT)
    can_listen = callable(handler) and threading.current_thread() is threading.main_thread()
    interrupted = False

    def listen(*arguments: Any) -> None:
        nonlocal interrupted
        try:
            handler(*arguments)
        except KeyboardInterrupt:
            interrupted = True
            raise

    if can_listen:
        signal.signal(signal.SIGINT, listen)
    try:
        yield
    except Exception as error:
        if interrupted or _stems_from_interrupt(error):
            raise KeyboardInterrupt from error
        raise
    finally:
        if can_listen:
            signal.signal(signal.SIGINT, handler)
    if interrupted:
        raise KeyboardInterrupt
