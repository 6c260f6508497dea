"""How a dataset's columns become a network's units, and its outputs become labels again.

Every source is first brought to *raw* form: a float64 matrix with one column per Input or Target
that holds a number, the index of a category, or NaN where the value is blank or unknown.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from nncli.config.schema import Task

BLOCK_VALUES = 65_536  # temporaries of this size stay in the processor's cache


class Input(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One input column, or with `lags` one earlier value of it, and the units it takes."""

    column: str
    lag: int | None = None  # how many rows before the latest known one
    categories: list[str] | None = None
    one_hot: bool = False  # a unit per category; otherwise one unit, where 1 is categories[1]
    # Categories that the fitted rows lack. They keep their units, so that every fold has the same
    # width, but the units stay off: no training has reached their weights.
    idle: list[int] = []
    offset: float = 0.0
    scale: float = 1.0
    fill: float = 0.0

    @property
    def name(self) -> str:
        if self.lag is None:
            return self.column
        return f"{self.column}[t-{self.lag}]" if self.lag else f"{self.column}[t]"

    @property
    def width(self) -> int:
        return len(self.categories or ()) if self.one_hot else 1

    @property
    def unit_names(self) -> list[str]:
        if self.categories is None:
            return [self.name]
        return [f"{self.name}={category}" for category in self.categories[-self.width :]]


class Target(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One target column: its classes, or the scaling of its numbers."""

    column: str
    classes: list[str] | None = None
    offset: float = 0.0
    scale: float = 1.0


class Reading(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What new rows need in order to be read as the training file was."""

    columns: list[str] = []  # all of the training file's, for files without a header
    named: bool = True  # whether those names came from a header
    missing_values: list[float | str] = []
    decimal: str | None = None
    encoding: str | None = None
    time: str | None = None
    group: str | None = None
    horizon: int | None = None  # set for a series only


class Encoding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The map between raw values and units: x = (raw − offset)/scale, or a unit per category."""

    task: Task | None
    inputs: list[Input]
    outputs: list[Target]
    one_of_n: bool = False  # the targets are 0/1 columns that together give one class per row
    one_hot: bool = False  # an output unit per class
    low: float = 0.0  # the target of a class unit that is off
    reading: Reading = Reading()

    @property
    def width(self) -> int:
        """The number of input units."""
        return sum(each.width for each in self.inputs)

    @property
    def input_names(self) -> list[str]:
        return [name for each in self.inputs for name in each.unit_names]

    @property
    def input_offset(self) -> np.ndarray:
        return self._per_input_unit([each.offset for each in self.inputs])

    @property
    def input_scale(self) -> np.ndarray:
        return self._per_input_unit([each.scale for each in self.inputs])

    @property
    def targets(self) -> list[str]:
        return [each.column for each in self.outputs]

    @property
    def classes(self) -> list[str] | None:
        """The labels, when each row has exactly one class."""
        if self.one_of_n:
            return self.targets
        return self.outputs[0].classes if len(self.outputs) == 1 else None

    @property
    def output_names(self) -> list[str]:
        """A lone unit for two classes is named after the second, unless that is just "1"."""
        if (classes := self.classes) is None:
            return self.targets
        if self.one_hot:
            return classes
        return self.targets if classes[1] == "1" and not self.one_of_n else classes[1:]

    @property
    def target_offset(self) -> np.ndarray:
        if self.task == "regression":
            return np.array([each.offset for each in self.outputs])
        return np.zeros(len(self.output_names))

    @property
    def target_scale(self) -> np.ndarray:
        if self.task == "regression":
            return np.array([each.scale for each in self.outputs])
        return np.ones(len(self.output_names))

    @property
    def cut(self) -> float:
        """The output from which a two-valued unit counts as on."""
        return (self.low + 1) / 2

    def labels(self, outputs: np.ndarray) -> list[np.ndarray]:
        """Outputs (rows, units) as the user's labels or numbers, an array per predicted column."""
        if self.task != "classification":
            numbers = outputs * self.target_scale + self.target_offset if self.task else outputs
            return list(numbers.T)
        if self.one_hot:
            return [np.array(self.classes)[outputs.argmax(axis=1)]]
        pairs = [self.classes] if self.classes else [each.classes for each in self.outputs]
        on = (outputs >= self.cut).astype(np.intp)
        return [np.array(pair)[on[:, unit]] for unit, pair in enumerate(pairs)]

    def class_indices(self, raw: np.ndarray) -> np.ndarray:
        """Each row's place in `classes`, from raw targets (rows, targets)."""
        return raw.argmax(axis=1) if self.one_of_n else raw[:, 0].astype(np.intp)

    def encode_inputs(self, raw: np.ndarray, rows: np.ndarray | None, precision: str) -> np.ndarray:
        """x (rows, input units) for the given rows of raw inputs (all rows, inputs).

        With `rows` None, every row is encoded and `raw` is used up, which saves a copy of it.
        """
        source = self._per_input_unit(list(range(len(self.inputs))))
        fill = self._per_input_unit([each.fill for each in self.inputs])
        offset, scale = self.input_offset, self.input_scale
        is_hot = self._per_input_unit([each.one_hot for each in self.inputs])
        wanted = [
            -1 if index in each.idle else index
            for each in self.inputs
            if each.one_hot
            for index in range(each.width)
        ]
        shape = (len(raw if rows is None else rows), len(source))
        reuse = rows is None and raw.shape == shape and raw.dtype == precision
        x = raw if reuse else np.empty(shape, precision)
        for part in blocks(*shape):
            block = raw[part] if rows is None else raw.take(rows[part], axis=0)
            if wanted:
                block = block.take(source, axis=1)
                block[:, is_hot] = block[:, is_hot] == wanted
            if (blank := np.isnan(block)).any():
                np.copyto(block, fill, where=blank)
            block -= offset
            np.divide(block, scale, out=x[part])
        return x

    def encode_targets(self, raw: np.ndarray, precision: str) -> np.ndarray:
        """t (rows, output units) for raw targets (rows, targets), none of them blank."""
        if self.task != "classification":
            t = (raw - self.target_offset) / self.target_scale
        elif (classes := self.classes) is None:
            t = np.where(raw == 1, 1.0, self.low)
        else:
            units = np.arange(0 if self.one_hot else 1, len(classes))
            t = np.where(self.class_indices(raw)[:, None] == units, 1.0, self.low)
        return np.ascontiguousarray(t, precision)

    def _per_input_unit(self, values: list) -> np.ndarray:
        return np.repeat(values, [each.width for each in self.inputs])


def blocks(rows: int, width: int, values: int = BLOCK_VALUES) -> Iterator[slice]:
    """Slices that cover the rows, so that no temporary is as large as the data."""
    step = max(1, values // max(width, 1))
    return (slice(start, start + step) for start in range(0, rows, step))
