"""Running sums of each lane's items, in four tiles a warp."""

import gmem
from gmem import warp

TILES, THREADS = 4, 128


@gmem.jit
def running_sum_kernel(x, out, valid, items: gmem.constexpr, strategy=None):
    """`valid` is None, or the number of elements to take of each tile."""
    bases = [(warp.global_id() * TILES + t) * warp.SIZE * items for t in range(TILES)]
    tiles = [warp.load(x, base, items, valid=valid, strategy=strategy) for base in bases]
    for base, tile in zip(bases, tiles, strict=True):
        warp.store(tile.cumsum(), out, base, valid=valid, strategy=strategy)


def running_sum(x, out, items, valid=None, strategy=None):
    blocks = len(x) // (TILES * THREADS * items)
    running_sum_kernel[blocks, THREADS](x, out, valid, items, strategy)


if __name__ == "__main__":
    import numpy as np

    a = np.random.default_rng(0).integers(0, 256, 7 * 512 + 1, np.uint8)[1:]
    b = np.empty_like(a)
    running_sum(a, b, 7)
    assert np.array_equal(b, a.reshape(-1, 7).cumsum(1, np.uint8).ravel())
    print("running sum is right")
