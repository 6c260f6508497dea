import pytest


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Every test works in an empty folder, and its runs stay there."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNCLI_RUNS_DIR", str(tmp_path / "runs"))
