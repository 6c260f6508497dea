"""A piece of work that nncli and a peer can both do, and the data for it."""

import os
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

Layers = list[np.ndarray]  # each (1 + inputs, units), the biases first


class Result(NamedTuple):
    seconds: float
    error: float  # the median over the fits; lower is better


class Missing(Exception):
    """A peer or a file that this machine lacks. The message says how to get it."""


@dataclass(frozen=True, eq=False)
class Work:
    """A fit for each hidden size and seed. The names are those of nncli's config."""

    x: np.ndarray  # (rows, inputs)
    t: np.ndarray  # (rows, outputs); classes are one-hot, or a single 0/1 column
    rule: str
    epochs: int
    hidden: tuple[int, ...]
    seeds: int = 1
    activation: str = "sigmoid"
    output: str = "sigmoid"
    spread: float = 0.7  # of the starting weights
    eta: float | None = None
    momentum: float | None = None
    batch: int | None = None
    shuffle: bool | None = None
    decay: float | None = None
    precision: str = "float64"
    goal: float | None = None  # a mean loss to stop at
    folds: int | None = None  # if given, the error is the best size's held-out squared error

    @property
    def fits(self) -> list[tuple[int, int]]:
        """(hidden, seed) of each fit, the slowest first."""
        return [(size, seed) for size in self.hidden[::-1] for seed in range(self.seeds)]

    @property
    def labels(self) -> np.ndarray:
        """The targets as one column."""
        return self.t.argmax(axis=1) if self.t.shape[1] > 1 else self.t[:, 0]

    @property
    def threads(self) -> int:
        """For one fit by a peer. On a small network a second thread only slows them down."""
        return CORES if self.x.shape[1] * self.hidden[0] > 10_000 else 1

    def start(self, hidden: int, seed: int) -> Layers:
        """The weights that nncli starts from, so that every side starts there."""
        rng, sizes = np.random.default_rng(seed), (self.x.shape[1], hidden, self.t.shape[1])
        return [self.spread * rng.uniform(-1, 1, (1 + m, n)) for m, n in pairwise(sizes)]

    def error(self, layers: Layers) -> float:
        """nncli's objective, divided by the number of rows."""
        u = layers[0][0] + self.x @ layers[0][1:]
        for layer in layers[1:]:
            u = layer[0] + (np.maximum(u, 0) if self.activation == "relu" else expit(u)) @ layer[1:]
        if self.output == "softmax":
            loss = -(self.t * log_softmax(u, axis=1)).sum()
        else:
            loss = 0.5 * (((expit(u) if self.output == "sigmoid" else u) - self.t) ** 2).sum()
        penalty = (self.decay or 0) / 2 * sum((layer**2).sum() for layer in layers)
        return float(loss + penalty) / len(self.x)

    def result(self, seconds: float, fitted: list[Layers]) -> Result:
        return Result(seconds, float(np.median([self.error(layers) for layers in fitted])))


def sine() -> tuple[np.ndarray, np.ndarray]:
    x = np.linspace(0, 1, 21)[:, None]
    return x, 0.5 + 0.4 * np.sin(2 * np.pi * x) + np.random.default_rng(0).normal(0, 0.05, x.shape)


def classes(rows: int, inputs: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian inputs, labelled by a random network with a little noise."""
    rng = np.random.default_rng(0)
    below, above = rng.normal(size=(inputs, 16)) / np.sqrt(inputs), rng.normal(size=(16, count))
    x = rng.normal(size=(rows, inputs))
    scores = np.tanh(2 * x @ below) @ above + rng.normal(0, 0.3, (rows, count))
    return x, np.eye(count)[scores.argmax(axis=1)]


def standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0)
