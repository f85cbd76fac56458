"""The softmax of each row of a matrix, for rows of any length and offset."""

import math

import gmem
from rows import Piece, Team

#: The lowest finite float32. Below an infinite top, -inf would give a NaN.
LOWEST = -3.4028234e38


def exp_below(x, top):
    return gmem.exp(x - top, fast=True)


@gmem.jit
def softmax_kernel(x, out, team):
    """For rows that fit in the team's registers."""
    piece = Piece(team, x, team.row())
    v = piece.load(x, fill=-math.inf)
    top = team.reduce(v.max().to(gmem.float32), "max")
    powers = exp_below(v.to(gmem.float32), top)
    piece.store(powers * (1 / team.reduce(powers.sum(), "add")), out)


@gmem.jit
def long_softmax_kernel(x, out, team):
    """Reads a row twice. The second time, it comes from the cache."""
    row, n = team.row(), x.shape[1]
    top, total = gmem.float32(LOWEST), gmem.float32(0)
    for first in range(0, n, team.span):
        v = Piece(team, x, row, first).load(x, fill=-math.inf)
        new_top = max(top, v.max().to(gmem.float32))
        total = total * exp_below(top, new_top) + exp_below(v.to(gmem.float32), new_top).sum()
        top = new_top
    row_top = team.reduce(top, "max")
    scale = 1 / team.reduce(total * exp_below(top, row_top), "add")
    for first in range((n - 1) // team.span * team.span, -1, -team.span):
        piece = Piece(team, x, row, first)
        piece.store(exp_below(piece.load(x, cache="cs").to(gmem.float32), row_top) * scale, out)


def softmax(x, out, lane_bytes=64):
    team = Team.for_rows(x, lane_bytes, spare_bytes=lane_bytes)
    kernel = softmax_kernel if x.shape[1] <= team.span else long_softmax_kernel
    kernel[team.launch_shape(len(x))](x, out, team)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 197, 1023, 4095, 9001, 17001):
        a = np.random.default_rng(n).normal(size=(3, n + 1)).astype(np.float32)[:, 1:]
        b = np.empty((3, n), np.float32)
        softmax(a, b)
        assert np.allclose(b, np.exp(a) / np.exp(a).sum(1, keepdims=True), 1e-5, 0)
    print("softmax is right")
