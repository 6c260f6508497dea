"""PyTorch: a plain training loop with the fused Adam."""

import time

import numpy as np
import torch

from benchmarks.work import Result, Work


def version() -> str:
    return torch.__version__


def run(work: Work) -> Result:
    torch.set_num_threads(work.threads)
    torch.manual_seed(0)
    x, labels = torch.tensor(work.x, dtype=torch.float32), torch.tensor(work.labels)
    layers = [_linear(layer) for layer in work.start(*work.fits[0])]
    model = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1])
    optimiser = torch.optim.Adam(model.parameters(), lr=work.eta, fused=True)
    began = time.perf_counter()
    for _ in range(work.epochs):
        for rows in torch.randperm(len(x)).split(work.batch):
            optimiser.zero_grad()
            outputs = model(x.index_select(0, rows))
            torch.nn.functional.cross_entropy(outputs, labels[rows]).backward()
            optimiser.step()
    seconds = time.perf_counter() - began
    fitted = [torch.vstack([layer.bias, layer.weight.T]).detach().numpy() for layer in layers]
    return work.result(seconds, [fitted])


def _linear(matrix: np.ndarray) -> torch.nn.Linear:
    layer = torch.nn.Linear(*matrix[1:].shape)
    layer.load_state_dict({"bias": torch.tensor(matrix[0]), "weight": torch.tensor(matrix[1:].T)})
    return layer
