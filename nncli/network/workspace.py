"""A network as compiled code sees it: a table of layers, and scratch memory allocated once."""

import functools
from typing import Any, NamedTuple

import numpy as np

from nncli.network.activations import ACTIVATIONS
from nncli.network.fragments import inlined
from nncli.network.network import Network
from nncli.network.product import Matrix
from nncli.network.simd import SLACK, Pointer, pointer

LOSSES = ("squared", "cross-entropy", "reconstruction", "distance")
SQUARED, CROSS_ENTROPY, RECONSTRUCTION, DISTANCE = range(len(LOSSES))

# Layer 0 is the input. `weights` is an offset into the weights; `y` and `delta` into the cells.
_LAYER = np.dtype([(f, np.int64) for f in ("units", "activation", "weights", "y", "delta")])
_PLAN = np.dtype(
    [(f, np.int64) for f in ("depth", "weights", "lanes", "rows", "loss")]
    + [(f, np.int64) for f in ("targets", "spare", "one", "cells")]
    + [(f, np.float64) for f in ("gain", "tie")]
)


class Workspace(NamedTuple):
    """Room for `plan.rows` rows on their way through `plan.lanes` models."""

    plan: Any  # one _PLAN record
    layers: np.ndarray  # a _LAYER record each
    cells: np.ndarray  # every layer's outputs and deltas, then targets, spare room and a 1


def buffer(count: int, precision: Any) -> np.ndarray:
    """Zeros that start on a cache line and have `SLACK` more behind them."""
    raw = np.zeros(count + SLACK + 16, precision)
    first = -raw.__array_interface__["data"][0] % 64 // raw.itemsize
    return raw[first : first + count]


def rounded_up(count: int) -> int:
    return -(-count // SLACK) * SLACK


def block_rows(network: Network) -> int:
    """How many rows to take through at once: few enough for their cells to stay in cache."""
    return 48 if sum(network.sizes) < 128 else 132


def workspace(network: Network, precision: Any, rows: int, lanes: int = 1) -> Workspace:
    plan, layers = _layout(network, rows, lanes)
    cells = buffer(plan["cells"], precision)
    cells[plan["one"] :] = 1
    return Workspace(plan, layers, cells)


@functools.lru_cache(maxsize=256)
def _layout(network: Network, rows: int, lanes: int) -> tuple[Any, np.ndarray]:
    layers, weights, cell = [], 0, 0
    for index, units in enumerate(network.sizes):
        room = rounded_up(rows * units * lanes)
        activation = ACTIVATIONS.index(network.activations[index - 1]) if index else 0
        layers.append((units, activation, weights, cell, cell + room))
        weights += (1 + network.sizes[index - 1]) * units * lanes if index else 0
        cell += 2 * room if index else room
    spare = cell + room
    upper = zip(network.sizes[1:], network.sizes[2:], strict=False)
    one = spare + rounded_up(max((below * above for below, above in upper), default=0))
    loss = LOSSES.index(network.loss)
    plan = (len(layers) - 1, network.size, lanes, rows, loss, cell, spare, one, one + SLACK)
    return np.array([(*plan, network.gain, network.tie)], _PLAN)[0], np.array(layers, _LAYER)


@inlined
def _rows(space: Workspace, offset: int, layer: int) -> Matrix:
    lanes = space.plan.lanes
    return Matrix(pointer(space.cells, offset), space.layers[layer].units * lanes, lanes)


@inlined
def outputs(space: Workspace, layer: int) -> Matrix:
    """y of a layer (rows, units); layer 0 holds the inputs."""
    return _rows(space, space.layers[layer].y, layer)


@inlined
def deltas(space: Workspace, layer: int) -> Matrix:
    """δ = ∂E/∂u of a layer (rows, units). Until the backward pass, it holds u."""
    return _rows(space, space.layers[layer].delta, layer)


@inlined
def targets(space: Workspace) -> Matrix:
    return _rows(space, space.plan.targets, space.plan.depth)


@inlined
def biases(space: Workspace, w: Pointer, layer: int) -> Matrix:
    """A layer's biases, the same in every row."""
    return Matrix(pointer(w, space.layers[layer].weights), 0, space.plan.lanes)


@inlined
def links(space: Workspace, w: Pointer, layer: int) -> Matrix:
    """A layer's weights (inputs, units), without the biases."""
    row = space.layers[layer].units * space.plan.lanes
    return Matrix(pointer(w, space.layers[layer].weights + row), row, space.plan.lanes)
