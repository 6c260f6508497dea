"""Cut links from a trained network.

magnitude   cut the smallest weights
obs         Optimal Brain Surgeon (Hassibi and Stork 1993): cut the weight q of least saliency
            w_q² / (2·[H⁻¹]_qq), and make up for it with Δw = −(w_q / [H⁻¹]_qq)·H⁻¹·e_q
"""

from dataclasses import replace

import numpy as np

from nncli.analysis.algebra import one_thread
from nncli.network.lesson import Rows
from nncli.network.network import flatten
from nncli.network.response import layer_outputs
from nncli.network.surface import Surface
from nncli.rules.driver import Start


def cut(model: Start, method: str, count: int, skip: int, rows: Rows, decay: float) -> Start:
    """Cut `count` weights, passing over the `skip` that seem least needed."""
    weights = model.weights.astype(np.float64)
    free = np.ones(len(weights)) if model.free is None else model.free.copy()
    alive = np.flatnonzero(free)
    if method == "magnitude":
        free[alive[np.argsort(np.abs(weights[alive]), kind="stable")[skip : skip + count]]] = 0
    else:
        hessian = Surface(model.network, rows, decay).gauss_newton(weights)[np.ix_(alive, alive)]
        ridge = 1e-6 * hessian.diagonal().mean() + 1e-12
        with one_thread():
            inverse = np.linalg.inv(hessian + ridge * np.eye(len(alive)))
        for _ in range(count):
            left = np.flatnonzero(free[alive])
            saliency = weights[alive[left]] ** 2 / inverse.diagonal()[left]
            q = left[np.argsort(saliency, kind="stable")[skip]]
            column = inverse[:, q] / inverse[q, q]
            weights[alive] -= weights[alive[q]] * column
            inverse -= np.outer(column, inverse[q])  # now the inverse without weight q
            free[alive[q]] = 0
    return without_idle_units(replace(model, weights=weights * free, free=free))


def without_idle_units(model: Start) -> Start:
    """Remove hidden units that nothing reads, and those that read nothing and so are constant."""
    assert model.free is not None
    network = model.network
    weights, free = network.layers(model.weights.copy()), network.layers(model.free.copy())
    constants = layer_outputs(network, model.weights, np.zeros((1, network.sizes[0])))
    for layer, size in enumerate(network.hidden):
        for unit in range(size if size > 1 else 0):  # a layer keeps its last unit
            if free[layer][1:, unit].any() and free[layer + 1][1 + unit].any():
                continue
            shift = constants[layer][0, unit] * weights[layer + 1][1 + unit]
            weights[layer + 1][0] += shift  # the biases above take over what it contributed
            free[layer + 1][0, shift != 0] = 1
            for matrices in (weights, free):
                matrices[layer] = np.delete(matrices[layer], unit, axis=1)
                matrices[layer + 1] = np.delete(matrices[layer + 1], 1 + unit, axis=0)
            sizes = (network.sizes[0], *(matrix.shape[1] for matrix in weights))
            smaller = Start(
                replace(network, sizes=sizes), flatten(weights), flatten(free), model.seed
            )
            return without_idle_units(smaller)
    return model
