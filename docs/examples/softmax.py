"""The softmax of each row of a matrix, for rows of any length and offset."""

import math

import gmem
from rows import Team

LOG2_E = math.log2(math.e)


def exp_below(x, top):
    return gmem.exp2(gmem.fma(x, LOG2_E, -top * LOG2_E), fast=True)


def load_tiles(team, row, first=0):
    return [team.load(row, at, fill=-math.inf).to(gmem.float32) for at in team.starts(first)]


@gmem.jit
def softmax_kernel(x, out, team):
    """For rows that fit in the team's registers."""
    row = team.row()
    if row < len(x):
        tiles = load_tiles(team, x[row])
        top = team.reduce(max(tiles).max(), "max")
        tiles = [exp_below(tile, top) for tile in tiles]
        scale = 1 / team.reduce(sum(tiles[1:], tiles[0]).sum(), "add")
        for at, tile in zip(team.starts(), tiles, strict=True):
            team.store(tile * scale, out[row], at)


@gmem.jit
def long_softmax_kernel(x, out, team):
    """Reads a row twice. The second time it comes from the cache."""
    row, n = team.row(), x.shape[1]
    top, total = gmem.float32(-1e38), gmem.float32(0)
    for first in range(0, n, team.span):
        tiles = load_tiles(team, x[row], first)
        new_top = max(top, max(tiles).max())
        total = total * exp_below(top, new_top) + sum(exp_below(t, new_top).sum() for t in tiles)
        top = new_top
    row_top = team.reduce(top, "max")
    scale = 1 / team.reduce(total * exp_below(top, row_top), "add")
    for first in range(0, n, team.span):
        for at, tile in zip(team.starts(first), load_tiles(team, x[row], first), strict=True):
            team.store(exp_below(tile, row_top) * scale, out[row], at)


def softmax(x, out, tiles=4):
    team = Team.for_rows(x, tiles)
    kernel = softmax_kernel if x.shape[1] <= team.span else long_softmax_kernel
    kernel[team.launch_shape(len(x))](x, out, team)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 197, 1023, 4095, 9001):
        a = np.random.default_rng(n).normal(size=(3, n + 1)).astype(np.float32)[:, 1:]
        b = np.empty((3, n), np.float32)
        softmax(a, b)
        assert np.allclose(b, np.exp(a) / np.exp(a).sum(1, keepdims=True), 1e-5, 0)
    print("softmax is right")
