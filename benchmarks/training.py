"""The rows that time training alone."""

from dataclasses import replace

import numpy as np

from benchmarks.race import Bench, Lines, peer, race, run_peer
from benchmarks.work import Missing, Work, classes, sine, standardised

SIZES = (2, 4, 6, 8, 12, 16, 24, 32)
ONLINE = {"batch": 1, "shuffle": False}
ADAM = {"activation": "relu", "output": "softmax", "eta": 0.001, "shuffle": True}


def online_sweep_work() -> Work:
    return Work(*sine(), "backprop", 2000, SIZES, seeds=32, eta=0.5, momentum=0.5, **ONLINE)


def adam_work(rows: int, inputs: int, hidden: int, batch: int) -> Work:
    work = Work(*classes(rows, inputs, 10), "adam", 5, (hidden,), batch=batch, **ADAM)
    return replace(work, precision="float32", spread=inputs**-0.5)


def online_sweep(bench: Bench) -> Lines:
    """JAX ends where we do. FANN keeps a sigmoid's slope above 0.01, so its path differs a bit."""
    targets = {"FANN": 5, "JAX": 2}
    yield from race(bench, "online sweep, 256 fits", online_sweep_work(), targets, slack=0.1)


def online(bench: Bench) -> Lines:
    work = Work(*classes(3600, 21, 3), "backprop", 100, (32,), eta=0.1, **ONLINE)
    yield from race(bench, "online 21-32-3", work, {"FANN": 3})


def rprop(bench: Bench) -> Lines:
    work = Work(*classes(3600, 21, 3), "rprop", 100, (32,), eta=0.1)
    yield from race(bench, "Rprop 21-32-3", work, {"FANN": 10}, slack=0.1)


def bfgs_sweep(bench: Bench) -> Lines:
    work = Work(*sine(), "bfgs", 1000, SIZES, seeds=32, decay=1e-5)
    yield from race(bench, "BFGS sweep, 256 fits", work, {"nnet": 4}, slack=0.01)


def bfgs(bench: Bench) -> Lines:
    work = Work(*classes(3600, 21, 3), "bfgs", 100, (32,), output="softmax", decay=0.0)
    nnet = run_peer(bench, "nnet", work)
    work, what = replace(work, epochs=500, goal=nnet.error), "BFGS 21-32-3 to nnet's objective"
    yield from race(bench, what, work, {"nnet": 15, "scikit-learn": 2}, known={"nnet": nnet})


def large_adam(bench: Bench) -> Lines:
    work = adam_work(20_000, 784, 128, batch=128)
    yield from race(bench, "Adam 784-128-10, float32", work, {"PyTorch": 2})


def small_adam(bench: Bench) -> Lines:
    work = adam_work(20_000, 30, 32, batch=32)
    yield from race(bench, "Adam 30-32-10, float32", work, {"scikit-learn": 10, "PyTorch": 10})


def single_layer(bench: Bench) -> Lines:
    """Both sides shuffle by default. In a fixed order, both mostly wait for memory."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100_000, 50))
    t = x @ rng.normal(size=(50, 1)) + rng.normal(size=(len(x), 1))
    delta = Work(x, t, "delta", 20, (0,), output="linear", spread=0, eta=0.001, **ONLINE)
    perceptron = replace(delta, t=1.0 * (t > 0), rule="perceptron", output="step")
    for work in (delta, perceptron):
        for order, target in (("shuffled", 2), ("in order", None)):
            what = f"{work.rule} 100,000 × 50, {order}"
            yield from race(
                bench,
                what,
                replace(work, shuffle=order == "shuffled"),
                {"scikit-learn": target},
                slack=0.25,
            )


def wine(bench: Bench) -> Lines:
    """Without its repeated rows, which nncli would keep within one fold and the peers would not."""
    paths = sorted(bench.data.rglob("winequality-red.csv")) if bench.data else []
    if not paths:
        raise Missing("give --data a folder that holds UCI's winequality-red.csv")
    table = standardised(np.unique(np.loadtxt(paths[0], delimiter=";", skiprows=1), axis=0))
    sizes, settings = (1, 2, 3, 4, 6, 8, 12, 16), {"output": "linear", "decay": 0.1, "folds": 5}
    work = Work(table[:, :-1], table[:, -1:], "bfgs", 100, sizes, seeds=5, **settings)
    yield from race(bench, "8 sizes × 5 folds × 5 seeds", work, {"nnet": 4, "scikit-learn": 4})


def minima(bench: Bench) -> Lines:
    """How low BFGS gets on the real tables that scikit-learn ships. The time has no target."""
    peer("scikit-learn")
    from sklearn import datasets

    for name, output in (("diabetes", "linear"), ("wine", "softmax"), ("breast_cancer", "softmax")):
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        t = np.eye(y.max() + 1)[y] if output == "softmax" else standardised(y[:, None])
        work = Work(standardised(x), t, "bfgs", 1000, (5,), seeds=20, output=output, decay=0.1)
        once = replace(bench, repeats=1)
        yield from race(once, f"20 seeds on {name}", work, {"nnet": None}, slack=0.01)
