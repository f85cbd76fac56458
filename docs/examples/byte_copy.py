"""Copies an array between any two addresses."""

import gmem
from gmem import warp

LANE_BYTES = 16


@gmem.jit
def copy_kernel(x, out, tiles: gmem.constexpr):
    items = LANE_BYTES // x.dtype.itemsize
    size = warp.SIZE * items
    bases = [(warp.global_id() * tiles + t) * size for t in range(tiles)]
    values = [warp.load(x, base, items, valid=len(x) - base) for base in bases]
    for base, v in zip(bases, values, strict=True):
        warp.store(v, out, base, valid=len(x) - base)


def copy(x, out, threads=128, tiles=2):
    copy_kernel[gmem.cdiv(x.nbytes, threads * tiles * LANE_BYTES), threads](x, out, tiles)


if __name__ == "__main__":
    import numpy as np

    a, b = np.random.default_rng(0).integers(0, 256, (2, 5003), np.uint8)
    copy(a[1:-2], b[3:])
    assert np.array_equal(a[1:-2], b[3:])
    print("copy is right")
