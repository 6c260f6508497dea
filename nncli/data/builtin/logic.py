"""Complete tables of 0/1 patterns."""

import numpy as np
from numpy.random import Generator

from nncli.data.arrays import Arrays
from nncli.messages import UserError


def bit_patterns(bits: int) -> np.ndarray:
    """All patterns (2^bits, bits) in counting order, the most significant bit first."""
    return (np.arange(2**bits)[:, None] >> np.arange(bits)[::-1]) & 1


def boolean(_: Generator, bits: int, table: int) -> Arrays:
    """Bit i of `table` is the target for the pattern that reads i in binary."""
    rows = 2**bits
    if table >> rows:
        raise UserError(
            f"With {bits} bits there are {rows} patterns, so 'table' must be below 2^{rows}"
            + (f" = {2**rows}." if bits <= 5 else "."),
            key="dataset.table",
        )
    t = np.array([table >> row & 1 for row in range(rows)])
    return Arrays(bit_patterns(bits), t, "classification", sampled=False)


def random_table(rng: Generator, bits: int) -> int:
    return sum(int(bit) << row for row, bit in enumerate(rng.integers(2, size=2**bits)))


def parity(_: Generator, bits: int) -> Arrays:
    """1 where an odd number of the inputs are 1."""
    x = bit_patterns(bits)
    return Arrays(x, x.sum(axis=1) % 2, "classification", sampled=False)


def encoder(_: Generator, size: int) -> Arrays:
    """Each pattern has one input on and is its own target, to be passed through a narrow layer."""
    return Arrays(np.eye(size), np.eye(size), "classification", sampled=False)
