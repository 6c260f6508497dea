import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from nncli.cli.app import run


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Carry out a command line in this process."""

    def call(*arguments):
        capsys.readouterr()
        return Result(run([str(each) for each in arguments]), *capsys.readouterr())

    return call


@pytest.fixture
def train(cli):
    """Train without plots, and give the run folder."""

    def call(*arguments):
        result = cli("train", *arguments, "--no-plots", "--quiet")
        assert result.code == 0, result.err
        return Path(result.out.strip())

    return call


@pytest.fixture
def xor():
    path = Path("xor.yaml")
    path.write_text("rule: backprop\ntopology: [2, 4, 1]\neta: 0.5\nepochs: 5000\ndataset: xor\n")
    return path


@pytest.fixture
def on_path(monkeypatch):
    """Subprocesses find the `nncli` that belongs to this Python."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
