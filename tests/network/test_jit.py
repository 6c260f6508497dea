import subprocess
import sys

import numpy as np
import pytest

from nncli.network import jit
from nncli.network.response import warm_up


def double(values):
    for k in range(len(values)):
        values[k] *= 2


@pytest.fixture
def remarks(monkeypatch):
    told = []
    monkeypatch.setattr(jit, "tell", told.append)
    return told


def doubled_by_a_new_kernel():
    values = np.arange(3.0)
    jit.Kernel(double).variant("doubling", values.dtype, (values,))(values)
    return values.tolist()


def test_a_kernel_is_compiled_once_and_says_so(remarks, monkeypatch, tmp_path):
    monkeypatch.setattr(jit, "_cache_folder", lambda: tmp_path)
    assert doubled_by_a_new_kernel() == doubled_by_a_new_kernel() == [0, 2, 4]
    assert len(remarks) == 1
    assert "Compiling doubling in float64" in remarks[0]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again(suffix, remarks, monkeypatch, tmp_path):
    monkeypatch.setattr(jit, "_cache_folder", lambda: tmp_path)
    doubled_by_a_new_kernel()
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:40])
    assert doubled_by_a_new_kernel() == doubled_by_a_new_kernel() == [0, 2, 4]
    assert len(remarks) == 2


def test_with_nowhere_to_write_a_kernel_runs_uncached(remarks, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NNCLI_CACHE_DIR", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(jit, "_cache_folder", jit._cache_folder.__wrapped__)
    assert doubled_by_a_new_kernel() == [0, 2, 4]
    assert "NNCLI_CACHE_DIR" in remarks[0]


def test_loading_a_cached_kernel_does_not_import_the_compiler():
    warm_up("float64")
    script = (
        "import sys; from nncli.network.response import warm_up; warm_up('float64');"
        "assert 'numba.np.arraymath' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
