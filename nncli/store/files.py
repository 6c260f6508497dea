"""Files that are written whole or not at all."""

import csv
import io
import json
import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec


def write(path: Path, content: bytes | str) -> None:
    """Write beside the file and rename, so that a reader sees the old content or the new."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.is_file():
            draft.unlink()


def strict(value: Any) -> Any:
    """Plain JSON values, with None for a number that is not finite."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    return strict(value.tolist()) if hasattr(value, "tolist") else value


def to_json(values: Any) -> str:
    """msgspec does the indenting, for which the json module would leave its fast path."""
    text = json.dumps(strict(values), ensure_ascii=False).encode(errors="replace")
    return msgspec.json.format(text).decode() + "\n"


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Numbers are written with all their digits, so that they read back exactly."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def as_text_cell(label: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula. -1 is left alone."""
    if not label.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) or label in ("+", "-"):
        return label
    try:
        return label if math.isfinite(float(label.replace(",", "."))) else f"'{label}"
    except ValueError:
        return f"'{label}"
