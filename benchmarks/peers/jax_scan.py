"""JAX: online backprop as a `scan`, the seeds under `vmap`, compiled before the clock starts."""

import functools
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from benchmarks.work import CORES, Result, Work


def version() -> str:
    return jax.__version__


def run(work: Work) -> Result:
    jobs = [_compiled(work, hidden) for hidden in work.hidden[::-1]]
    began = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        stacks = list(pool.map(lambda job: jax.block_until_ready(job()), jobs))
    seconds = time.perf_counter() - began
    fitted = [
        [np.vstack([bias[seed], links[seed]]) for bias, links in layers]
        for layers in jax.device_get(stacks)
        for seed in range(work.seeds)
    ]
    return work.result(seconds, fitted)


@functools.cache
def _compiled(work: Work, hidden: int) -> Any:
    patterns = work.x.astype(np.float32), work.t.astype(np.float32)

    def loss(layers: Any, y: Any, t: Any) -> Any:
        for bias, links in layers:
            y = jax.nn.sigmoid(bias + (y[:, None] * links).sum(axis=0))
        return 0.5 * ((y - t) ** 2).sum()

    def update(state: Any, pattern: Any) -> Any:
        layers, velocity = state
        gradient = jax.grad(loss)(layers, *pattern)
        velocity = jax.tree.map(lambda v, g: work.momentum * v - work.eta * g, velocity, gradient)
        return (jax.tree.map(jax.numpy.add, layers, velocity), velocity), None

    def epoch(state: Any, _: None) -> Any:
        return jax.lax.scan(update, state, patterns)

    def train(layers: Any) -> Any:
        state = layers, jax.tree.map(jax.numpy.zeros_like, layers)
        return jax.lax.scan(epoch, state, length=work.epochs)[0][0]

    stacks = zip(*(work.start(hidden, seed) for seed in range(work.seeds)), strict=True)
    start = [(w[:, 0], w[:, 1:]) for w in (np.array(stack, np.float32) for stack in stacks)]
    return functools.partial(jax.jit(jax.vmap(train)).lower(start).compile(), start)
