"""The running sums of a whole array of 32-bit integers, in one pass over it.

Each block posts the sum of its tile, and then adds up the posts of the blocks before it. Once it
has that, it posts the sum of everything so far, at which later blocks can stop looking back.
"""

import gmem
from gmem import block, warp

ITEMS, THREADS = 28, 256
#: What the high half of a post says of its low half. Zero means that there is no post yet.
OWN, SO_FAR = 1 << 32, 2 << 32
POLLED = {"order": "relaxed", "scope": "gpu"}
#: A block loads nothing while it looks back, so it asks L2 for the tile that is this far on.
AHEAD = 2**21


@gmem.jit
def post(posts, kind, total):
    value = total.to(gmem.uint32).to(gmem.int64) | kind
    gmem.store(value, posts, (gmem.block_id(), 0), when=block.rank() == 0, **POLLED)


@gmem.jit
def look_back(posts):
    """The sum of all tiles before this block's. Each lane reads one post at a time."""
    total, tile, found = gmem.int32(0), gmem.block_id() - 1 - warp.lane_id(), gmem.uint32(0)
    while found == 0:
        seen = gmem.int64(0)
        while warp.vote(seen == 0):
            seen = gmem.load(posts, (tile, 0), when=tile >= 0, fill=SO_FAR, **POLLED)
        found = warp.ballot(seen >= SO_FAR)
        total += gmem.where(warp.lane_id() <= gmem.ctz(found), seen.to(gmem.int32), 0)
        tile -= warp.SIZE
    return warp.reduce(total)


@gmem.jit
def scan_kernel(x, out, posts):
    base, earlier = gmem.block_id() * THREADS * ITEMS, gmem.shared(1, gmem.int32)
    v = block.load(x, base, ITEMS, valid=len(x) - base)
    later = base + AHEAD + block.rank() * ITEMS
    gmem.prefetch(x, later, when=later < len(x))
    sums = v.cumsum().to(gmem.int32)
    before, total = block.scan(sums[-1], exclusive=True, total=True)
    post(posts, OWN, total)
    if warp.id() == 0:
        earlier[0] = found = look_back(posts)
        post(posts, SO_FAR, found + total)
    block.sync()
    block.store(sums + (earlier[0] + before), out, base, valid=len(x) - base, strategy="transpose")


def get_posts_shape(x):
    """A post has a 32-byte sector to itself, so that fewer blocks poll each."""
    return gmem.cdiv(len(x), THREADS * ITEMS), 4


def scan(x, out, posts):
    """`posts` are zeros of type int64."""
    scan_kernel[len(posts), THREADS](x, out, posts)


if __name__ == "__main__":
    import numpy as np

    a = np.random.default_rng(0).integers(-(2**31), 2**31, 300_000, np.int32)[3:]
    b = np.empty_like(a)
    scan(a, b, np.zeros(get_posts_shape(a), np.int64))
    assert np.array_equal(b, a.cumsum(dtype=np.int32))
    print("the scan is right")
