# Staged copies of any alignment and length, on each route, and several at once.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s

import itertools

import numpy as np

import gmem
from gmem import block
from harness import other_chips, sample
from placing import check_all, run


@gmem.jit
def drain(view, y, start):
    """Each thread writes what another would have loaded."""
    for i in range(block.size() - 1 - block.rank(), len(view), block.size()):
        y[start + i] = view[i]


def straight(x, y, size: gmem.constexpr):
    first, second = (block.stage(x, i * size, size, valid=len(x) - i * size) for i in (0, 1))
    block.stage(x, 0, size, valid=len(x))
    drain(first.wait(), y, 0)
    third = block.stage(x, 2 * size, size, valid=len(x) - 2 * size)
    second.wait()
    drain(third.wait(), y, 2 * size)
    drain(second.wait(), y, size)
    for start in range(3 * size, len(x), size):
        drain(block.stage(x, start, size, valid=len(x) - start).wait(), y, start)


def pipelined(x, y, size: gmem.constexpr):
    near, far = (block.stage(x, i * size, size, valid=len(x) - i * size) for i in (0, 1))
    for start in range(0, len(x), size):
        view, later = near.wait(), start + 2 * size
        near, far = far, block.stage(x, later, size, valid=len(x) - later)
        drain(view, y, start)


def kept(x, y, size: gmem.constexpr):
    """One copy outlives later ones, some of which are never waited for."""
    old, where = block.stage(x, 0, size, valid=len(x)), 0
    for start in range(size, len(x), size):
        block.stage(x, 0, size, valid=len(x), when=start % 2 == 0)
        new = block.stage(x, start, size, valid=len(x) - start)
        if start // size % 3 == 0:
            drain(old.wait(), y, where)
            old, where = new, start
        else:
            drain(new.wait(), y, start)
    drain(old.wait(), y, where)


def unwritten(x, y, size: gmem.constexpr):
    """Nothing is stored before the last copy, so sm_90 copies in bulk."""
    copy, kept = block.stage(x, 0, size, valid=len(x)), gmem.shared(8 * size, x.dtype)
    for start in range(0, len(x), size):
        view = copy.wait()
        block.stage(x, 0, size, valid=len(x))
        copy = block.stage(x, start + size, size, valid=len(x) - start - size)
        drain(view, kept, start)
    block.sync()
    drain(kept[: len(x)], y, 0)


def check(chip, kernel, threads, dtype, size):
    rng, kernel = np.random.default_rng(size), gmem.jit(chip=chip)(kernel)
    for offset, length in ((0, 8 * size), (1, 7 * size + 1), (7, 5 * size - 2), (3, 1), (5, 0)):
        x = rng.integers(1, 100, size=length).astype(dtype)
        y = run(lambda *arrays: kernel[1, threads](*arrays, size), x, 0 * x, offset=offset)[1]
        assert (x == y).all(), offset


CASES = list(
    itertools.product(
        [straight, pipelined, kept, unwritten],
        [1, 20, 32, 96],
        ["u1", "f2", "i4", "f8"],
        [1, 5, 64, 333],
    )
)
# A later GPU runs the PTX of an earlier chip.
CHIPS = [None, "sm_80", "sm_75", *other_chips("sm_120")]
check_all(
    [(check, chip, *case) for seed, chip in enumerate(CHIPS) for case in sample(CASES, 6, seed)]
    + [(check, None, unwritten, 64, dtype, 333) for dtype in ("u1", "f2", "f8")]
)
