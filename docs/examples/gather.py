"""Gathers rows of a table, for rows of any length and offset."""

import math

import gmem
from flat import is_contiguous
from gmem import warp
from rows import Piece, Team

#: Rows of up to so many runs are short.
SHORT_RUNS = 48
#: Rows of up to so many single elements of 8 or 16 bits are, and a lane takes so many of those.
SHORT_NARROW, NARROW_ITEMS = 128, 16


@gmem.jit
def gather_kernel(table, ids, out, team, is_long: gmem.constexpr):
    row = team.row()
    source = gmem.load(ids, row, when=row < len(out))
    for first in range(0, out.shape[1] if is_long else 1, team.span):
        # A misaligned store costs more than a misaligned load.
        piece = Piece(team, out, row, first)
        piece.store(piece.load(table, source), out)


@gmem.jit
def short_gather_kernel(
    table, ids, out, run: gmem.constexpr, runs: gmem.constexpr, turns: gmem.constexpr
):
    """The lanes take the runs of all rows in turn, so none is idle however short a row is."""
    first = warp.global_id() * turns * warp.SIZE + warp.lane_id()
    places = [divmod((first + t * warp.SIZE).to(gmem.uint32), runs) for t in gmem.unroll(turns)]
    sources = [gmem.load(ids, row, when=row < len(out)) for row, _ in places]
    values = [
        gmem.load(table, (source, at * run), run, when=row < len(out))
        for source, (row, at) in zip(sources, places, strict=True)
    ]
    for v, (row, at) in zip(values, places, strict=True):
        gmem.store(v, out, (row, at * run), when=row < len(out))


@gmem.jit
def narrow_gather_kernel(table, ids, out, rows, length: gmem.constexpr):
    """The same for runs of one narrow element. The warp stores those together, as one tile."""
    base = warp.global_id() * NARROW_ITEMS * warp.SIZE
    first = (base + warp.lane_id()).to(gmem.uint32)
    places = [divmod(first + t * warp.SIZE, length) for t in gmem.unroll(NARROW_ITEMS)]
    sources = [gmem.load(ids, row, when=row < rows) for row, _ in places]
    v = gmem.vector(
        gmem.load(table, (source, at), when=row < rows)
        for source, (row, at) in zip(sources, places, strict=True)
    )
    warp.store(v, out, base, layout="striped", strategy="transpose", valid=len(out) - base)


def gather(table, ids, out, lane_bytes=32):
    run = math.gcd(table.shape[1], 16 // table.itemsize)
    runs, turns = table.shape[1] // run, min(lane_bytes // (run * table.itemsize), 8)
    fits = 0 < len(out) * runs < 2**31
    if fits and run == 1 and table.itemsize <= 2 and runs <= SHORT_NARROW and is_contiguous(out):
        blocks = gmem.cdiv(len(out) * runs, 128 * NARROW_ITEMS)
        narrow_gather_kernel[blocks, 128](table, ids, out.reshape(-1), len(out), runs)
        return
    if fits and runs <= SHORT_RUNS:
        blocks = gmem.cdiv(len(out) * runs, 128 * turns)
        short_gather_kernel[blocks, 128](table, ids, out, run, runs, turns)
        return
    team = Team.for_rows(table, lane_bytes)
    is_long = table.shape[1] > team.span
    gather_kernel[team.launch_shape(len(out))](table, ids, out, team, is_long)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 39, 50, 300, 9001):
        rng = np.random.default_rng(n)
        a, picks = rng.random((9, n + 1)).astype(np.float16)[:, 1:], rng.integers(0, 9, 5)
        b = np.empty((5, n), np.float16)
        gather(a, picks, b)
        assert np.array_equal(b, a[picks])
    print("gather is right")
