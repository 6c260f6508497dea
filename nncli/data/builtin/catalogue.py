"""The built-in datasets by name, with the settings that each takes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from msgspec import structs

from nncli.config.schema import Builtin
from nncli.data.arrays import Arrays, from_arrays
from nncli.data.builtin import logic, pictures, samples
from nncli.data.dataset import Dataset, check_size
from nncli.data.splits import PATTERNS, random_stream
from nncli.messages import UserError, suggest

SETTINGS = ("bits", "table", "size", "points", "noise")
BOUNDS = {"bits": (1, 20), "size": (1, 2_000), "points": (2, 1_000_000), "noise": (0, 1_000_000)}


@dataclass(frozen=True)
class Recipe:
    """A generator, called with a random stream and its settings."""

    make: Callable[..., Arrays]
    defaults: dict[str, Any] = field(default_factory=dict)
    test: float | None = 0.0  # None tests on the true curve
    bounds: dict[str, tuple[int, int]] = field(default_factory=dict)


SINE = Recipe(samples.sine, {"points": 21, "noise": 0.05}, test=None)
CATALOGUE = {
    "xor": Recipe(partial(logic.boolean, bits=2, table=0b0110)),
    "and": Recipe(partial(logic.boolean, bits=2, table=0b1000)),
    "or": Recipe(partial(logic.boolean, bits=2, table=0b1110)),
    "nand": Recipe(partial(logic.boolean, bits=2, table=0b0111)),
    "boolean": Recipe(logic.boolean, {"bits": 2, "table": None}, bounds={"bits": (1, 12)}),
    "parity": Recipe(logic.parity, {"bits": 3}),
    "encoder": Recipe(logic.encoder, {"size": 8}, bounds={"size": (2, 2_000)}),
    "sine": SINE,
    "noisy-sine": SINE,
    "line": Recipe(samples.line, {"points": 20, "noise": 0.05}),
    "spirals": Recipe(samples.spirals),
    "blobs": Recipe(samples.blobs, {"points": 40, "noise": 0.3}),
    "cloud": Recipe(samples.cloud, {"points": 200, "noise": 0.3}),
    "random-labels": Recipe(samples.random_labels, {"points": 100, "size": 10}, test=0.5),
    "mackey-glass": Recipe(samples.mackey_glass, {"points": 1000, "noise": 0.0}, test=0.5),
    "arm": Recipe(samples.arm, {"points": 400, "noise": 0.0}, test=0.25),
    "ridge": Recipe(samples.ridge, {"points": 1000, "size": 8, "noise": 0.0}, test=0.25),
    "connectedness": Recipe(pictures.connectedness, {"size": 12}, bounds={"size": (3, 2_000)}),
    "digits": Recipe(pictures.digits, {"points": 400, "noise": 0.05}, 0.25, {"noise": (0, 1)}),
    "denoise": Recipe(pictures.denoise, {"points": 400, "noise": 0.1}, 0.25, {"noise": (0, 1)}),
}


def load_builtin(spec: Builtin, needs_targets: bool) -> Dataset:
    name = spec.name.strip().casefold()
    if (recipe := CATALOGUE.get(name)) is None:
        raise UserError(
            f"There is no built-in dataset '{spec.name}'. {suggest(name, CATALOGUE)} "
            "For a file, write dataset: {path: FILE, target: COLUMN}.",
            key="dataset",
        )
    settings = _settings(spec, recipe)
    rng = random_stream(spec.seed, PATTERNS)
    if "table" in settings and settings["table"] is None:
        settings["table"] = logic.random_table(rng, settings["bits"])
    arrays = recipe.make(rng, **settings)
    if not needs_targets:
        arrays = replace(arrays, t=None, task=None, truth=None)
    elif arrays.t is None:
        raise UserError(
            f"The dataset '{name}' has no targets. Use rule: oja or instar, which need none.",
            key="dataset",
        )
    test = recipe.test if spec.test is None else spec.test
    resolved = structs.replace(
        spec, name=name, test=test, validation=spec.validation or 0.0, **settings
    )
    return from_arrays(resolved, arrays)


def _settings(spec: Builtin, recipe: Recipe) -> dict[str, Any]:
    given = {key: value for key in SETTINGS if (value := getattr(spec, key)) is not None}
    for key, value in given.items():
        if key not in recipe.defaults:
            taken = ", ".join([*recipe.defaults, "test", "validation", "seed"])
            raise UserError(
                f"The dataset '{spec.name}' has no setting '{key}'. It takes {taken}.",
                key=f"dataset.{key}",
            )
        least, most = (BOUNDS | recipe.bounds).get(key, (0, value))
        if not least <= value <= most:
            raise UserError(
                f"'{key}' of the dataset '{spec.name}' must be from {least:,} to {most:,}.",
                key=f"dataset.{key}",
            )
    settings = recipe.defaults | given
    check_size(settings.get("points", 1), settings.get("size", 1))
    return settings
