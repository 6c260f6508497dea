import numpy as np
import pytest
from scipy import ndimage

from nncli.config.schema import Builtin, Inline
from nncli.data.builtin.catalogue import CATALOGUE
from nncli.data.load import load
from nncli.data.patterns import Form
from nncli.messages import UserError


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_builtin_loads_again_from_its_resolved_settings(name):
    dataset = load(Builtin(name=name), needs_targets=name != "cloud")
    assert np.isfinite(dataset.split(Form()).train.x).all()
    assert load(dataset.spec, needs_targets=name != "cloud").digest == dataset.digest


@pytest.mark.parametrize(
    ("spec", "truth"),
    [
        (Builtin(name="xor"), lambda a, b: a != b),
        (Builtin(name="and"), lambda a, b: a and b),
        (Builtin(name="or"), lambda a, b: a or b),
        (Builtin(name="nand"), lambda a, b: not (a and b)),
        (Builtin(name="boolean", table=0b0100), lambda a, b: a and not b),
        (Builtin(name="boolean", table=0), lambda a, b: 0),
        (Builtin(name="parity", bits=4), lambda *bits: sum(bits) % 2),
    ],
)
def test_truth_tables(spec, truth):
    patterns = load(spec).split(Form()).train
    assert len(np.unique(patterns.x, axis=0)) == 2 ** patterns.x.shape[1]
    assert patterns.t.ravel().tolist() == [truth(*row) for row in patterns.x]


def test_the_sine_is_tested_on_its_true_curve():
    split = load(Builtin(name="sine", noise=0.1, points=500)).split(Form())
    train, test = (p.t - 0.5 - 0.4 * np.sin(2 * np.pi * p.x) for p in (split.train, split.test))
    assert train.std() == pytest.approx(0.1, rel=0.1)
    assert abs(test).max() < 1e-12


def test_connectedness_agrees_with_counting_the_pieces():
    dataset = load(Builtin(name="connectedness"))
    pieces = [ndimage.label(row.reshape(dataset.image_shape))[1] for row in dataset.x]
    assert dataset.t.ravel().tolist() == [count == 1 for count in pieces]


@pytest.mark.parametrize(
    ("targets", "task"),
    [
        ([0, 0, 0], "classification"),
        (["a", "b", "a"], "classification"),
        ([0.1, 2, 3], "regression"),
    ],
)
def test_inline_patterns_are_used_raw_and_whole(targets, task):
    dataset = load(Inline(inputs=[[0, 10], [5, 20], [9, 30]], targets=targets))
    assert dataset.task == task
    assert dataset.split(Form()).train.x.tolist() == [[0, 10], [5, 20], [9, 30]]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (Builtin(name="spiral"), "Did you mean 'spirals'"),
        (Builtin(name="xor", noise=0.1), "no setting 'noise'"),
        (Builtin(name="parity", bits=64), "from 1 to 20"),
        (Builtin(name="boolean", table=16), "below 2"),
        (Builtin(name="ridge", points=10**6, size=2000), "limit"),
        (Builtin(name="cloud"), "no targets"),
        (Inline(inputs=[[0, 1], [1]], targets=[0, 1]), "Row 2 of 'inputs'"),
        (Inline(inputs=[0, 1], targets=[0]), "2 rows of inputs but 1"),
    ],
)
def test_refusals(spec, message):
    with pytest.raises(UserError, match=message):
        load(spec)
