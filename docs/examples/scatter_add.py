"""Adds each row of a matrix to the row of a table that an index names, perhaps weighted.

With weights, it gathers the outputs of a mixture of experts back to their tokens.
"""

import gmem
from gmem import warp
from rows import fit_items


@gmem.jit
def scatter_add_kernel(x, ids, weights, table, tiles: gmem.uint32, items: gmem.constexpr):
    row, tile = divmod(warp.global_id().to(gmem.uint32), tiles)
    if row >= len(x):
        return
    start = int(tile) * warp.SIZE * items
    n = x.shape[1] - start
    at = ids[row], start
    order = warp.order(table, at, items)
    v = warp.load(x, (row, start), layout=order, valid=n)
    if weights is not None:
        v *= weights[row]
    warp.atomic("add", table, at, v, layout=order, valid=n)


def scatter_add(x, ids, table, weights=None, lane_bytes=64, threads=128):
    items = fit_items(x, lane_bytes)
    tiles = gmem.cdiv(x.shape[1], warp.SIZE * items)
    blocks = gmem.cdiv(len(x) * tiles * warp.SIZE, threads)
    scatter_add_kernel[blocks, threads](x, ids, weights, table, tiles, items)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 197, 1023):
        rng = np.random.default_rng(n)
        a, w = rng.integers(9, size=(7, n)).astype(np.float16), np.arange(7, dtype=np.float16)
        i = rng.integers(3, size=7)
        b, expected = np.zeros((2, 3, n), np.float16)
        scatter_add(a, i, b, w)
        np.add.at(expected, i, a * w[:, None])
        assert np.array_equal(b, expected)
    print("the scatter-add is right")
