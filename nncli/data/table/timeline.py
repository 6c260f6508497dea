"""Dates, and the order in time that they give to rows."""

import re
from functools import cache

import numpy as np
import polars as pl

from nncli.data.table.cells import Cells
from nncli.data.table.sheet import name_key
from nncli.messages import UserError

# Tried after every separator has become "-". %B takes a month's name, whole or shortened.
FORMATS = (
    "%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%B-%Y", "%B-%d-%Y", "%Y-%B-%d",
    "%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%d-%B-%y", "%Y-%m", "%m-%Y", "%B-%Y", "%Y-%B", "%B-%y",
)  # fmt: skip
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PART = rf"(?:\d{{1,4}}|{_MONTH})"
_DATE = rf"{_PART}(?:[-/.年月, ]+{_PART}){{1,2}}?[月日]?"
_CLOCK = r"(\d{1,2})[:.](\d\d)(?:[:.](\d\d(?:\.\d+)?))? ?([ap]m)?"
_STAMP = rf"^({_DATE})(?:[ t,]+{_CLOCK} ?(?:z|utc|([+-]\d\d):?(\d\d))?)?$"
_PERIOD = r"^(\d{4})[- ]?[qwm](\d{1,2})$"  # 2020Q1, 2020-W05
_CALENDAR_NAME = re.compile(r"year|yr|date|timestamp|unix time|年|年度|西暦|年月|年月日|日付")
FEWEST_TIMES = 5


def is_date(cells: Cells, name: str, rows: np.ndarray) -> bool:
    """Whether these rows of a column hold dates or times of day."""
    column = cells.sheet.columns[name]
    if column.dtype != pl.String:
        return False
    sample = _clean(column.gather(rows[:200]))
    sample = sample.filter(sample.str.contains(r"\d"))
    if not len(sample):
        return False
    clocks = sample.str.contains(rf"^{_CLOCK}$") & sample.cast(pl.Float64, strict=False).is_null()
    return clocks.sum() >= 0.9 * len(sample) or bool(_readings(sample))


def find_time(cells: Cells, targets: list[str], in_any_order: bool = False) -> str | None:
    """The first column of dates or years that the rows follow, forwards or backwards.

    `in_any_order` also takes one that they do not follow, if each row has a time of its own.
    """
    for name, column in cells.sheet.columns.items():
        if name in targets:
            continue
        candidates = []
        if _CALENDAR_NAME.fullmatch(name_key(name)):
            candidates.append(cells.numbers(name).raw.to_numpy())
        if column.dtype == pl.String and _may_be_dates(column):
            candidates += _readings(_clean(column))
        for each in candidates:
            known = each[~np.isnan(each)]
            is_rich = len(known) > len(each) / 2 and len(np.unique(known)) >= FEWEST_TIMES
            orders = in_any_order and len(np.unique(known)) == len(each)
            if is_rich and (orders or _orderliness(each) >= 0.95):
                return name
    return None


def times(cells: Cells, name: str) -> np.ndarray:
    """Each row's rank in time. A row without a time takes that of the row above."""
    numbers = cells.numbers(name)
    readings = [numbers.raw.to_numpy()]
    if len(numbers.odd) > len(numbers.raw) / 10:
        readings = _readings(_clean(cells.text(name)))
    if not readings or np.isnan(readings[0]).all():
        example = cells.quote(name, numbers.odd[0] if len(numbers.odd) else 0)
        raise UserError(
            f"{example} is not a date or a number, so it cannot order the rows. Write dates like "
            "2024-01-31, or set dataset.time=true if the rows are in time order already.",
            key="dataset.time",
        )
    # 01/02/2024 reads both ways. The reading in which the rows run in order is the right one.
    readings.sort(key=_orderliness, reverse=True)
    best, *others = (_ranks(each) for each in readings)
    if _orderliness(readings[0]) < 0.95 and any((best != other).any() for other in others):
        raise UserError(
            f"{cells.quote(name, 0)} could have the day or the month first, and the order of the "
            "rows depends on which. Write dates like 2024-01-31.",
            key="dataset.time",
        )
    return best


def _may_be_dates(column: pl.Series) -> bool:
    """A cheap test that spares the many columns of plain numbers or words."""
    return any(
        cell and _date_sign().search(cell) for cell in column[:: max(1, len(column) // 5)].to_list()
    )


@cache
def _date_sign() -> re.Pattern[str]:
    return re.compile(rf"\d[-/年qwm]|\d\.\d+\.\d|\d [qw]\d|{_MONTH}", re.IGNORECASE)


def _clean(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.strip_chars().str.to_lowercase()


def _readings(text: pl.Series) -> list[np.ndarray]:
    """The column as days, once for each format that reads the most cells, if nearly all."""
    needed = max(1, 0.9 * int(text.str.contains(r"\d").sum()))
    if text.str.contains(_PERIOD).sum() >= needed:
        year, period = text.str.extract_groups(_PERIOD).struct.unnest().cast(pl.Float64)
        return [(100 * year + period).to_numpy()]
    if text.str.contains(_STAMP).sum() < needed:
        return []
    date, *clock, half, zone_hour, zone_minute = text.str.extract_groups(_STAMP).struct.unnest()
    hour, minute, second, ahead, ahead_minutes = (
        each.cast(pl.Float64, strict=False).fill_null(0).to_numpy()
        for each in [*clock, zone_hour, zone_minute]
    )
    hour = np.where(half.is_null(), hour, hour % 12 + 12 * half.eq_missing("pm").to_numpy())
    hour = hour - ahead - np.copysign(ahead_minutes, ahead) / 60
    date = date.str.replace_all(r"[-/.年月日, ]+", "-").str.strip_chars("-")
    # Polars would take 03 as a whole year, so the length of the year picks the formats.
    style = "%Y" if date.str.contains(r"\d{4}").sum() >= needed else "%y"
    parsed = [
        dates.str.to_date(each if "%d" in each else f"{each}-%d", strict=False)
        for each in FORMATS
        if style in each
        for dates in [date if "%d" in each else date + "-1"]  # a month stands for its first day
    ]
    most = max(needed, *(each.count() for each in parsed))
    days = [each.cast(pl.Int32).to_numpy() for each in parsed if each.count() >= most]
    return [each + (hour + minute / 60 + second / 3600) / 24 for each in days]


def _orderliness(values: np.ndarray) -> float:
    """The share of the steps between rows that go in the commoner direction."""
    steps = np.diff(values[~np.isnan(values)])
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    return max(up, down) / (up + down) if up + down else 1.0


def _ranks(values: np.ndarray) -> np.ndarray:
    filled = pl.Series(values, nan_to_null=True).forward_fill().backward_fill()
    return filled.rank("dense").to_numpy().astype(np.intp)
