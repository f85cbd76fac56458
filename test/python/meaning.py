# A kernel means what the same Python means, or is refused at its line with the way out.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %python %s

import re
from typing import Annotated, NamedTuple

import numpy as np
from numpy.testing import assert_array_equal, assert_raises_regex

import gmem
from functions import define
from gmem import warp

HELPERS = """
def pick(n, a, b):
    if n < 2:
        if n == 0:
            return a
        return b
    return b
def find(x, wanted):
    for i in range(len(x)):
        if x[i] == wanted:
            return i
    return -1
def bump(items, flag):
    if flag:
        items[0] += 5
"""


class Pair(NamedTuple):
    low: int
    high: int


class Slotted:
    __slots__ = ("total",)

    def add(self, number):
        self.total = getattr(self, "total", 0) + number


def make(body, is_kernel=True, **options):
    """`k(y, x, n)`, whose body is the last lines of its source."""
    source = HELPERS + "def k(y, x, n):\n" + "".join(f"    {line}\n" for line in body.split("\n"))
    scope = define(
        source, gmem=gmem, warp=warp, np=np, Pair=Pair, Slotted=Slotted, STEP=10, TABLE=[1, 2]
    )
    if is_kernel:
        scope.update(
            {name: gmem.jit(scope[name], **options) for name in ("pick", "find", "bump", "k")}
        )
    return scope["k"]


def run(body, x=(5, 0, 7), n=3, dtype="f8", threads=1):
    y = np.zeros(threads + 1, dtype)
    make(body)[1, threads](y, np.array(x), n)
    return y


def agrees(body, x=(5, 0, 7), *numbers):
    for n in numbers or (0, 1, 3):
        expected = np.zeros(2)
        with np.errstate(all="ignore"):
            make(body, is_kernel=False)(expected, np.array(x), n)
        assert_array_equal(run(body, x, n), expected, f"{body}, with n = {n}")


def refused(message, body, **options):
    with assert_raises_regex(gmem.Error, message) as caught:
        run(body, **options)
    assert body.split("\n")[-1].strip() in str(caught.exception), caught.exception


# Numbers.
agrees("y[0] = min(x[0], n); y[1] = max(x[0], n) + 100", np.uint8([200]), 3, 300)
agrees("y[0] = x[0] // x[1]; y[1] = x[0] % x[1]", [1.0, 0.1])
agrees("y[0] = x[0] > n; y[1] = x[0] == n", np.uint64([2**64 - 1]), -1, 2**64 - 1)
agrees("y[0] = x[0] ** x[1] % 1000; y[1] = 2 ** (n - 2)", [3, 30])
agrees("y[0] = x[0] + (len(x) + n) * 0.1", [0.0])
agrees("y[0] = n > 2.0**53; y[1] = int(n / 2)", [0], 2**53 + 1, 2**25 + 2)
agrees("y[0] = (x[0] > 0) + (x[2] > 0); y[1] = (n > 0) + (n > 1)")
agrees("y[0] = gmem.cdiv(x[0], 4)", np.int32([2**31 - 1]))
agrees("y[0] = x[0] * n", np.int32([2**30]), 1, 4)
agrees("y[0] = n * 0x9E3779B97F4A7C15 & 0xFFFFFFFF")
agrees("y[0] = x[0] * np.float32(0.1); y[1] = x[0] * n", np.float16([3]), np.float32(0.1))
agrees("y[0] = y.dtype == np.float64; y[1] = x.dtype in (np.int8, 'int64')")
assert run("y[0] = x[0] / len(x)", np.full(10**5, 1000, "f2"))[0] == np.float16(0.01)
assert run("y[0] = warp.reduce(warp.lane_id() < 6)", threads=32)[0] == 6
assert run("y[0] = gmem.block_reduce(x[0] > 0)", threads=40)[0] == 40
assert run("y[0] = gmem.load(x, 0, 2).sum()", np.uint8([200, 100]))[0] == 300
assert run("y[0] = (gmem.load(x, 0, 3) > 0).cumsum()[2]")[0] == 2
refused("does not fit in uint8", "y[0] = x[0] + n", x=np.uint8([1]), n=300)
refused("200 does not fit in int8", "y[0] = x[0] + 200", x=np.int8([1]))
refused("does not fit in int8", "y[0] = np.int8(n if n else x[0])", n=300)
refused("more than 64 bits", "y[0] = n * n // 7", n=2**40)
refused("no negative power", "y[0] = x[0] ** (n - 4)")
refused("use `not`", "y[0] = 1 if ~(n > 0) else 2")
refused("give a condition as `when`", "y[0] = gmem.load(x, 0, valid=len(x) > 0)")

