# Atomics, saturation, fast math, packed arithmetic and inline PTX, as Python spells them.
# REQUIRES: package
# RUN: env GMEM_CACHE_DIR=%t %python %s

import itertools

import ml_dtypes
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_raises_regex

import gmem
from gmem import warp

rng = np.random.default_rng(0)
np.seterr(all="ignore")


@gmem.jit
def apply(function: gmem.constexpr, x, y, items: gmem.constexpr):
    gmem.store(function(gmem.load(x, 0, items)), y, 0)


def compute(function, x, dtype, length=None):
    y = np.zeros(length or len(x), dtype)
    apply[1, 1](function, x, y, len(x))
    return y


@gmem.jit
def update(kind: gmem.constexpr, x, y, old, n):
    staged = gmem.shared(96, y.dtype)
    for i in range(warp.lane_id(), 96, 32):
        staged[i] = y[i]
    warp.sync()
    v = warp.load(x, 0, 3)
    warp.store(warp.atomic(kind, staged, 0, v, valid=n), old, 0)
    gmem.atomic(kind, y, 3 * warp.lane_id(), v, valid=n - 3 * warp.lane_id(), order="release")
    gmem.fence(scope="cta")
    warp.sync()
    assert staged[warp.lane_id()] == y[warp.lane_id()]


for kind, function, dtype in [
    ("add", np.add, np.float16),
    ("add", np.add, np.bool_),
    ("sub", np.subtract, np.uint32),
    ("sub", np.subtract, np.float32),
    ("mul", np.multiply, np.int64),
    ("min", np.minimum, np.int16),
    ("max", np.maximum, np.uint8),
    ("maximum", np.maximum, np.float64),
    ("xor", np.bitwise_xor, np.uint32),
    ("assign", lambda _, b: b, np.int8),
]:
    x, y = rng.integers(-3, 4, (2, 96)).astype(dtype)
    before, old, is_on = y.copy(), np.ones_like(y), np.arange(96) < 77
    update[1, 32](kind, x, y, old, 77)
    assert_array_equal(y, np.where(is_on, function(before, x), before))
    assert_array_equal(old, before * is_on)
y = np.full(96, 5, np.uint32)
update[1, 32]("max", np.full(96, -1, np.int8), y, y.copy(), 96)
assert (y == 5).all()
assert gmem.access.atomic is gmem.atomic


@gmem.jit
def claim(owner, seen):
    t = gmem.thread_id()
    seen[t] = gmem.compare_exchange(owner, 0, -1, t, when=t > 0, order="acq_rel")


owner, seen = np.int32([-1]), np.ones(4, np.int32)
claim[1, 4](owner, seen)
assert seen[0] == 0 and seen[owner[0]] == -1 and (seen == owner[0]).sum() == 2

FLOATS = [
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e5m2,
    np.float16,
    ml_dtypes.bfloat16,
    np.float32,
]
for old, new in itertools.product([np.float16, np.float32, np.float64], FLOATS):
    x, most = (
        np.array([0, -1.3, 500, -7e4, 1e300, np.inf, -np.inf, np.nan]).astype(old),
        float(ml_dtypes.finfo(new).max),
    )
    saturated = compute(lambda v, new=new: v.to(new, saturate=True), x, np.float64)
    assert_array_equal(
        saturated, x.astype(np.float64).clip(-most, most).astype(new).astype(np.float64)
    )
for old, new in itertools.product(
    [np.int8, np.uint16, np.int64, np.uint64], [np.uint8, np.int16, np.uint32, np.int64]
):
    numbers = [int(np.iinfo(old).min), 0, 100, int(np.iinfo(old).max)]
    saturated = compute(lambda v, new=new: v.to(new, saturate=True), np.array(numbers, old), new)
    assert saturated.tolist() == [
        min(max(n, np.iinfo(new).min), np.iinfo(new).max) for n in numbers
    ]
assert (
    compute(lambda v: v.to(gmem.bfloat16, saturate=True), np.int32([16842753]), float)[0]
    == 16908288
)
assert compute(lambda v: v.to(gmem.float8_e5m2).to(gmem.bool_), np.int8([0, -3]), int).tolist() == [
    0,
    1,
]
assert compute(
    lambda v: gmem.clamp(gmem.clamp(v, -5, 300), 9, None), np.uint8([0, 255]), int
).tolist() == [9, 255]

