"""The backward pass of a layer norm. A block works on one row while its next is being staged."""

import gmem
from gmem import block


@gmem.jit
def stage_row(x, row, size):
    return block.stage(x, (row, 0), size, valid=x.shape[1], when=row < len(x))


@gmem.jit(fastmath=True)
def layernorm_bwd_kernel(dy, x, weight, mean, rstd, dx, sums, items: gmem.constexpr):
    first, step, n = gmem.block_id(), gmem.grid_dim(), x.shape[1]
    order = block.order(x, (first, 0), items)
    w = block.load(weight, 0, layout=order, valid=n)
    dweight = dbias = gmem.zeros(items, gmem.float32)
    staged = [stage_row(a, first, block.size() * items) for a in (dy, x)]
    for row in range(first, len(x), step):
        center, scale = mean[row], rstd[row]
        views = [copy.wait() for copy in staged]
        staged = [stage_row(a, row + step, block.size() * items) for a in (dy, x)]
        g, v = (block.load(view, 0, layout=order, valid=n).to(gmem.float32) for view in views)
        v = (v - center) * scale
        dweight, dbias, g = dweight + g * v, dbias + g, g * w
        means = block.reduce(gmem.vector([g.sum(), g.dot(v)])) / gmem.float32(n)
        block.store((g - means[0] - v * means[1]) * scale, dx, (row, 0), layout=order, valid=n)
    block.atomic("add", sums, (0, 0), dweight, layout=order, valid=n)
    block.atomic("add", sums, (1, 0), dbias, layout=order, valid=n)


def layernorm_bwd(dy, x, weight, mean, rstd, dx, sums, items=16, blocks=528):
    """Adds the gradients of the weight and of the bias to the two float32 rows of `sums`.

    With a multiple of 8 blocks, the rows of each are all aligned alike, and one order suits them.
    """
    threads = 32 * gmem.cdiv(x.shape[1], 32 * items)
    layernorm_bwd_kernel[blocks, threads](dy, x, weight, mean, rstd, dx, sums, items)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 197, 1023):
        rng = np.random.default_rng(n)
        grad, a = rng.normal(size=(2, 21, n)).astype(np.float32)
        gain, middle = rng.normal(size=n).astype(np.float32), a.mean(1, keepdims=True)
        inverse = 1 / np.sqrt(a.var(1, keepdims=True) + 1e-3)
        b, both = np.empty_like(a), np.zeros((2, n), np.float32)
        layernorm_bwd(grad, a, gain, middle[:, 0], inverse[:, 0], b, both, blocks=8)
        normal, inner = (a - middle) * inverse, grad * gain
        slope = (inner * normal).mean(1, keepdims=True)
        assert np.allclose(
            b, (inner - inner.mean(1, keepdims=True) - normal * slope) * inverse, 1e-4, 1e-4
        )
        assert np.allclose(both, [(grad * normal).sum(0), grad.sum(0)], 1e-4, 1e-4)
    print("the backward pass of layer norm is right")
