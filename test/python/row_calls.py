# What a row function takes, gives and refuses.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %python %s

import itertools
import os

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal, assert_raises_regex

import gmem
from gmem.runtime.views import View
from harness import Only

random = np.random.default_rng(0)


def draw(*shape, dtype="f4"):
    return random.integers(-9, 9, shape).astype(dtype)


@gmem.rows
def shifted(x, by=0):
    return x - x.max() + by


@gmem.rows
def totals(x):
    return x.sum(), x.max(), x.argmax()


def test_broadcasting():
    x = draw(3, 4, 5)
    for by in (
        2,
        np.float32(2),
        draw(),
        draw(1),
        draw(5),
        draw(4, 1),
        draw(3, 1, 5),
        draw(2, 1, 1, 1),
    ):
        assert_array_equal(shifted(x, by), x - x.max(-1, keepdims=True) + by, strict=True)
    for view in (
        x[0, 0],
        x[::-1, ::2],
        x.transpose(1, 0, 2),
        x[..., 2:3],
        np.broadcast_to(x[0], x.shape),
    ):
        assert_array_equal(shifted(view), view - view.max(-1, keepdims=True), strict=True)
    assert totals(x[0, 0])[0].shape == ()


def test_no_rows_and_empty_rows():
    assert shifted(draw(0, 5)).shape == (0, 5) and shifted(draw(5, 0)).shape == (5, 0)
    assert [a.tolist() for a in totals(draw(2, 0))] == [[0, 0], [-np.inf] * 2, [-1, -1]]


def test_special_values():
    x = np.float32([[np.nan] * 3, [1, np.nan, 2], [-np.inf] * 3])
    _, top, at = totals(x)
    assert_array_equal(top, [np.nan, 2, -np.inf])
    assert_array_equal(at, x.argmax(1))
    assert totals(np.ones(3001, "f2"))[0] == 3000
    assert [a.tolist() for a in totals(np.array([[False, True, True]]))] == [[2], [True], [1]]


def test_elements_past_the_end_do_not_count():
    @gmem.rows
    def function(x):
        return (1 / x).sum(), (x * 0 + 1).sum(), (2 ** (x.to(gmem.int32) - 1)).min()

    for n in (5, 301):
        assert [a.tolist() for a in function(np.full(n, 2.0))] == [n / 2, n, 2]


def test_loops_branches_and_helpers():
    @gmem.jit
    def halve(v, times):
        for _ in range(times):
            v = v / 2
        return v

    @gmem.rows
    def third_largest(x, times, negates):
        for _ in range(2):
            x[x.argmax()] = -99
        if negates:
            return -x.max()
        return halve(x, times).max() if x[0] != 77 else x.sum()

    x = draw(40, 9)
    assert_array_equal(third_largest(x, 2, False), np.sort(x)[:, -3] / 4)
    assert_array_equal(third_largest(x, 2, negates=True), -np.sort(x)[:, -3])


def test_one_element_rows_take_a_column_as_a_position():
    @gmem.rows
    def pick(x, at):
        return x[at]

    for n in (1, 4):
        x, at = draw(3, n), random.integers(-n, n, (3, 1))
        assert_array_equal(pick(x, at), np.take_along_axis(x, at, 1)[:, 0])
    with assert_raises_regex(gmem.LaunchError, r"row_calls.py:\d+.*is outside a row of 4"):
        pick(x, at + 8)


def test_out():
    both = draw(6, 10)
    left, right = both[:, :5], both[:, 5:]
    assert shifted(left, out=right) is right
    assert_array_equal(right, shifted(left))
    foreign = Only(left, "__dlpack__", "__dlpack_device__")
    assert_array_equal(shifted(foreign, 1, out=right), shifted(left, 1))
    with assert_raises_regex(TypeError, "cannot allocate a Only; give its results as out="):
        shifted(foreign)
    for out, message in [
        (draw(6, 5, dtype="f8"), r"is float64 \(6, 5\), but the result is float32"),
        (draw(5, 6).T, "last axis is not contiguous"),
        (as_strided(draw(5), (6, 5), (0, 4)), "overlap each other"),
        (np.broadcast_to(right, (6, 5)), "is read-only"),
        ((right, right), "has 1 results, but out has 2"),
    ]:
        with assert_raises_regex(ValueError, message):
            shifted(left, out=out)


def test_overlap_means_what_it_does_in_numpy():
    @gmem.rows
    def running(x, top):
        return x - top[0], gmem.maximum(x.max(), top[0])

    both, top = draw(6, 10), draw(6, 1)
    for out in (both[:, 1:6], both[::-1, :5]):
        expected = running(both[:, :5], top)
        running(both[:, :5], top, out=(out, top[:, 0]))
        assert_array_equal(out, expected[0])
        assert_array_equal(top[:, 0], expected[1])
    with assert_raises_regex(ValueError, r"out\[1\] of running: may overlap out\[0\]"):
        running(draw(6, 10), top, out=(both, both[:, 0]))
    with assert_raises_regex(ValueError, "may overlap a result, other than in place; pass a copy"):
        shifted(Only(both[:, :5], "__array_interface__"), out=both[:, 1:6])


