# 2-D tiles at any pitch and with any counts, transposed or not, against NumPy.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s

import itertools

import numpy as np

import gmem
from gmem import block
from harness import DEVICE, sample
from placing import check_all, run


@gmem.jit
def move(x, y, z, held, shape: gmem.constexpr, layout: gmem.constexpr, is_seen: gmem.constexpr):
    """The first row and column of `x`, and the last column of `y`, are left alone."""
    row, column = gmem.block_id(0) * shape[0], gmem.block_id(1) * shape[1]
    rows, columns = x.shape[1] - 1 - row, x.shape[2] - 1 - column
    for layer in range(len(x)):
        at = layer, row + 1, column + 1
        t = block.load(x, at, shape=shape, layout=layout, valid=(rows, columns), fill=5)
        block.store((t + 1).T * 2, y, (layer, column, row), valid=(columns, rows))
        block.store(t.to(z.dtype), z, (layer, row, column), valid=(rows, columns))
        if is_seen and row + column == 0:
            gmem.store(t, held, (layer, 0, block.rank() * len(t)))
            gmem.store(t.T, held, (layer, 1, block.rank() * len(t)))


def check(tile, dtype, layout, is_seen):
    shape, threads = tile[:2], tile[2]
    rng = np.random.default_rng(sum(tile))
    sizes = [shape, (shape[0] + 3, 2 * shape[1] - 1), rng.integers(1, 40, 2)]
    for offset, (rows, columns) in enumerate(sizes):
        x = rng.integers(100, size=(2, rows + 1, columns + 1)).astype(dtype)
        grid = gmem.cdiv(int(rows), shape[0]), gmem.cdiv(int(columns), shape[1])
        _, y, z, held = run(
            lambda *arrays, grid=grid: move[grid, threads](*arrays, shape, layout, is_seen),
            x,
            np.ones((2, columns, rows + 1), dtype),
            np.zeros((2, rows, columns), "f4"),
            np.zeros((2, 2, shape[0] * shape[1]), dtype),
            offset=offset,
        )
        assert (y[..., :-1] == (x[:, 1:, 1:] + 1).swapaxes(1, 2) * 2).all()
        assert (y[..., -1] == 1).all() and (z == x[:, 1:, 1:]).all()
        first = np.pad(x[1, 1:, 1:], [(0, n) for n in shape], constant_values=5)
        first = first[: shape[0], : shape[1]]
        for own, tile in zip(held[1], (first, first.T), strict=True):
            dealt = tile.reshape(-1, threads).T if layout == "striped" else tile
            assert not is_seen or (own == dealt.ravel()).all()


@gmem.jit
def own_scalars(x, y, form: gmem.constexpr):
    """A scalar that differs between threads shows who holds what."""
    rank, options = block.rank().to(x.dtype), {"shape": (32, 32)}
    t = block.load(
        x, (0, 0), **options, **({"fill": rank, "valid": (0, 0)} if form == "fill" else {})
    )
    if form == "sum":
        t += rank
    elif form == "choice":
        t = gmem.where(rank % 3 == 0, t, 0)
    elif form == "branch":
        t += 1 if rank % 3 == 0 else 0
    elif form == "splat":
        t = rank
    block.store(t, y[0], (0, 0), **options)
    block.store((block.load(x, (0, 0), **options) + rank).T - rank, y[1], (0, 0))


def check_own_scalars(form):
    x, ranks = np.arange(1024, dtype="f4").reshape(32, 32), np.arange(1024).reshape(32, 32) // 8
    y = run(lambda *arrays: own_scalars[1, 128](*arrays, form), x, np.zeros((2, 32, 32), "f4"))[1]
    wanted = {"sum": x + ranks, "choice": x * (ranks % 3 == 0), "branch": x + (ranks % 3 == 0)}
    assert (y[0] == wanted.get(form, ranks)).all() and (y[1] == (x + ranks).T - ranks).all()


@gmem.jit
def in_place(x, shape: gmem.constexpr):
    t = block.load(x, (0, 0), shape=shape)
    block.store(t.T, x, (0, 0), mask=t.T > 20)
    block.sync()
    block.store(0, x, (0, 0), shape=shape, valid=(2, None))


