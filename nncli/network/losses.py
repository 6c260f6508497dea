"""The error E_p of one pattern, and the output layer's δ = ∂E_p/∂u.

squared          E_p = ½·Σ(y − t)²                    δ = (y − t)·f'(u)
cross-entropy    E_p = −Σ t·ln y + (1 − t)·ln(1 − y)  δ = a·(y − t)      sigmoid outputs
                 E_p = −Σ t·ln y                      δ = y − t          softmax outputs

The rules that need no targets are watched through errors that they do not descend by gradient:

reconstruction   E_p = ½·|x − W·y|²                   Oja
distance         E_p = ½·|x − w|², w the nearest      instar
"""

import math

from nncli.network.activations import SIGMOID, SOFTMAX, times_slope
from nncli.network.fragments import compiled, inlined
from nncli.network.simd import Pointer, length, load, store
from nncli.network.workspace import (
    CROSS_ENTROPY,
    RECONSTRUCTION,
    SQUARED,
    Workspace,
    deltas,
    links,
    outputs,
    targets,
)


@inlined
def pattern_loss(space: Workspace, w: Pointer, row: int, lane: int) -> float:
    """E_p, after the forward pass and before `output_deltas`."""
    plan, top = space.plan, space.layers[space.plan.depth]
    y, u, t = outputs(space, plan.depth).data, deltas(space, plan.depth).data, targets(space).data
    first, total = row * top.units * plan.lanes + lane, 0.0
    if plan.loss == SQUARED:
        for j in range(top.units):
            error = y[first + j * plan.lanes] - t[first + j * plan.lanes]
            total += 0.5 * error * error
    elif plan.loss != CROSS_ENTROPY:
        total = _unsupervised_loss(space, w, row)
    # Both cross-entropies go through u, so that a y that rounds to 0 or 1 costs no accuracy.
    elif top.activation == SOFTMAX:
        best = _largest(u, first, top.units, plan.lanes)
        log_sum = u[best] - math.log(y[best])
        for j in range(top.units):
            total += t[first + j * plan.lanes] * (log_sum - u[first + j * plan.lanes])
    else:
        for j in range(top.units):
            k = first + j * plan.lanes
            z = plan.gain * u[k]
            total += max(z, 0.0) - t[k] * z - math.log(max(y[k], 1 - y[k]))
    return total


@compiled
def output_deltas(space: Workspace, rows: int) -> None:
    plan, top = space.plan, space.layers[space.plan.depth]
    y, delta = outputs(space, plan.depth).data, deltas(space, plan.depth).data
    t = targets(space).data
    factor = plan.gain if plan.loss == CROSS_ENTROPY and top.activation == SIGMOID else 1.0
    for k in range(0, rows * top.units * plan.lanes, length(load(y, 0))):
        store(delta, k, factor * (load(y, k) - load(t, k)))
    if plan.loss != CROSS_ENTROPY:
        times_slope(top.activation, delta, y, rows, top.units, plan.lanes, plan.gain)


@inlined
def is_right(space: Workspace, row: int, lane: int, exclusive: bool, cut: float) -> bool:
    """Whether the largest output is right if `exclusive`, else all are on their side of `cut`."""
    lanes, units = space.plan.lanes, space.layers[space.plan.depth].units
    y, t = outputs(space, space.plan.depth).data, targets(space).data
    first = row * units * lanes + lane
    if exclusive:
        return t[_largest(y, first, units, lanes)] > cut
    right = True
    for j in range(units):
        right &= (y[first + j * lanes] >= cut) == (t[first + j * lanes] >= cut)
    return right


@inlined
def _largest(values: Pointer, first: int, units: int, lanes: int) -> int:
    best = first
    for j in range(1, units):
        best = first + j * lanes if values[first + j * lanes] > values[best] else best
    return best


@compiled
def _unsupervised_loss(space: Workspace, w: Pointer, row: int) -> float:
    inputs, units = space.layers[0].units, space.layers[1].units
    x, y, weights = outputs(space, 0).data, outputs(space, 1).data, links(space, w, 1).data
    if space.plan.loss == RECONSTRUCTION:
        total = 0.0
        for i in range(inputs):
            rebuilt = 0.0
            for j in range(units):
                rebuilt += weights[i * units + j] * y[row * units + j]
            total += 0.5 * (x[row * inputs + i] - rebuilt) ** 2
        return total
    nearest = math.inf
    for j in range(units):
        total = 0.0
        for i in range(inputs):
            total += 0.5 * (x[row * inputs + i] - weights[i * units + j]) ** 2
        nearest = min(nearest, total)
    return nearest
