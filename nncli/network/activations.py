"""What a unit does with its net input u, and the slope of that, written in terms of its output y.

sigmoid   y = 1 / (1 + exp(−a·u))     y' = a·y·(1 − y)
tanh      y = tanh(u)                 y' = 1 − y²
relu      y = max(0, u)               y' = 1 where y > 0, else 0
linear    y = u                       y' = 1
step      y = 1 where u ≥ 0, else 0   no slope
softmax   y_j = exp(u_j) / Σ exp(u)   ∂y_j/∂u_k = y_j·(1[j = k] − y_k)
"""

import math

from nncli.network.fragments import compiled, inlined
from nncli.network.simd import (
    Pack,
    Pointer,
    bit_width,
    filled,
    fma,
    length,
    load,
    shift_bits,
    store,
    where,
)

ACTIVATIONS = ("sigmoid", "tanh", "relu", "linear", "step", "softmax")
SIGMOID, TANH, RELU, LINEAR, STEP, SOFTMAX = range(len(ACTIVATIONS))

_LN2_HEAD, _LN2_TAIL = 0.693359375, -2.1219444005469058e-4  # k·head is exact in either precision


@inlined
def _exp_parts(x: Pack) -> tuple[Pack, Pack, Pack]:
    """(scale, even, odd) such that exp(x) = scale·(even + odd) / (even − odd).

    With x = k·ln 2 + r, scale is 2^k and the fraction is the Padé approximant of exp(r). Keeping
    it a fraction lets the sigmoid and tanh get by with a single division.
    """
    double = bit_width(x) == 64
    mantissa, bias = (52, 1023) if double else (23, 127)
    # At these limits the bits of 2^k spell infinity and zero.
    highest, lowest = (bias + 1) * math.log(2), -bias * math.log(2)
    x = where(x > highest, highest, x)
    x = where(x < lowest, lowest, x)
    # Adding this rounds to a whole number, and leaves 2^k's exponent in the lowest bits.
    rounder = 1.5 * (1 << mantissa) + bias
    rounded = fma(x, 1 / math.log(2), rounder)
    k = rounded - rounder
    r = fma(k, -_LN2_TAIL, fma(k, -_LN2_HEAD, x))
    rr = r * r
    if double:
        even = fma(fma(fma(rr, 1 / 665280, 1 / 792), rr, 5 / 44), rr, 1)
        odd = r * fma(fma(rr, 1 / 15840, 1 / 66), rr, 1 / 2)
    else:
        even = fma(rr, 1 / 10, 1)
        odd = r * fma(rr, 1 / 120, 1 / 2)
    return shift_bits(rounded, mantissa), even, odd


@inlined
def exp(x: Pack) -> Pack:
    scale, even, odd = _exp_parts(x)
    return scale * ((even + odd) / (even - odd))


@inlined
def sigmoid(u: Pack, gain: float) -> Pack:
    scale, even, odd = _exp_parts(u * -gain)
    return (even - odd) / fma(scale, even + odd, even - odd)


@inlined
def tanh(u: Pack) -> Pack:
    u = where(u > 20, 20, u)  # 1 to the last bit from here on, and ∞/∞ further out
    scale, even, odd = _exp_parts(u + u)
    return fma(scale - 1, even, (scale + 1) * odd) / fma(scale + 1, even, (scale - 1) * odd)


@compiled
def activate(
    kind: int, y: Pointer, u: Pointer, rows: int, units: int, lanes: int, gain: float, tie: float
) -> None:
    """y = f(u), both (rows, units, lanes). A step unit counts a u within `tie` of 0 as 0."""
    count, width = rows * units * lanes, length(load(u, 0))
    if kind == SIGMOID:
        for k in range(0, count, width):
            store(y, k, sigmoid(load(u, k), gain))
    elif kind == TANH:
        for k in range(0, count, width):
            store(y, k, tanh(load(u, k)))
    elif kind == SOFTMAX:
        _softmax(y, u, rows, units, lanes)
    else:
        for k in range(0, count, width):
            net = load(u, k)
            if kind == RELU:
                net = where(net < 0, 0, net)
            elif kind == STEP:
                net = where(net < -tie, 0, filled(net, 1))
            store(y, k, net)


@inlined
def _softmax(y: Pointer, u: Pointer, rows: int, units: int, lanes: int) -> None:
    span = units * lanes
    for row in range(rows):
        for first in range(row * span, row * span + lanes):
            top = u[first]  # subtracting the largest u keeps exp from overflowing
            for j in range(1, units):
                top = max(top, u[first + j * lanes])
            for j in range(units):
                y[first + j * lanes] = u[first + j * lanes] - top
    for k in range(0, rows * span, length(load(y, 0))):
        store(y, k, exp(load(y, k)))
    for row in range(rows):
        for first in range(row * span, row * span + lanes):
            total = 0.0
            for j in range(units):
                total += y[first + j * lanes]
            for j in range(units):
                y[first + j * lanes] *= 1 / total


@compiled
def times_slope(
    kind: int, delta: Pointer, y: Pointer, rows: int, units: int, lanes: int, gain: float
) -> None:
    """Turn ∂E/∂y into ∂E/∂u in place. Linear units, and the perceptron's steps, pass it on."""
    count, width = rows * units * lanes, length(load(y, 0))
    if kind == SIGMOID:
        for k in range(0, count, width):
            out = load(y, k)
            store(delta, k, load(delta, k) * (gain * out * (1 - out)))
    elif kind == TANH:
        for k in range(0, count, width):
            out = load(y, k)
            store(delta, k, load(delta, k) * (1 - out * out))
    elif kind == RELU:
        for k in range(0, count, width):
            store(delta, k, where(load(y, k) > 0, load(delta, k), 0))
    elif kind == SOFTMAX:
        for row in range(rows):
            for first in range(row * units * lanes, (row * units + 1) * lanes):
                mean = 0.0
                for j in range(first, first + units * lanes, lanes):
                    mean += delta[j] * y[j]
                for j in range(first, first + units * lanes, lanes):
                    delta[j] = y[j] * (delta[j] - mean)
