"""Scales each row of a matrix to fill int8 or float8_e4m3fn, and keeps the scales."""

import gmem
from rows import Piece, Team


@gmem.jit(fastmath=True)
def quantize_kernel(x, out, scales, team, is_long: gmem.constexpr):
    """Keeps a row's start in registers, and reads the rest of a long one twice."""
    row, n, is_float = team.row(), x.shape[1], out.dtype.kind == "f"
    piece = Piece(team, x, row)
    v = piece.load(x)
    top = abs(v).max()
    if is_long:
        for first in range(team.span, n, team.span):
            top = max(top, abs(Piece(team, x, row, first).load(x)).max())
    scale = max(team.reduce(top.to(gmem.float32), "max"), gmem.float32(1e-6)) / (
        448 if is_float else 127
    )
    if gmem.thread_id() % team.threads == 0 and row < len(scales):
        scales[row] = scale
    piece.store(shrink(v, scale, out.dtype), out)
    if is_long:
        for first in range(team.span, n, team.span):
            rest = Piece(team, x, row, first)
            rest.store(shrink(rest.load(x), scale, out.dtype), out)


def shrink(v, scale, dtype):
    scaled = v.to(gmem.float32) * (1 / scale)
    return (scaled if dtype.kind == "f" else gmem.rint(scaled)).to(dtype, saturate=True)


def quantize(x, out, scales, lane_bytes=64):
    team = Team.for_rows(x, lane_bytes)
    quantize_kernel[team.launch_shape(len(x))](x, out, scales, team, x.shape[1] > team.span)


if __name__ == "__main__":
    import ml_dtypes
    import numpy as np

    for n, dtype in (
        (197, np.int8),
        (1023, ml_dtypes.float8_e4m3fn),
        (9001, ml_dtypes.float8_e4m3fn),
    ):
        a = np.random.default_rng(n).normal(size=(3, n + 1)).astype(np.float32)[:, 1:]
        b, s = np.empty((3, n), dtype), np.empty(3, np.float32)
        quantize(a, b, s)
        assert np.allclose(s, abs(a).max(1) / (127 if dtype is np.int8 else 448))
        assert np.allclose(
            b.astype(np.float32), a / s[:, None], 2**-4, 0.501 if dtype is np.int8 else 2**-9
        )
    print("quantization is right")
