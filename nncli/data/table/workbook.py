"""Excel workbooks, through fastexcel."""

import logging
from dataclasses import replace
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from nncli.data.table.layout import SAMPLE_ROWS, Row, find_layout
from nncli.data.table.sheet import Options, Sheet, name_key
from nncli.data.table.spelling import decimal_mark
from nncli.data.table.tidy import tidy
from nncli.messages import UserError, suggest

logging.getLogger("fastexcel").setLevel(logging.ERROR)  # it warns of every empty column


def read_workbook(origin: str, source: Path | bytes, options: Options) -> Sheet:
    try:
        book = fastexcel.read_excel(source if isinstance(source, bytes) else source.read_bytes())
        grids = {name: _grid(book, name) for name in _candidates(book.sheet_names, options)}
        grids = {name: grid for name, grid in grids.items() if _filled_cells(grid)}
        if not grids:
            raise UserError("There are no cells to read.")
        name = max(grids, key=lambda each: _promise(grids[each], options))
        grid, decimal = _settle_decimal(_exact_numbers(grids[name], book, name), book, name)
    except fastexcel.FastExcelError:
        raise UserError(
            "This workbook cannot be read: it may be damaged or have a password. "
            "Save it again as .xlsx or .csv."
        ) from None

    lines = np.arange(1, len(grid) + 1)
    sample = _first_rows(grid, SAMPLE_ROWS + int(options.header or 0))
    layout = find_layout(sample, lines[: len(sample)].tolist(), options)
    sheet = tidy(origin, grid[layout.start :], lines[layout.start :], layout, options)
    if len(grids) > 1:
        sheet.choices.insert(0, f"Read the sheet '{name}'; dataset.sheet chooses another.")
    return replace(sheet, decimal=decimal)


def _candidates(names: list[str], options: Options) -> list[str]:
    if options.sheet is None:
        return names
    wanted = name_key(str(options.sheet))
    by_name = [name for name in names if name_key(name) == wanted]
    by_place = [name for place, name in enumerate(names, 1) if str(place) == wanted]
    if not by_name + by_place:
        raise UserError(
            f"There is no sheet '{options.sheet}'. {suggest(wanted, names)}", key="dataset.sheet"
        )
    return (by_name + by_place)[:1]


def _promise(grid: pl.DataFrame, options: Options) -> tuple[bool, int]:
    """The data is on the largest sheet that has the expected names, not on a sheet of notes."""
    found = {name_key(cell) for row in _first_rows(grid, 20) for cell in row}
    return any(name_key(str(name)) in found for name in options.expected), _filled_cells(grid)


def _grid(book: fastexcel.ExcelReader, name: str, kind: fastexcel.DType = "string") -> pl.DataFrame:
    """Every cell from row 1 on, so that row numbers are those the user sees."""
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars()


def _exact_numbers(text: pl.DataFrame, book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """As text, fastexcel rounds numbers to nine places, which would turn 1e-10 into 0."""
    columns = []
    for written, number in zip(text, _grid(book, name, "float"), strict=True):
        rounded = (written.cast(pl.Float64, strict=False) != number).fill_null(False)
        cells = number.cast(pl.String).zip_with(rounded, written)
        columns.append(cells.set((cells.str.strip_chars() == "").fill_null(False), None))
    return pl.DataFrame(columns)


def _settle_decimal(
    grid: pl.DataFrame, book: fastexcel.ExcelReader, name: str
) -> tuple[pl.DataFrame, str | None]:
    """The grid, and the mark in the numbers typed as text if any has a decimal comma."""
    if not any(decimal_mark(column) == "," for column in grid.head(SAMPLE_ROWS)):
        return grid, None
    # Read as booleans, only the cells that hold text come out null.
    pairs = list(zip(grid, (each.is_null() for each in _grid(book, name, "boolean")), strict=True))
    mark = decimal_mark(pl.concat(column.filter(is_text) for column, is_text in pairs))
    # A true 1.234 becomes 1.2340, so that it cannot pass for a thousand and more.
    columns = [
        column.zip_with(is_text, column.str.replace(r"^(-?\d{1,3}\.\d{3})$", "${1}0"))
        for column, is_text in pairs
    ]
    return pl.DataFrame(columns), mark


def _first_rows(grid: pl.DataFrame, count: int) -> list[Row]:
    return [[cell or "" for cell in row] for row in grid.head(count).iter_rows()]


def _filled_cells(grid: pl.DataFrame) -> int:
    return sum(len(column) - column.null_count() for column in grid)
