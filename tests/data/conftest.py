import csv
import io
from pathlib import Path

import numpy as np
import pytest

from nncli.config.schema import Table
from nncli.data.load import load


@pytest.fixture
def rows():
    """A header and 60 rows of text cells: two numbers, a category, and a target."""
    rng = np.random.default_rng(0)
    cities = ["Köln", "New York", "Paris"]
    body = [
        [f"{rng.uniform(500, 9000):.2f}", cities[n % 3], f"{rng.normal():.4f}", f"{n * n / 7:.2f}"]
        for n in rng.permutation(60)
    ]
    return [["price", "city", "weight", "y"], *body]


@pytest.fixture
def write():
    """Save rows of cells, text or bytes, and give the path."""

    def write(content, name="table.csv", separator=",", encoding="utf-8"):
        if isinstance(content, list):
            file = io.StringIO()
            csv.writer(file, delimiter=separator, lineterminator="\n").writerows(content)
            content = file.getvalue()
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return name

    return write


@pytest.fixture
def table(write):
    """Save a table and load it, with `y` as the target unless told otherwise."""
    return lambda content, **keys: load(Table(path=write(content), **{"target": "y"} | keys))
