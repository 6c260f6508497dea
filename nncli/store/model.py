"""A trained network with its column encoding, and model.json."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from nncli.analysis.scores import assess
from nncli.config.schema import Output
from nncli.data.apply import Encoded, encode
from nncli.data.encoding import Encoding
from nncli.messages import UserError, tell
from nncli.network.lesson import rows_of
from nncli.network.network import Network, flatten
from nncli.network.response import respond
from nncli.store import files, runs
from nncli.version import FORMAT


@dataclass(frozen=True)
class Model:
    """The first `fixed` layers are a perceptron's association layer, which does not learn."""

    network: Network
    weights: np.ndarray
    encoding: Encoding
    free: np.ndarray | None = None  # 0 for a weight that is cut
    fixed: int = 0

    def predict(
        self, rows: Any, type: Literal["raw", "class"] | None = None, strict: bool = False
    ) -> np.ndarray:
        """A prediction for each row of a file, a data frame, an array or a list.

        A classifier gives labels, or its outputs with `type="raw"`. One column comes back 1-D.
        """
        columns = list(self.columns(self.encoded(rows, strict=strict), type).values())
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    def evaluate(self, rows: Any, strict: bool = False) -> dict[str, Any]:
        """Scores on rows that have their targets."""
        data = self.encoded(rows, strict=strict, labelled=True)
        assert data.t is not None
        return assess(self.network, self.weights, rows_of(data.x, data.t), self.encoding).scores

    def encoded(self, rows: Any, **options: Any) -> Encoded:
        rows = Path(rows) if isinstance(rows, str) and rows != "-" else rows
        data = encode(self.encoding, rows, precision=self.weights.dtype.name, **options)
        for note in data.notes:
            tell(note.message)
        return data

    def columns(self, data: Encoded, type: str | None) -> dict[str, np.ndarray]:
        """Predictions under their headers. A row that cannot be predicted has NaN, or no label."""
        encoding, classifies = self.encoding, self.encoding.task == "classification"
        if type not in (None, "raw", "class") or (type == "class" and not classifies):
            kind = "a classifier" if classifies else "not a classifier"
            raise UserError(f"This model is {kind}, so the type cannot be '{type}'. Use raw.")
        y = respond(self.network, self.weights, data.x)
        if classifies and type == "raw":
            names, values = encoding.output_names, list(y.T)
        else:
            names, values = encoding.targets, encoding.labels(y)
        if len(values) == 1:
            names = ["prediction"]
        elif encoding.task is None:
            names = [f"y{unit + 1}" for unit in range(len(values))]
        if data.usable is not None:
            values = [
                np.where(data.usable, v, np.nan if v.dtype.kind == "f" else "") for v in values
            ]
        return dict(zip(names, values, strict=True))

    def unscaled(self) -> list[np.ndarray]:
        """Layers (1 + inputs, units) for raw inputs and, if the output is linear, raw targets."""
        layers = [layer.astype(np.float64) for layer in self.network.layers(self.weights)]
        layers[0][1:] /= self.encoding.input_scale[:, None]
        layers[0][0] -= self.encoding.input_offset @ layers[0][1:]
        if self.encoding.task == "regression" and self.network.activations[-1] == "linear":
            layers[-1] *= self.encoding.target_scale
            layers[-1][0] += self.encoding.target_offset
        return layers

    def under(self, encoding: Encoding) -> "Model":
        """The same function, for the same columns scaled another way."""
        if encoding == self.encoding:
            return self
        layers = self.unscaled()
        layers[0][0] += encoding.input_offset @ layers[0][1:]
        layers[0][1:] *= encoding.input_scale[:, None]
        if encoding.task == "regression" and self.network.activations[-1] == "linear":
            layers[-1][0] -= encoding.target_offset
            layers[-1] /= encoding.target_scale
        return replace(self, weights=flatten(layers), encoding=encoding)


class _Layer(msgspec.Struct, omit_defaults=True):
    activation: Output
    bias: list[float | None]
    weights: list[list[float | None]]  # a row for each unit
    fixed: bool = False


class _File(msgspec.Struct):
    format: int
    layers: list[_Layer]
    gain: float
    tie: float
    loss: Literal["squared", "cross-entropy", "reconstruction", "distance"]
    precision: Literal["float64", "float32"]
    cut: list[int]  # places in nnet's order of the weights that are cut
    encoding: Encoding


def save_model(model: Model, folder: Path) -> None:
    network = model.network
    layers = [
        _Layer(activation, layer[0].tolist(), layer[1:].T.tolist(), index < model.fixed)  # type: ignore[arg-type]
        for index, (activation, layer) in enumerate(
            zip(network.activations, network.layers(model.weights), strict=True)
        )
    ]
    cut = [] if model.free is None else np.flatnonzero(network.to_nnet(model.free) == 0).tolist()
    about: Any = network.gain, network.tie, network.loss, model.weights.dtype.name
    content = _File(FORMAT, layers, about[0], about[1], about[2], about[3], cut, model.encoding)
    files.write(folder / "model.json", msgspec.json.encode(content) + b"\n")


def read_model(folder: Path) -> Model:
    """The model in a run folder. A diverged one may have NaN for weights."""
    path = folder / "model.json"
    try:
        content = msgspec.json.decode(path.read_bytes(), type=_File)
        runs.check_format(content.format, path)
        layers = [
            np.vstack([each.bias, np.transpose(np.array(each.weights, float))])
            for each in content.layers
        ]
        sizes = (len(content.encoding.input_names), *(layer.shape[1] for layer in layers))
        if [len(layer) - 1 for layer in layers] != list(sizes[:-1]) or not layers:
            raise ValueError("the layers do not fit together")
        if content.encoding.task and sizes[-1] != len(content.encoding.output_names):
            raise ValueError("the outputs do not fit the targets")
        activations = tuple(each.activation for each in content.layers)
        network = Network(sizes, activations, content.gain, content.loss, content.tie)
        free = np.ones(network.size)
        free[content.cut] = 0
    except (OSError, ValueError, IndexError) as error:
        raise UserError(f"{path} is damaged ({error}). Train again from config.yaml.") from None
    weights, fixed = (
        flatten(layers).astype(content.precision),
        sum(each.fixed for each in content.layers),
    )
    return Model(
        network, weights, content.encoding, network.from_nnet(free) if content.cut else None, fixed
    )


def load(run: str | Path, runs_dir: str | Path | None = None) -> Model:
    """The model of a run, given by its folder, its name or `latest`."""
    folder = runs.model_folder(runs.find(run, runs_dir))
    status, model = runs.read_metrics(folder)["status"], read_model(folder)
    if status == "diverged" or not np.isfinite(model.weights).all():
        raise UserError(f"{folder} diverged, so its model is of no use. Train with a smaller eta.")
    if status != "finished":
        tell(f"{folder} is {status}: this is its last checkpoint, not a finished model.")
    return model
