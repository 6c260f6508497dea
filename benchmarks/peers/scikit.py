"""scikit-learn: its MLP by Adam or L-BFGS, a grid search over it, and its online linear models."""

import bisect
import functools
import time
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn
from sklearn.linear_model import Perceptron, SGDRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from threadpoolctl import threadpool_limits

from benchmarks.work import CORES, Result, Work


def version() -> str:
    return sklearn.__version__


def run(work: Work) -> Result:
    with warnings.catch_warnings(action="ignore"):  # that it has not converged
        if work.folds:
            return _grid_search(work)
        if work.rule in ("delta", "perceptron"):
            return _linear(work)
        with threadpool_limits(work.threads):
            return _mlp(replace(work, epochs=_iterations_to_goal(work)) if work.goal else work)


def _seconds_to_fit(model: Any, x: np.ndarray, y: np.ndarray) -> float:
    began = time.perf_counter()
    model.fit(x, y)
    return time.perf_counter() - began


def _settings(work: Work) -> dict[str, Any]:
    adam = {"solver": "adam", "batch_size": work.batch, "learning_rate_init": work.eta}
    return (adam if work.rule == "adam" else {"solver": "lbfgs"}) | {
        "activation": "logistic" if work.activation == "sigmoid" else work.activation,
        "alpha": work.decay or 0,
        "max_iter": work.epochs,
        "tol": 0,
    }


def _mlp(work: Work) -> Result:
    x, labels, start = work.x.astype(work.precision), work.labels, work.start(*work.fits[0])
    model = MLPClassifier(work.hidden, warm_start=True, random_state=0, **_settings(work))
    one_of_each = np.unique(labels, return_index=True)[1]
    model.fit(x[one_of_each], labels[one_of_each])  # only a fitted model takes starting weights
    model.intercepts_ = [layer[0].astype(x.dtype) for layer in start]
    model.coefs_ = [layer[1:].astype(x.dtype) for layer in start]
    seconds = _seconds_to_fit(model, x, labels)
    fitted = [np.vstack(pair) for pair in zip(model.intercepts_, model.coefs_, strict=True)]
    return work.result(seconds, [fitted])


@functools.cache
def _iterations_to_goal(work: Work) -> int:
    """It cannot stop at a loss, so the fewest iterations that get there are found beforehand."""

    def reaches(count: int) -> bool:
        return _mlp(replace(work, epochs=count)).error <= (work.goal or 0)

    return bisect.bisect_left(range(work.epochs), True, lo=1, key=reaches)


def _grid_search(work: Work) -> Result:
    grid = {"hidden_layer_sizes": work.hidden, "random_state": range(work.seeds)}
    search = GridSearchCV(
        MLPRegressor(**_settings(work)),
        grid,
        cv=KFold(work.folds, shuffle=True, random_state=0),
        scoring="neg_mean_squared_error",
        n_jobs=CORES,
    )
    seconds = _seconds_to_fit(search, work.x, work.labels)
    errors = -search.cv_results_["mean_test_score"].reshape(-1, work.seeds)
    return Result(seconds, errors.mean(axis=1).min())


def _linear(work: Work) -> Result:
    settings = {"eta0": work.eta, "max_iter": work.epochs, "shuffle": work.shuffle, "tol": None}
    if work.rule == "perceptron":
        model = Perceptron(**settings)
        seconds = _seconds_to_fit(model, work.x, work.labels)
        return Result(seconds, 1 - model.score(work.x, work.labels))
    model = SGDRegressor(penalty=None, learning_rate="constant", random_state=0, **settings)
    seconds = _seconds_to_fit(model, work.x, work.labels)
    return work.result(seconds, [[np.append(model.intercept_, model.coef_)[:, None]]])