def test_a_scalar_stays_one_beside_a_row():
    def function(x, turns):
        count = x[0] * 0
        for _ in range(turns):
            x, count = x * 2, count + 1
        if (x * x).sum() > 500:
            x, count = x - 1, count + 10
        if x.max() < 9:
            return x, count
        for _ in range(3):
            if x.min() > -4:
                break
            x, count = x + x.max(), count + 100
        return x, count

    x = draw(70, 5)
    for actual, expected in zip(
        gmem.rows(function)(x, 1), zip(*(function(row, 1) for row in x), strict=True), strict=True
    ):
        assert_array_equal(actual, expected)


def test_an_approximation_keeps_subnormal_powers():
    @gmem.rows
    def through_powers(x):
        return gmem.log(gmem.exp(x.to(gmem.float32))).to(x.dtype)

    assert through_powers(np.float16([0, -90, 88])).tolist() == [0, -90, 88]


def test_views_that_share_a_byte_are_never_taken_as_apart():
    def get_bytes(view):
        places = itertools.product(*map(range, view.shape))
        starts = [view.address + np.dot(at, view.strides) * view.itemsize for at in places]
        return [start + i for start in starts for i in range(view.itemsize)]

    apart = 0
    for _ in range(3000):
        pitch = int(random.integers(-9, 9))
        a, b = (
            View(int(random.integers(12)), tuple(random.integers(1, 4, 2)), (pitch * k, 1), 1)
            for k in (1, int(random.integers(1, 3)))
        )
        assert a.may_overlap(b) or not set(get_bytes(a)) & set(get_bytes(b))
        assert a.may_repeat() or len(set(get_bytes(a))) == len(get_bytes(a))
        apart += not a.may_overlap(b)
    assert apart > 1000


def test_bad_arguments():
    with assert_raises_regex(ValueError, r"'x' \(4, 5\), argument 'by' \(4,\); give a scalar"):
        shifted(draw(4, 5), draw(4))
    with assert_raises_regex(ValueError, "'x' of shifted: its last axis .* .contiguous"):
        shifted(draw(4, 6)[:, ::2])
    with assert_raises_regex(ValueError, "is masked"):
        shifted(np.ma.masked_less(draw(4, 6), 0))
    with assert_raises_regex(TypeError, "needs an array with at least one dimension"):
        shifted(1.0)


def test_an_immutable_array_is_not_written():
    immutable = type("Array", (Only,), {"__module__": "jaxlib._jax"})
    with assert_raises_regex(ValueError, "out of shifted: is read-only"):
        shifted(draw(5), out=immutable(draw(5), "__dlpack__", "__dlpack_device__"))


def test_mistakes_name_their_line():
    @gmem.rows
    def call(x, function: gmem.constexpr):
        return function(x)

    @gmem.jit
    def loop(x):
        while x.sum() > 1:
            x = x / 2
        return x

    for function, message in [
        (lambda x: None, "must return a row, a scalar, or a tuple"),
        (lambda x: gmem.zeros(4, gmem.int8), "must return a row"),
        (lambda x: x[1:], "a row takes one position"),
        (lambda x: x[x.positions], "a row takes one position"),
        (sum, "use .size, or a method such as .sum"),
        (lambda x: x + gmem.zeros(4, gmem.int8), "different lengths"),
        (lambda x: x.bitcast(gmem.int8), "only as a type of 32 bits"),
        (lambda x: x + gmem.thread_id(), "depends on its thread"),
        (loop, "loop over gmem.unroll"),
    ]:
        with assert_raises_regex(gmem.CompileError, rf"row_calls.py:\d+.*{message}"):
            call(draw(2, 5), function)


def test_no_offset_or_pitch_compiles_again():
    @gmem.rows
    def twice(x):
        return 2 * x

    buffer = draw(3, 4, 70)
    for function in (shifted, twice):
        function(draw(3, 4, 50))
        entries = len(os.listdir(os.environ["GMEM_CACHE_DIR"]))
        for view in (buffer[..., 1:51], buffer[:, :3, 6:], buffer.ravel()[3:591].reshape(3, 4, 49)):
            function(view)
        assert len(os.listdir(os.environ["GMEM_CACHE_DIR"])) == entries


def test_approximations_can_be_forbidden():
    def power(x):
        return gmem.exp(x.to(gmem.float32)).to(x.dtype)

    assert "approximate" in gmem.rows(power).mlir(draw(9))
    exact, fast = (gmem.rows(power, fastmath=f).ptx(draw(9, dtype="f2")) for f in (False, None))
    assert "fma" in exact and "fma" not in fast


def test_a_mapping_can_be_forced():
    x, passes = draw(3, 700), "#warp.mapping<passes, threads = 64, lanes = 64, items = 4>"
    forced = gmem.rows(shifted.__wrapped__, mapping=passes)
    assert forced.mapping(x) == passes != shifted.mapping(x)
    assert_array_equal(forced(x), x - x.max(-1, keepdims=True))
    with assert_raises_regex(gmem.CompileError, r"row_calls.py:\d+.*does not fit in its items"):
        gmem.rows(shifted.__wrapped__, mapping=passes.replace("passes", "registers"))(x)
    with assert_raises_regex(ValueError, "mapping is a #warp.mapping"):
        gmem.rows(shifted.__wrapped__, mapping="passes")


def test_inspection():
    x = draw(200, 33)
    assert shifted.mapping(x).startswith("#warp.mapping<staged")
    assert "cp.async.bulk" in shifted.ptx(x) and "cp.async" not in shifted.ptx(x, chip="sm_75")
    assert shifted.resources(x).shared_bytes and "warp.store" in shifted.report(x)


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
