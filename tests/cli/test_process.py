"""What only a real process shows: signals, pipes, locales, imports, and the example scripts."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

pytestmark = pytest.mark.usefixtures("on_path")

EXAMPLES = Path(__file__).parents[2] / "examples"


def call(*command, **variables):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return done


def wait_for(stream, words):
    assert any(words in line for line in iter(stream.readline, ""))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_training_saves_the_run(xor, number):
    command = ["nncli", "train", xor, "epochs=1000000000", "--json", "--no-plots"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as process:
        wait_for(process.stderr, "train loss")  # so the table is flushed as it goes
        process.send_signal(number)
        out, err = process.communicate()
    metrics = json.loads(out)
    assert process.returncode == 128 + number and "nncli resume" in err
    assert (metrics["status"], metrics["stop_reason"]) == ("interrupted", "signal")
    assert Path(metrics["run"], "model.json").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_compiling_leaves_nothing(xor, number, monkeypatch):
    monkeypatch.setenv("NNCLI_CACHE_DIR", "cold")
    with subprocess.Popen(["nncli", "train", xor, "--no-plots"], stderr=PIPE, text=True) as process:
        wait_for(process.stderr, "Compiling")
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number and not Path("runs").exists()


def test_closed_pipes_cost_neither_the_run_nor_its_plots(xor):
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run(["nncli", "train", xor], stdout=writer, stderr=writer).returncode == 0
    os.close(writer)
    [folder] = Path("runs").iterdir()
    assert json.loads((folder / "metrics.json").read_bytes())["status"] == "finished"
    assert (folder / "loss.png").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_behind_stdout_exits_1():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(["nncli", "runs", "--json"], stdout=full, stderr=PIPE, text=True)
    assert done.returncode == 1 and "No space" in done.stderr and "Traceback" not in done.stderr


def test_an_ascii_locale_gets_ascii_text_and_utf8_json(cli, xor):
    cli(
        "compare",
        xor,
        "dataset={inputs: [0, 1], targets: [犬, 猫]}",
        "topology=[1,2,1]",
        "--hidden",
        2,
        "--no-plots",
    )
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    out = call("nncli", "show", "xor", **ascii_only).stdout
    assert out.isascii() and "1 candidate x 5 seeds" in out
    out = call("nncli", "show", "xor", "--json", **ascii_only).stdout
    assert json.loads(out)["data"]["classes"] == ["犬", "猫"]


@pytest.mark.parametrize("command", ["--help", "train --help", "runs", "show xor"])
def test_looking_around_loads_no_heavy_library(xor, train, command):
    train(xor)
    log = call(sys.executable, "-X", "importtime", "-m", "nncli", *command.split()).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in loaded and loaded.isdisjoint({"numba", "polars", "matplotlib", "scipy"})


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_the_loop_example(xor):
    rows = list(csv.DictReader(call(EXAMPLES / "loop.sh", xor).stdout.splitlines()))
    assert [(row["eta"], row["solved"]) for row in rows[:2]] == [("0.01", "false"), ("0.5", "true")]


def test_the_xargs_example(xor):
    lines = call(EXAMPLES / "parallel.sh", xor, "2").stdout.splitlines()[1:]
    losses = [float(line.split()[-1]) for line in lines]
    assert len(losses) == 2 and losses[0] < losses[1]


def test_the_job_array_example(xor):
    folder = call(EXAMPLES / "job-array.sh", xor, SLURM_ARRAY_TASK_ID="6").stdout.strip()
    metrics = json.loads(Path(folder, "metrics.json").read_bytes())
    assert (metrics["topology"], metrics["seed"]) == ([2, 8, 1], 1)
