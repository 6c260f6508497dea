"""report.html: one page that needs no other file. Its tables are those of the terminal."""

import base64
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from nncli.report import summary
from nncli.report.terminal import Table, literal
from nncli.store import files, runs

# In the order of the page. The words are for those who cannot see the picture.
_PLOTS = {
    "scores": "The score of each candidate",
    "heatmap": "The scores over two settings",
    "overlay": "The candidates' curves together",
    "candidates": "What each candidate learns",
    "boundary": "The decision boundary",
    "fit": "The fit to the data",
    "direction": "The weight vector among the inputs",
    "loss": "The loss during training",
    "confusion": "The confusion matrix",
    "predicted": "Predicted against observed values",
    "importance": "The importance of each column",
    "examples": "Some patterns, with the network's answers",
    "steps": "The boundary after each mistake",
    "surface": "The path on the error surface",
    "norm": "The length of the weight vector",
    "network": "The network and its weights",
    "hinton": "The weights as a Hinton diagram",
}


def write_page(folder: Path) -> Path:
    """A comparison's page goes on with its best model."""
    folders = [folder, folder / "best"] if (folder / "best/metrics.json").exists() else [folder]
    parts = [_part(each) for each in folders]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["literal"] = literal
    environment.globals["is_table"] = lambda block: isinstance(block, Table)
    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    page = environment.from_string(template).render(run=parts[0]["metrics"], parts=parts)
    files.write(folder / "report.html", page)
    return folder / "report.html"


def _part(folder: Path) -> dict[str, Any]:
    metrics, config = runs.read_metrics(folder), folder / "config.yaml"
    (*blocks, _saved_in), notes = summary.of_saved(metrics)
    tables = (block for block in blocks if isinstance(block, Table))
    plots = {folder / f"{name}.png": words for name, words in _PLOTS.items()}
    return {
        "metrics": metrics,
        "blocks": blocks,
        "notes": notes,
        "sortable": next(tables, None) if metrics.get("candidates") else None,
        "plots": {
            words: base64.b64encode(path.read_bytes()).decode()
            for path, words in plots.items()
            if path.exists()
        },
        "config": config.read_text("utf-8", "replace") if config.exists() else None,
    }
