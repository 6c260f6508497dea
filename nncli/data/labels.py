"""When two spellings are the same label, and whether targets are classes at all."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from nncli.config.schema import Task

MOST_WHOLE_CLASSES = 10

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_WHOLE = re.compile(r"([+-]?\d{1,100})(?:[.,]0{0,2}|\.0+)?")
_DECIMAL = re.compile(r"[+-]?\d*[.,]\d+")


def visible(text: str) -> str:
    """The text as it looks on screen, without stray spaces or invisible characters."""
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", text)).split())


def label_key(label: str) -> str:
    """What spellings of one label share: "Male", " male " and "ＭＡＬＥ", or "1" and "1.0"."""
    key = unicodedata.normalize("NFKC", visible(label)).casefold().replace("−", "-")
    if whole := _WHOLE.fullmatch(key):
        return str(int(whole[1]))
    return repr(float(key.replace(",", "."))) if _DECIMAL.fullmatch(key) else key


def distinct_labels(counts: Mapping[str, int]) -> list[str]:
    """Each label once, in its commonest spelling: numbers by size, then words alphabetically."""
    spellings: dict[str, str] = {}
    for label, _ in Counter(dict(sorted(counts.items()))).most_common():
        spellings.setdefault(label_key(label), visible(label))
    return [spellings[key] for key in sorted(spellings, key=_sort_key)]


def label_indices(labels: Iterable[str], known: Sequence[str]) -> list[int | None]:
    """Each label's place among the known ones, or None."""
    places = {label_key(label): place for place, label in enumerate(known)}
    return [places.get(label_key(label)) for label in labels]


def number_label(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")  # adding zero turns −0 into 0


def guess_task(targets: Sequence[np.ndarray | None]) -> Task:
    """The task that target columns imply. Each is its numbers, or None if it holds text."""
    values = [np.unique(column) for column in targets if column is not None]
    if len(values) < len(targets) or all(len(each) == 2 for each in values):
        return "classification"
    few_whole = 2 <= len(values[0]) <= MOST_WHOLE_CLASSES and not (values[0] % 1).any()
    return "classification" if len(values) == 1 and few_whole else "regression"


def _sort_key(key: str) -> tuple[float, str]:
    is_number = _WHOLE.fullmatch(key) or _DECIMAL.fullmatch(key)
    return (float(key) if is_number else np.inf, key)
