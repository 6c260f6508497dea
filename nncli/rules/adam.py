"""Adam (Kingma and Ba 2015): a step for each weight, scaled by the size of its recent gradients.

With g the batch's mean of ∂E_p/∂w + γ·w/N, at update number n:

    m ← β₁·m + (1 − β₁)·g
    v ← β₂·v + (1 − β₂)·g²
    w ← w − η·(m / (1 − β₁ⁿ)) / (√(v / (1 − β₂ⁿ)) + ε)
"""

import math
from typing import NamedTuple

import numpy as np

from nncli.config.schema import Config
from nncli.network.batches import GRADIENT, run
from nncli.network.fragments import inlined
from nncli.network.problem import TRAIN, Problem
from nncli.rules.common import RUNNING, UNKNOWN, Pace, after_update, like_weights, pace, record

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class State(NamedTuple):
    pace: Pace
    mean: np.ndarray
    square: np.ndarray
    powers: np.ndarray  # β₁ⁿ and β₂ⁿ


def start(config: Config, problem: Problem) -> State:
    powers = record(beta1=1.0, beta2=1.0)
    return State(pace(config, problem), like_weights(problem), like_weights(problem), powers)


@inlined
def step(state: State, problem: Problem, first: int, last: int) -> tuple[int, float]:
    w, m, v, real = problem.w, state.mean, state.square, problem.w.dtype.type
    powers, shrink = state.powers[0], real(problem.settings.decay / len(problem.sets[TRAIN].x))
    for row in range(first, last, state.pace.batch):
        rows = min(state.pace.batch, last - row)
        run(problem, GRADIENT, TRAIN, row, row + rows)
        powers.beta1 *= BETA1
        powers.beta2 *= BETA2
        # Both corrections move out of the loop, which leaves it one root and one division.
        root = math.sqrt(1 - powers.beta2)
        rate, floor = real(state.pace.eta * root / (1 - powers.beta1)), real(EPSILON * root)
        for k in range(len(w)):
            g = problem.gradients[k] * real(1 / rows) + shrink * w[k]
            mean = real(BETA1) * m[k] + real(1 - BETA1) * g
            square = real(BETA2) * v[k] + real(1 - BETA2) * g * g
            m[k], v[k], w[k] = mean, square, w[k] - rate * mean / (np.sqrt(square) + floor)
        after_update(state.pace, problem)
    return RUNNING, UNKNOWN
