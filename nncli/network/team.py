"""Several threads sharing the parts of one gradient, without returning to Python in between.

The leader posts a number of parts on a board. Every thread, the leader too, then claims parts
until none is left. Helpers are optional: which thread did a part changes nothing in its result.
"""

import sys
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from nncli.network.fragments import inlined
from nncli.network.simd import pointer

# The board's counters only ever grow. Those that different threads write lie on different lines.
CLAIMED, DONE, POSTED, DISMISSED = 0, 8, 16, 17
BOARD_SIZE = 24

_yield_core = types.ExternalFunction(
    "SwitchToThread" if sys.platform == "win32" else "sched_yield", types.int32()
)


@intrinsic
def _read(typing: Any, counter: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(values[0], "acquire", 8)

    return types.int64(counter), emit


@intrinsic
def _add(typing: Any, counter: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", *values, "acq_rel")

    return types.int64(counter, types.int64), emit


@intrinsic
def _replace(typing: Any, counter: Any, old: Any, new: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_value(builder.cmpxchg(*values, "acq_rel", "acquire"), 1)

    return types.boolean(counter, types.int64, types.int64), emit


@inlined
def post(board: np.ndarray, parts: int) -> None:
    _add(pointer(board, POSTED), parts)


@inlined
def claim(board: np.ndarray) -> int:
    """Take a part and return how many were posted after it, or −1 if there is none to take."""
    while True:
        ticket, posted = _read(pointer(board, CLAIMED)), _read(pointer(board, POSTED))
        if ticket >= posted:
            return -1
        if _replace(pointer(board, CLAIMED), ticket, ticket + 1):
            return posted - ticket - 1


@inlined
def hand_in(board: np.ndarray) -> None:
    _add(pointer(board, DONE), 1)


@inlined
def all_done(board: np.ndarray) -> bool:
    return _read(pointer(board, DONE)) == _read(pointer(board, POSTED))


@inlined
def dismissed(board: np.ndarray) -> bool:
    return _read(pointer(board, DISMISSED)) != 0


@inlined
def idle(turns: int) -> int:
    """Wait a moment. Now and then give the core away, in case the awaited thread needs it."""
    if turns % 4096 == 4095:
        _yield_core()
    return turns + 1