# index32 narrows positions, and not hashes or masks.
for form in ["n * 2654435761 % 1000", "x[0] & ((1 << n) - 1)", "n * 1103515245 >> 16", "n**9 // 7"]:
    y, x = np.zeros(1), np.uint32([2**32 - 1])
    make(f"y[0] = {form}", index32=True)[1, 1](y, x, 31)
    assert y[0] == eval(form, {"n": 31, "x": x}), form
with assert_raises_regex(gmem.LaunchError, "with index32"):
    make("y[0] = n * n // 7", index32=True)[1, 1](y, x, 10**5)

# Syntax and built-ins.
assert run("if 0 <= gmem.atomic('add', y, 0, 1) < 5: y[1] = 1").tolist() == [1, 1]
agrees("y[0] = len(x[-n:]); y[1] = x[n - 3] + x[-1]", [4, 5, 6, 7], 0, 1, 3, 6)
agrees("y[0] = max(x[0], x[1], key=abs); y[1] = min([], default=4)", [-9, 2])
agrees("y[0] = max(x[0], x[1]); y[1] = max(x[1], x[0])", [np.nan, 1])
agrees("y[0] = sum([STEP for STEP in (1, 2)]) + STEP")
agrees("a = 1\nf = lambda: a\na = n\ny[0] = f()")
agrees("y[0] = isinstance(n, int); y[1] = (n > 0) is True")
agrees("first, *rest = x[0], x[1], n\ny[0] = rest[1]; y[1] = n in rest[:1]")
agrees("total: gmem.float32 = 0.0\ntotal += x[0]\ny[0] = total", np.float32([0.1]))
refused("annotation converts nothing", "t: gmem.float32 = 0.0\nt += x[0]", x=np.float16([1]))
for form in ["f'{n}'", "f'{n!r}'", "'%s' % n", "'{}'.format(n)", "str([n])", "[n]"]:
    refused('write print\\("name", value\\)', f"print({form})")
refused("neither true nor false", "y[0] = 1 if x else 2")
refused("cannot compare an array", "y[0] = x == 0")
refused("cannot use `eval`", "y[0] = eval('n')")
refused("statement of its own", "y[0] = (a := 1)")
refused("cannot use `global`", "global STEP")
refused("bool index is a mask", "y[0] = x[n > 0]")
refused("cannot change 'TABLE'", "TABLE[0] = n")

# What a run-time branch or loop chooses.
agrees("i = x[0] if n else -2\ny[0] = x[i]; y[1] = len(x[i:])", np.uint16([1, 5, 7]))
agrees("y[0] = find(x, n)", [5, 0, 3], 0, 1, 3)
agrees("a = b = [1, 2]\nbump(a, n)\nfor i in range(n): a[1] *= 3\ny[0], y[1] = b")
agrees("d = {'k': 1}\nif n: d['k'] = x[0]\ny[0] = d['k']")
agrees("p = Pair(1, n) if n else Pair(x[0], 2)\ny[0] = p.low * p.high")
agrees("for i in range(3):\n  if i == n: continue\n  else: part = x[i], n\n  y[0] += part[0]")
CHOSEN = "only numbers and vectors can be chosen"
refused(CHOSEN, "for part in [x[0:], x[1:]]:\n  if part[0] > 0: break\ny[0] = part[0]")
refused(CHOSEN, "y[0] = pick(n, x, y)[0]")
refused(CHOSEN, "kind = 'min' if n else 'max'")
refused("items added or removed", "a = []\nif n: a.append(1)\ny[0] = len(a)")
refused("use a list or a vector", "a = np.zeros(2)\nif n: a[0] = 1")
refused("use a list or a vector", "a = Slotted()\nfor i in range(n): a.add(1)")
refused("loop with gmem.unroll", "a = []\nfor i in range(n): a.append(1)")


