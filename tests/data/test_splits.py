from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nncli.data.load import load
from nncli.data.patterns import Form

CELLS = st.sampled_from(
    ["", "NA", "oops", "Tokyo", "PARIS", "0", "1", "-999", "1e30", "inf", "2,5", "1,234", "5%"]
)


@pytest.mark.parametrize("task", ["regression", "classification"])
@settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    changes=st.lists(st.tuples(st.integers(0, 11), st.integers(0, 4), CELLS), max_size=30),
    seed=st.integers(0, 20),
)
def test_changing_test_rows_never_changes_training(task, rows, table, changes, seed):
    rows = [[*row, "7" if at else "fixed"] for at, row in enumerate(rows)]
    keys = {"target": "y" if task == "regression" else "city", "seed": seed, "validation": 0.25}
    before = table(rows, **keys)
    for row, column, cell in changes:
        rows[1 + before.test[row]][column] = cell
    after = table(rows, **keys)

    assert after.left_out == before.left_out == {"fixed": "constant"}
    for cut in (lambda d: d.split(Form()), lambda d: d.fold(3, 1, Form())):
        old, new = cut(before), cut(after)
        assert new.encoding == old.encoding
        for a, b in ((old.train, new.train), (old.validation, new.validation)):
            np.testing.assert_array_equal(np.c_[a.x, a.t], np.c_[b.x, b.t])


def test_each_fold_scales_and_imputes_from_its_own_training_rows(rows, table):
    for row in rows[1::5]:
        row[0] = ""
    dataset, held = table(rows), []
    for index in range(4):
        fold = dataset.fold(4, index, Form())
        fitted, out = dataset.splitter.fold(dataset.train, 4, index)
        price, y = fold.encoding.inputs[0], fold.encoding.outputs[0]
        assert price.offset == price.fill == pytest.approx(np.nanmean(dataset.x[fitted, 0]))
        assert price.scale == pytest.approx(np.nanstd(dataset.x[fitted, 0]))
        assert y.offset == pytest.approx(dataset.t[fitted].mean())
        held += out.tolist()
    assert sorted(held) == dataset.train.tolist()


def test_a_category_that_a_fold_has_not_seen_breaks_nothing(rows, table):
    rows[1][1] = "Oslo"
    dataset = table(rows, test=0)
    folds = [dataset.fold(5, index, Form()) for index in range(5)]
    unit = folds[0].encoding.input_names.index("city=Oslo")
    assert sorted(fold.train.x[:, unit].sum() for fold in folds) == [0, 1, 1, 1, 1]
    assert not any(fold.test.x[:, unit].any() for fold in folds)


def test_a_fifth_is_held_out_unless_there_are_only_a_handful(rows, table):
    first, second = table(rows), table(rows, seed=1)
    assert len(first.test) == len(second.test) == 12
    assert first.test.tolist() != second.test.tolist()
    assert not len(table(rows[:12]).test)


@pytest.mark.parametrize("style", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%Y年%m月%d日"])
@pytest.mark.parametrize("step", [1, -1])
def test_rows_in_date_order_are_tested_on_the_latest(style, step, rows, table):
    days = [(date(2024, 1, 1) + timedelta(3 * n)).strftime(style) for n in range(60)][::step]
    dataset = table([[day, *row] for day, row in zip(["when", *days], rows, strict=True)])
    assert dataset.test.tolist() == sorted(range(60)[::step][48:])
    for index in range(3):
        fitted, held = dataset.splitter.fold(dataset.train, 3, index)
        assert (step * fitted).max() < (step * held).min()


def sides(dataset):
    """Every pair of sets of rows that must not share anything."""
    yield np.r_[dataset.train, dataset.validation], dataset.test
    yield dataset.train, dataset.validation
    yield from (dataset.splitter.fold(dataset.train, 3, index) for index in range(3))


def test_a_group_stays_on_one_side(rows, table):
    patients = ["patient", *(f"p{n % 12}" for n in range(60))]
    rows = [[*row, patient] for row, patient in zip(rows, patients, strict=True)]
    for kept, held in sides(table(rows, group="patient", validation=0.25)):
        assert len(held)
        assert not set(kept % 12) & set(held % 12)


def test_duplicate_rows_stay_on_one_side(rows, table):
    dataset = table(rows + rows[1:31], validation=0.25)
    assert sorted([*dataset.train, *dataset.validation, *dataset.test]) == list(range(90))
    for kept, held in sides(dataset):
        assert len(held)
        assert not set(kept % 60) & set(held % 60)


def test_lags_and_horizon_make_a_series_into_patterns(table):
    series = [["y"], *([n * n] for n in range(40))]
    split = table(series, lags=3, horizon=2, scale="none").split(Form())
    assert np.c_[split.train.x, split.train.t][0].tolist() == [4, 1, 0, 16]
    assert split.test.t.ravel().tolist() == [n * n for n in range(32, 40)]


def test_a_test_file_is_matched_by_name(rows, table, write):
    path = write([row[::-1] for row in rows[:11]], "held.csv")
    split = table(rows, test=path).split(Form())
    assert len(split.train) == 60
    np.testing.assert_array_equal(split.test.x, split.train.x[:10])


def test_a_proben1_file_states_its_outputs_and_its_split(table):
    stated = "bool_in=0 real_in=2 bool_out=3 real_out=0 "
    stated += "training_examples=20 validation_examples=11 test_examples=9"
    x = np.random.default_rng(0).random((40, 2))
    lines = [f"{a:.3f} {b:.3f} {['1 0 0', '0 1 0', '0 0 1'][n % 3]}" for n, (a, b) in enumerate(x)]
    dataset = table("\n".join(stated.split() + lines), target=None)
    assert (dataset.train.max(), dataset.validation.max(), dataset.test.min()) == (19, 30, 31)
    np.testing.assert_array_equal(dataset.split(Form()).train.t[:3], np.eye(3))


@pytest.mark.parametrize(
    "keys", [{}, {"target": "city", "validation": 0.2}, {"lags": 2}, {"group": "city"}]
)
def test_the_resolved_settings_load_the_same_dataset(keys, rows, table):
    dataset = table(rows, **keys)
    again = load(dataset.spec)
    assert (again.spec, again.digest) == (dataset.spec, dataset.digest)
    assert again.train.tolist() == dataset.train.tolist()


def test_months_as_a_spreadsheet_writes_them_are_dates(rows, table):
    months = [date(2010 + n // 12, 1 + n % 12, 1).strftime("%b-%y") for n in range(60)]
    dataset = table([[month, *row] for month, row in zip(["month", *months], rows, strict=True)])
    assert dataset.test.tolist() == list(range(48, 60))


def test_lags_follow_the_dates_however_the_rows_are_sorted(table):
    days = np.random.default_rng(0).permutation(40).tolist()
    series = [["day", "y"], *([str(date(2024, 1, 1) + timedelta(n)), n * n] for n in days)]
    train = table(series, lags=1, scale="none").split(Form()).train
    assert np.array_equal(np.sqrt(train.t), np.sqrt(train.x) + 1)


def test_consecutive_ages_are_no_row_numbers(table):
    rows = [["age", "n", "other", "y"], *([20 + n, 1 + n, n * 7 % 11, n / 3] for n in range(50))]
    assert table(rows).left_out == {"n": "row number"}
