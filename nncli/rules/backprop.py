"""Gradient descent with momentum (Rumelhart, Hinton and Williams 1986).

    v ← momentum·v − η·(mean over the batch of ∂E_p/∂w + γ·w/N)
    w ← w + v

Without a hidden layer and with a linear output, this is the delta rule (Widrow and Hoff 1960):

    Δw = η·(t − y)·x
"""

from typing import NamedTuple

import numpy as np

from nncli.config.schema import Config
from nncli.network.batches import GRADIENT, present, propagate, run
from nncli.network.fragments import inlined
from nncli.network.passes import forward
from nncli.network.problem import TRAIN, Problem
from nncli.network.simd import fma, length, load, pointer, store
from nncli.rules.common import RUNNING, UNKNOWN, Pace, after_update, like_weights, pace


class State(NamedTuple):
    pace: Pace
    momentum: float
    velocity: np.ndarray


def start(config: Config, problem: Problem) -> State:
    return State(pace(config, problem), float(config.momentum or 0), like_weights(problem))


@inlined
def step(state: State, problem: Problem, first: int, last: int) -> tuple[int, float]:
    w, g, v = pointer(problem.w, 0), pointer(problem.gradients, 0), pointer(state.velocity, 0)
    eta, momentum, batch = state.pace.eta, state.momentum, state.pace.batch
    shrink = eta * problem.settings.decay / len(problem.sets[TRAIN].x)
    # With no momentum and no decay, a pattern's −η·∂E_p/∂w can go straight into the weights.
    direct = batch == 1 and momentum == 0 and shrink == 0
    into, by = (w, -eta) if direct else (g, 1.0)
    for row in range(first, last, batch):
        rows = min(batch, last - row)
        if batch == 1:  # nothing to share with other threads
            present(problem, row, rows)
            forward(problem.space, w, rows)
            propagate(problem, row, rows, into, by, direct)
        else:
            run(problem, GRADIENT, TRAIN, row, row + rows)
        if not direct:
            for k in range(0, len(problem.w), length(load(w, 0))):
                weights = load(w, k)
                change = fma(-eta / rows, load(g, k), fma(-shrink, weights, momentum * load(v, k)))
                store(v, k, change)
                store(w, k, weights + change)
        after_update(state.pace, problem)
    return RUNNING, UNKNOWN