# A kernel with no float64 data has no float64 instruction, unless a last bit could show.
def has_float64(body, dtype):
    ptx = make(body).ptx(np.zeros(1, "f4"), np.zeros(1, dtype), 3)
    return bool(re.search(r"\.f64", ptx))


for dtype in ("i1", "i4", "f2", "f4"):
    for body in [
        "y[0] = x[0] / len(x) + gmem.thread_id() * 0.1",
        "t = gmem.thread_id()\ny[0] = x[0] * gmem.cos(t * 10000.0 ** (-2 * t / len(x)), fast=True)",
        "y[0] = max(x[0] * 0.5, 1.5) / gmem.int32(n)",
        "t = 0\nfor i in range(n): t += x[i] / 3\ny[0] = gmem.sqrt(t / len(x))",
        "t = 0.0\nfor i in range(n): t += x[i] * y[i]\ny[0] = t * 2.5 if n else 0",
        "v = gmem.load(x, 0, 4)\ny[0] = warp.reduce((v * gmem.where(v > 0.5, 1.0, 0.1)).sum())",
        "y[0] = float(x[0]) * gmem.rsqrt(len(x)) if x[0] < y[1] else 1 / len(x)",
    ]:
        assert not has_float64(body, dtype), (body, dtype)
assert has_float64("y[0] = int(len(x) * 0.1)", "i4")
assert has_float64("y[0] = x[0].to(gmem.float64) / 3 + 1", "i4")
assert run("y[0] = x[0] / 4 + n", np.int32([10]), dtype="f4")[0] == 5.5


@gmem.jit
def narrow(y, n: gmem.int32):
    y[0] = n


@gmem.jit
def checked(y: Annotated[gmem.Array, gmem.int32], n: Annotated[gmem.Value, gmem.int8]):
    y[0] = n


with assert_raises_regex(ValueError, "200 does not fit in int8"):
    checked[1, 1](np.zeros(1, "i4"), 200)
with assert_raises_regex(TypeError, "expects .*int32"):
    checked[1, 1](np.zeros(1, "f4"), 1)
with assert_raises_regex(ValueError, "argument 'n' of narrow: 4294967301 does not fit in int32"):
    narrow[1, 1](np.zeros(1, "i4"), 2**32 + 5)

# Tiles that are combined must line up.
TILES = """order = warp.order(x, 1, 4)
a, b = warp.load(x, 1, 4, layout={}), warp.load(x, 1, 4, layout={})
"""
ROW = {"x": np.arange(200, dtype="f4"), "threads": 32}
for layouts in [
    ("'blocked'", "'striped'"),
    ("order", "'blocked'"),
    ("order", "warp.order(x, 2, 4)"),
]:
    for use in ["a * 2 + b", "gmem.where(a > 0, b, 0)", "a.dot(b.to(np.int8))", "a if n else b"]:
        refused("at different positions", TILES.format(*layouts) + use, **ROW)
refused("at different positions", TILES.format("order", "order") + "warp.store(a, x, 1)", **ROW)
for layouts, other in [
    (("order", "warp.order(x, 1, 4)"), "b"),
    (("'blocked'", "'striped'"), "warp.exchange(b, 'blocked')"),
]:
    body = TILES.format(*layouts) + f"y[0] = warp.reduce((a == {other}).sum())"
    assert run(body, **ROW)[0] == 128
