"""Gathers rows of a table, for rows of any length and offset."""

import math

import gmem
from gmem import warp
from rows import Piece, Team

#: Rows of up to so many runs are short.
SHORT_RUNS = 48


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


def gather(table, ids, out, lane_bytes=32):
    run = math.gcd(table.shape[1], 16 // table.itemsize)
    runs, turns = table.shape[1] // run, min(lane_bytes // (run * table.itemsize), 8)
    if 0 < runs <= SHORT_RUNS and len(out) * runs < 2**31:
        blocks = gmem.cdiv(len(out) * runs, 128 * turns)
        short_gather_kernel[blocks, 128](table, ids, out, run, runs, turns)
        return
    team = Team.for_rows(table, lane_bytes)
    is_long = table.shape[1] > team.span
    gather_kernel[team.launch_shape(len(out))](table, ids, out, team, is_long)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 50, 300, 9001):
        rng = np.random.default_rng(n)
        a, picks = rng.random((9, n + 1)).astype(np.float16)[:, 1:], rng.integers(0, 9, 5)
        b = np.empty((5, n), np.float16)
        gather(a, picks, b)
        assert np.array_equal(b, a[picks])
    print("gather is right")
