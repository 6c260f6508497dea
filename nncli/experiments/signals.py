"""Ctrl-C and SIGTERM wait for a moment at which the state of training is whole."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any


class Stopped(KeyboardInterrupt):
    """A signal ended an experiment. `run` is what was saved, and `resume` carries it on."""

    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.signal = number
        self.run: Any = None


@contextlib.contextmanager
def deferred() -> Iterator[Callable[[], None]]:
    """Hold signals back. The function given raises Stopped if one has come, as does the end."""
    received: list[int] = []

    def check() -> None:
        if received:
            raise Stopped(received[0])

    earlier = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            earlier[number] = signal.signal(number, lambda number, _: received.append(number))
    try:
        yield check
    finally:
        for number, handler in earlier.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
    check()
