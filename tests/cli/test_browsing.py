"""runs, show, init and schema."""

import json
from pathlib import Path

import jsonschema
import pytest

from nncli.config.document import parse

CONFIGS = Path(__file__).parents[2] / "configs"


def fake_run(name, **metrics):
    folder = Path("runs", name)
    folder.mkdir(parents=True)
    heading = {"format": 1, "name": name, "started": name, "status": "finished"}
    (folder / "metrics.json").write_text(json.dumps(heading | metrics))


def test_runs_sorts_lowest_first_with_the_valueless_last(cli):
    fake_run("a", test={"rmse": 10.0})
    fake_run("b", test=None)
    fake_run("c", test={"rmse": 9})
    fake_run("d", candidates=[{}], best={"test": {"rmse": 9.5}})

    def order(*options):
        return "".join(run["name"] for run in cli("runs", "--json", *options).json)

    assert (order(), order("--reverse")) == ("abcd", "dcba")
    assert order("--sort", "test.rmse") == "cdab"
    assert order("--sort", "test.rmse", "--reverse") == "adcb"
    assert cli("runs", "--sort", "test.rmse").out.splitlines()[2].endswith("9.5")
    assert "Did you mean 'test.rmse'?" in cli("runs", "--sort", "test.rsme").err
    assert [Path(line).name for line in cli("runs", "--quiet").out.splitlines()] == list("abcd")


def test_runs_passes_over_broken_and_foreign_folders(cli):
    assert cli("runs", "--json").json == [] and cli("runs")[:2] == (0, "")
    fake_run("odd", train="text", topology=3, rule=[1], test={"accuracy": "high"})
    for name, content in {"cut": '{"format": 1, "sta', "list": "[1]", "other": "{}"}.items():
        Path("runs", name).mkdir()
        Path("runs", name, "metrics.json").write_text(content)
    Path("runs/empty").mkdir()
    Path("runs/notes.txt").touch()
    code, out, _ = cli("runs")
    assert code == 0 and [line.split()[0] for line in out.splitlines()] == ["run", "odd"]
    assert [cli("show", f"runs/{name}").code for name in ("odd", "cut", "other")] == [2, 2, 2]


def test_show_repeats_the_summary_and_adds_the_weights(cli, xor):
    summary = cli("train", xor, "--no-plots").out.splitlines()
    shown = cli("show", "xor").out.splitlines()
    assert [line for line in summary if line not in shown] == []
    weights = cli("show", "latest", "--json").json["weight_list"]
    from_x2 = next(line for line in shown if line.startswith("x2")).split()[1:]
    assert list(map(float, from_x2)) == pytest.approx(weights[2:12:3], rel=1e-3)


def test_show_prints_the_paths_of_what_it_writes(cli, xor, train, monkeypatch):
    monkeypatch.setattr("nncli.cli.show._FRAMES", 2)
    folder = train(xor)
    paths = list(map(Path, cli("show", "xor", "--html", "--animate").out.splitlines()))
    assert paths == [folder / "learning.gif", folder / "report.html"]
    assert all(path.stat().st_size for path in paths)


def test_init_writes_every_config_and_overwrites_nothing(cli):
    mine = Path("course/configs/xor.yaml")
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    assert "Left 1 " in cli("init", "course").out
    assert mine.read_text() == "mine"
    assert cli("init").code == 0
    for path in CONFIGS.rglob("*.*"):
        assert Path("configs", path.relative_to(CONFIGS)).read_bytes() == path.read_bytes()
    assert "Wrote 0 files" in cli("init").out


def test_the_schema_takes_the_shipped_configs_and_no_slips(cli):
    checker = jsonschema.Draft202012Validator
    schema = cli("schema").json
    checker.check_schema(schema)
    for path in CONFIGS.glob("*.yaml"):
        checker(schema).validate(parse(path.read_text("utf-8"), path.name)[0])
    good = ["a.csv", {"path": "a.csv", "positive": 1}, {"inputs": [[0]], "targets": [1]}]
    bad = ["xro", {"path": "a.csv", "noise": 1}, {"name": "sine", "noise": -1}]
    verdicts = [checker(schema).is_valid({"dataset": each}) for each in good + bad]
    assert verdicts == [True] * 3 + [False] * 3
    for slip in ({"etta": 1}, {"eta": -1}, {"rule": "sgd"}, {"stop": {"los": 1}}):
        assert not checker(schema).is_valid({"dataset": "xor"} | slip)


def test_run_names_are_completed(cli, capsys, monkeypatch):
    fake_run("penguins")
    monkeypatch.setenv("_NNCLI_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "nncli predict pen")
    monkeypatch.setenv("COMP_CWORD", "2")
    with pytest.raises(SystemExit):
        cli()
    assert capsys.readouterr().out == "penguins\n"
