"""nncli's side, through its public interface. The time is the `seconds.train` that it reports."""

import csv
import tempfile
from typing import Any

import numpy as np

import nncli
from benchmarks.work import Result, Work


def run(work: Work) -> Result:
    table, rows = (work.x, work.labels), len(work.x)
    with tempfile.TemporaryDirectory() as folder:
        keys = _config(work) | {"runs_dir": folder, "plots": False}
        if len(work.fits) == 1:
            metrics = nncli.train(table, hidden=work.hidden[0], **keys).metrics
            wrong = work.rule == "perceptron"
            error = 1 - metrics["train"]["accuracy"] if wrong else metrics["objective"] / rows
            return Result(metrics["seconds"]["train"], error)
        keys |= (
            {"by": "cv", "folds": work.folds, "metric": "mse"} if work.folds else {"by": "train"}
        )
        sweep = nncli.compare(table, hidden=list(work.hidden), seeds=work.seeds, **keys)
        with (sweep.folder / "trials.csv").open() as file:
            error = np.median([float(line["objective"]) for line in csv.DictReader(file)]) / rows
    if work.folds:
        error = min(candidate["score"]["mean"] for candidate in sweep.metrics["candidates"])
    return Result(sweep.metrics["seconds"]["train"], float(error))


def _config(work: Work) -> dict[str, Any]:
    """Every choice spelt out, so that no default for tables changes the work."""
    same = ("rule", "epochs", "output", "eta", "momentum", "batch", "shuffle", "decay", "precision")
    classifies = work.t.shape[1] > 1 or work.rule == "perceptron"
    loss = "cross-entropy" if work.output == "softmax" else "squared"
    keys = {key: getattr(work, key) for key in same} | {
        "activation": work.activation if work.hidden[0] else None,
        "loss": None if work.rule == "perceptron" else loss,
        "init.range": work.spread,
        "stop.loss": work.goal,
        "dataset.task": "classification" if classifies else "regression",
        "dataset.scale": "none",
        "dataset.test": 0,
        "dataset.validation": 0,
    }
    return {key: value for key, value in keys.items() if value is not None}
