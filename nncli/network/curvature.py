"""Sums of outer products of single patterns' gradients, as second-order methods need them."""

import math

import numpy as np

from nncli.network.activations import SOFTMAX, times_slope
from nncli.network.batches import present
from nncli.network.fragments import compiled, inlined
from nncli.network.losses import output_deltas
from nncli.network.passes import backward, forward, weight_gradient
from nncli.network.problem import TRAIN, Problem
from nncli.network.product import Matrix, product, transposed
from nncli.network.simd import pointer
from nncli.network.workspace import SQUARED, Workspace, deltas, outputs


@compiled
def outer_products(problem: Problem, out: np.ndarray, jacobian: np.ndarray, errors: bool) -> None:
    """Fill the upper triangle of `out` (n, n), using `jacobian` (block rows, n) as scratch.

    With `errors`, it is Σ g_p·g_pᵀ of the patterns' gradients. Without, it is Σ J_pᵀ·J_p, the
    Gauss-Newton part of the Hessian, where J_p holds a gradient for each output.
    """
    space, w, n = problem.space, pointer(problem.w, 0), len(problem.w)
    train, delta = problem.sets[TRAIN], deltas(space, space.plan.depth)
    for k in range(n * n):
        out[k] = 0
    for first in range(0, len(train.x), space.plan.rows):
        rows = min(space.plan.rows, len(train.x) - first)
        present(problem, first, rows)
        forward(space, w, rows)
        for output in range(1 if errors else delta.row):
            if errors:
                output_deltas(space, rows)
            else:
                _probe(space, rows, output)
            for k in range(rows * delta.row if len(train.weight) else 0):
                weight = train.weight[first + k // delta.row]
                delta.data[k] *= weight if errors else math.sqrt(weight)
            backward(space, w, rows)
            for row in range(rows):
                weight_gradient(space, pointer(jacobian, row * n), row, 1, False)
            left = transposed(Matrix(pointer(jacobian, 0), n, 1))
            for column in range(0, n, 16):
                strip, right = Matrix(pointer(out, column), n, 1), pointer(jacobian, column)
                product(strip, strip, left, Matrix(right, n, 1), column + 16, rows, 16, 1)


@inlined
def _probe(space: Workspace, rows: int, output: int) -> None:
    """Set the output deltas to one column of a square root of the loss's Hessian in u."""
    plan, top = space.plan, space.layers[space.plan.depth]
    y, delta = outputs(space, plan.depth).data, deltas(space, plan.depth).data
    for row in range(rows):
        chosen = y[row * top.units + output]
        for j in range(top.units):
            k, own = row * top.units + j, 1.0 if j == output else 0.0
            if plan.loss == SQUARED:
                delta[k] = own
            elif top.activation == SOFTMAX:
                delta[k] = math.sqrt(chosen) * (own - y[k])
            else:
                delta[k] = own * plan.gain * math.sqrt(chosen * (1 - chosen))
    if plan.loss == SQUARED:
        times_slope(top.activation, delta, y, rows, top.units, plan.lanes, plan.gain)
