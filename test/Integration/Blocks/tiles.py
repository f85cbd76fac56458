# A block's tiles, in every layout, strategy and guard, against NumPy.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s

import itertools

import numpy as np

import gmem
from gmem import block
from harness import sample
from placing import check_all, run

THREADS = [1, 7, 32, 48, 64, 100, (8, 4, 3), 256]
DTYPES = ["u1", "f2", "i4", "i8"]
LAYOUTS = ["blocked", "striped", "rotated"]
STRATEGIES = [None, None, "direct", "vectorized", "shuffle", "transpose"]


@gmem.jit
def move(
    x, keep, y, held, places, z, n,
    items: gmem.constexpr, layout: gmem.constexpr, strategy: gmem.constexpr, guard: gmem.constexpr,
    is_shared: gmem.constexpr,
):  # fmt: skip
    own, source, target = block.rank() * items, x, y
    if is_shared:
        source = block.stage(x, 0, block.size() * items, valid=len(x)).wait()
        target = source
    options = {"layout": layout, "strategy": strategy}
    if layout == "rotated":
        options = {"layout": block.order(source, 0, items)}
        gmem.store(options["layout"].positions(), places, own)
    if guard == "mask":
        options["mask"] = gmem.load(keep, own, items) != 0
    elif guard:
        options[guard] = n
    v = block.load(source, 0, items, fill=7, **options)
    gmem.store(v, held, own)
    block.store(v + 1, target, 0, **options)
    if is_shared:
        block.sync()
        for i in range(block.rank(), len(x), block.size()):
            y[i] = target[i]
    if strategy != "transpose" and x.dtype.itemsize > 1:
        block.atomic("add", z, 0, v, **options)


def check_tile(threads, dtype, items, layout, strategy, guard, is_shared):
    count = int(np.prod(threads))
    size, rng = count * items, np.random.default_rng(count * items)
    for offset, n in zip((0, 1, 3, 6), (size, size - 1, rng.integers(size + 1), 0), strict=True):
        length = n if guard == "valid" else size
        x, keep = rng.integers(100, size=length).astype(dtype), rng.integers(2, size=size)
        _, _, y, held, places, z = run(
            lambda *arrays, n=n: move[1, threads](
                *arrays, int(n), items, layout, strategy, guard, is_shared
            ),
            *(x, keep, x if is_shared else x + 9, np.zeros(size, dtype), np.arange(size), x),
            offset=offset,
        )
        if layout == "striped":
            places = np.arange(size).reshape(items, count).T.ravel()
        assert sorted(places) == list(range(size))
        is_on = {"valid": places < n, "when": np.full(size, n != 0), "mask": keep != 0}
        is_on = is_on.get(guard, places >= 0)
        touched = np.isin(np.arange(length), places[is_on])
        assert (held[is_on] == x[places[is_on]]).all() and (held[~is_on] == 7).all()
        assert (y == np.where(touched, x + 1, x if is_shared else x + 9)).all()
        if strategy != "transpose" and x.itemsize > 1:
            assert (z == np.where(touched, 2 * x, x)).all()


@gmem.jit
def rearrange(x, ranks, y, z, items: gmem.constexpr):
    """Each turn transposes `x` in place, which needs the barriers that the compiler adds."""
    for _ in range(len(x) // (block.size() * items) + 1):
        block.store(block.load(x, 0, items, layout="striped"), x, 0)
        block.sync()
    block.store(block.exchange(block.load(y, 0, items), "striped"), y, 0)
    v = block.exchange(block.load(z, 0, items), "blocked", ranks=block.load(ranks, 0, items))
    block.store(block.exchange(v, "striped"), z, 0, layout="striped", strategy="transpose")


def check_exchange(threads, dtype, items):
    size = int(np.prod(threads)) * items
    rng = np.random.default_rng(size)
    a, ranks = rng.integers(100, size=size).astype(dtype), rng.permutation(size).astype("i4")
    x, _, y, z = run(
        lambda *arrays: rearrange[1, threads](*arrays, items), a, ranks, a, a, offset=1
    )
    once = a.reshape(items, -1).T.ravel()
    assert (y == once).all() and (x == once.reshape(items, -1).T.ravel()).all()
    assert (z[ranks] == a).all()


def is_possible(threads, dtype, items, layout, strategy, guard, is_shared):
    if guard == "mask" and (layout == "rotated" or strategy in ("shuffle", "transpose")):
        return False
    return np.prod(threads) * items * np.dtype(dtype).itemsize < 20000


GUARDS = [None, "valid", "valid", "when", "mask"]
TILES = itertools.product(
    THREADS, DTYPES, [1, 3, 8, 16], LAYOUTS, STRATEGIES, GUARDS, [False, True]
)
EXCHANGES = itertools.product(THREADS, DTYPES, [2, 5, 8])
check_all(
    [(check_tile, *case) for case in sample((c for c in TILES if is_possible(*c)), 50)]
    + [(check_exchange, *case) for case in sample(EXCHANGES, 8)]
)
