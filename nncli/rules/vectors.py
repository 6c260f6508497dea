"""The vector algebra of the second-order rules. Lengths are whole numbers of packs."""

from nncli.network.fragments import compiled
from nncli.network.simd import Pointer, filled, fma, length, load, store, total


@compiled
def dot(a: Pointer, b: Pointer, count: int) -> float:
    sums = filled(load(a, 0), 0)
    for k in range(0, count, length(sums)):
        sums = fma(load(a, k), load(b, k), sums)
    return total(sums)


@compiled
def combine(out: Pointer, p: float, a: Pointer, q: float, b: Pointer, count: int) -> None:
    """out = p·a + q·b"""
    for k in range(0, count, length(load(a, 0))):
        store(out, k, fma(p, load(a, k), q * load(b, k)))


@compiled
def copy(out: Pointer, a: Pointer, count: int) -> None:
    for k in range(0, count, length(load(a, 0))):
        store(out, k, load(a, k))
