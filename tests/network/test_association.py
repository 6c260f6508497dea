import itertools

import numpy as np
import pytest

from nncli.config.schema import Association
from nncli.messages import UserError
from nncli.network.association import association_layers

BITS = np.array(list(itertools.product((0.0, 1.0), repeat=4)))


def features(**settings):
    y = BITS
    for activation, matrix in association_layers(Association(**settings), BITS, None, 0):
        u = matrix[0] + y @ matrix[1:]
        y = u if activation == "linear" else 1.0 * (u >= 0)
    return y


def test_each_minterm_fires_for_one_pattern():
    np.testing.assert_array_equal(features(kind="minterms"), np.eye(16))


def test_masks_are_the_products_of_inputs_up_to_their_order():
    pairs = [BITS[:, i] * BITS[:, j] for i, j in itertools.combinations(range(4), 2)]
    np.testing.assert_array_equal(features(kind="masks", order=2), np.column_stack([BITS, *pairs]))


@pytest.mark.parametrize(
    ("symmetry", "moved", "orbits"),
    [("permutation", [1, 0, 2, 3], 4), ("cyclic", [1, 2, 3, 0], 5), ("mirror", [3, 2, 1, 0], 9)],
)
def test_tied_masks_do_not_see_the_symmetry(symmetry, moved, orbits):
    y = features(kind="masks", symmetry=symmetry)
    assert y.shape[1] == orbits
    np.testing.assert_array_equal(y[(BITS[:, moved] @ [8, 4, 2, 1]).astype(int)], y)


def test_random_units_see_only_a_window_and_follow_the_seed():
    x = np.random.default_rng(0).integers(0, 2, (20, 35)).astype(float)
    spec = Association(kind="random", units=30, diameter=3)
    one, same, other = (association_layers(spec, x, (5, 7), seed)[0][1] for seed in (1, 1, 2))
    np.testing.assert_array_equal(one, same)
    assert not np.array_equal(one, other)
    for unit in one[1:].T:
        assert np.ptp(np.argwhere(unit.reshape(5, 7)), axis=0).tolist() == [2, 2]


@pytest.mark.parametrize(
    ("x", "words"), [(BITS / 2, "only 0 and 1"), (np.zeros((2, 40)), "the limit is")]
)
def test_layers_that_cannot_be_built_are_refused(x, words):
    with pytest.raises(UserError, match=words):
        association_layers(Association(kind="minterms"), x, None, 0)
