"""Counts each value of a byte. Each lane has bins of its own, so none waits for a bank."""

import gmem
from gmem import block, warp

ITEMS = 32


@gmem.jit
def histogram_kernel(x, counts):
    bins, span = gmem.shared((256, warp.SIZE), gmem.int32), block.size() * ITEMS
    for value in range(warp.id(), 256, warp.count()):
        bins[value, warp.lane_id()] = 0
    block.sync()
    filled = 0
    for start in range(gmem.block_id() * span, len(x), gmem.grid_dim() * span):
        order = block.order(x, start, ITEMS)
        for value in block.load(x, start, layout=order, valid=len(x) - start):
            gmem.atomic("add", bins, (value, warp.lane_id()), 1, scope="cta")
        filled = max(start + span - len(x), 0)
    block.sync()
    for value in range(warp.id(), 256, warp.count()):
        # The elements past the end were loaded as zeros.
        count = warp.reduce(bins[value, warp.lane_id()]) - (filled if value == 0 else 0)
        gmem.atomic("add", counts, value, count, when=warp.lane_id() == 0)


def histogram(x, counts, blocks=264, threads=1024):
    """Adds to the 256 `counts`."""
    histogram_kernel[blocks, threads](x, counts)


if __name__ == "__main__":
    import numpy as np

    a, b = (
        np.random.default_rng(0).integers(256, size=70_000, dtype=np.uint8)[3:],
        np.zeros(256, np.int64),
    )
    histogram(a, b, blocks=3)
    assert np.array_equal(b, np.bincount(a))
    print("the histogram is right")
