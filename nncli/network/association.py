"""The perceptron's association layer: fixed threshold units between the inputs and what learns."""

import itertools
import math

import numpy as np

from nncli.config.limits import MAX_WEIGHTS
from nncli.config.schema import Association
from nncli.messages import UserError

MOST_UNITS = 5000


def association_layers(
    spec: Association, x: np.ndarray, image_shape: tuple[int, int] | None, seed: int
) -> list[tuple[str, np.ndarray]]:
    """(activation, matrix (1 + inputs, units)) for each fixed layer. x is the training inputs."""
    inputs = x.shape[1]
    if spec.kind == "random":
        _refuse_too_many(spec.units or 0, inputs)
        return [("step", _random_units(spec, x, image_shape or (1, inputs), seed))]
    if not np.isin(x, (0, 1)).all():
        problem = f"'{spec.kind}' needs inputs of only 0 and 1"
        raise UserError(f"{problem}. Use 'kind: random', or 'dataset.scale: none'.", "association")
    if spec.kind == "minterms":
        _refuse_too_many(2 ** min(inputs, 60), inputs)
        bits = np.array(list(itertools.product((0, 1), repeat=inputs))).T
        return [("step", np.vstack([0.5 - bits.sum(axis=0), 2.0 * bits - 1]))]
    orders = range(1, min(spec.order or inputs, inputs) + 1)
    _refuse_too_many(sum(math.comb(inputs, order) for order in orders), inputs)
    masks = [mask for order in orders for mask in itertools.combinations(range(inputs), order)]
    units = np.zeros((1 + inputs, len(masks)))
    for unit, mask in enumerate(masks):  # a mask fires when all of its inputs do
        units[0, unit], units[1 + np.array(mask), unit] = 0.5 - len(mask), 1
    if spec.symmetry in (None, "none"):
        return [("step", units)]
    # Tying the weights of masks that the symmetry exchanges is the same as adding their outputs.
    names = [_orbit(mask, inputs, str(spec.symmetry)) for mask in masks]
    orbits = list(dict.fromkeys(names))
    sums = np.zeros((1 + len(masks), len(orbits)))
    sums[np.arange(1, len(masks) + 1), [orbits.index(name) for name in names]] = 1
    return [("step", units), ("linear", sums)]


def _orbit(mask: tuple[int, ...], inputs: int, symmetry: str) -> tuple[int, ...]:
    """The first of the masks that the symmetry turns this one into."""
    if symmetry == "permutation":
        return tuple(range(len(mask)))
    if symmetry == "mirror":
        return min(mask, tuple(sorted(inputs - 1 - i for i in mask)))
    return min(tuple(sorted((i - shift) % inputs for i in mask)) for shift in mask)


def _random_units(
    spec: Association, x: np.ndarray, shape: tuple[int, int], seed: int
) -> np.ndarray:
    """Each sees a window `diameter` wide and high, and divides the patterns that it sees."""
    rng = np.random.default_rng([seed, 1])
    high, wide = (min(spec.diameter or side, side) for side in shape)
    units = np.zeros((1 + x.shape[1], spec.units or 0))
    for unit in units.T:
        top, left = rng.integers(shape[0] - high + 1), rng.integers(shape[1] - wide + 1)
        picture = np.zeros(shape)
        picture[top : top + high, left : left + wide] = rng.normal(size=(high, wide))
        one, other = (x[rng.integers(len(x), size=2)] * picture.ravel()).sum(axis=1)
        share = rng.uniform()
        unit[0], unit[1:] = rng.normal(0, 0.1) - share * one - (1 - share) * other, picture.ravel()
    return units


def _refuse_too_many(units: int, inputs: int) -> None:
    if units > MOST_UNITS or units * inputs > MAX_WEIGHTS:
        most = min(MOST_UNITS, MAX_WEIGHTS // inputs)
        problem = f"the association layer would have {units:,} units, and the limit is {most:,}"
        raise UserError(f"{problem}. Use a lower 'order', or fewer random units.", "association")
