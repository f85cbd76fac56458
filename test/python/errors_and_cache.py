# Mistakes show the user's line, and the cache follows what the code depends on.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %python %s

import linecache
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.testing import assert_raises_regex

import gmem
from gmem import library, warp

x, cache = np.zeros(64, "f4"), Path(os.environ["GMEM_CACHE_DIR"])


def from_cell(*lines):
    """A kernel whose source is known as a notebook's is: only to linecache."""
    source = "@gmem.jit\ndef k(x, n):\n" + "".join(f"    {line}\n" for line in lines)
    name = f"<cell-{len(linecache.cache)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    scope = {"gmem": gmem, "warp": warp}
    exec(compile(source, name, "exec"), scope)
    return scope["k"]


for message, *lines in [
    ("name 'nope' is not defined", "x[0] = nope"),
    ("unexpected keyword argument 'vaild'", "x[0] = gmem.load(x, 0, vaild=n)"),
    ("a constant is needed", "v = gmem.load(x, 0, n)"),
    ("cache must be one of", "v = gmem.load(x, 0, cache='fast')"),
    ("cannot be combined with L1", "x[0] = gmem.load(x, 0, cache='cg', l1='evict_first')"),
    ("width must be", "x[0] = warp.reduce(x[1], width=7)"),
    ("only one path", "if n: y = 1", "x[0] = y"),
    ("only inside a loop", "for i in range(n): y = 1", "x[0] = y"),
    ("outside the branch or loop", "a = []", "if n: a.append(x[0])", "x[1] = a[0]"),
    ("on one path and", "d = {0: 1}", "if n: d[0] = None", "x[0] = d[0]"),
    ("200 does not fit in int8", "v = gmem.minimum(gmem.int8(n), 200)"),
    ("cannot use `import`", "import os"),
    ("kind must be one of", "gmem.atomic('inc', x, 0, 1)"),
    ("'xor' needs integers", "warp.atomic('xor', x, 0, 1)"),
    ("order must be one of", "gmem.fence(order='relaxed')"),
    ("a position is not a vector", "gmem.atomic('add', x, gmem.arange(3), 1)"),
    ("takes no float", "gmem.atomic('mul', gmem.shared(1, gmem.int32), 0, 0.5)"),
    ("integers of one type", "x[0] = gmem.mulhi(gmem.uint32(n), gmem.int32(n))"),
    ("does not fit in 64 bits", "v = gmem.philox(0, 2**64)"),
    ("rounds must be from 1 to 16", "v = gmem.philox(0, 0, 20)"),
    ("mulhi needs integers", "x[0] = gmem.mulhi(x[0], 3)"),
    ("needs vectors of int8 or uint8", "x[0] = gmem.dot_bytes(gmem.load(x, 0, 4), x[0])"),
    ("integers of a stated type", "v = gmem.unpack_int4(n, gmem.float16)"),
    ("a vector of 4 uint32", "v = gmem.philox(n, gmem.load(x, 0, 4))"),
    ("goes outside its memref", "x[n + 61] = 1"),
]:
    with assert_raises_regex(gmem.Error, f"(?s)<cell-\\d+>:{len(lines) + 2}:.*{message}") as caught:
        from_cell(*lines)[1, 32](x, 3)
    assert lines[-1] in str(caught.exception)

SCALE = 2


def scaled(v):
    return v * SCALE


@gmem.jit
def fill(out: gmem.Array[gmem.float32], value):
    gmem.store(scaled(gmem.full(2, value, out.dtype)), out, 0)


frozen = np.zeros(2, "f4")
frozen.flags.writeable = False
for kind, message, *arguments in [
    (TypeError, "missing a required argument: 'value'", x),
    (TypeError, "too many", x, 1, 2),
    (TypeError, "expects .*float32", x.astype("f8"), 1),
    (TypeError, "complex64 is not supported", x.astype("c8"), 1),
    (TypeError, "is a list", [1.0], 1),
    (gmem.CompileError, "needs a stride of 1", x[::2], 1),
    (ValueError, "read-only", frozen, 1),
]:
    with assert_raises_regex(kind, message):
        fill[1, 1](*arguments)

assert "gmem.store" in fill.mlir(x, 1) and "st.global.v2" in fill.ptx(x, 1)
assert fill.resources(x, 1).registers > 0 and "1 x 64-bit" in fill.report(1, 1, x, 1)


def count_compiles(kernel, array, expected, *rest):
    with mock.patch.object(library, "compile_source", wraps=library.compile_source) as spy:
        kernel[1, 1](array, *rest or [1])
    assert array[0] == expected
    return spy.call_count


def fresh(**options):
    return gmem.jit(**options)(fill.__wrapped__)


assert count_compiles(fill, x[3:9], 2) == count_compiles(fresh(), x, 2) == 0
assert count_compiles(fresh(index32=True), x, 2) == count_compiles(fresh(chip="sm_80"), x, 2) == 1
SCALE = 3
assert count_compiles(fill, x, 3) == 1
for entry in cache.iterdir():
    entry.write_bytes(entry.read_bytes()[:-9])
assert count_compiles(fresh(), x, 3) == 1 and count_compiles(fresh(), x, 3) == 0


class Defaults:
    inherited = 0

    @property
    def total(self):
        return self.inherited + BY_PROPERTY

    def get(self):
        return BY_METHOD


class Settings(Defaults):
    pass


settings, given = Settings(), Settings()
settings.by_helper = given.by_argument = BY_PROPERTY = BY_METHOD = BY_CALLBACK = 0


def read(source):
    return source.by_helper


@gmem.jit
def gather_settings(out, other, callback):
    out[0] = settings.total + settings.get() + read(settings) + other.by_argument + callback()


def callback():
    return BY_CALLBACK


assert count_compiles(gather_settings, x, 0, given, callback) == 1
this = sys.modules[__name__]
for total, (owner, name, value) in enumerate(
    [
        (settings, "by_helper", 1),
        (given, "by_argument", 1),
        (Defaults, "inherited", 1),
        (Settings, "inherited", 2),
        (settings, "inherited", 3),
        (this, "BY_PROPERTY", 1),
        (this, "BY_METHOD", 1),
        (this, "BY_CALLBACK", 1),
    ],
    start=1,
):
    setattr(owner, name, value)
    assert count_compiles(gather_settings, x, total, given, callback) == 1
with mock.patch.object(gather_settings, "build") as build:
    gather_settings[1, 1](x, given, callback)
assert not build.called


def race(_):
    return count_compiles(fresh(), x, 4)


SCALE = 4
with ProcessPoolExecutor(4, multiprocessing.get_context("fork")) as pool:
    assert sum(pool.map(race, range(8))) >= 1
assert race(None) == 0 and all(entry.is_file() for entry in cache.iterdir())

make = mock.Mock(return_value=b"code")
for tuning in ("one", "other", "one"):
    with mock.patch.dict(os.environ, GMEM_TUNING=tuning):
        assert gmem.cache.keep("source", "options", make) == b"code"
assert make.call_count == 2
