"""The part of an encoding that is learnt from training rows: means, spreads, categories met."""

import numpy as np
from msgspec.structs import replace

from nncli.data.encoding import Encoding, Input, blocks


def fit_encoding(
    plain: Encoding, x: np.ndarray, t: np.ndarray, rows: np.ndarray, *, scaled: bool
) -> Encoding:
    """Complete `plain` from the given rows of the raw inputs x and targets t, and no others."""
    inputs = []
    for place, (each, mean, spread) in enumerate(zip(plain.inputs, *moments(x, rows), strict=True)):
        if each.one_hot:
            inputs.append(replace(each, idle=_absent(each, x[rows, place])))
        elif scaled and each.categories is None:
            inputs.append(replace(each, offset=mean, scale=spread, fill=mean))
        else:
            inputs.append(replace(each, fill=mean))
    outputs = plain.outputs
    if scaled and plain.task == "regression":
        outputs = [
            replace(each, offset=mean, scale=spread)
            for each, mean, spread in zip(outputs, *moments(t, rows), strict=True)
        ]
    return replace(plain, inputs=inputs, outputs=outputs)


def moments(raw: np.ndarray, rows: np.ndarray) -> tuple[list[float], list[float]]:
    """Each column's mean and standard deviation, blanks aside. A constant's deviation is 1."""
    width = raw.shape[1]
    count, total, squares = np.full(width, len(rows)), np.zeros(width), np.zeros(width)
    for part in blocks(len(rows), width):
        block = raw.take(rows[part], axis=0)
        if (blank := np.isnan(block)).any():
            count -= blank.sum(axis=0)
            block[blank] = 0
        total += block.sum(axis=0)
    count = np.maximum(count, 1)
    mean = total / count
    for part in blocks(len(rows), width):
        block = raw.take(rows[part], axis=0) - mean
        block[np.isnan(block)] = 0
        squares += np.einsum("ij,ij->j", block, block)
    spread = np.sqrt(squares / count)
    # Rounding leaves a constant column a tiny spread, which must not be blown up to 1.
    return mean.tolist(), np.where(spread > 1e-12 * np.abs(mean), spread, 1.0).tolist()


def _absent(column: Input, raw: np.ndarray) -> list[int]:
    counts = np.bincount(raw[~np.isnan(raw)].astype(np.intp), minlength=column.width)
    return np.flatnonzero(counts == 0).tolist()
