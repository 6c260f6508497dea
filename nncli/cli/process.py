"""How the process treats signals and its standard streams."""

import codecs
import io
import os
import signal
import sys
import threading
import time
from typing import Any, TextIO

_GRACE_SECONDS = 0.5
_IN_ASCII = {"±": "+/-", "…": "...", "×": "x", "−": "-", "·": "*", "²": "^2", "λ": "lambda"}


def exit_on_signals() -> None:
    """Exit at once on Ctrl-C or SIGTERM. Training takes both over while it has work to save.

    An exception would not do: imports and the compiler swallow some, and print others.
    """
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _exit)


def _exit(number: int, frame: Any) -> None:
    os._exit(128 + number)


def exit_even_if_busy() -> None:
    """Python runs a handler only between its own steps, and one step of LLVM takes seconds."""
    if os.name != "posix":
        return
    bell, rope = os.pipe()
    os.set_blocking(rope, False)
    signal.set_wakeup_fd(rope, warn_on_full_buffer=False)

    def listen() -> None:
        while True:
            [number] = os.read(bell, 1)
            if signal.getsignal(number) is _exit:
                time.sleep(_GRACE_SECONDS)  # training may have just taken it, and be saving
                _exit(number, None)

    threading.Thread(target=listen, daemon=True).start()


class _Outlet(io.FileIO):
    """A standard stream that drops what it cannot write, if the error is a forgiven one."""

    forgiven: type[OSError]

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except self.forgiven:
            return len(data)


def forgive_closed_pipes() -> None:
    """A reader that leaves early, such as `head`, costs neither the run nor a traceback."""
    codecs.register_error("nncli", _spell_out)
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    sys.stdout = _reopened(sys.stdout, BrokenPipeError)
    sys.stderr = _reopened(sys.stderr, OSError)  # no run should fail for want of its log


def _reopened(stream: TextIO | None, forgiven: type[OSError]) -> TextIO:
    outlet = _Outlet(stream.fileno(), "w", closefd=False) if stream else _Outlet(os.devnull, "w")
    outlet.forgiven = forgiven
    encoding = stream.encoding if stream else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(outlet), encoding, "nncli", line_buffering=True)


def _spell_out(error: Any) -> tuple[str, int]:
    """What to write for characters that the locale lacks."""
    text = "".join(_IN_ASCII.get(each, each) for each in error.object[error.start : error.end])
    return text.encode("ascii", "backslashreplace").decode(), error.end
