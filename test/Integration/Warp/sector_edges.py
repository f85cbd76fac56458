# Short tiles' stores at every place in a sector and with every kind of end, against NumPy.
# On the emulator, a whole tile must also write each of its sectors only once.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s

import itertools
import re

import numpy as np

import gmem
from gmem import block, warp
from harness import DEVICE, sample
from placing import check_all, run

SECTOR, BLANK, TILES = 32, 77, 4


@gmem.jit
def place(x, y, starts, counts, shape: gmem.constexpr):
    items, threads, strategy, is_guarded = shape
    group = warp if threads == 32 else block
    tile = group.load(x, 0, items)
    for t in gmem.unroll(TILES):
        number = gmem.block_id() * TILES + t
        valid = counts[number] if is_guarded else None
        group.store(tile, y, starts[number], valid=valid, strategy=strategy)


def check(dtype, *shape):
    items, threads, _, is_guarded = shape
    size, sector = items * threads, SECTOR // np.dtype(dtype).itemsize
    ends = [*range(0, 2 * sector, 5), *range(size - sector, size + 1, 3), size]
    pairs = itertools.product(range(sector), ends if is_guarded else [size])
    offsets, counts = np.array(list(pairs)).T.copy()
    starts = np.arange(len(counts)) * (size + 2 * sector) + offsets
    x = np.random.default_rng(size).integers(BLANK, size=size).astype(dtype)
    expected = np.full(starts[-1] + size + sector, BLANK, dtype)
    arrays = x, expected.copy(), starts, counts
    for start, count in zip(starts, counts, strict=True):
        expected[start : start + count] = x[:count]
    y = run(lambda *placed: place[len(starts) // TILES, threads](*placed, shape), *arrays)[1]
    assert np.array_equal(y, expected)


def check_sectors(items, strategy, is_guarded):
    x, y, size = np.zeros(32 * items, "u1"), np.zeros(999, "u1"), 32 * items
    starts = -y.ctypes.data % SECTOR + 11 + size * np.arange(TILES)
    shape = items, 32, strategy, is_guarded
    report = place.report(1, 32, x, y, starts, np.full(TILES, size), shape)
    sectors = re.findall(r"warp\.store.* (\S+) sectors a request", report)
    assert set(map(float, sectors)) == {size // SECTOR + 1}, report


STRATEGIES = ["shuffle", "transpose"]
SHAPES = [("u1", n) for n in range(2, 16)] + [("i2", n) for n in range(2, 8)] + [("i4", 3)]
EVERY = itertools.product(SHAPES, [32, 96], STRATEGIES, [False, True])
FIXED = itertools.product([("u1", 3), ("u1", 5)], [32], STRATEGIES, [False, True])
cases = [(check, *shape, *rest) for shape, *rest in [*FIXED, *sample(EVERY, 16)]]
if DEVICE != "cuda":
    cases += itertools.product([check_sectors], [3, 4, 7], STRATEGIES, [False, True])
check_all(cases)
