"""Loads of 32 to 256 bits, which are switched off in the second half of a block."""

import gmem


@gmem.jit
def load_half(x, out, items: gmem.constexpr, alignment: gmem.constexpr = None):
    at = gmem.global_id() * items
    is_on = gmem.thread_id() < gmem.block_dim() // 2
    # A promised alignment leaves one predicated instruction for a whole vector.
    n = None if alignment else len(x) - at
    v = gmem.load(x, at, items, when=is_on, valid=n, alignment=alignment)
    gmem.store(v, out, at, valid=n, alignment=alignment)


if __name__ == "__main__":
    import numpy as np

    for items in (1, 2, 4, 8):
        a = np.arange(32 * items, dtype=np.float32)[1:]
        b = np.full_like(a, -1)
        load_half[1, 32](a, b, items)
        assert np.array_equal(b, np.where(a <= 16 * items, a, 0))
        ptx = load_half.ptx(a, b, items, alignment=4 * items, chip="sm_100")
        print(*(line.strip() for line in ptx.splitlines() if "ld.global" in line))
