"""train, compare and resume: what goes to which stream, and the exit codes."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_progress_goes_to_stderr_and_the_summary_to_stdout(cli, xor):
    code, out, err = cli("train", xor, "--no-plots")
    [folder] = Path("runs").absolute().iterdir()
    assert code == 0
    assert "Solved." in out and out.endswith(f"Saved in {folder}\n")
    assert "train loss" in err and "train loss" not in out and "Defaults:" in err
    assert "\x1b" not in out + err and "\r" not in out + err
    assert not list(folder.glob("*.png"))


@pytest.mark.parametrize("command", [["train"], ["compare", "--hidden", "1,3"]])
def test_json_is_exactly_the_metrics_file(cli, xor, command):
    result = cli(*command, xor, "--json", "--no-plots")
    assert result.out == Path(result.json["run"], "metrics.json").read_text(encoding="utf-8")


def test_quiet_prints_only_the_folder(cli, xor, train):
    train(xor)  # any compiling is announced here
    code, out, err = cli("train", xor, "--quiet", "--no-plots", "--runs-dir", "elsewhere")
    assert (code, err) == (0, "")
    assert [f"{folder}\n" for folder in Path("elsewhere").iterdir()] == [out]


def test_overrides_and_options_reach_the_config(cli, xor):
    metrics = cli(
        "train", xor, "hidden=[3,2]", "--seed", 7, "epochs=9", "--json", "--no-plots"
    ).json
    assert (metrics["topology"], metrics["seed"], metrics["epochs"]) == ([2, 3, 2, 1], 7, 9)


def test_a_choice_made_during_training_is_told(cli):
    table = ROOT / "configs/data/penguins.csv"
    result = cli("train", table, "--target", 1, "hidden=2", "decay=auto", "--json", "--no-plots")
    assert result.json["data"]["targets"] == ["species"]
    assert [choice for choice in result.json["choices"] if choice not in result.err] == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train xor.yaml etta=1", "Did you mean 'eta'?"),
        ("train xor.yaml eta=-1", "eta=-1"),
        ("train xor.yaml topology=[3,1]", "topology"),
        ("train xor.yaml hidden=8,4", "ambiguous"),
        ("train xor.yaml eta", "key=value"),
        ("train xor.yaml --seed -1", "--seed"),
        ("train xor.yaml --seed one", "--seed"),
        ("train xor.yaml --sed 1", "--seed"),
        ("train xor.yaml --jobs 0", "--jobs"),
        ("train xor.yaml --trace -1", "--trace"),
        ("train xro.yaml", "xor.yaml"),
        ("train", "nncli train --help"),
        ("trian xor.yaml", "trian"),
        ("compare xor.yaml --vary eta", "eta=0.1,0.5"),
        ("compare xor.yaml --vary eta=1 --vary eta=2", "twice"),
        ("compare xor.yaml --hidden 2-4", "2,4,8"),
        ("compare xor.yaml --by luck", "--by"),
        ("resume latest", "no runs"),
        ("show nothing", "no runs"),
    ],
)
def test_a_refusal_is_one_line_and_makes_no_folder(cli, xor, line, cause):
    code, out, err = cli(*line.split())
    assert (code, out) == (2, "")
    assert err.startswith("Error: ") and cause in err and err.count("\n") == 1
    result = cli(*line.split(), "--json")
    assert result.code == 2
    assert result.json == {"status": "error", "message": result.err[len("Error: ") : -1]}
    assert not Path("runs").exists()


def test_a_runs_folder_that_cannot_be_made_exits_1(cli, xor):
    code, _, err = cli("train", xor, "--runs-dir", "xor.yaml/runs")
    assert code == 1 and "Error: xor.yaml/runs: Not a directory" in err


def test_a_fault_of_our_own_exits_1_unless_its_traceback_is_wanted(cli, monkeypatch):
    monkeypatch.setattr("nncli.store.runs.listing", lambda folder: 1 / 0)
    code, _, err = cli("runs")
    assert code == 1 and "ZeroDivisionError" in err
    monkeypatch.setenv("NNCLI_TRACEBACK", "1")
    with pytest.raises(ZeroDivisionError):
        cli("runs")


def test_divergence_exits_3_with_strict_json(cli, xor):
    wild = ("train", xor, "output=linear", "eta=1e6", "--no-plots")
    code, out, err = cli(*wild, "--json")
    assert code == 3 and "Note:" in err
    assert json.loads(out, parse_constant=pytest.fail)["status"] == "diverged"
    assert "Diverged" in cli(*wild).out
    assert cli("show", "latest").code == 0
    assert cli("export", "latest", "--to", "nnet").code == 2


def test_a_comparison_outlives_some_divergence(cli, xor):
    code, out, _ = cli("compare", xor, "output=linear", "--vary", "eta=0.1,1e6", "--no-plots")
    assert code == 0 and "diverged" in out and "5 of 5" in out
    assert cli("compare", xor, "output=linear", "--vary", "eta=1e5,1e6", "--no-plots").code == 3


def test_expect_counts_only_under_check(cli, xor):
    claim = ("train", xor, "expect={train.accuracy: '>= 1'}", "--no-plots")
    assert cli(*claim, "--check").code == 0
    assert cli(*claim, "epochs=0").code == 0
    code, out, err = cli(*claim, "epochs=0", "--check")
    assert code == 4 and "NOT MET: train.accuracy >= 1" in out and "train.accuracy" in err


def test_vary_repeats_to_form_a_grid(cli, xor):
    grid = ("--hidden", "1..2,3x2", "--vary", "eta=0.1,1", "--vary", "momentum=0,0.5")
    metrics = cli("compare", xor, "epochs=5", *grid, "--seeds", 2, "--json", "--no-plots").json
    assert metrics["trials"]["total"] == 24
    assert metrics["candidates"][-1]["settings"] == {"hidden": [3, 2], "eta": 1, "momentum": 0.5}


def test_resume_reaches_the_weights_of_a_longer_run(cli, xor, train):
    longer = cli("train", xor, "epochs=300", "--json", "--no-plots").json
    train(xor, "epochs=100")
    resumed = cli("resume", "latest", "--epochs", 300, "--json", "--no-plots").json
    assert resumed["weight_list"] == longer["weight_list"]
