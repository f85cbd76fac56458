"""Transposes a matrix of any size, whose rows may start at any address."""

import gmem
from gmem import block

#: The bytes of each row that a tile stores, its columns, and the threads of a block. The stored
#: rows are long because each end of a misaligned one writes only part of a sector.
ROW_BYTES, COLUMNS, THREADS = 512, 64, 512


@gmem.jit
def transpose_kernel(x, out, shape: gmem.constexpr):
    row, column = gmem.block_id(0) * shape[0], gmem.block_id(1) * shape[1]
    rows, columns = x.shape[0] - row, x.shape[1] - column
    t = block.load(x, (row, column), shape=shape, valid=(rows, columns), prefetch=128)
    block.store(t.T, out, (column, row), valid=(columns, rows))


def transpose(x, out):
    shape = ROW_BYTES // x.itemsize, COLUMNS
    transpose_kernel[tuple(map(gmem.cdiv, x.shape, shape)), THREADS](x, out, shape)


if __name__ == "__main__":
    import numpy as np

    a = np.random.default_rng(0).normal(size=(131, 78)).astype(np.float16)[:, 1:]
    b = np.empty((77, 131), np.float16)
    transpose(a, b)
    assert np.array_equal(b, a.T)
    print("the transpose is right")
