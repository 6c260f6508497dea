"""Backpropagation (Rumelhart, Hinton and Williams 1986): the one forward and one backward pass.

    forward     u = bias + y_below · W            y = f(u)
    backward    δ = (δ_above · W_aboveᵀ) ∘ f'(u)
    gradient    ∂E/∂W = y_belowᵀ · δ              ∂E/∂bias = 1ᵀ · δ

Each works on the first `rows` rows of a workspace, with the weights at `w`.
"""

from nncli.network.activations import activate, times_slope
from nncli.network.fragments import compiled, inlined
from nncli.network.lone import FEWEST_INPUTS, lone_unit
from nncli.network.product import Matrix, product, transposed, zeros
from nncli.network.simd import Pointer, pointer
from nncli.network.workspace import Workspace, biases, deltas, links, outputs


@compiled
def forward(space: Workspace, w: Pointer, rows: int) -> None:
    plan = space.plan
    for layer in range(1, plan.depth + 1):
        inputs, units = space.layers[layer - 1].units, space.layers[layer].units
        u, y, below = deltas(space, layer), outputs(space, layer), outputs(space, layer - 1)
        bias, weights = biases(space, w, layer), links(space, w, layer)
        if units == 1 and inputs >= FEWEST_INPUTS:
            lone_unit(u.data, bias.data, below, weights.data, rows, inputs)
        else:
            product(u, bias, below, weights, rows, inputs, units, plan.lanes)
        kind = space.layers[layer].activation
        activate(kind, y.data, u.data, rows, units, plan.lanes, plan.gain, plan.tie)


@compiled
def backward(space: Workspace, w: Pointer, rows: int) -> None:
    """Given the output layer's deltas, fill in those of the hidden layers."""
    plan = space.plan
    for layer in range(plan.depth - 1, 0, -1):
        units, units_above = space.layers[layer].units, space.layers[layer + 1].units
        delta, above = deltas(space, layer), deltas(space, layer + 1)
        back = _turned(space, links(space, w, layer + 1), units, units_above)
        product(delta, zeros(delta), above, back, rows, units_above, units, plan.lanes)
        kind, y = space.layers[layer].activation, outputs(space, layer)
        times_slope(kind, delta.data, y.data, rows, units, plan.lanes, plan.gain)


@compiled
def weight_gradient(space: Workspace, into: Pointer, first: int, rows: int, add: bool) -> None:
    """Sum ∂E_p/∂w over `rows` rows from `first`, and write it to `into` or add it there."""
    lanes = space.plan.lanes
    ones = Matrix(pointer(space.cells, space.plan.one), 0, 0)
    for layer in range(1, space.plan.depth + 1):
        inputs, units = space.layers[layer - 1].units, space.layers[layer].units
        below, delta = _from(outputs(space, layer - 1), first), _from(deltas(space, layer), first)
        out = biases(space, into, layer)
        product(out, out if add else zeros(out), ones, delta, 1, rows, units, lanes)
        out = links(space, into, layer)
        product(
            out, out if add else zeros(out), transposed(below), delta, inputs, rows, units, lanes
        )


@inlined
def _from(matrix: Matrix, row: int) -> Matrix:
    return Matrix(pointer(matrix.data, row * matrix.row), matrix.row, matrix.column)


@inlined
def _turned(space: Workspace, weights: Matrix, inputs: int, units: int) -> Matrix:
    """Wᵀ, copied if that is what it takes for its rows to be contiguous."""
    if space.plan.lanes > 1 or units == 1:
        return transposed(weights)
    copy = pointer(space.cells, space.plan.spare)
    for j in range(units):
        for i in range(inputs):
            copy[j * inputs + i] = weights.data[i * units + j]
    return Matrix(copy, inputs, 1)
