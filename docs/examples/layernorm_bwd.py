"""The backward pass of a layer norm, for rows of up to 8,192 elements.

Each block takes many rows, and keeps its share of the sums over rows in registers.
"""

import gmem
from gmem import block


@gmem.jit(fastmath=True)
def layernorm_bwd_kernel(dy, x, weight, mean, rstd, dx, sums, items: gmem.constexpr):
    first, step, n = gmem.block_id(), gmem.grid_dim(), x.shape[1]
    tile = {"layout": block.order(x, (first, 0), items), "valid": n}
    w = block.load(weight, 0, **tile)
    dweight = dbias = gmem.zeros(items, gmem.float32)
    for row in range(first, len(x), step):
        g, v = (block.load(a, (row, 0), **tile) for a in (dy, x))
        center, scale = mean[row], rstd[row]
        # Few blocks fit on a multiprocessor, so each asks L2 for its next row.
        line = block.rank() * (128 // x.dtype.itemsize)
        for a in (dy, x):
            gmem.prefetch(a, (row + step, line), when=(line < n) & (row + step < len(x)))
        g, v = g.to(gmem.float32), (v.to(gmem.float32) - center) * scale
        dweight, dbias, g = dweight + g * v, dbias + g, g * w
        means = block.reduce(gmem.vector([g.sum(), g.dot(v)])) / gmem.float32(n)
        block.store((g - means[0] - v * means[1]) * scale, dx, (row, 0), **tile)
    block.atomic("add", sums, (0, 0), dweight, **tile)
    block.atomic("add", sums, (1, 0), dbias, **tile)


def layernorm_bwd(dy, x, weight, mean, rstd, dx, sums, multiprocessors=132):
    """Adds the gradients of the weight and of the bias to the two float32 rows of `sums`."""

    if not x.shape[1]:
        return

    def fit(items, resident):
        """A multiprocessor has registers for `resident` threads with so many items."""
        threads = 32 * gmem.cdiv(x.shape[1], 32 * items)
        return resident // threads, items, threads

    # The most rows at a time, and then the most items.
    each, items, threads = max(fit(8, 1024), fit(16, 512), fit(24, 384), fit(32, 256))
    # With a multiple of 8 blocks, the rows of each are all aligned alike, and one order suits them.
    blocks = max(multiprocessors * each // 8, 1) * 8
    layernorm_bwd_kernel[blocks, threads](dy, x, weight, mean, rstd, dx, sums, items)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 197, 1023):
        rng = np.random.default_rng(n)
        grad, a = rng.normal(size=(2, 21, n)).astype(np.float32)
        gain, middle = rng.normal(size=n).astype(np.float32), a.mean(1, keepdims=True)
        inverse = 1 / np.sqrt(a.var(1, keepdims=True) + 1e-3)
        b, both = np.empty_like(a), np.zeros((2, n), np.float32)
        layernorm_bwd(grad, a, gain, middle[:, 0], inverse[:, 0], b, both, multiprocessors=1)
        normal, inner = (a - middle) * inverse, grad * gain
        slope = (inner * normal).mean(1, keepdims=True)
        assert np.allclose(
            b, (inner - inner.mean(1, keepdims=True) - normal * slope) * inverse, 1e-4, 1e-4
        )
        assert np.allclose(both, [(grad * normal).sum(0), grad.sum(0)], 1e-4, 1e-4)
    print("the backward pass of layer norm is right")
