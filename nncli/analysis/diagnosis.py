"""Why a fit is no good, in plain words. A healthy run gets no note."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nncli.config.schema import Config
from nncli.messages import Note
from nncli.network.lesson import Rows
from nncli.network.network import Network
from nncli.network.response import layer_outputs

_RANGES = {
    "sigmoid": (0, 1),
    "softmax": (0, 1),
    "step": (0, 1),
    "tanh": (-1, 1),
    "relu": (0, np.inf),
}
_SAMPLE = 2000  # rows on which the hidden units are examined


@dataclass(frozen=True)
class Case:
    config: Config
    network: Network
    weights: np.ndarray
    train: Rows
    history: dict[str, np.ndarray]
    metrics: dict[str, Any]
    sampled: bool


def diagnose(case: Case) -> list[Note]:
    config = case.config
    if case.metrics["status"] == "diverged":
        return [_divergence(case)]
    if config.rule in ("hebb", "anti-hebb", "instar", "oja") or config.epochs == 0:
        return []  # they do not try to reduce the error, so it is no fault if they do not
    layers = layer_outputs(
        case.network, case.weights, case.train.x[:: 1 + len(case.train.x) // _SAMPLE]
    )
    symptoms = [*_stalled(case), *_constant_output(case, layers[-1]), *_against_baselines(case)]
    causes = [*_unreachable_targets(case), *_idle_units(case, layers[:-1], ailing=bool(symptoms))]
    return causes + symptoms + list(_overfitting(case))


def _divergence(case: Case) -> Note:
    config, limit = case.config, case.metrics["theory"].get("eta_limit")
    advice = "Scale the inputs and targets, or add decay."
    if config.eta:
        smaller = min(config.eta / 10, limit / 4) if limit else config.eta / 10
        advice = (
            f"Try eta={smaller:.1g}{', less momentum' * bool(config.momentum)}, or scaled inputs."
        )
    return Note("diverged", f"The error ran away by epoch {case.metrics['epochs']}. {advice}")


def _unreachable_targets(case: Case) -> Iterator[Note]:
    output, t = case.network.activations[-1], case.train.t
    low, high = _RANGES.get(output, (-np.inf, np.inf))
    if t.min() < low - 0.05 or t.max() > high + 0.05:
        scaled = getattr(case.config.dataset, "scale", None) == "standard"
        yield Note(
            "targets-out-of-range",
            f"The {'scaled ' * scaled}targets run from {t.min():.3g} to {t.max():.3g}, but a "
            f"{output} output stays between {low} and {high}. "
            f"Try output=linear{' or dataset.scale=none' * scaled}.",
        )


def _stalled(case: Case) -> Iterator[Note]:
    """Stopping is not solving: say why a fit that had a goal did not get there."""
    config, metrics, reason = case.config, case.metrics, case.metrics["stop_reason"]
    if config.rule == "perceptron" and (
        reason == "cycle" or metrics["theory"]["separable"] is False
    ):
        what = "goes round in a cycle" if reason == "cycle" else "can never settle"
        yield Note(
            "cycle" if reason == "cycle" else "not-separable",
            f"The perceptron {what}, because no plane separates these patterns. Try rule=backprop "
            "hidden=4, or a middle layer such as 'association={kind: minterms}'.",
        )
        return
    epochs, losses = case.history["epoch"], case.history["train_loss"]
    earlier = losses[np.searchsorted(epochs, 0.75 * epochs[-1], "right") - 1]
    flat = reason == "converged" or (len(losses) > 4 and losses[-1] > 0.98 * earlier)
    unlearnt = metrics["train"]["mse"] > 0.9 * metrics["baselines"]["constant"]["train"]["mse"]
    has_goal = not case.sampled or bool(
        config.stop and (config.stop.loss is not None or config.stop.accuracy)
    )
    if metrics["solved"] or not (unlearnt or (has_goal and metrics["solved"] is False)):
        return
    loss = f"{metrics['train']['loss']:.3g}"
    if flat and set(case.network.activations[:-1]) <= {"linear"} and config.rule != "perceptron":
        yield Note(
            "too-simple",
            f"The loss has settled at {loss}, and a network without nonlinear hidden units can "
            "only draw straight lines. Try rule=backprop hidden=4 activation=sigmoid.",
        )
    elif flat and unlearnt and reason == "epoch-limit":
        yield Note(
            "plateau",
            f"The loss is stuck near {loss}, where the slope is almost zero. Try another eta, "
            "momentum=0.9, a wider init.range, activation=relu in a deep network, or rule=bfgs.",
        )
    elif (
        flat and reason in ("converged", "epoch-limit") and has_goal and config.rule != "perceptron"
    ):
        yield Note(
            "local-minimum",
            f"Training has come to rest at a loss of {loss} without solving the problem. "
            "Try restarts=5, another seed, or more hidden units.",
        )
    elif reason == "epoch-limit":
        faster = (
            "" if config.rule in ("perceptron", "bfgs", "lm") else ", a larger eta or rule=bfgs"
        )
        yield Note(
            "unfinished",
            f"The epochs ran out while it was still learning. Try more epochs{faster}.",
        )


def _constant_output(case: Case, y: np.ndarray) -> Iterator[Note]:
    if (y.std(axis=0) < 1e-3 * case.train.t.std(axis=0)).all():
        yield Note(
            "constant-output",
            "The network gives the same output for every row. Scale the inputs, or try a smaller "
            "eta, less decay or random starting weights.",
        )


def _idle_units(case: Case, hidden: list[np.ndarray], ailing: bool) -> Iterator[Note]:
    """Some idle units are normal. They are named when most are, or when the fit is poor."""
    dead = saturated = 0
    for activation, y in zip(case.network.activations, hidden, strict=False):
        if activation == "relu":
            dead += int((y.max(axis=0) <= 0).sum())
        elif activation in ("sigmoid", "tanh"):
            off_centre = np.abs(2 * y - 1 if activation == "sigmoid" else y)
            saturated += int(((off_centre > 0.98).mean(axis=0) > 0.95).sum())
    units = sum(case.network.hidden)
    if dead > units * (0.25 if ailing else 0.75):
        yield Note(
            "dead-units",
            f"{dead} of the {units} ReLU units are off for every row, and can learn no more. "
            "Try a smaller eta, or activation=tanh.",
        )
    if ailing and saturated > units / 2:
        yield Note(
            "saturated-units",
            f"{saturated} of the {units} hidden units sit at their limits, where they have no "
            "slope to learn by. Scale the inputs, or try a smaller eta, gain or init.range.",
        )


def _judged(metrics: dict[str, Any]) -> tuple[str, str]:
    """The rows and the score by which to judge: the most independent ones that there are."""
    part = next(part for part in ("test", "validation", "train") if metrics[part])
    return part, "accuracy" if "accuracy" in metrics[part] else "r2"


def _against_baselines(case: Case) -> Iterator[Note]:
    part, score = _judged(case.metrics)
    ours, linear = case.metrics[part], case.metrics["baselines"]["linear"]
    constant = case.metrics["baselines"]["constant"][part]
    if not case.sampled or ours[score] >= 0.999:
        return
    # Hard answers, such as a perceptron's, have a poor squared error even when they are good.
    if ours["mse"] >= 0.98 * constant["mse"] and (
        score == "r2" or ours[score] <= constant[score] + 0.02
    ):
        yield Note(
            "no-better-than-constant",
            f"On the {part} rows the network does no better than always giving the same answer. "
            "Check that the inputs can tell the target, or try more data.",
        )
    elif linear and case.network.hidden and ours["mse"] >= linear[part]["mse"]:
        theirs = linear[part][score]
        if ours[score] <= theirs - 0.03 * (theirs >= 0.95):  # near perfect, a draw says nothing
            yield Note(
                "no-better-than-linear",
                f"On the {part} rows a linear model does as well ({score} {theirs:.3f} against "
                f"{ours[score]:.3f}). Try hidden=0, which is simpler, or 'nncli compare'.",
            )


def _overfitting(case: Case) -> Iterator[Note]:
    part, score = _judged(case.metrics)
    train, held = case.metrics["train"], case.metrics[part]
    if part == "train" or not case.network.hidden or held["mse"] < 2 * train["mse"]:
        return
    gap, lowest = train[score] - held[score], case.history[f"{part}_loss"].min()
    chance = 2 / held["rows"] * (score == "accuracy")
    if gap > 0.2 + chance or (gap > 0.01 + 2 * chance and held["loss"] > 2 * lowest):
        yield Note(
            "overfitting",
            f"The network fits its training rows far better than the {part} rows ({score} "
            f"{train[score]:.3f} against {held[score]:.3f}). Try decay, fewer hidden units, or "
            "stop.patience with validation rows.",
        )
