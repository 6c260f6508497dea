"""Opening a table file of any format. Its first bytes say which, whatever its name."""

import io
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import polars as pl

from nncli.data.table.delimited import read_delimited
from nncli.data.table.frames import from_memory
from nncli.data.table.sheet import Options, Sheet
from nncli.messages import UserError

STDIN = "-"
_FORMATS = "nncli reads CSV and other delimited text, Excel, Parquet and .npz."


def read_file(path: str | Path, options: Options, key: str | None = None) -> Sheet:
    """`key` is the config key that gave the path."""
    origin = "Standard input" if str(path) == STDIN else Path(path).name
    try:
        return _read(origin, _source(path), options)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.", key) from None
    except UserError as error:
        raise UserError(f"{origin}: {error}", error.key or key) from None


def _source(path: str | Path) -> Path | bytes:
    """A pipe can be read only once, so its content stands for it."""
    if str(path) == STDIN:
        return sys.stdin.buffer.read()
    return Path(path) if Path(path).is_file() else Path(path).read_bytes()


def _read(origin: str, source: Path | bytes, options: Options) -> Sheet:
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        start = file.read(200)
        file.seek(0)
        try:
            if start.startswith(b"PAR1\x15"):
                return from_memory(pl.read_parquet(file), origin)[0]
            if start.startswith(b"PK\x03\x04") and b".npy" in start:
                with np.load(file, allow_pickle=False) as arrays:
                    return _from_npz(dict(arrays), origin)
        except (pl.exceptions.PolarsError, zipfile.BadZipFile, zlib.error, ValueError) as error:
            raise UserError(
                f"The file is damaged, or holds Python objects, which are unsafe to load ({error})."
            ) from None
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from nncli.data.table.workbook import read_workbook

        return read_workbook(origin, source, options)
    if start.startswith(b"\x1f\x8b"):
        raise UserError(f"The file is compressed. Unpack it first. {_FORMATS}")
    if (
        start.lstrip()
        .lower()
        .startswith((b'{"', b"[{", b"{\n", b"[\n", b"<?xml", b"<!d", b"<html"))
    ):
        raise UserError(f"This is JSON, XML or a web page. {_FORMATS}")
    return read_delimited(origin, source, options)


def _from_npz(arrays: dict[str, np.ndarray], origin: str) -> Sheet:
    """A 1-D array is a column. X with more dimensions gives the columns x1, x2, and so on."""
    columns = {}
    for name, array in arrays.items():
        if array.ndim == 0 or array.size == 0:
            continue
        flat = array.reshape(len(array), -1)
        if flat.shape[1] == 1:
            columns[name] = flat[:, 0]
        else:
            columns |= {f"{name.lower()}{at}": column for at, column in enumerate(flat.T, 1)}
    if len({len(column) for column in columns.values()}) != 1:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise UserError(f"The arrays must all have the same number of rows, but are: {shapes}.")
    return from_memory(columns, origin)[0]