x = np.float32([-np.inf, -100, -2.5, 0, 0.25, 30, np.inf, np.nan])
assert_array_equal(compute(lambda v: gmem.clamp(v, -1, 2), x, np.float32), x.clip(-1, 2))
assert_allclose(
    compute(gmem.sigmoid, x, np.float32), 1 / (1 + np.exp(-x.astype(float))), 5e-7, 1e-38
)
assert_allclose(compute(gmem.sigmoid, x.astype("f2"), np.float32), 1 / (1 + np.exp(-x)), 5e-4, 1e-7)

for dtype in (np.int8, np.uint16, np.int32, np.uint32, np.int64, np.uint64):
    x = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 6, dtype)
    high = [int(a) * int(b) >> 8 * x.itemsize for a, b in zip(x, x[::-1], strict=True)]
    assert compute(lambda v: gmem.mulhi(v, v[::-1]), x, dtype).tolist() == high

x = rng.integers(256, size=6, dtype=np.uint8)
total = compute(lambda v: gmem.dot_bytes(v, v.bitcast(gmem.int8), 5), x, np.int32, 1)
assert total[0] == x.astype(int) @ x.view(np.int8) + 5
fields = np.stack([x % 16, x // 16], 1).ravel().astype(int)
for dtype, zero in ((np.float16, 0), (np.float32, 8), (np.float64, 3)):
    unpacked = compute(
        lambda v, d=dtype, z=zero: gmem.unpack_int4(v, d, z), x.view(np.uint16), dtype, 12
    )
    assert_array_equal(unpacked, fields - zero)
assert_array_equal(
    compute(lambda v: gmem.unpack_int4(v, np.float32), x.view(np.int8), np.float32, 12),
    (fields ^ 8) - 8,
)

words = np.uint32([5, 1, 7, 2, 0, 0])
by_numbers = compute(lambda v: gmem.philox(2**32 + 5, 2 * 2**32 + 7), words, np.uint32, 4)
assert_array_equal(by_numbers, compute(lambda v: gmem.philox(v[:2], v[2:]), words, np.uint32, 4))
assert compute(lambda v: gmem.philox(0, 0), words, np.uint32, 4)[0] == 0x6627E8D5


def formula(x, y):
    y[0] = gmem.tanh(x[0] * x[1] + x[2]) / x[3]
    y[1] = x[0] // x[1]


x = np.ones(4, np.float32)
for is_fast in (False, True):
    kernel = gmem.jit(fastmath=is_fast)(formula)
    assert ("tanh.approx" in kernel.ptx(x, x)) == ("div.full" in kernel.ptx(x, x)) == is_fast
    assert kernel.mlir(x, x).count("fastmath<") == 4 * is_fast


@gmem.inline_ptx("max.s32 $0, $2, $3; min.s32 $1, $2, $3;", since="sm_80")
def order(a: gmem.int32, b: gmem.int32) -> tuple[gmem.int32, gmem.int32]:
    if a > b:
        return a, b
    return b, a


@gmem.inline_ptx("st.global.f32 [$0], $1;")
def poke(place, value: gmem.float32):
    place[0] = value


@gmem.jit
def use_both(x):
    x[0], x[1] = order(3, int(x[0]))
    poke(x[2:], 9)


x = np.float32([5, 0, 0])
use_both[1, 1](x)
assert x.tolist() == [5, 3, 9] and order(1, 2) == (2, 1)
assert "$" not in use_both.ptx(x) and use_both.resources(x).registers
assert [use_both.ptx(x, chip=chip).count("gmem.inline_ptx") for chip in ("sm_75", "sm_90")] == [
    1,
    2,
]


@gmem.inline_ptx("mov.b32 $0, $1;\nnonsense $0;")
def wrong(a):
    return a


@gmem.jit
def use_wrong(x, is_typed: gmem.constexpr):
    x[0] = wrong(x[1] if is_typed else 1)


line = use_wrong.__wrapped__.__code__.co_firstlineno + 2
with assert_raises_regex(gmem.CompileError, f":{line}:.*this inline PTX is not valid.*nonsense"):
    use_wrong.resources(x, True)
with assert_raises_regex(gmem.CompileError, "'a' of wrong is a Python number"):
    use_wrong[1, 1](x, False)
