"""LAPACK for results that steer training, which must not depend on the number of cores."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

_turn = threading.Lock()  # the limit is global, so threads must not set and lift it at once


@functools.cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    with _turn, _controller().limit(limits=1, user_api="blas"):
        yield
