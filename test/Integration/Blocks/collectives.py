# The reductions and scans of blocks and clusters, against a loop.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s

import functools
import itertools
import operator

import numpy as np

import gmem
from gmem import block, cluster
from harness import sample
from placing import check_all, run


def compose(first, second):
    """Of the maps x -> a * x + b on bytes. It does not commute."""
    a, b, c, d = first >> 8, first & 255, second >> 8, second & 255
    return (a * c & 255) << 8 | (b * c + d) & 255


#: Each combiner's type, meaning and identity.
OPS = {
    "add": ("f4", operator.add, 0),
    "max": ("i2", max, -(2**15)),
    "xor": ("u8", operator.xor, 0),
    compose: ("i4", compose, None),
}


def combine(
    x, flags, y, n, first, op: gmem.constexpr, flag: gmem.constexpr, has_valid: gmem.constexpr
):
    i = gmem.block_id() * block.size() + block.rank()
    group = cluster if cluster.num_blocks() > 1 else block
    # The second turn finds the shared memory of the first.
    for turn in range(len(x)):
        options = {"valid": n} if has_valid else {}
        if flag:
            options[flag] = flags[i] != 0
        v = x[turn, i]
        y[turn, 0, i] = group.reduce(v, op, **options)
        y[turn, 1, i], y[turn, 2, i] = group.scan(v, op, total=True, **options)
        y[turn, 3, i] = group.scan(v, op, exclusive=True, init=first, **options)


def check(threads, blocks, op, flag, has_valid):
    (dtype, function, identity), size = OPS[op], int(np.prod(threads)) * blocks
    kernel, rng = gmem.jit(cluster=blocks)(combine), np.random.default_rng(size)
    for share, n in ((0.3, size - 1), (0.02, rng.integers(size)), (0.004, size + 5), (0.05, 0)):
        x = rng.integers(1000, size=(2, 2 * size)).astype(dtype)
        flags = rng.random(2 * size) < share
        # Segments that start or end with a warp are cases of their own.
        flags[31::96] = flags[64::96] = share == 0.02
        y = run(
            lambda *arrays, n=n: kernel[2 * blocks, threads](
                *arrays, int(n), 5, op, flag, has_valid
            ),
            *(x, flags.astype("i1"), np.zeros((2, 4, 2 * size), dtype)),
        )[2]
        for turn, base in itertools.product(range(2), (0, size)):
            starts = np.flatnonzero(flags[base:][:size]) + (flag == "tail") if flag else []
            for start, end in itertools.pairwise(sorted({0, *starts, size})):
                stop = max(start, min(end, n) if has_valid else end)
                values = x[turn, base + start : base + stop].tolist()
                got = y[turn, :, base + start : base + end].T.tolist()
                sums = list(itertools.accumulate(values, function)) or [identity]
                before = list(itertools.accumulate(values, function, initial=5))
                for i, own in enumerate(got):
                    pick = functools.partial(lambda i, row: row[min(i, len(row) - 1)], i)
                    wanted = [sums[-1], pick(sums), sums[-1], pick(before)]
                    assert all(b is None or a == b for a, b in zip(own, wanted, strict=True)), (
                        f"thread {start + i} has {own}, not {wanted}"
                    )


GROUPS = [(t, 1) for t in (1, 20, 32, 33, 96, (10, 10), 256)]
GROUPS += [(1, 3), (32, 2), (40, 5), (128, 4), (64, 16)]
CASES = itertools.product(GROUPS, OPS, [None, "head", "tail"], [False, True])
check_all(
    [(check, *group, *rest) for group, *rest in sample(CASES, 30)]
    + [(check, 1024, 1, "add", None, False), (check, 64, 16, "add", None, False)]
)
