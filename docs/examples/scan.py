"""The running sums of a whole array of 32-bit integers, in one pass over it.

Each block posts the sum of its tile, and then adds up the posts of the blocks before it. Once it
has that, it posts the sum of everything so far, at which later blocks can stop looking back.
"""

import gmem
from gmem import block

#: What the high half of a post says of its low half. Zero means that there is no post yet.
OWN, SO_FAR = 1 << 32, 2 << 32
POLLED = {"order": "relaxed", "scope": "gpu"}


@gmem.jit
def post(posts, kind, total):
    value = total.to(gmem.uint32).to(gmem.int64) | kind
    gmem.store(value, posts, gmem.block_id(), when=block.rank() == 0, **POLLED)


@gmem.jit
def look_back(posts):
    """The sum of all tiles before this block's. Each thread reads one post at a time."""
    total, tile, nearest = gmem.int32(0), gmem.block_id() - 1 - block.rank(), block.size()
    while nearest == block.size():
        seen = gmem.int64(0)
        while seen == 0:
            seen = gmem.load(posts, tile, when=tile >= 0, fill=SO_FAR, **POLLED)
        rank = gmem.where(seen >= SO_FAR, block.rank(), block.size()).to(gmem.int32)
        nearest = int(block.reduce(rank, "min"))
        total += block.reduce(gmem.where(block.rank() <= nearest, seen.to(gmem.int32), 0))
        tile -= block.size()
    return total


@gmem.jit
def scan_kernel(x, out, posts, items: gmem.constexpr):
    base = gmem.block_id() * block.size() * items
    sums = block.load(x, base, items, valid=len(x) - base).cumsum().to(gmem.int32)
    before, total = block.scan(sums[-1], exclusive=True, total=True)
    post(posts, OWN, total)
    earlier = look_back(posts)
    post(posts, SO_FAR, earlier + total)
    block.store(sums + (earlier + before), out, base, valid=len(x) - base)


def count_posts(x, items=16, threads=256):
    return gmem.cdiv(len(x), items * threads)


def scan(x, out, posts, items=16, threads=256):
    """`posts` are `count_posts(x)` zeros of type int64."""
    scan_kernel[len(posts), threads](x, out, posts, items)


if __name__ == "__main__":
    import numpy as np

    a = np.random.default_rng(0).integers(-(2**31), 2**31, 100_000, np.int32)[3:]
    b = np.empty_like(a)
    scan(a, b, np.zeros(count_posts(a), np.int64))
    assert np.array_equal(b, a.cumsum(dtype=np.int32))
    print("the scan is right")
