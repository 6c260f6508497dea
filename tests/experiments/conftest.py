import numpy as np
import pytest


@pytest.fixture
def table(tmp_path):
    """120 rows in which `kind` and `size` depend on a and b, but not on `noise`."""
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 120))
    kind, size = np.where(a * b > 0, "same", "other"), 1000 + 100 * np.tanh(2 * a) + 5 * b
    lines = [",".join(map(str, row)) for row in zip(a, 500 * b, noise, kind, size, strict=True)]
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["a,b,noise,kind,size", *lines]))
    return path
