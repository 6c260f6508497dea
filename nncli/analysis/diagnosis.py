"""Why a fit is no good, in plain words. A healthy run gets no note."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nncli.analysis.baselines import least_squares
from nncli.config.schema import Config, Stop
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
_SAMPLE = 2000  # training rows on which the network is examined


@dataclass(frozen=True)
class Case:
    config: Config
    network: Network
    weights: np.ndarray
    train: Rows
    history: dict[str, np.ndarray]
    metrics: dict[str, Any]
    sampled: bool

    @property
    def sample(self) -> Rows:
        every = 1 + len(self.train.x) // _SAMPLE
        return Rows(*(values[::every] for values in self.train))

    @property
    def is_linear(self) -> bool:
        return set(self.network.activations[:-1]) <= {"linear"}

    @property
    def part(self) -> str:
        """The rows to judge by: the most independent ones that there are."""
        return next(part for part in ("test", "validation", "train") if self.metrics[part])

    @property
    def score(self) -> str:
        if "accuracy" not in self.metrics["train"]:
            return "r2"
        return "balanced_accuracy" if self.config.class_weight else "accuracy"


def diagnose(case: Case) -> list[Note]:
    """Causes come first, and then what they have led to."""
    config = case.config
    if case.metrics["status"] == "diverged":
        return [_divergence(case)]
    if config.rule in ("hebb", "anti-hebb", "instar", "oja") or config.epochs == 0:
        return []  # they do not try to reduce the error, so it is no fault if they do not
    *hidden, y = layer_outputs(case.network, case.weights, case.sample.x)
    stall = _perceptron_stall(case) if config.rule == "perceptron" else _stall(case, y)
    explained = stall and stall.code in ("too-simple", "cycle", "not-separable")
    constant = None if explained else _constant_output(case, y)
    notes = [
        _unreachable_targets(case),
        *_idle_units(case, hidden, ailing=bool(stall or constant)),
        stall,
        constant,
        _overfitting(case),
        _against_constant(case) or _against_linear(case),
    ]
    return [note for note in notes if note]


def _try(*remedies: Any) -> str:
    """A sentence of advice, from those remedies that apply."""
    *others, last = (remedy for remedy in remedies if remedy)
    return f"Try {', '.join(others)}{' or ' * bool(others)}{last}."


def _less_restraint(config: Config) -> str | None:
    restraints = [key for key in ("decay", "forgetting", "jitter") if getattr(config, key)]
    return f"less {' and '.join(restraints)}" if restraints else None


def _divergence(case: Case) -> Note:
    config, limit = case.config, case.metrics["theory"].get("eta_limit")
    advice = _try("scaled inputs and targets", "some decay")
    if config.eta:
        smaller = min(config.eta / 10, limit / 4) if limit else config.eta / 10
        advice = _try(f"eta={smaller:.1g}", config.momentum and "less momentum", "scaled inputs")
    return Note("diverged", f"The error ran away by epoch {case.metrics['epochs']}. {advice}")


def _unreachable_targets(case: Case) -> Note | None:
    output, t = case.network.activations[-1], case.train.t
    low, high = _RANGES.get(output, (-np.inf, np.inf))
    beyond = np.maximum(np.maximum(low - t, t - high), 0)
    # Noise may carry a few targets a little way out, at no real cost to the fit.
    if beyond.max() <= 0.05 or np.square(beyond).mean() < 0.01 * t.var():
        return None
    scaled = getattr(case.config.dataset, "scale", None) == "standard"
    return Note(
        "targets-out-of-range",
        f"The {'scaled ' * scaled}targets run from {t.min():.3g} to {t.max():.3g}, but a "
        f"{output} output stays between {low} and {high}. "
        + _try("output=linear", scaled and "dataset.scale=none"),
    )


def _perceptron_stall(case: Case) -> Note | None:
    config, reason = case.config, case.metrics["stop_reason"]
    separable = case.metrics["theory"]["separable"]
    if reason == "cycle" and config.forgetting and separable is not False:
        return Note("cycle", "The perceptron forgets as fast as it learns. Try less forgetting.")
    if reason == "cycle" or (separable is False and reason != "target-reached"):
        what = "goes round in a cycle" if reason == "cycle" else "can never settle"
        binary = np.isin(case.sample.x, (0, 1)).all()
        middle = f"a middle layer such as association.kind={'minterms' if binary else 'random'}"
        return Note(
            "cycle" if reason == "cycle" else "not-separable",
            f"The perceptron {what}, because no plane separates these patterns. "
            + _try(
                "rule=backprop hidden=4",
                "a richer association layer" if config.association else middle,
            ),
        )
    if separable and reason == "epoch-limit" and not case.metrics["solved"]:
        return Note(
            "unfinished", "The epochs ran out, but the patterns are separable. Try more epochs."
        )
    return None


def _missed_goal(case: Case) -> bool:
    """A sample may be noisy, so nobody expects all of it to be fitted unless they say so."""
    stop = case.config.stop or Stop()
    has_goal = not case.sampled or stop.loss is not None or stop.accuracy is not None
    return (
        has_goal and case.metrics["solved"] is False and case.metrics["stop_reason"] != "patience"
    )


def _left_much_unlearnt(case: Case) -> bool:
    """Of a sample, that is only certain if a linear model has learnt clearly more."""
    metrics, score = case.metrics, case.score
    if metrics["solved"]:
        return False
    if not (linear := metrics["baselines"]["linear"]):
        return _as_constant(case, "train")
    return all(
        metrics[part]["mse"] > 1.25 * linear[part]["mse"]
        and metrics[part][score] < linear[part][score] - 0.05
        for part in ("train", case.part)
    )


def _as_constant(case: Case, part: str) -> bool:
    constant = case.metrics["baselines"]["constant"][part]["mse"]
    return bool(case.metrics[part]["mse"] > 0.95 * constant > 0)


def _as_least_squares(case: Case, y: np.ndarray) -> bool:
    x, t = case.sample[:2]
    line = least_squares(x, t, bool(case.config.bias))
    return bool(np.square(y - t).sum() <= 1.25 * np.square(line[0] + x @ line[1:] - t).sum())


def _stall(case: Case, y: np.ndarray) -> Note | None:
    """Stopping is not solving: say why a fit did not get as far as it should have."""
    if not (_missed_goal(case) or _left_much_unlearnt(case)):
        return None
    config, reason, loss = case.config, case.metrics["stop_reason"], case.metrics["train"]["loss"]
    epochs, losses = case.history["epoch"], case.history["train_loss"]
    restraint, lowest = _less_restraint(config), losses.min()
    if reason == "target-reached":
        return Note("unfinished", "It stopped with much still to learn. Try a stricter 'stop'.")
    if loss > 2 * lowest and any(event["kind"] == "prune" for event in case.metrics["events"]):
        return Note(
            "over-pruned",
            f"Pruning has raised the loss from {lowest:.3g} to {loss:.3g}. "
            + _try("a larger prune.weights", "a smaller prune.tolerance"),
        )
    if loss > 2 * lowest and config.eta and not restraint and reason == "epoch-limit":
        return Note(
            "unstable",
            f"The loss was down to {lowest:.3g} and has risen to {loss:.3g}: the steps overshoot. "
            + _try("a smaller eta", config.momentum and "less momentum"),
        )
    earlier = losses[np.searchsorted(epochs, 0.75 * epochs[-1], "right") - 1]
    if reason == "epoch-limit" and (len(losses) < 5 or loss < 0.98 * earlier):
        return Note(
            "unfinished",
            "The epochs ran out while it was still learning. "
            + _try("more epochs", *["a larger eta", "rule=bfgs"] * bool(config.eta)),
        )
    if case.is_linear and _as_least_squares(case, y):
        too_simple = Note(
            "too-simple",
            f"The loss has settled at {loss:.3g}, and a network without nonlinear hidden units "
            "can only draw straight lines. Try rule=backprop hidden=4 activation=sigmoid.",
        )
        return too_simple if _missed_goal(case) or not case.sampled else None
    return _rest(case)


def _rest(case: Case) -> Note:
    """The loss has stopped falling: before any learning, or after some."""
    config, loss = case.config, case.metrics["train"]["loss"]
    restraint = _less_restraint(config)
    never_left = _as_constant(case, "train") or loss > 0.9 * case.history["train_loss"][0]
    if case.metrics["stop_reason"] != "converged" and (never_left or case.is_linear):
        deep = len(case.network.hidden) > 1 and config.activation != "relu"
        return Note(
            "plateau",
            f"The loss is stuck near {loss:.3g}, where the slope is almost zero. "
            + _try(
                restraint,
                deep and "activation=relu",
                config.eta and "another eta",
                case.network.hidden and "another init.range",
                "rule=bfgs" if config.eta else "restarts=5",
            ),
        )
    return Note(
        "local-minimum",
        f"Training has come to rest at a loss of {loss:.3g} without solving the problem. "
        + _try(
            restraint,
            "restarts=5",
            "another seed",
            "a larger grow.max_hidden" if config.grow else "more hidden units",
        ),
    )


def _constant_output(case: Case, y: np.ndarray) -> Note | None:
    if not (y.std(axis=0) < 1e-3 * case.sample.t.std(axis=0)).all():
        return None
    config = case.config
    return Note(
        "constant-output",
        "The network gives the same output for every row. "
        + _try(
            _less_restraint(config),
            np.abs(case.sample.x).max() > 10 and "scaled inputs",
            config.eta and "another eta",
            "other starting weights",
        ),
    )


def _idle_units(case: Case, hidden: list[np.ndarray], ailing: bool) -> Iterator[Note]:
    """Some idle units are normal. They are named when the fit is poor, or nearly all are dead."""
    config, units = case.config, sum(case.network.hidden)
    dead = saturated = 0
    for activation, y in zip(case.network.activations, hidden, strict=False):
        if activation == "relu":
            dead += int((y.max(axis=0) <= 0).sum())
        elif activation in ("sigmoid", "tanh"):
            off_centre = np.abs(2 * y - 1 if activation == "sigmoid" else y)
            saturated += int(((off_centre > 0.98).mean(axis=0) > 0.95).sum())
    needless = case.metrics["solved"] or config.decay
    if dead > units * (0.25 if ailing else 1 if needless else 0.75):
        yield Note(
            "dead-units",
            f"{dead} of the {units} ReLU units are off for every row, and can learn no more. "
            + _try(config.eta and "a smaller eta", "activation=tanh"),
        )
    if ailing and saturated > units / 2:
        yield Note(
            "saturated-units",
            f"{saturated} of the {units} hidden units sit at their limits, where they have no "
            "slope to learn by. "
            + _try(
                np.abs(case.sample.x).max() > 10 and "scaled inputs",
                config.eta and "a smaller eta",
                (config.gain or 1) > 1 and "a smaller gain",
                "a smaller init.range",
                "a little decay",
            ),
        )


def _against_constant(case: Case) -> Note | None:
    part, ours = case.part, case.metrics[case.part]
    if not case.sampled or not _as_constant(case, part):
        return None
    # Hard answers, such as a perceptron's, have a poor squared error even when they are good.
    if case.score != "r2":
        chance = case.metrics["baselines"]["constant"][part]["balanced_accuracy"]
        if ours["balanced_accuracy"] > chance + min(0.1, 0.02 + ours["rows"] ** -0.5):
            return None
    return Note(
        "no-better-than-constant",
        f"On the {_rows(part)} the network does hardly better than always giving the same answer, "
        "or worse. Check that the inputs can tell the target.",
    )


def _against_linear(case: Case) -> Note | None:
    part, score, linear = case.part, case.score, case.metrics["baselines"]["linear"]
    if not linear or case.is_linear:
        return None
    ours, theirs = case.metrics[part], linear[part]
    doubt = 0.03 if theirs[score] >= 0.95 else 0  # near perfect, a draw says nothing
    if not (ours["mse"] >= theirs["mse"] and ours[score] <= theirs[score] - doubt):
        return None
    return Note(
        "no-better-than-linear",
        f"On the {_rows(part)} a linear model does at least as well ({score} {theirs[score]:.3f} "
        f"against {ours[score]:.3f}). Try hidden=0, which is simpler, or 'nncli compare'.",
    )


def _overfitting(case: Case) -> Note | None:
    """A wide gap, or a narrow one that opened as the held-out loss rose and the other fell."""
    part, score = case.part, case.score
    train, held = case.metrics["train"], case.metrics[part]
    if part == "train" or held["mse"] < 2 * train["mse"]:
        return None
    best = case.history[f"{part}_loss"].argmin()
    parted = (
        held["loss"] > 2 * case.history[f"{part}_loss"][best]
        and train["loss"] < case.history["train_loss"][best]
    )
    gap, luck = train[score] - held[score], 2 / held["rows"] * (score != "r2")
    if not (gap > 0.2 + luck or (parted and gap > 0.02 + 2 * luck)):
        return None
    config = case.config
    return Note(
        "overfitting",
        f"The network fits its training rows far better than the {_rows(part)} ({score} "
        f"{train[score]:.3f} against {held[score]:.3f}). "
        + _try(
            config.rule != "perceptron" and ("more decay" if config.decay else "some decay"),
            case.network.hidden and "fewer hidden units",
            case.sampled and not (config.stop or Stop()).patience and "stop.patience=20",
            "more rows",
        ),
    )


def _rows(part: str) -> str:
    return "training rows" if part == "train" else f"{part} rows"
