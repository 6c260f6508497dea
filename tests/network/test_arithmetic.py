"""The matrix product and exp, called directly."""

import itertools

import numpy as np

from nncli.network.activations import exp
from nncli.network.jit import Kernel
from nncli.network.product import LANES, Matrix, product, transposed, zeros
from nncli.network.simd import length, load, pointer, store
from nncli.network.workspace import buffer


@Kernel
def multiply(out, a, b, m, k, n, lanes, turned, add):
    result = Matrix(pointer(out, 0), n * lanes, lanes)
    left = Matrix(pointer(a, 0), (m if turned else k) * lanes, lanes)
    start, right = result if add else zeros(result), Matrix(pointer(b, 0), n * lanes, lanes)
    product(result, start, transposed(left) if turned else left, right, m, k, n, lanes)


@Kernel
def exponentiate(values):
    start = pointer(values, 0)
    for k in range(0, len(values), length(load(start, 0))):
        store(start, k, exp(load(start, k)))


def call(kernel, name, *arguments):
    kernel.variant(name, arguments[0].dtype, arguments)(*arguments)


def padded(values):
    room = buffer(values.size, values.dtype)
    room[:] = values.ravel()
    return room


def test_product_matches_matmul_on_awkward_shapes_and_writes_nowhere_else():
    rng = np.random.default_rng(0)
    shapes = itertools.product((1, 2, 5, 7, 13), (1, 2, 9), (1, 3, 4, 8, 15, 17, 33, 70))
    for (m, k, n), lanes, turned, add in itertools.product(
        shapes, (1, LANES), *[(False, True)] * 2
    ):
        a, b, start = (rng.normal(size=(*shape, lanes)) for shape in ((m, k), (k, n), (m, n)))
        out = padded(np.append(start, np.full(64, 7.0)))
        left = padded(a.swapaxes(0, 1) if turned else a)
        call(multiply, "a test of product", out, left, padded(b), m, k, n, lanes, turned, add)
        expected = add * start + np.einsum("ipl,pjl->ijl", a, b)
        assert np.abs(out[:-64] - expected.ravel()).max() < 1e-13, (m, k, n, lanes, turned, add)
        assert (out[-64:] == 7).all()


def test_exp_is_right_to_a_few_ulp():
    for precision, reach in ((np.float64, 708), (np.float32, 87)):
        special = [-np.inf, -1e4, 0, 1e4, np.inf, np.nan]
        x = np.append(np.linspace(-reach, reach, 50_001), special).astype(precision)
        call(exponentiate, "a test of exp", y := padded(x))
        expected = np.exp(x[:-6].astype(np.longdouble)).astype(precision)
        np.testing.assert_array_max_ulp(y[:-6], expected, maxulp=4)
        np.testing.assert_array_equal(y[-6:], [0, 0, 1, np.inf, np.inf, np.nan])
