"""docs/commands.md and the examples in --help stay true."""

import re
import shlex
from pathlib import Path

import typer

from nncli import __version__
from nncli.cli.app import app

PAGE = (Path(__file__).parents[2] / "docs/commands.md").read_text(encoding="utf-8")
COMMANDS = typer.main.get_command(app).commands


def test_the_page_has_each_command_with_exactly_its_options():
    assert re.findall(r"^nncli (\w+) ", PAGE, re.M) == list(COMMANDS)
    rows = re.findall(r"^\| `(--[\w-]+)[^|]*\| ([^|]+) \|", PAGE, re.M)
    documented = {(name, option) for option, names in rows for name in names.split(", ")}
    assert documented == {
        (name, option)
        for name, command in COMMANDS.items()
        for parameter in command.params
        for option in parameter.opts
        if option.startswith("--")
    }


def test_the_page_names_every_file_and_metric(cli, xor):
    for command in (["train"], ["compare", "--hidden", "2"]):
        metrics = cli(*command, xor, "--json", "--no-plots").json
        files = [path.name for path in Path(metrics["run"]).glob("[!.]*")]
        names = [*metrics, *metrics["data"], *metrics.get("best", ()), *files]
        assert [name for name in names if not re.search(f"`{name}/?`", PAGE)] == []


def test_the_python_example_runs(cli):
    cli("init")
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], {})


def test_each_command_has_examples_that_parse(cli):
    for name, command in COMMANDS.items():
        examples = re.findall(
            rf"^ +(?:.*\| )?nncli {name}\b([^|>\n]*)", cli(name, "--help").out, re.M
        )
        assert examples, name
        for example in examples:
            command.make_context(name, shlex.split(example))


def test_version_and_help(cli):
    assert cli("--version") == (0, f"nncli {__version__}\n", "")
    assert cli() == cli("--help") == cli("-h")
