"""R's nnet, run by nnet.R. R times the fits alone."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.work import CORES, Missing, Result, Work

if shutil.which("Rscript") is None:
    raise Missing("install R and nnet (Debian: r-cran-nnet)")


def version() -> str:
    line = "cat(format(packageVersion('nnet')), 'on R', format(getRversion()))"
    return subprocess.check_output(["Rscript", "-e", line], text=True)


def run(work: Work) -> Result:
    # For squared error nnet's value is twice our objective; for softmax its decay is half ours.
    decay, factor = ((work.decay or 0) / 2, 1) if work.output == "softmax" else (work.decay or 0, 2)
    settings = work.output, decay, work.epochs, work.folds or 0, CORES
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "x.txt"), work.x)
        np.savetxt(Path(folder, "t.txt"), work.t)
        with Path(folder, "starts.txt").open("w") as file:
            for hidden, seed in work.fits:
                layers = work.start(hidden, seed)
                print(hidden, *np.concatenate([layer.T.ravel() for layer in layers]), file=file)
        command = ["Rscript", str(Path(__file__).with_suffix(".R")), *map(str, settings)]
        seconds, *scores = map(float, subprocess.check_output(command, cwd=folder).split())
    if work.folds:
        return Result(seconds, np.reshape(scores, (-1, work.seeds)).mean(axis=1).min())
    return Result(seconds, float(np.median(scores)) / factor / len(work.x))
