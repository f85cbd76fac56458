"""The cross-entropy loss of each row of logits, in one pass over the row."""

import math

import gmem
from gmem import block


@gmem.jit(fastmath=True)
def cross_entropy_kernel(logits, target, loss, items: gmem.constexpr):
    """Each thread keeps the sum of exp(x - top), and rescales it when its `top` rises."""
    row, n = gmem.block_id(), logits.shape[1]
    top, total = gmem.float32(-3e38), gmem.float32(0)
    for start in range(0, n, block.size() * items):
        order = block.order(logits, (row, start), items)
        v = block.load(logits, (row, start), layout=order, valid=n - start, fill=-math.inf)
        higher = max(top, v.max().to(gmem.float32))
        total = total * gmem.exp(top - higher) + gmem.exp(v.to(gmem.float32) - higher).sum()
        top = higher
    highest = block.reduce(top, "max")
    total = block.reduce(total * gmem.exp(top - highest))
    if block.rank() == 0:
        loss[row] = gmem.log(total) + highest - logits[row, target[row]]


def cross_entropy(logits, target, loss, items=32, threads=256):
    cross_entropy_kernel[len(logits), threads](logits, target, loss, items)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 197, 9001):
        rng = np.random.default_rng(n)
        a, wanted = rng.normal(size=(3, n)).astype(np.float16), rng.integers(n, size=3)
        b, exact = np.empty(3, np.float32), a.astype(np.float64)
        cross_entropy(a, wanted, b)
        assert np.allclose(b, np.log(np.exp(exact).sum(1)) - exact[range(3), wanted], 1e-5, 1e-6)
    print("the cross-entropy is right")
