"""Rprop (Riedmiller and Braun 1993), in the form iRprop⁻ (Igel and Hüsken 2000).

Each weight moves against the sign of its full gradient, by a step of its own that starts at η:

    the sign is as before     step ← 1.2·step
    the sign has flipped      step ← 0.5·step, and the weight rests for this epoch
    w ← w − sign(∂E/∂w)·step
"""

from typing import NamedTuple

import numpy as np

from nncli.config.schema import Config
from nncli.network.batches import objective_and_gradient
from nncli.network.fragments import inlined
from nncli.network.problem import Problem
from nncli.rules.common import RUNNING, like_weights

GROW, SHRINK, SMALLEST, LARGEST = 1.2, 0.5, 1e-6, 50.0


class State(NamedTuple):
    steps: np.ndarray
    last_sign: np.ndarray
    gradient: np.ndarray  # at the current weights


def start(config: Config, problem: Problem) -> State:
    state = State(like_weights(problem), like_weights(problem), like_weights(problem))
    state.steps[:] = config.eta
    state.gradient[0] = np.nan  # not computed yet
    return state


@inlined
def step(state: State, problem: Problem, first: int, last: int) -> tuple[int, float]:
    w, steps = problem.w, state.steps
    if np.isnan(state.gradient[0]):
        _measure(state, problem)
    for k in range(len(w)):
        sign = np.sign(state.gradient[k])
        agreement = sign * state.last_sign[k]
        factor = GROW if agreement > 0 else SHRINK if agreement < 0 else 1.0
        steps[k] = min(max(factor * steps[k], SMALLEST), LARGEST)
        state.last_sign[k] = 0 if agreement < 0 else sign
        w[k] -= state.last_sign[k] * steps[k]
    return RUNNING, _measure(state, problem)


@inlined
def _measure(state: State, problem: Problem) -> float:
    _, loss = objective_and_gradient(problem)
    for k in range(len(problem.w)):
        state.gradient[k] = problem.gradients[k]
    return loss
