"""nncli runs"""

from typing import Annotated

from typer import Option

from nncli.cli import options
from nncli.cli.output import err, out, print_json, print_paths
from nncli.report.terminal import Line


def runs(
    sort: Annotated[
        str | None, Option(metavar="KEY", help="Order by this value of metrics.json, lowest first.")
    ] = None,
    reverse: Annotated[bool, Option("--reverse", help="Highest, or newest, first.")] = False,
    runs_dir: options.RunsDir = None,
    as_json: options.Json = False,
    quiet: Annotated[bool, Option("--quiet", help="Print only the run folders' paths.")] = False,
) -> None:
    """List the runs, oldest first.

    Runs that lack the value to sort by come last. A comparison has the scores of its best model.

    \b
    Examples:
      nncli runs
      nncli runs --sort test.rmse
      nncli runs --sort test.accuracy --reverse --quiet | head -1
    """
    from nncli.report.listing import listing
    from nncli.store import runs

    folder = runs.runs_folder(runs_dir)
    found = runs.listing(folder)[:: -1 if reverse else 1]
    found = runs.ordered(found, sort, reverse) if sort else found
    if as_json:
        print_json(found)
    elif quiet:
        print_paths(*(run["run"] for run in found))
    elif found:
        out.show([listing(found, sort)])
    else:
        err.show([Line(f"There are no runs in {folder}. 'nncli train' makes one.")])
