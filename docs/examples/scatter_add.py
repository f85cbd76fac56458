"""Adds each row of a matrix to the row of a table that an index names, perhaps weighted.

With weights, it gathers the outputs of a mixture of experts back to their tokens.
"""

import gmem
from gmem import warp
from rows import fit_items

#: A cache line, and a size past which a table no longer stays in L2.
LINE_BYTES, CACHED_BYTES = 128, 32 << 20


@gmem.jit
def scatter_add_kernel(
    x, ids, weights, table, tiles: gmem.uint32, items: gmem.constexpr, is_large: gmem.constexpr
):
    row, tile = divmod(warp.global_id().to(gmem.uint32), tiles)
    if row >= len(x):
        return
    start = int(tile) * warp.SIZE * items
    n = x.shape[1] - start
    at = ids[row], start
    order = warp.order(table, at, items)
    v = warp.load(x, (row, start), layout=order, valid=n)
    if is_large:
        # An atomic that misses L2 is slow, so the table's lines come while x does.
        line = LINE_BYTES // table.dtype.itemsize
        for first in range(0, items, line):
            own = first * warp.SIZE + warp.lane_id() * line
            gmem.prefetch(table, (at[0], start + own), when=own < min(n, warp.SIZE * items))
    if weights is not None:
        v *= weights[row]
    warp.atomic("add", table, at, v, layout=order, valid=n)


def scatter_add(x, ids, table, weights=None, lane_bytes=64, threads=128):
    items = fit_items(x, lane_bytes)
    tiles = gmem.cdiv(x.shape[1], warp.SIZE * items)
    blocks = gmem.cdiv(len(x) * tiles * warp.SIZE, threads)
    is_large = table.nbytes > CACHED_BYTES
    scatter_add_kernel[blocks, threads](x, ids, weights, table, tiles, items, is_large)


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
    large = np.zeros((CACHED_BYTES // n, n), np.float16)
    scatter_add(a, i, large, w)
    assert np.array_equal(large[:3], expected)
    print("the scatter-add is right")
