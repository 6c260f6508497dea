"""The one matrix product behind every pass: out = start + a·b.

It knows how to be fast for each layout: one row, a block of rows, or `LANES` models side by side.
In all three, each element of `out` adds its terms one by one in the order of the inner index. The
layouts therefore agree to the last bit, which BLAS cannot promise, and a row's output never
depends on the rows around it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from nncli.network.fragments import compiled, inlined
from nncli.network.simd import (
    REGISTER_BYTES,
    Pointer,
    filled,
    fma,
    length,
    loader,
    store,
    store_first,
)

LANES = 16


class Matrix(NamedTuple):
    """A view of memory: element (i, j) lies at data[i·row + j·column].

    With lanes, that is where the first model's number lies, and the others' follow it.
    """

    data: Pointer
    row: int
    column: int


@inlined
def transposed(matrix: Matrix) -> Matrix:
    return Matrix(matrix.data, matrix.column, matrix.row)


@inlined
def zeros(like: Matrix) -> Matrix:
    """The `start` of a product that adds to nothing."""
    return Matrix(like.data, 0, 0)


@inlined
def product(
    out: Matrix, start: Matrix, a: Matrix, b: Matrix, m: int, k: int, n: int, lanes: int
) -> None:
    """out (m, n) = start (m, n) + a (m, k) · b (k, n). Only `a` may be a transposed view."""
    # A single column fills no pack, but its transpose does, unless `start` repeats one number.
    if n == 1 and (lanes > 1 or (a.row == 1 and start.row == start.column)):
        out, start, a, b = transposed(out), transposed(start), transposed(b), transposed(a)
        m, n = n, m
    if lanes > 1 and k == 1:  # given as a constant, it rids the loop of its innermost level
        _side_by_side(out, start, a, b, m, 1, n)
    elif lanes > 1:
        _side_by_side(out, start, a, b, m, k, n)
    elif m == 1:
        _one_row(out, start, a, b, k, n)
    elif k == 1:
        _outer(out, start, a, b, m, n)
    else:
        _block(out, start, a, b, m, k, n)


load_lanes = loader(LANES)
# One row waits for its own last store, and short packs keep that wait short. A block does not.
_load_narrow, _load_wide = loader(size=32), loader(size=128)
_load_single, _load_double = loader(size=REGISTER_BYTES), loader(size=2 * REGISTER_BYTES)


def _starter(load: Any) -> Callable[..., Any]:
    @inlined
    def begin(start: Matrix, i: int, j: int) -> Any:
        pack = load(start.data, i * start.row + j * start.column)
        return pack if start.row or start.column else filled(pack, 0)

    return begin


_begin_narrow, _begin_wide, _begin_lanes = map(_starter, (_load_narrow, _load_wide, load_lanes))


@inlined
def _side_by_side(out: Matrix, start: Matrix, a: Matrix, b: Matrix, m: int, k: int, n: int) -> None:
    """The definition itself, each number being a pack with one element for each model."""
    for i in range(m):
        for j in range(n):
            total = _begin_lanes(start, i, j)
            for p in range(k):
                left = load_lanes(a.data, i * a.row + p * a.column)
                total = fma(left, load_lanes(b.data, p * b.row + j * b.column), total)
            store(out.data, i * out.row + j * out.column, total)


@compiled
def _one_row(out: Matrix, start: Matrix, a: Matrix, b: Matrix, k: int, n: int) -> None:
    """A vector times a matrix. Wide packs keep several independent sums in flight."""
    wide, narrow = length(_load_wide(b.data, 0)), length(_load_narrow(b.data, 0))
    whole = n - n % wide
    for j in range(0, whole, wide):
        total = _begin_wide(start, 0, j)
        for p in range(k):
            total = fma(a.data[p * a.column], _load_wide(b.data, p * b.row + j), total)
        store(out.data, j, total)
    for j in range(whole, n, narrow):
        rest = _begin_narrow(start, 0, j)
        for p in range(k):
            rest = fma(a.data[p * a.column], _load_narrow(b.data, p * b.row + j), rest)
        store_first(out.data, j, rest, n - j)


@compiled
def _outer(out: Matrix, start: Matrix, a: Matrix, b: Matrix, m: int, n: int) -> None:
    """A column times a row: the weight gradient of a single pattern."""
    wide, narrow = length(_load_wide(b.data, 0)), length(_load_narrow(b.data, 0))
    whole = n - n % wide
    for j in range(0, whole, wide):
        right = _load_wide(b.data, j)
        for i in range(m):
            store(
                out.data, i * out.row + j, fma(a.data[i * a.row], right, _begin_wide(start, i, j))
            )
    for j in range(whole, n, narrow):
        rest = _load_narrow(b.data, j)
        for i in range(m):
            total = fma(a.data[i * a.row], rest, _begin_narrow(start, i, j))
            store_first(out.data, i * out.row + j, total, n - j)


def _panel(load: Any) -> Callable[..., None]:
    begin = _starter(load)

    @inlined
    def panel(
        out: Matrix, start: Matrix, a: Matrix, b: Matrix, m: int, k: int, j: int, n: int
    ) -> None:
        """One pack's width of columns from j, six rows at a time: their sums fill the registers."""
        for i0 in range(0, m, 6):
            # Past the last row, the spare sums repeat it.
            i1, i2, i3 = min(i0 + 1, m - 1), min(i0 + 2, m - 1), min(i0 + 3, m - 1)
            i4, i5 = min(i0 + 4, m - 1), min(i0 + 5, m - 1)
            s0, s1, s2 = begin(start, i0, j), begin(start, i1, j), begin(start, i2, j)
            s3, s4, s5 = begin(start, i3, j), begin(start, i4, j), begin(start, i5, j)
            for p in range(k):
                right = load(b.data, p * b.row + j)
                s0 = fma(a.data[i0 * a.row + p * a.column], right, s0)
                s1 = fma(a.data[i1 * a.row + p * a.column], right, s1)
                s2 = fma(a.data[i2 * a.row + p * a.column], right, s2)
                s3 = fma(a.data[i3 * a.row + p * a.column], right, s3)
                s4 = fma(a.data[i4 * a.row + p * a.column], right, s4)
                s5 = fma(a.data[i5 * a.row + p * a.column], right, s5)
            store_first(out.data, i0 * out.row + j, s0, n)
            store_first(out.data, i1 * out.row + j, s1, n)
            store_first(out.data, i2 * out.row + j, s2, n)
            store_first(out.data, i3 * out.row + j, s3, n)
            store_first(out.data, i4 * out.row + j, s4, n)
            store_first(out.data, i5 * out.row + j, s5, n)

    return panel


_double_panel, _single_panel = _panel(_load_double), _panel(_load_single)


@compiled
def _block(out: Matrix, start: Matrix, a: Matrix, b: Matrix, m: int, k: int, n: int) -> None:
    double, single = length(_load_double(b.data, 0)), length(_load_single(b.data, 0))
    whole = n - n % double
    for j in range(0, whole, double):
        _double_panel(out, start, a, b, m, k, j, double)
    for j in range(whole, n, single):
        _single_panel(out, start, a, b, m, k, j, n - j)
