"""What the rest of nncli sees of a dataset: arrays of patterns."""

from dataclasses import dataclass

import numpy as np

from nncli.data.encoding import Encoding


@dataclass(frozen=True)
class Patterns:
    """Encoded rows, C-contiguous: inputs x (rows, inputs) and targets t (rows, outputs)."""

    x: np.ndarray
    t: np.ndarray

    def __len__(self) -> int:
        return len(self.x)


@dataclass(frozen=True)
class Form:
    """The shape in which a network wants its patterns."""

    precision: str = "float64"
    one_hot: bool = False  # two classes take two output units instead of one
    bipolar: bool = False  # targets written as −1 and 1 stay so, instead of becoming 0 and 1


@dataclass(frozen=True)
class Split:
    """Patterns under one encoding, which was fitted on `train` alone.

    In a fold of a cross-validation, `test` is the training rows that the fold holds out.
    """

    encoding: Encoding
    train: Patterns
    validation: Patterns | None = None
    test: Patterns | None = None
