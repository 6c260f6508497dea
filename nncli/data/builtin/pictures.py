"""Small black-and-white pictures, flattened row by row."""

import numpy as np
from numpy.random import Generator

from nncli.data.arrays import Arrays

DIGIT_SHAPE = (7, 5)
FONT = """
.###. ..#.. .###. ####. #...# ##### .###. ##### .###. .###.
#...# .##.. #...# ....# #...# #.... #.... ....# #...# #...#
#..## #.#.. ....# ....# #...# ####. #.... ...#. #...# #...#
#.#.# ..#.. ...#. .###. ##### ....# ####. ..#.. .###. .####
##..# ..#.. ..#.. ....# ....# ....# #...# ..#.. #...# ....#
#...# ..#.. .#... ....# ....# #...# #...# .#... #...# ...#.
.###. ##### ##### ####. ....# .###. .###. .#... .###. .##..
"""


def connectedness(_: Generator, size: int) -> Arrays:
    """Minsky and Papert's figures X00, X01, X10 and X11, `size` pixels wide.

    Each has three bars. At either end, the middle bar is joined to the upper one (0) or the lower
    one (1). The figure is in one piece only if the ends differ, which is XOR of two distant parts.
    """
    figures = np.zeros((2, 2, 5, size))
    figures[:, :, ::2] = 1
    for end, row in enumerate((1, 3)):
        figures[end, :, row, 0] = 1
        figures[:, end, row, -1] = 1
    connected = np.array([0, 1, 1, 0])
    return Arrays(
        figures.reshape(4, -1), connected, "classification", sampled=False, image_shape=(5, size)
    )


def digits(rng: Generator, points: int, noise: float) -> Arrays:
    """The digits 0 to 9 in turn, each pixel flipped with probability `noise`."""
    digit = np.arange(points) % 10
    noisy = _flip(rng, _bitmaps()[digit], noise)
    return Arrays(noisy, digit, "classification", image_shape=DIGIT_SHAPE)


def denoise(rng: Generator, points: int, noise: float) -> Arrays:
    """From a noisy digit to the clean one, drawn in 0.1 and 0.9 so that a sigmoid can reach it."""
    clean = _bitmaps()[np.arange(points) % 10]
    noisy = _flip(rng, clean, noise)
    return Arrays(noisy, np.where(clean, 0.9, 0.1), "regression", image_shape=DIGIT_SHAPE)


def _bitmaps() -> np.ndarray:
    pixels = np.array([pixel == "#" for pixel in "".join(FONT.split())])
    height, width = DIGIT_SHAPE
    return pixels.reshape(height, 10, width).swapaxes(0, 1).reshape(10, -1)


def _flip(rng: Generator, pictures: np.ndarray, probability: float) -> np.ndarray:
    return pictures ^ (rng.random(pictures.shape) < probability)
