"""The RMS norm of each row of a matrix, for rows of any length and offset."""

import gmem
from rows import Piece, Team

#: How many bytes ahead a large block prefetches.
AHEAD = 2**22


@gmem.jit
def rmsnorm_kernel(x, weight, out, epsilon, team, is_long: gmem.constexpr):
    """Keeps a row's start in registers, and reads the rest of a long one twice."""
    row, n = team.row(), x.shape[1]
    piece = Piece(team, x, row)
    v, w = piece.load(x).to(gmem.float32), piece.load(weight)
    if team.threads >= 256:
        # Few such blocks fit at once, and none loads while it reduces. So each asks L2 for a later row.
        later = row + AHEAD // (team.span * x.dtype.itemsize)
        line = gmem.thread_id() * (128 // x.dtype.itemsize)
        gmem.prefetch(x, (later, line), when=(later < len(x)) & (line < n))
    total = v.dot(v)
    if is_long:
        for first in range(team.span, n, team.span):
            more = Piece(team, x, row, first).load(x).to(gmem.float32)
            total += more.dot(more)
    scale = gmem.rsqrt(team.reduce(total, "add") / gmem.int32(n) + epsilon, fast=True)
    piece.store((v * scale).to(out.dtype) * w, out)
    if is_long:
        for first in range(team.span, n, team.span):
            rest = Piece(team, x, row, first)
            rest.store((rest.load(x) * scale).to(out.dtype) * rest.load(weight), out)


def rmsnorm(x, weight, out, epsilon=1e-6, lane_bytes=64):
    # The weights take registers too, so there are few to spare.
    team = Team.for_rows(x, lane_bytes, spare_bytes=16)
    is_long = x.shape[1] > team.span
    rmsnorm_kernel[team.launch_shape(len(x))](x, weight, out, epsilon, team, is_long)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 197, 1023, 4095, 9001, 17001):
        a = np.random.default_rng(n).normal(size=(4, n + 1)).astype(np.float32)[:, 1:]
        b = np.empty((3, n), np.float32)
        rmsnorm(a[:3], a[3], b)
        norm = np.sqrt((a[:3] ** 2).mean(1, keepdims=True) + 1e-6)
        assert np.allclose(b, a[:3] / norm * a[3], 1e-5, 0)
    # Rows and weights need not have the same width.
    a = a.astype(np.float16)
    rmsnorm(a[:3], a[3].astype(np.float32), b)
    assert np.allclose(b, a[:3] / norm * a[3], 1e-2, 1e-4)
    print("RMS norm is right")
