import numpy as np
import pandas as pd
import pytest

import nncli
from nncli.store import runs

SINE = {"rule": "bfgs", "epochs": 200, "dataset": "sine"}


def compare(config, **options):
    return nncli.compare(config, plots=False, **options)


@pytest.mark.parametrize(
    "config",
    [
        {"rule": "backprop", "epochs": 300, "momentum": 0.5, "dataset": "sine"},
        {"rule": "backprop", "stop": {"loss": 0.01}, "restarts": 3, "dataset": "xor"},
        {"rule": "adam", "batch": 4, "epochs": 50, "jitter": {"inputs": 0.1}, "dataset": "sine"},
        SINE,
        SINE | {"decay": "auto"},
    ],
)
def test_a_trial_has_the_bits_of_the_same_seed_in_train(config):
    one, two = (compare(config, hidden=[2, 5], seeds=17, by="train", jobs=n) for n in (1, 2))
    assert (one.folder / "trials.csv").read_text() == (two.folder / "trials.csv").read_text()
    for row in runs.read_rows(one.folder / "trials.csv")[::11]:
        alone = nncli.train(config, hidden=int(row["hidden"]), seed=int(row["seed"]), plots=False)
        assert float(row["objective"]) == alone.metrics["objective"]
        assert int(row["epochs"]) == alone.metrics["epochs"]


def test_the_recommendation_is_the_smallest_within_one_standard_error():
    run = compare(SINE, hidden="1..6,12")
    trials = pd.read_csv(run.folder / "trials.csv")
    folds = trials.groupby(["hidden", "fold"])["heldout_loss"].mean().groupby("hidden")
    mean, error = folds.mean(), folds.sem()
    assert [c["score"]["mean"] for c in run.metrics["candidates"]] == pytest.approx(list(mean))
    assert [c["score"]["se"] for c in run.metrics["candidates"]] == pytest.approx(list(error))
    smallest = mean.index[mean <= mean.min() + error[mean.idxmin()]][0]
    assert run.metrics["best"]["settings"] == {"hidden": [smallest]}
    assert 2 <= smallest <= 6
    best = runs.read_metrics(run.folder / "best")
    assert (best["train"]["rows"], best["test"]) == (21, run.metrics["best"]["test"])
    assert not [column for column in trials if "test" in column]


def test_a_truth_table_takes_the_smallest_network_that_half_the_seeds_solve():
    metrics = compare({"dataset": "xor", "momentum": 0.9}, hidden=[8, 1, 3]).metrics
    assert metrics["by"] == "train"
    assert metrics["candidates"][1]["solved"] == 0
    assert metrics["best"]["settings"] == {"hidden": [3]}
    assert metrics["best"]["train"]["accuracy"] == 1


def test_a_metric_where_higher_is_better(table):
    more = {"target": "kind", "decay": 0.01, "seeds": 2}
    metrics = compare(table, hidden="0,8", metric="accuracy", **more).metrics
    assert metrics["best"]["settings"] == {"hidden": [8]}


def test_test_rows_play_no_part_in_the_choice(table):
    frame, tables = pd.read_csv(table), []
    for factor in (1, -1000):
        frame[100:].assign(size=frame["size"] * factor).to_csv("test.csv", index=False)
        run = compare(table, target="size", hidden="1,2", seeds=2, **{"dataset.test": "test.csv"})
        tables.append([(run.folder / f).read_text() for f in ("trials.csv", "best/model.json")])
    assert tables[0] == tables[1]


def test_all_candidates_get_the_same_rows(table):
    vary = {"rule": "adam,bfgs"}  # only Adam needs validation rows
    run = compare(table, target="size", hidden=2, vary=vary, seeds=1, epochs=20)
    assert pd.read_csv(run.folder / "trials.csv")["validation_loss"].notna().all()


def test_a_diverging_candidate_is_the_worst_and_ends_nothing():
    config = {"rule": "delta", "epochs": 200, "dataset": "line"}
    metrics = compare(config, vary={"eta": "9,0.1"}).metrics
    assert [each["diverged"] for each in metrics["candidates"]] == [50, 0]
    assert (metrics["status"], metrics["best"]["settings"]) == ("finished", {"eta": 0.1})
    hopeless = compare(config, vary={"eta": [9, 20]}).metrics
    assert (hopeless["status"], hopeless["best"]) == ("diverged", None)


@pytest.mark.parametrize("by", ["aic", "bic", "nic"])
def test_a_criterion_that_is_not_valid_never_picks(by):
    metrics = compare(SINE, hidden="1,2,30", by=by, decay=1e-5).metrics
    assert metrics["candidates"][2]["score"]["mean"] is None
    assert metrics["best"]["settings"]["hidden"] in ([1], [2])


def test_the_saved_config_repeats_the_comparison():
    first = compare(SINE, hidden="0,2,3x2", vary={"dataset.noise": "0,0.1"}, folds=3, seed=7)
    second = compare(first.folder / "config.yaml")
    trials = pd.read_csv(first.folder / "trials.csv")
    assert trials.equals(pd.read_csv(second.folder / "trials.csv"))
    assert list(trials["hidden"].unique()) == ["0", "2", "3x2"]
    assert np.array_equal(trials["seed"].unique(), range(7, 12))
    assert len(trials) == 3 * 2 * 3 * 5


def test_with_nothing_to_vary_it_climbs_a_ladder_of_sizes():
    assert len(compare(SINE, seeds=1).metrics["candidates"]) == 8


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"hidden": "2,many"}, "not a hidden size"),
        ({"hidden": "5..2"}, "Write 2..5"),
        ({"hidden": "1..999999999"}, "the limit is 200,000"),
        ({"seeds": 10**8}, "the limit is 200,000"),
        ({"vary": {"etta": "1,2"}}, "Did you mean 'eta'"),
        ({"vary": {"decay": "1,-2"}}, "decay=-2"),
        ({"vary": {"seed": "1,2"}}, "--seeds"),
        ({"metric": "auc"}, "no auc for this data"),
        ({"folds": 50}, "from 2 to 21"),
        ({"folds": 3, "by": "train"}, "folds belong to cross-validation"),
        ({"hidden": "20,30", "by": "nic"}, "not valid for any candidate"),
    ],
)
def test_a_refusal_makes_no_folder(tmp_path, options, words):
    with pytest.raises(nncli.UserError, match=words):
        compare(SINE, **options)
    assert not (tmp_path / "runs").exists()


def test_a_varied_limit_is_not_mixed_up_with_the_epochs_taken():
    run = compare({"dataset": "xor", "stop": {"accuracy": 1}}, vary={"epochs": "10,9000"})
    trials = pd.read_csv(run.folder / "trials.csv")
    assert list(trials["epoch_limit"].unique()) == [10, 9000]
    assert trials["epochs"].max() < 9000


def test_the_defaults_that_the_candidates_share_are_told():
    told = compare(
        {"dataset": "xor", "epochs": 5}, hidden="0,2", vary={"rule": "adam,backprop"}
    ).metrics["choices"][-1]
    assert "activation=sigmoid" in told
    assert "eta=" not in told
