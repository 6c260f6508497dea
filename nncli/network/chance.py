"""Random numbers without a state: each is a hash of (seed, epoch, index).

So a resumed run, or a model in a lane, draws exactly what an unbroken run alone would have.
"""

import math

import numpy as np

from nncli.network.fragments import compiled, inlined
from nncli.network.simd import Pointer

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@inlined
def _mix(key: np.uint64, index: int) -> np.uint64:
    """Output number `index` of the SplitMix64 generator (Steele, Lea and Flood 2014)."""
    z = key + np.uint64(index + 1) * _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def _stream(seed: int, epoch: int, purpose: int) -> np.uint64:
    return _mix(_mix(np.uint64(seed), purpose), epoch)


@compiled
def shuffle(order: Pointer, rows: int, seed: int, epoch: int) -> None:
    """Write a random permutation of 0 … rows − 1 (Fisher and Yates)."""
    key = _stream(seed, epoch, 0)
    for i in range(rows):
        j = np.int64(((_mix(key, i) >> _HALF) * np.uint64(i + 1)) >> _HALF)
        order[i] = order[j]
        order[j] = i


@compiled
def gaussian(seed: int, epoch: int, index: int) -> float:
    """A standard normal number (Box and Muller)."""
    bits = _mix(_stream(seed, epoch, 1), index)
    radius = (np.int64(bits >> _HALF) + 0.5) / 2**32
    turn = np.int64(bits << _HALF >> _HALF) / 2**32
    return math.sqrt(-2 * math.log(radius)) * math.cos(2 * math.pi * turn)
