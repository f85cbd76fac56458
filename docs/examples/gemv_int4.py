"""Multiplies a matrix of 4-bit weights by a vector.

A byte holds two weights, each plus 8, with the first in its low half. Each GROUP weights of a row
share a scale. The products are of bytes, four to an instruction: a lane rounds its 32 elements of
the vector to 16 bits of their largest. So each is off by up to 1/65,000 of that largest, and the
neighbours of an outlier lose their low digits.
"""

import gmem
from gmem import warp

GROUP = 128
#: The bytes of a row that a lane takes at a time, and the rows that share a warp's work on `x`.
ITEMS, HEIGHT = 16, 6
SPAN = warp.SIZE * ITEMS


def dot(tile, digits):
    """The product of a lane's weights with the low 16 bits of each of 32 words."""
    words, low, high = (
        tile.bitcast(gmem.uint32),
        digits.bitcast(gmem.uint8),
        digits.bitcast(gmem.int8),
    )
    even, odd = ((words >> shift & 0x0F0F0F0F).bitcast(gmem.uint8) for shift in (0, 4))
    total = gmem.dot_bytes(odd, high[5::8], gmem.dot_bytes(even, high[1::8])) * 256
    return gmem.dot_bytes(odd, low[4::8], gmem.dot_bytes(even, low[::8], total))


@gmem.jit
def multiply(packed, scales, x, rows, start, valid=None):
    """For each row, the lane's part of the product with the tile at `start`."""
    column = 2 * (start + warp.lane_id() * ITEMS)
    left = None if valid is None else len(x) - column
    tiles = [warp.load(packed, (row, start), ITEMS, valid=valid) for row in rows]
    factors = [gmem.load(scales, (row, column // GROUP), valid=left) for row in rows]
    # Shuffles cost nothing if `x` is aligned, as it mostly is.
    count = None if valid is None else 2 * valid
    v = warp.load(x, 2 * start, 2 * ITEMS, valid=count, strategy="shuffle").to(gmem.float32)
    top = max(abs(v).max(), gmem.float32(1e-30))
    # Adding 1.5 * 2 ** 23 leaves the nearest integer in a float's low bits.
    digits = v * (32512 / top) + 1.5 * 2**23
    bias = dot(gmem.full(ITEMS, 0x88, gmem.uint8), digits)
    dots = gmem.vector(dot(tile, digits) - bias for tile in tiles).to(gmem.float32)
    return dots * (top / 32512) * gmem.vector(factors)


@gmem.jit(fastmath=True, index32=True)
def gemv_kernel(packed, scales, x, out):
    first, lane, width = warp.global_id() * HEIGHT, warp.lane_id(), packed.shape[1]
    # Rows past the end repeat the last, and are not stored.
    rows = [min(first + i, len(out) - 1) for i in gmem.unroll(HEIGHT)]
    whole, sums = width // SPAN * SPAN, gmem.zeros(HEIGHT, gmem.float32)
    for start in range(0, whole, SPAN):
        ahead = start + SPAN + lane % 16 * 32
        for i in gmem.unroll(0, HEIGHT, 2):
            row = gmem.where(lane < 16, rows[i], rows[i + 1])
            gmem.prefetch(packed, (row, ahead), valid=width - ahead)
        sums += multiply(packed, scales, x, rows, start)
    if whole < width:
        sums += multiply(packed, scales, x, rows, whole, width - whole)
    gmem.store(warp.reduce(sums), out, first, when=lane == 0, valid=len(out) - first)


def gemv_int4(packed, scales, x, out, threads=128):
    gemv_kernel[gmem.cdiv(len(out), threads // warp.SIZE * HEIGHT), threads](packed, scales, x, out)


if __name__ == "__main__":
    import numpy as np

    for m, n in ((1, 2), (13, 1278), (35, 2050)):
        rng = np.random.default_rng(n)
        weights = rng.integers(-8, 8, (m, n))
        s, a = rng.random((m, gmem.cdiv(n, GROUP)), np.float32), rng.random(n, np.float32)
        b = np.empty(m, np.float32)
        gemv_int4((weights[:, ::2] + 8 | weights[:, 1::2] + 8 << 4).astype(np.uint8), s, a, b)
        assert np.allclose(b, weights * s.repeat(GROUP, 1)[:, :n] @ a, 1e-4, 1e-2)
        gemv_int4(np.full((m, n // 2), 0x88, np.uint8), s, a, b)
        assert not b.any(), "weights of 0 give exactly 0"
    print("the product is right")
