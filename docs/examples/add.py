"""Adds two arrays of any length and offset. Run it to check it against NumPy."""

import gmem
from gmem import warp

# Each lane takes 16 bytes, the widest access that all chips have.
LANE_BYTES = 16


@gmem.jit
def add_kernel(x, y, out):
    items = LANE_BYTES // x.dtype.itemsize
    base = warp.global_id() * warp.SIZE * items
    n = len(out) - base
    a = warp.load(x, base, items, valid=n)
    b = warp.load(y, base, items, valid=n)
    warp.store(a + b, out, base, valid=n)


def add(x, y, out, threads=128):
    add_kernel[gmem.cdiv(out.nbytes, threads * LANE_BYTES), threads](x, y, out)


if __name__ == "__main__":
    import numpy as np

    a, b = np.random.default_rng(0).random((2, 1003), np.float32)
    c = np.empty(1001, np.float32)
    add(a[1:-1], b[2:], c)
    assert np.array_equal(c, a[1:-1] + b[2:])
    print("add is right")