def check_in_place(dtype):
    a = np.random.default_rng(0).integers(100, size=(32, 32)).astype(dtype)
    (x,) = run(lambda x: in_place[1, 64](x, (32, 32)), a, offset=1)
    assert (x[2:] == np.where(a.T > 20, a.T, a)[2:]).all() and not x[:2].any()


@gmem.jit
def fused(x, y, shape: gmem.constexpr, middle: gmem.constexpr):
    """The load and the store each meet only the transpose. The store also takes the fill."""
    for row in range(0, len(x), shape[0]):
        column = gmem.block_id() * shape[1]
        valid = len(x) - row, x.shape[1] - column
        t = block.load(x, (row, column), shape=shape, valid=valid, fill=3).to(middle)
        u = (t + t).T
        valid = len(y) - column, y.shape[1] - row
        block.store(gmem.where(u > 50, u, 1), y, (column, row), valid=valid, when=row != shape[0])


def check_fused(tile, dtype, middle, out):
    shape, rng = tile[:2], np.random.default_rng(sum(tile))
    sizes = [shape, (3 * shape[0] - 1, shape[1] + 1), *rng.integers(1, 2 * min(shape), (4, 2))]
    for offset, size in enumerate(sizes):
        x = rng.integers(100, size=size).astype(dtype)
        blocks = gmem.cdiv(x.shape[1], shape[1])
        more = [min(offset, -n % step) for n, step in zip(x.shape, shape, strict=True)]
        doubled = 2 * np.pad(x, [(0, n) for n in more], constant_values=3).T
        wanted = np.where(doubled > 50, doubled, 1).astype(out)
        wanted[:, shape[0] : 2 * shape[0]] = 0
        y = run(
            lambda x, y, blocks=blocks: fused[blocks, tile[2]](x, y, shape, np.dtype(middle)),
            *(x, 0 * wanted),
            offset=offset,
        )[1]
        assert (y == wanted).all(), size


@gmem.jit
def transpose(x, y, shape: gmem.constexpr, strategy: gmem.constexpr):
    """A strategy keeps an access from being fused."""
    t = block.load(x, (0, 0), shape=shape, strategy=strategy)
    block.store(t.T, y, (0, 0), strategy=strategy)


def check_banks(tile, dtype, strategy):
    x, lines = np.zeros(tile[:2], dtype), []
    run(
        lambda *a: lines.extend(transpose.report(1, tile[2], *a, tile[:2], strategy).splitlines()),
        x,
        x.T,
    )
    shared = [line for line in lines if ": shared " in line]
    assert len(shared) == 2 and all(line.endswith("; 0 bank conflicts") for line in shared), lines


DTYPES = ["u1", "f2", "i4", "f8"]
ROUND = [(32, 32, 128), (64, 64, 256), (16, 128, 64), (128, 32, 256), (32, 8, 32), (32, 32, 1024)]
ODD = [(3, 5, 5), (24, 20, 96), (7, 48, 48), (33, 3, 33), (1, 64, 32), (10, 10, 20)]
CASES = itertools.product(ROUND[:5] + ODD, DTYPES, ["blocked", "striped"], [False, True])
checks = [(check, *case) for case in sample(CASES, 16)] + [(check_in_place, "f2")]
checks += [(check_own_scalars, form) for form in ("sum", "choice", "branch", "fill", "splat")]
FUSED = itertools.product([*ROUND, (64, 64, 64), (256, 16, 512)], DTYPES, DTYPES[:3], DTYPES)
checks += [(check_fused, *case) for case in sample(FUSED, 20)]
SHAPES = [(32, 32, 128), (32, 32, 1024), (128, 64, 512), (16, 128, 64), (32, 8, 32)]
BANKS = itertools.product(SHAPES, DTYPES[:3], [None, "shuffle"])
if DEVICE == "emulator":
    checks += [(check_banks, *case) for case in sample(BANKS, 12)]
check_all(checks)
