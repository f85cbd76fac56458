"""SwiGLU: the first half of each row gates the second."""

import gmem
from gmem import warp
from rows import fit_items


@gmem.jit(fastmath=True)
def swiglu_kernel(x, out, tiles: gmem.uint32, items: gmem.constexpr):
    row, tile = divmod(warp.global_id().to(gmem.uint32), tiles)
    if row >= len(out):
        return
    n, start = out.shape[1], int(tile) * warp.SIZE * items
    # The three tiles may lie differently. A misaligned store would cost the most.
    order = warp.order(out, (row, start), items)
    gate = warp.load(x, (row, start), layout=order, valid=n - start).to(gmem.float32)
    up = warp.load(x, (row, n + start), layout=order, valid=n - start)
    warp.store(gate * gmem.sigmoid(gate) * up, out, (row, start), layout=order, valid=n - start)


def swiglu(x, out, lane_bytes=64, threads=128):
    items = fit_items(out, lane_bytes)
    tiles = gmem.cdiv(out.shape[1], warp.SIZE * items)
    swiglu_kernel[gmem.cdiv(len(out) * tiles * warp.SIZE, threads), threads](x, out, tiles, items)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 197, 4095):
        a = np.random.default_rng(n).normal(size=(3, 2 * n)).astype(np.float32)
        b = np.empty((3, n), np.float32)
        swiglu(a, b)
        assert np.allclose(b, a[:, :n] / (1 + np.exp(-a[:, :n])) * a[:, n:], 1e-5, 0)
    print("SwiGLU is right")
