"""nncli export"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from nncli.cli import options
from nncli.cli.output import deliver, err, print_paths
from nncli.report.terminal import Line


def export(
    run: options.RunName,
    to: Annotated[Literal["onnx", "nnet"], Option(help="The format.")],
    output: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Where to write. Default: model.onnx in the run folder; nnet's list is printed.",
        ),
    ] = None,
    runs_dir: options.RunsDir = None,
) -> None:
    """Write a model for ONNX, or for R's nnet.

    Either takes inputs and gives outputs in the data's own units.

    \b
    Examples:
      nncli export penguins --to onnx --output penguins.onnx
      nncli export xor --to nnet --output weights.txt
    """
    from nncli.store import export, runs
    from nncli.store.model import load

    folder = runs.find(run, runs_dir)
    model = load(folder)
    if to == "onnx":
        deliver(export.to_onnx(model), output or folder / "model.onnx")
        if output is None:
            print_paths(folder / "model.onnx")
        return
    weights, arguments = export.to_nnet(model)
    deliver("".join(f"{weight!r}\n" for weight in weights.tolist()).encode(), output)
    call = f'nnet(x, y, {arguments}, Wts = scan("{output or "FILE"}"), maxit = 0)'
    columns = ", ".join(model.encoding.input_names)
    err.show([Line(f"In R: {call}", wraps=False), Line(f"The columns of x are {columns}.")])
