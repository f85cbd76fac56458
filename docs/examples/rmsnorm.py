"""The RMS norm of each row of a matrix, for rows of any length and offset."""

import gmem
from rows import Team


def load_tiles(team, row, first):
    return [team.load(row, at) for at in team.starts(first)]


def sum_squares(tiles):
    return sum((tile.to(gmem.float32) ** 2).sum() for tile in tiles)


def store_scaled(team, tiles, scale, weight, row, first):
    weights = load_tiles(team, weight, first)
    for at, tile, w in zip(team.starts(first), tiles, weights, strict=True):
        team.store(tile.to(gmem.float32) * scale * w, row, at)


@gmem.jit
def rmsnorm_kernel(x, weight, out, epsilon, team, is_long: gmem.constexpr):
    """Keeps a row's start in registers, and reads the rest of a long one twice."""
    row, n = team.row(), x.shape[1]
    if row >= len(x):
        return
    tiles = load_tiles(team, x[row], 0)
    total = sum_squares(tiles)
    if is_long:
        for first in range(team.span, n, team.span):
            total += sum_squares(load_tiles(team, x[row], first))
    scale = gmem.rsqrt(team.reduce(total, "add") / gmem.int32(n) + epsilon, fast=True)
    store_scaled(team, tiles, scale, weight, out[row], 0)
    if is_long:
        for first in range(team.span, n, team.span):
            store_scaled(team, load_tiles(team, x[row], first), scale, weight, out[row], first)


def rmsnorm(x, weight, out, epsilon=1e-6, tiles=4):
    team = Team.for_rows(x, tiles)
    is_long = x.shape[1] > team.span
    rmsnorm_kernel[team.launch_shape(len(x))](x, weight, out, epsilon, team, is_long)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 197, 1023, 4095, 9001):
        a = np.random.default_rng(n).normal(size=(4, n + 1)).astype(np.float32)[:, 1:]
        b = np.empty((3, n), np.float32)
        rmsnorm(a[:3], a[3], b)
        norm = np.sqrt((a[:3] ** 2).mean(1, keepdims=True) + 1e-6)
        assert np.allclose(b, a[:3] / norm * a[3], 1e-5, 0)
    print("RMS norm is right")
