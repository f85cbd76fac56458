# Several tiles to a warp, which share set-up and tests but need not lie alike, against NumPy.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s

import itertools

import numpy as np

import gmem
from gmem import warp
from harness import sample
from placing import check_all, run

THREADS, BLANK = 64, 77


@gmem.jit
def add_up(x, y, sums, step, valid, shape: gmem.constexpr, strategy: gmem.constexpr):
    """Each lane's fill is its own number, so it must not travel with the elements."""
    items, width, count = shape
    options = {"width": width, "strategy": strategy, "valid": valid}
    thread = gmem.global_id()
    bases = [(thread // width * count + t) * step for t in range(count)]
    tiles = [warp.load(x, at, items, fill=thread.to(x.dtype), **options) for at in bases]
    for at, tile in zip(bases, tiles, strict=True):
        warp.store(tile.cumsum(), y, at, **options)
    sums[thread] = sum(tile.sum() for tile in tiles)


def check(dtype, items, width, count, strategy, is_guarded):
    rng, size, groups = np.random.default_rng(items), items * width, THREADS // width
    # With a gap, only some of a warp's tiles are aligned.
    for gap, offset in ((0, 0), (0, 1), (0, 3), (1, 0), (2, 2), (4, 0)):
        valid = int(rng.choice([size, size - 1, rng.integers(size)])) if is_guarded else None
        x = rng.integers(100, size=(groups, count, size + gap)).astype(dtype)
        scalars = size + gap, valid, (items, width, count), strategy
        _, y, sums = run(
            lambda *arrays, scalars=scalars: add_up[1, THREADS](*arrays, *scalars),
            x.ravel(),
            np.full(x.size, BLANK, dtype),
            np.zeros(THREADS, dtype),
            offset=offset,
        )
        kept = size if valid is None else valid
        fills = np.arange(THREADS).reshape(groups, 1, width).repeat(items, 2)
        held = np.where(np.arange(size) < kept, x[..., :size], fills)
        held = held.reshape(groups, count, width, items)
        expected = np.full_like(x, BLANK)
        expected[..., :kept] = held.cumsum(3).reshape(groups, count, size)[..., :kept]
        assert np.array_equal(y, expected.ravel()), (gap, offset, valid)
        assert np.array_equal(sums, held.sum((1, 3)).ravel().astype(dtype)), (gap, offset, valid)


STRATEGIES = [None, "shuffle", "transpose"]
CASES = itertools.product(
    ["u1", "i2", "i4", "i8"], range(2, 17), [4, 32], [2, 3], STRATEGIES, [False, True]
)
# Lanes of one chunk share a test, and those of 64 bytes are swizzled.
FIXED = itertools.product(["u1", "i4"], [4, 16], [32], [3], STRATEGIES, [True])
check_all((check, *case) for case in [*sample(CASES, 40), *FIXED])
