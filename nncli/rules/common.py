"""What the rules share.

A rule is a module with a `State` (a named tuple of settings and arrays), a `start(config,
problem)` that makes one, and a compiled `step(state, problem, first, last)` that learns from the
epoch's patterns first … last − 1. A step returns a reason to stop, or RUNNING, and the summed
loss at the new weights if it happens to know it, or else UNKNOWN.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nncli.config.schema import Config
from nncli.network.fragments import inlined
from nncli.network.problem import TRAIN, Problem
from nncli.network.workspace import buffer

REASONS = ("running", "epoch-limit", "converged", "target-reached", "patience", "cycle", "diverged")
RUNNING, EPOCH_LIMIT, CONVERGED, TARGET_REACHED, PATIENCE, CYCLE, DIVERGED = range(len(REASONS))
UNKNOWN = math.nan


class Pace(NamedTuple):
    """The settings of every rule that steps through batches of patterns."""

    batch: int
    eta: float
    forgetting: float


def batch_size(config: Config, rows: int) -> int:
    return min(config.batch, rows) if isinstance(config.batch, int) else rows


def pace(config: Config, problem: Problem) -> Pace:
    batch = batch_size(config, len(problem.sets[TRAIN].x))
    return Pace(batch, float(config.eta or 0), float(config.forgetting or 0))


def like_weights(problem: Problem, copies: int = 1) -> np.ndarray:
    return buffer(copies * len(problem.w), problem.w.dtype)


def record(**fields: float) -> Any:
    """Named numbers that a step may change: an array of one record, so that it can be saved."""
    return np.array([tuple(fields.values())], [(name, type(v)) for name, v in fields.items()])


@inlined
def after_update(pace: Pace, problem: Problem) -> None:
    """Forget, w ← (1 − ε)·w, and put the weights that are cut back to zero."""
    w = problem.w
    if pace.forgetting:
        keep = w.dtype.type(1 - pace.forgetting)
        for k in range(len(w)):
            w[k] *= keep
    for k in range(len(problem.free)):
        w[k] *= problem.free[k]
