"""Points on curves and in clouds. `noise` is the standard deviation of Gaussian noise."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from nncli.data.arrays import Arrays

GRID_POINTS = 201


def sine(rng: Generator, points: int, noise: float) -> Arrays:
    return _curve(rng, lambda x: 0.5 + 0.4 * np.sin(2 * np.pi * x), points, noise)


def line(rng: Generator, points: int, noise: float) -> Arrays:
    return _curve(rng, lambda x: 0.6 * x + 0.2, points, noise)


def spirals(_: Generator) -> Arrays:
    """Wieland's two spirals, as in Lang and Witbrock (1988): three turns of 97 points each."""
    step = np.arange(97)
    radius, angle = 6.5 * (104 - step) / 104, step * np.pi / 16
    spiral = np.column_stack([radius * np.sin(angle), radius * np.cos(angle)])
    x = np.stack([spiral, -spiral], axis=1).reshape(-1, 2)
    return Arrays(x, np.tile([1, 0], 97), "classification", sampled=False)


def blobs(rng: Generator, points: int, noise: float) -> Arrays:
    """Two round clouds. At the default noise, each centre is 4.7 deviations from the midline."""
    side = np.arange(points) % 2
    centres = np.array([[-0.5, -1.0], [1.5, 1.0]])
    return Arrays(centres[side] + rng.normal(0, noise, (points, 2)), side, "classification")


def cloud(rng: Generator, points: int, noise: float) -> Arrays:
    """A centred cloud with deviation 1 along the direction at 30°, and `noise` across it."""
    cos, sin = np.cos(np.pi / 6), np.sin(np.pi / 6)
    along, across = rng.normal(0, [1, noise], (points, 2)).T
    x = np.column_stack([cos * along - sin * across, sin * along + cos * across])
    return Arrays(x - x.mean(axis=0), None, None)


def random_labels(rng: Generator, points: int, size: int) -> Arrays:
    """Labels that have nothing to do with the inputs: they can be memorised, not predicted."""
    x = rng.uniform(-1, 1, (points, size))
    return Arrays(x, rng.integers(2, size=points), "classification")


def mackey_glass(rng: Generator, points: int, noise: float) -> Arrays:
    """From s(t−18), s(t−12), s(t−6) and s(t) to s(t+6), on Mackey and Glass's chaotic series.

    ds/dt = 0.2·s(t−17)/(1 + s(t−17)¹⁰) − 0.1·s(t), in Euler steps of one time unit.
    """
    delay, settling, gap = 17, 300, 6
    s = [1.2] * (delay + 1)
    for _ in range(settling + points + 4 * gap):
        past = s[-1 - delay]
        s.append(s[-1] + 0.2 * past / (1 + past**10) - 0.1 * s[-1])
    series = 0.5 + 0.8 * (np.array(s[-points - 4 * gap :]) - 0.87)
    series += rng.normal(0, noise, len(series))
    windows = series[np.arange(points)[:, None] + gap * np.arange(5)]
    return Arrays(windows[:, :4], windows[:, 4], "regression", ordered=True)


def arm(rng: Generator, points: int, noise: float) -> Arrays:
    """From the hand's position to the shoulder and elbow angles, as fractions of π.

    Both links have length 1. The elbow bends one way only, so each position has one answer.
    """
    angles = rng.uniform(0.1, 0.9, (points, 2))
    directions = np.pi * angles.cumsum(axis=1)
    hand = np.column_stack([np.cos(directions).sum(axis=1), np.sin(directions).sum(axis=1)])
    return Arrays(hand + rng.normal(0, noise, hand.shape), angles, "regression")


def ridge(rng: Generator, points: int, size: int, noise: float) -> Arrays:
    """A sum of three smooth functions, each of which varies along one random direction only."""
    directions = rng.normal(size=(size, 3))
    directions /= np.linalg.norm(directions, axis=0)
    x = rng.uniform(-1, 1, (points, size))
    u, v, w = np.einsum("pi,ij->jp", x, directions)  # unlike BLAS, the same bits on any threads
    total = np.tanh(3 * u) + np.sin(2.5 * v) + (2 * np.exp(-2 * w**2) - 1)
    return Arrays(x, 0.5 + 0.4 * total / 3 + rng.normal(0, noise, points), "regression")


def _curve(
    rng: Generator, f: Callable[[np.ndarray], np.ndarray], points: int, noise: float
) -> Arrays:
    x, grid = np.linspace(0, 1, points), np.linspace(0, 1, GRID_POINTS)
    t = f(x) + rng.normal(0, noise, points)
    return Arrays(x[:, None], t, "regression", truth=(grid, f(grid)))
