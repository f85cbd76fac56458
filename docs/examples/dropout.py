"""Zeroes each element with a probability, and scales the others to keep the mean.

An element's fate depends only on the seed and its position, so the same call on a gradient is
the backward pass.
"""

import gmem
from gmem import warp

#: One call of the generator gives 16 bits for each of these.
ITEMS = 8


@gmem.jit
def dropout_kernel(
    x, out, threshold: gmem.uint32, scale: gmem.float32, seed, turns: gmem.constexpr
):
    span = warp.SIZE * ITEMS
    starts = [(warp.global_id() * turns + i) * span for i in gmem.unroll(turns)]
    tiles = [warp.load(x, start, ITEMS, valid=len(x) - start) for start in starts]
    for start, v in zip(starts, tiles, strict=True):
        bits = gmem.philox(seed, start // ITEMS + warp.lane_id()).bitcast(gmem.uint16)
        warp.store(gmem.where(bits < threshold, 0, v * scale), out, start, valid=len(x) - start)


def dropout(x, out, probability, seed, turns=2, threads=128):
    """The probability is rounded to a multiple of 2 ** -16, and must be below 1."""
    threshold = round(probability * 2**16)
    blocks = gmem.cdiv(len(x), threads * ITEMS * turns)
    dropout_kernel[blocks, threads](x, out, threshold, 2**16 / (2**16 - threshold), seed, turns)


if __name__ == "__main__":
    import numpy as np

    a, b, c = np.ones((3, 10_001), np.float32)
    dropout(a, b, 0.5, seed=5)
    dropout(a, c, 0.5, seed=5, turns=1)
    assert set(b) == {0, 2} and abs(b.mean() - 1) < 0.04 and np.array_equal(b, c)
    print("dropout is right")
