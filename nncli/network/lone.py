"""The net input of a layer that has one unit: u = bias + Σ y·w, for each row.

`product` fills its packs with a layer's units, so it would leave this one long chain of additions,
each waiting for the last. Here the terms are dealt out to eight sums, which are then added
pairwise. A model in a lane does the very same additions as one alone.
"""

from nncli.network.fragments import compiled, inlined
from nncli.network.product import LANES, Matrix, load_lanes
from nncli.network.simd import (
    Pack,
    Pointer,
    among_first,
    filled,
    fma,
    loader,
    pointer,
    store,
    total,
    where,
)

STRANDS = 8
FEWEST_INPUTS = 12  # for a shorter sum, the chain is as quick

_load_strands = loader(STRANDS)


@compiled
def lone_unit(u: Pointer, bias: Pointer, below: Matrix, w: Pointer, rows: int, inputs: int) -> None:
    lanes = below.column
    for row in range(rows):
        y = pointer(below.data, row * below.row)
        if lanes == 1:
            u[row] = bias[0] + total(_strands(y, w, inputs))
        else:
            even, odd = _four_strands(y, w, 0, inputs), _four_strands(y, w, 1, inputs)
            store(u, row * lanes, load_lanes(bias, 0) + (even + odd))


@inlined
def _strands(y: Pointer, w: Pointer, inputs: int) -> Pack:
    """All eight sums of one model."""
    sums, whole = filled(_load_strands(y, 0), 0), inputs - inputs % STRANDS
    for i in range(0, whole, STRANDS):
        sums = fma(_load_strands(y, i), _load_strands(w, i), sums)
    with_rest = fma(_load_strands(y, whole), _load_strands(w, whole), sums)
    return where(among_first(sums, inputs - whole), with_rest, sums)


@inlined
def _four_strands(y: Pointer, w: Pointer, first: int, inputs: int) -> Pack:
    """Every other sum from `first`, for all the lanes, added in the order of `total`."""
    a, b = _strand(y, w, first, inputs), _strand(y, w, first + 2, inputs)
    return (a + _strand(y, w, first + 4, inputs)) + (b + _strand(y, w, first + 6, inputs))


@inlined
def _strand(y: Pointer, w: Pointer, first: int, inputs: int) -> Pack:
    sums = filled(load_lanes(y, 0), 0)
    for k in range(first * LANES, inputs * LANES, STRANDS * LANES):
        sums = fma(load_lanes(y, k), load_lanes(w, k), sums)
    return sums
