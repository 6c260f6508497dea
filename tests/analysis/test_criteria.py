import numpy as np
import pytest

import nncli


@pytest.fixture
def logistic():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20_000, 4))
    y = rng.random(20_000) < 1 / (1 + np.exp(-(0.3 + x @ [1, -0.5, 0.2, 0])))
    run = nncli.train((x, y.astype(int)), hidden=0, decay=0, plots=False, **{"dataset.test": 0})
    p = run.predict(x, type="raw")
    return run.metrics, np.log(np.where(y, p, 1 - p)).sum()


def test_the_trace_in_nic_tends_to_the_parameter_count(logistic):
    metrics, _ = logistic
    trace = (metrics["criteria"]["nic"] - metrics["train"]["loss"]) * 20_000
    assert trace == pytest.approx(5, abs=0.1)


def test_aic_and_bic_follow_from_the_likelihood(logistic):
    metrics, log_likelihood = logistic
    assert metrics["criteria"]["aic"] == pytest.approx(-2 * log_likelihood + 2 * 5)
    assert metrics["criteria"]["bic"] == pytest.approx(-2 * log_likelihood + 5 * np.log(20_000))


def test_with_too_few_rows_no_criterion_is_valid():
    run = nncli.train({"dataset": "sine", "rule": "bfgs", "hidden": 10}, plots=False)
    assert run.metrics["criteria"] == {"aic": None, "bic": None, "nic": None}
