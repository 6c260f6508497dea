"""Delimited text. Polars reads large regular files; the csv module reads the rest, and says at
which line a file goes wrong."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nncli.data.table.layout import SAMPLE_COLUMNS, SAMPLE_ROWS, Layout, Row, find_layout
from nncli.data.table.sheet import Options, Sheet, listing, name_key, unique_names
from nncli.data.table.spelling import BLANK, decimal_mark, is_word
from nncli.data.table.tidy import tidy
from nncli.messages import Note, UserError, counted
from nncli.text import decode

LARGE_BYTES = 200_000
CHUNK_CELLS = 500_000
SEPARATORS = "\t;|,"  # on a tie the earlier wins, since a comma may be a decimal mark
ALIGNED = " "

Record = tuple[int, Row]  # a row, and the line on which it starts


def read_delimited(origin: str, source: Path | bytes, options: Options) -> Sheet:
    if options.encoding is None and (sheet := _read_bulk(origin, source, options)) is not None:
        return sheet
    utf8 = decode(_content(source), options.encoding).encode(errors="replace").rstrip(b"\x1a\0")
    if (sheet := _read_bulk(origin, utf8, options)) is not None:
        return sheet
    return _read_lines(origin, io.TextIOWrapper(io.BytesIO(utf8), "utf-8").readlines(), options)


def _survey(lines: list[str], options: Options) -> tuple[str, list[Record], Layout]:
    """The separator, the first records, and the layout that they show."""
    reach = SAMPLE_ROWS + int(options.header or 0)
    separator = _separator([line for line in lines[:reach] if line.strip()], options)
    sample: list[Record] = []
    for line, row in _records(lines, separator):
        sample.append((line, row))
        reach -= bool("".join(row).strip())
        if not reach:
            break
    if not any("".join(row).strip() for _, row in sample):
        raise UserError("The file is empty.")
    layout = find_layout([row for _, row in sample], [line for line, _ in sample], options)
    return separator, sample, layout


def _separator(lines: list[str], options: Options) -> str:
    """The one that most regularly cuts the lines into several cells."""
    if lines and (told := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)):
        return told[1]
    lines = [line[:5000] for line in lines]
    wide = any(len(line) == 5000 for line in lines)

    def regularity(separator: str) -> float:
        sizes = [len(next(_reader([line], separator), [])) for line in lines]
        # Very long lines were cut short above, so only count whether they split at all.
        common = Counter(min(size, 20) if wide else size for size in sizes if size > 1)
        return max(common.values(), default=0) / max(len(lines), 1)

    scores = {separator: regularity(separator) for separator in SEPARATORS + ALIGNED}
    best = max(SEPARATORS, key=scores.__getitem__)
    if _is_one_column(lines, scores[best], options):
        return "\t"
    # Numbers side by side in one cell mean aligned columns, with a tab or a comma by the way.
    crowded = sum(bool(re.search(r"\d +-?[\d.]+ +-?[\d.]+ ", line)) for line in lines)
    if scores[best] < 0.5 or (crowded > len(lines) / 2 and scores[ALIGNED] >= scores[best]):
        return ALIGNED if scores[ALIGNED] >= 0.5 else best
    return best


def _is_one_column(lines: list[str], regularity: float, options: Options) -> bool:
    """Under a lone expected name, spaces belong to the values and "1,5" is one number."""
    name = name_key(lines[0].strip('"\r\n')) if lines else None
    if name is None or name not in {name_key(str(each)) for each in options.expected}:
        return False
    if any(name in name_key(line) and is_word(line) for line in lines[1:5] if len(name) > 2):
        return False  # a title, with the header still to come
    return regularity < 0.5 or all(line.count(",") < 2 and not is_word(line) for line in lines[1:])


def _reader(lines: list[str], separator: str, *, strict: bool = False) -> Any:
    text = (x.replace("\t", " ").strip() for x in lines) if separator == ALIGNED else lines
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)


def _records(lines: list[str], separator: str) -> Iterator[Record]:
    reader, done = _reader(lines, separator), 0
    try:
        for row in reader:
            if reader.line_num > done + 1:
                # A cell may hold line breaks, but a stray quote must not swallow the next rows.
                next(_reader(lines[done : reader.line_num], separator, strict=True))
            yield done + 1, row
            done = reader.line_num
    except csv.Error:
        raise UserError(
            f'Line {done + 1} opens a quote (") that is not closed, or has an enormous cell. '
            "Close the quote or remove it."
        ) from None


def _read_lines(origin: str, lines: list[str], options: Options) -> Sheet:
    separator, _, layout = _survey(lines, options)
    width = layout.width
    rows: list[Row] = []
    chunks, numbers, remarks, short = [], [], [], []
    for line, row in islice(_records(lines, separator), layout.start, None):
        if len(row) != width:
            if not "".join(row).strip():
                if len(row) < 2 <= width:
                    continue
            elif row[0].startswith("```"):  # the fence of a table pasted from a chat or a README
                continue
            elif row[0].startswith("#") or (len(row) == 1 and is_word(row[0])):
                remarks.append(line)
                continue
            elif "".join(row[width:]).strip() or separator == ALIGNED:
                raise UserError(
                    f"Line {line} has {counted(len(row), 'cell')}, but the table has "
                    f"{counted(width, 'column')}. Put quotes around a cell that holds "
                    f"{separator!r}, and write NA for a missing one."
                )
            elif len(row) < width:
                short.append(line)
            row = list(islice(chain(row, [""] * width), width))
        numbers.append(line)
        rows.append(row)
        if len(rows) * width > CHUNK_CELLS:
            chunks.append(_frame(rows, width))
            rows = []
    frame = pl.concat([*chunks, _frame(rows, width)])

    notes = []
    if remarks:
        notes.append(
            Note("skipped-lines", f"{origin}: skipped the text at line {listing(remarks)}.")
        )
    if short:
        message = (
            f"{origin}: line {listing(short)} has fewer than {width} cells. The last columns were "
            "taken as blank; check that no cell is missing further left."
        )
        notes.append(Note("short-rows", message))
    return tidy(
        origin, frame, np.array(numbers, int), layout, options, separator=separator, notes=notes
    )


def _frame(rows: list[Row], width: int) -> pl.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * width
    return pl.DataFrame(
        [
            pl.Series(str(at), [c or None for c in cells], pl.String)
            for at, cells in enumerate(columns)
        ]
    )


def _read_bulk(origin: str, source: Path | bytes, options: Options) -> Sheet | None:
    """The sheet if the file is large, UTF-8 and regular; otherwise None."""
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        head = file.readlines(LARGE_BYTES) + list(islice(file, 20))
        if not file.read(1):
            return None
    with suppress(UnicodeDecodeError, UserError, pl.exceptions.PolarsError):
        lines = [line.decode("utf-8-sig") for line in head]
        if re.search(r'\r[^\n]|\x00|[,;|\t] +"', "".join(lines)):
            return None
        separator, sample, layout = _survey(lines, options)
        body = [(line, row) for line, row in sample[layout.start :] if row]
        if separator == ALIGNED or not body:
            return None
        first_line, rows = body[0][0], [row for _, row in body]
        mark = _mark(rows, separator, options)
        numeric = _numeric_columns(rows, mark, layout, options)
        width = max(layout.width, len(rows[0]))
        frame = _read_typed(source, separator, first_line, width, numeric, mark)
        if _is_regular(frame, source, separator, layout.width, head[: first_line - 1]):
            numbers = np.arange(first_line, first_line + len(frame))
            frame = frame[:, : layout.width]
            sheet = tidy(origin, frame, numbers, layout, options, separator=separator)
            return replace(sheet, decimal=mark if mark == "," else None)
    return None


def _mark(rows: list[Row], separator: str, options: Options) -> str | None:
    """The decimal mark, or None if it takes more than the first rows to tell."""
    commas = [cell for row in rows for cell in row if "," in cell and re.search(r"\d,\d", cell)]
    if not commas:
        return "." if options.decimal != "," or separator == "," else None
    cells = pl.Series([cell for row in rows for cell in row[:SAMPLE_COLUMNS]])
    is_comma = separator != "," and options.decimal != "." and decimal_mark(cells) == ","
    return "," if is_comma else None


def _numeric_columns(
    rows: list[Row], mark: str | None, layout: Layout, options: Options
) -> dict[str, str]:
    """The columns that start out as plain numbers, and how each writes a missing one."""
    if mark is None:
        return {}
    # Among decimal commas, a column of whole numbers may go on to 1.234 and mean thousands.
    plain = re.compile(r"-?\d+,\d+" if mark == "," else r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
    names = unique_names(layout.names or [""] * layout.width)
    verbatim = tuple(name_key(str(column)) for column in options.verbatim)
    numeric = {}
    for at, (name, *cells) in enumerate(zip(names, *rows[:20], strict=False)):
        filled = [cell for cell in cells if cell not in BLANK]
        is_verbatim = name_key(name).startswith(verbatim) or str(at + 1) in verbatim
        if filled and not is_verbatim and all(map(plain.fullmatch, filled)):
            numeric[str(at)] = next((cell for cell in cells if cell and cell in BLANK), "NA")
    return numeric


def _read_typed(
    source: Path | bytes,
    separator: str,
    first_line: int,
    width: int,
    numeric: dict[str, str],
    mark: str | None,
) -> pl.DataFrame:
    """Parsing numbers as they are read takes half the memory of keeping them as text."""

    def read(numeric: dict[str, str], *, lenient: bool = False) -> pl.DataFrame:
        columns = map(str, range(width))
        return pl.read_csv(
            source,
            has_header=False,
            separator=separator,
            skip_lines=first_line - 1,
            schema={name: pl.Float64 if name in numeric else pl.String for name in columns},
            null_values=numeric or None,
            decimal_comma=mark == ",",
            ignore_errors=lenient,
            glob=False,
        )

    with suppress(pl.exceptions.ComputeError):
        return read(numeric)
    # There is a word further down. It must be named, so columns that may hold it stay text.
    gaps = read(numeric, lenient=True).null_count().row(0, named=True)
    return read({name: blank for name, blank in numeric.items() if not gaps[name]})


def _is_regular(
    frame: pl.DataFrame, source: Path | bytes, separator: str, width: int, above: list[bytes]
) -> bool:
    """Whether every row had all its cells. Polars pads short ones without saying so."""
    if any(extra.null_count() < len(frame) for extra in frame.get_columns()[width:]):
        return False
    if not frame.to_series(-1).has_nulls():
        return True
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    rows = filled[-1] + 1 if len(filled) else 0
    mark = separator.encode()
    found = _content(source).count(mark) - b"".join(above).count(mark)
    return found >= rows * (frame.width - 1)


def _content(source: Path | bytes) -> bytes:
    return source.read_bytes() if isinstance(source, Path) else source
