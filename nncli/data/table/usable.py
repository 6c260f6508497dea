"""Which rows of a training, validation or test file can be used, and an account of the rest."""

from dataclasses import dataclass

import numpy as np

from nncli.config.schema import Table
from nncli.data.encoding import Encoding
from nncli.data.table.cells import Cells, Values
from nncli.data.table.columns import is_numeric
from nncli.data.table.extract import Extract, extract
from nncli.data.table.sheet import listing
from nncli.messages import Note, UserError, counted


@dataclass(frozen=True)
class Part:
    """One file's raw values."""

    x: np.ndarray
    t: np.ndarray
    usable: np.ndarray
    rows: int  # the usable rows, and those that lack only a class met in training
    choices: list[str]
    notes: list[Note]


def usable_rows(cells: Cells, plain: Encoding, spec: Table, held_out: np.ndarray) -> Part:
    found = extract(cells, plain, labelled=True)
    categorical = {each.column for each in plain.inputs if each.categories is not None}
    strays = [n for n, v in found.inputs.items() if len(v.odd) and n not in categorical]
    notes, new_class = [], np.zeros(len(found.x), bool)
    for target in plain.outputs:
        name, odd = target.column, found.targets[target.column].odd
        if len(odd) and target.classes:
            new = _new_classes(cells, name, odd[np.isin(odd, held_out)], held_out)
            new_class[new] = True
            notes += [unseen_class_note(cells, name, new)] if len(new) else []
            odd = np.intersect1d(np.setdiff1d(odd, new), cells.numbers(name).odd)
        if len(odd) and name not in strays:
            strays.append(name)

    if spec.missing == "error":
        _refuse_gaps(cells, found, strays)
    remedy = "and counts as blank. Correct it, or list it in dataset.missing_values."
    notes += [Note("stray-word", f"{cells.stray(name)}, {remedy}") for name in strays]
    if unseen := {n: v for n, v in found.inputs.items() if len(v.odd) and n in categorical}:
        notes.append(unseen_category_note(cells, unseen))

    choices = []
    usable = found.has_history.copy()
    if count := int((~usable).sum()):
        choices.append(f"The first {counted(count, 'row')} of the series serve only as history.")
    if count := int((usable & ~found.has_target & ~new_class).sum()):
        choices.append(f"Dropped {counted(count, 'row')} with no target.")
    usable &= found.has_target | new_class
    gaps = {
        n: v.blanks if n in categorical else v.raw.null_count() for n, v in found.inputs.items()
    }
    if any(gaps.values()) and spec.missing == "drop":
        blank = _blank_rows(found, categorical, is_series=plain.reading.horizon is not None)
        choices.append(f"Dropped {counted(int((usable & blank).sum()), 'row')} with blank inputs.")
        usable &= ~blank
    elif any(gaps.values()):
        choices.append(f"Imputed {gap_list(gaps)}.")
    return Part(found.x, found.t, usable & ~new_class, int(usable.sum()), choices, notes)


def gap_list(gaps: dict[str, int]) -> str:
    columns = [f"{count:,} in '{name}'" for name, count in gaps.items() if count]
    return f"{counted(sum(gaps.values()), 'blank cell')}: {listing(columns)}"


def unseen_category_note(cells: Cells, unseen: dict[str, Values]) -> Note:
    name, values = next(iter(unseen.items()))
    total = sum(len(each.odd) for each in unseen.values())
    columns = listing([f"{len(each.odd):,} in '{column}'" for column, each in unseen.items()])
    return Note(
        "unseen-category",
        f"{cells.quote(name, values.odd[0])} is a category that no training row has. "
        f"{counted(total, 'such cell')} counted as blank: {columns}.",
    )


def unseen_class_note(cells: Cells, name: str, rows: np.ndarray) -> Note:
    return Note(
        "unseen-class",
        f"{cells.quote(name, rows[0])} is a class that no training row has, so the model cannot "
        f"predict it. The scores leave out {counted(len(rows), 'such row')}.",
    )


def _new_classes(cells: Cells, name: str, odd: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Of the held-out rows whose class is unknown, those that are not just a word among numbers."""
    if not is_numeric(cells, name, held_out):
        return odd
    return odd[cells.numbers(name).raw.gather(odd).is_not_null().to_numpy()]


def _blank_rows(found: Extract, categorical: set[str], *, is_series: bool) -> np.ndarray:
    blank = np.isnan(found.x)
    for at, (name, values) in enumerate(found.inputs.items()):
        if name in categorical and not is_series:
            blank[values.odd, at] = False  # an unseen category is no reason to drop a test row
    return blank.any(axis=1)


def _refuse_gaps(cells: Cells, found: Extract, strays: list[str]) -> None:
    remedy = "Correct it, or set dataset.missing to impute or drop."
    if strays:
        raise UserError(f"{cells.stray(strays[0])}. {remedy}", key="dataset.missing")
    for name, values in (found.inputs | found.targets).items():
        if values.blanks:
            place = cells.sheet.place(values.first_blank, name)
            raise UserError(f"{place} is blank. {remedy}", key="dataset.missing")
