"""Adds a residual to each row, and gives both the sum and its RMS norm. A block takes a row."""

import gmem
from gmem import block

#: How many bytes ahead each input is prefetched.
AHEAD = 2**21


@gmem.jit(fastmath=True)
def add_rmsnorm_kernel(x, residual, weight, out, total, epsilon, ahead, items: gmem.constexpr):
    at, n = (gmem.block_id(), 0), x.shape[1]
    tile = {"layout": block.order(x, at, items), "valid": n}
    v = block.load(x, at, **tile) + block.load(residual, at, **tile)
    weights = block.load(weight, 0, **tile)
    # The block loads nothing while it reduces, so it asks L2 for a later row.
    later, line = gmem.block_id() + ahead, block.rank() * (128 // x.dtype.itemsize)
    for a in (x, residual):
        gmem.prefetch(a, (later, line), when=(later < len(x)) & (line < n))
    wide = v.to(gmem.float32)
    scale = gmem.rsqrt(block.reduce(wide.dot(wide)) / gmem.float32(n) + epsilon)
    block.store(v, total, at, **tile)
    block.store(wide * scale * weights, out, at, **tile)


def add_rmsnorm(x, residual, weight, out, total, epsilon=1e-6, items=16):
    threads = 32 * gmem.cdiv(x.shape[1], 32 * items)
    ahead = AHEAD // (x.shape[1] * x.itemsize)
    add_rmsnorm_kernel[len(x), threads](x, residual, weight, out, total, epsilon, ahead, items)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 197, 4095):
        a, r = np.random.default_rng(n).normal(size=(2, 3, n)).astype(np.float32)
        b, s = np.empty((2, 3, n), np.float32)
        add_rmsnorm(a, r, a[0], b, s)
        assert np.array_equal(s, a + r)
        assert np.allclose(b, s / np.sqrt((s**2).mean(1, keepdims=True) + 1e-6) * a[0], 1e-5, 0)
    print("the fused add and RMS norm is right")
