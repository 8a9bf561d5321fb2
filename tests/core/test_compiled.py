"""Compiled formulas and products against NumPy, at sizes that do not fill their vectors."""

import math

import numpy as np
import pytest

import conjugant
from conjugant.arrays import Array, Column, Mask, dot, fused, largest, matmul, total

RNG = np.random.default_rng(0)
SPECIAL = np.array([0.0, -0.0, 1, -1, 2.5, 5e-324, 1e-310, 1e308, -1e308, np.inf, -np.inf, np.nan])


@fused
def tanh(values: Array):
    return np.tanh(values)


@pytest.mark.parametrize(
    ("ours", "theirs", "values"),
    [
        (conjugant.exp, np.exp, RNG.uniform(-750, 712, 50_000)),
        (conjugant.exp, np.exp, RNG.normal(size=50_000)),
        (conjugant.log, np.log, np.exp(RNG.uniform(-744, 709, 50_000))),
        (conjugant.log, np.log, 1 + RNG.normal(size=50_000) / 9),
        (lambda x: tanh(x[None])[0], np.tanh, RNG.normal(size=50_000) * 8),
        (lambda x: tanh(x[None])[0], np.tanh, np.exp(RNG.uniform(-300, 0, 50_000))),
    ],
)
def test_elementary_functions_are_within_four_units_in_the_last_place(ours, theirs, values):
    with np.errstate(all="ignore"):
        np.testing.assert_array_max_ulp(ours(values), theirs(values), 4)
        np.testing.assert_allclose(ours(SPECIAL), theirs(SPECIAL), rtol=1e-15)


def test_exp_and_log_take_what_numpy_takes():
    assert conjugant.exp(0).shape == ()
    assert conjugant.log(np.empty((0, 3))).shape == (0, 3)
    turned = np.arange(1, 7).reshape(2, 3).T
    np.testing.assert_allclose(conjugant.log(turned), np.log(turned), rtol=1e-15)


def test_arithmetic_has_numpys_own_bits():
    def formula(x: Array, y: Array):
        chosen = np.where((x < y) | ~(x != y) & (y >= 1), x / y, -np.sqrt(abs(y)))
        extremes = np.maximum(x, y), np.minimum(x, y), np.fmax(x, y), np.fmin(x, y)
        return x * y + 3 - np.square(y), chosen, np.sign(x) * (x <= y) + np.isinf(y), *extremes

    pairs = np.array(np.meshgrid(SPECIAL, SPECIAL))
    for x, y in (pairs, RNG.normal(size=(2, 3, 37))):
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(fused(formula)(x, y), formula(x, y))


@pytest.mark.parametrize("length", [1, 15, 16, 17, 100])
def test_a_formula_may_use_its_own_reductions_and_shared_rows(length):
    @fused
    def formula(rows: Array, shared: Array, scale: Column, marks: Mask):
        spread = rows - largest(rows)
        return np.where(marks, spread * total(spread * shared), scale), total(rows) > scale

    rows, shared = RNG.normal(size=(3, length)) - 9, RNG.normal(size=length)
    marks, spread = np.array([[True], [False], [True]]), rows - rows.max(1, keepdims=True)
    found, above = formula(rows, shared, np.array([-9.0 * length]), marks)
    wanted = np.where(marks, spread * (spread @ shared)[:, None], -9 * length)
    np.testing.assert_allclose(found, wanted, rtol=1e-12)
    assert above.tolist() == (rows.sum(1, keepdims=True) > -9 * length).tolist()
    with pytest.raises(ValueError, match="cannot combine"):
        formula(rows, np.ones(4 * length), np.ones(1), marks)


def test_a_formula_cannot_branch_or_read_strided_arrays():
    with pytest.raises(TypeError, match=r"np\.where"):
        fused(lambda x: x if x > 0 else -x)(np.ones((1, 1)))
    with pytest.raises(TypeError, match="contiguous"):
        tanh(np.ones((4, 4))[:, ::2])


@pytest.mark.parametrize("shape", [(1, 1), (3, 31), (2, 3, 50), (2, 0), (33,)])
def test_dot_and_total_keep_runs_apart(shape):
    left, right = RNG.normal(size=(2, *shape))
    kept = shape[:1] + (1,) * (len(shape) - 1) if shape[1:] else (1,)

    def exact(values):
        return np.reshape([math.fsum(row.flat) for row in np.atleast_2d(values)], kept)

    np.testing.assert_allclose(dot(left, right), exact(left * right), atol=1e-13, strict=True)
    np.testing.assert_allclose(total(left), exact(left), atol=1e-13, strict=True)
    assert total(left > 0).tolist() == exact(left > 0).tolist()
    flipped, shared = left[..., ::-1], np.broadcast_to(right[0], shape)
    np.testing.assert_allclose(dot(flipped, shared), exact(flipped * shared), atol=1e-13)
    np.testing.assert_allclose(dot(left, right[0]), exact(left * shared), atol=1e-13)


@pytest.mark.parametrize("shape", [(1, 1, 1), (15, 7, 33), (23, 40, 31), (8, 3, 64)])
def test_matmul(shape):
    left, right = RNG.normal(size=(3, *shape[:2])), RNG.normal(size=(3, *shape[1:]))
    np.testing.assert_allclose(matmul(left, right), left @ right, atol=1e-13)
    assert np.array_equal(matmul(left[1], right[1]), matmul(left, right)[1])
    with pytest.raises(ValueError, match="cannot multiply"):
        matmul(left, right[:2])
