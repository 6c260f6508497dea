"""A sheet's columns as numbers or as categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from nncli.data.labels import label_indices, label_key, number_label
from nncli.data.table.sheet import Sheet
from nncli.data.table.spelling import BLANK, LARGEST, NO_NUMBER, decimal_mark, parse_numbers
from nncli.messages import Note, counted

MARK_ROWS, MARK_COLUMNS = 1_000, 100  # how far the search for a decimal mark goes
_NONE = np.arange(0)


@dataclass(frozen=True)
class Values:
    """A column in raw form: Float64, null where there is nothing usable."""

    raw: pl.Series
    odd: np.ndarray  # rows that are null though not blank: stray words or unknown categories

    @property
    def blanks(self) -> int:
        return self.raw.null_count() - len(self.odd)

    @property
    def first_blank(self) -> int:
        return int(np.setdiff1d(self.raw.is_null().arg_true().to_numpy(), self.odd)[0])


class Cells:
    """Reads the columns of one sheet, and remembers those it has parsed.

    `decimal` is the user's choice of mark. `usual_decimal` counts only where the sheet gives no
    evidence of its own.
    """

    def __init__(
        self,
        sheet: Sheet,
        missing_values: Sequence[float | str] = (),
        decimal: str | None = None,
        usual_decimal: str | None = None,
    ) -> None:
        self.sheet = sheet
        self._decimal, self._usual_decimal = decimal, usual_decimal
        words = [each if isinstance(each, str) else number_label(each) for each in missing_values]
        self._missing_keys = set(map(label_key, words))
        self._missing_words = [*NO_NUMBER, *(word.strip().lower() for word in words)]
        codes = parse_numbers(pl.Series(words, dtype=pl.String), ".") if words else ()
        self._missing_codes = [code for code in codes if code is not None]
        self._numbers: dict[str, Values] = {}

    @cached_property
    def proven_decimal(self) -> str | None:
        text = list(self._text_heads.values())
        given = self._decimal or self.sheet.decimal
        return given or (decimal_mark(pl.concat(text)) if text else None)

    @cached_property
    def decimal(self) -> str:
        """The mark for cells that can be read both ways, where their own column does not tell."""
        if self.proven_decimal or self.sheet.separator in (",", None):
            return self.proven_decimal or "."
        if self._usual_decimal or self.sheet.separator != ";" or self._doubtful is None:
            return self._usual_decimal or "."
        name, row = self._doubtful
        return "," if "," in self.sheet.columns[name][row] else "."

    def decimal_notes(self) -> list[Note]:
        """A remark if a number like "1,234" had to be guessed at."""
        if self.proven_decimal or self._usual_decimal or self._doubtful is None:
            return []
        name, row = self._doubtful
        other = "." if self.decimal == "," else ","
        message = (
            f"{self.quote(name, row)} could have a decimal mark or a thousands separator, and was "
            f"read as {self.numbers(name).raw[row]}. If that is wrong, set decimal: '{other}'."
        )
        return [Note("ambiguous-number", message)]

    def numbers(self, name: str) -> Values:
        if name not in self._numbers:
            self._numbers[name] = self._parse(self.sheet.columns[name])
        return self._numbers[name]

    def label_counts(self, name: str, rows: np.ndarray) -> dict[str, int]:
        """How often each spelling occurs in these rows, blanks aside."""
        counts = self.text(name).gather(rows).drop_nulls().alias("label").value_counts()
        return {label: count for label, count in counts.iter_rows() if not self._is_blank(label)}

    def categories(self, name: str, known: Sequence[str]) -> Values:
        """Each cell's place among the known categories."""
        text = self.text(name)
        labels = [label for label in text.drop_nulls().unique() if not self._is_blank(label)]
        places = [-1 if place is None else place for place in label_indices(labels, known)]
        if not labels:
            return Values(pl.Series(dtype=pl.Float64).extend_constant(None, len(text)), _NONE)
        raw = text.replace_strict(labels, places, default=None, return_dtype=pl.Float64)
        odd = (raw < 0).arg_true()
        return Values(raw.scatter(odd, None), odd.to_numpy())

    def text(self, name: str) -> pl.Series:
        return self.sheet.columns[name].cast(pl.String)

    def quote(self, name: str, row: int) -> str:
        """A cell and where it is, to start a message."""
        cell = str(self.sheet.columns[name][int(row)])
        return f"{self.sheet.place(row, name)}: {cell[:40]!r}"

    def stray(self, name: str) -> str:
        """A sentence, not yet ended, on the first stray word in a column of numbers."""
        odd = self.numbers(name).odd
        more = f" (and {counted(len(odd) - 1, 'more cell')} like it)" if len(odd) > 1 else ""
        return f"{self.quote(name, odd[0])} is not a usable number{more}"

    @cached_property
    def _text_heads(self) -> dict[str, pl.Series]:
        text = [name for name, column in self.sheet.columns.items() if column.dtype == pl.String]
        return {name: self.sheet.columns[name].head(MARK_ROWS) for name in text[:MARK_COLUMNS]}

    @cached_property
    def _doubtful(self) -> tuple[str, int] | None:
        """The first cell that reads both ways. Points group thousands where semicolons separate."""
        marks = ".," if self.sheet.separator == ";" else ","
        for name, text in self._text_heads.items():
            rows = text.str.contains(rf"^\s*-?[1-9]\d{{0,2}}[{marks}]\d{{3}}\s*$").arg_true()
            if len(rows):
                return name, rows[0]
        return None

    def _is_blank(self, label: str) -> bool:
        return label.strip() in BLANK or (
            bool(self._missing_keys) and label_key(label) in self._missing_keys
        )

    def _parse(self, column: pl.Series) -> Values:
        is_text = column.dtype == pl.String
        raw = column.cast(pl.Float64, strict=False)
        if is_text and (raw.null_count() > column.null_count() or self.decimal == ","):
            own = self._decimal or decimal_mark(column.drop_nulls().head(MARK_ROWS))
            raw = parse_numbers(column, own or self.decimal)
        odd = _NONE
        if raw.null_count() > column.null_count():
            unread = (raw.is_null() & column.is_not_null()).arg_true()
            words = column.gather(unread).cast(pl.String).str.strip_chars().str.to_lowercase()
            odd = unread.filter(~words.is_in(self._missing_words)).to_numpy()
        if self._missing_codes:
            raw = raw.set(raw.is_in(self._missing_codes).fill_null(False), None)
        # One pass shows whether there is any NaN, infinity or enormous value to look for.
        if not (raw * raw).sum() < LARGEST**2:
            raw = raw.fill_nan(None)
            huge = (raw.abs() > LARGEST).arg_true()
            raw, odd = raw.scatter(huge, None), np.union1d(odd, huge.to_numpy())
        return Values(raw, odd.astype(np.intp))
