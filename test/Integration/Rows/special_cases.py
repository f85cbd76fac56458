# Division by a row's scalar is exact, and rows with code of their own give what others would.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s

import numpy as np
from numpy.testing import assert_array_equal

import gmem
from placing import run

np.seterr(all="ignore")
random = np.random.default_rng(0)


@gmem.rows
def divide(x, by):
    return x / by[0]


def draw_floats(shape, least, most):
    """Their exponents lie between these, and one in eight has all bits of its fraction set."""
    fractions = random.integers(2**23, size=shape) | (random.random(shape) < 1 / 8) * (2**23 - 1)
    exponents = random.integers(least + 127, most + 128, shape)
    return (exponents << 23 | fractions).astype("u4").view("f4")


def check_division(x, by):
    out = run(lambda x, by, out: divide(x, by, out=out), x, by, np.empty_like(x))[2]
    expected = x / by
    assert_array_equal(out, expected)
    assert_array_equal(np.signbit(out) & ~np.isnan(out), np.signbit(expected) & ~np.isnan(out))


SHAPE, SPECIAL = (400, 1001), np.float32([0, -0.0, np.inf, -np.inf, np.nan, 1e-45, 3.4e38, -3])
divisors = draw_floats((SHAPE[0], 1), -33, 33)
divisors[: len(SPECIAL), 0] = SPECIAL
for least, most in ((-3, 3), (-127, -95), (-110, -35), (90, 127)):
    dividends = draw_floats(SHAPE, least, most) * random.choice(np.float32([1, -1]), SHAPE)
    dividends[:, 5:800:100] = SPECIAL
    check_division(dividends, divisors)


@gmem.rows
def mixed(x, weight, each):
    return x.cumsum() * weight + x.positions.to(x.dtype) + each[0], x.sum() + x[-1], x.argmax()


def check_single_elements(shape, step, spread):
    def launch(x, weight, each, *out):
        mixed(x[..., ::step, :], weight, each[spread], out=out)

    x = random.integers(-9, 9, (*shape[:-1], shape[-1] * step, 1)).astype("f4")
    weight, each = np.float32([3]), random.integers(9, size=(*shape, 1)).astype("f4")
    out = np.empty((*shape, 1), "f4"), np.empty(shape, "f4"), np.ones(shape, "i8")
    *_, row, total, place = run(launch, x, weight, each, *out, offset=1)
    assert_array_equal(row, x[..., ::step, :] * 3 + each[spread])
    assert_array_equal(total, 2 * x[..., ::step, 0])
    assert not place.any()


for shape in ((1,), (5003,), (7, 301)):
    for step in (1, 2):
        check_single_elements(shape, step, ...)
check_single_elements((7, 301), 1, 0)


@gmem.rows
def weigh(x, weight):
    return x.cumsum() * weight + x.sum()


# Aligned rows that a block holds have code of their own, which one odd array must switch off.
for length in (1544, 2048, 4088, 4096):
    for shift in (0, 1):
        x = random.integers(-9, 9, (3, length)).astype("f4")
        weight = random.integers(-9, 9, length + shift).astype("f4")
        out = run(lambda x, w, out, at=shift: weigh(x, w[at:], out=out), x, weight, x * 0)[2]
        assert_array_equal(out, x.cumsum(1) * weight[shift:] + x.sum(1, keepdims=True))
