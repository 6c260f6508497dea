"""A model's scores as tables: beside the baselines, class by class, and column by column."""

from typing import Any

from nncli.report import numbers
from nncli.report.terminal import Block, Line, Table

Metrics = dict[str, Any]

_PARTS = ("train", "validation", "test")
_HEADINGS = {"balanced_accuracy": "balanced"}
_MOST_CLASSES, _MOST_COLUMNS, _BAR = 20, 10, 20


def table(rows: dict[str, Metrics], names: list[str] | None = None) -> Table:
    """A row for each set of scores."""
    known = next(iter(rows.values()))
    if names is None:
        of_task = (
            ["accuracy", "balanced_accuracy", "auc"] if "accuracy" in known else ["rmse", "r2"]
        )
        names = ["rows", "loss", *of_task]
    names = [name for name in names if name in known]
    columns = [numbers.scores(name, (row.get(name) for row in rows.values())) for name in names]
    header = ["", *(_HEADINGS.get(name, name) for name in names)]
    return Table(header, list(zip(rows, *columns, strict=True)))


def scores(metrics: Metrics) -> list[Block]:
    """Each part's scores, then the baselines on the part that is the fairest test."""
    rows = {part: metrics[part] for part in _PARTS if metrics.get(part)}
    if not rows or metrics.get("status") == "diverged":
        return []
    if metrics.get("truth_table"):  # with every row in view, a baseline would say nothing
        return [table(rows, ["rows", "loss", "rmse", "accuracy"])]
    part, own = list(rows)[-1], len(rows)
    for name in ("linear", "constant"):
        if baseline := (metrics.get("baselines") or {}).get(name):
            rows[f"{part}, {name} baseline"] = baseline[part] | {"rows": metrics[part]["rows"]}
    scored = table(rows)
    scored.styles.update(dict.fromkeys(range(own, len(rows)), "dim"))
    return [scored]


def classes(found: Metrics | None, brief: bool) -> list[Block]:
    """The confusion matrix, with each true class's own scores."""
    if not found:
        return []
    labels, names = found["labels"], ["precision", "recall", "f1"]
    each = [found["per_class"][label] for label in labels]
    columns = [numbers.scores(name, (one[name] for one in each)) for name in names]
    rows = f"{found['part']} rows" if "part" in found else "rows"
    if len(labels) > _MOST_CLASSES and brief:
        return [Line(f"The scores of each of the {len(labels)} classes are in metrics.json.")]
    counts = [[numbers.number(count) for count in row] for row in found["confusion"]]
    lines = zip(labels, counts, *columns, strict=True)
    return [
        Line(f"The {rows} by true class (down) and predicted class (across):"),
        Table(["", *labels, *names], [[label, *row, *rest] for label, row, *rest in lines]),
    ]


def importance(found: Metrics | None, brief: bool) -> list[Block]:
    if not found:
        return []
    rises = list(found["columns"].items())
    shown = rises[:_MOST_COLUMNS] if brief and len(rises) > _MOST_COLUMNS + 1 else rises
    top = max(rise or 0 for _, rise in rises)
    if top <= 1e-7:
        return []
    figures = numbers.column((rise for _, rise in shown), like=[top])
    rows = [
        [name, figure, "#" * round(_BAR * (rise or 0) / top)]
        for (name, rise), figure in zip(shown, figures, strict=True)
    ]
    if len(shown) < len(rises):
        rows.append([f"({len(rises) - len(shown):,} more)", "", ""])
    return [Table(["input", f"rise in {found['metric']} if shuffled", ""], rows, left=(0, 2))]
