"""Rotary embedding: turns the pairs of each head's two halves by its token's angles."""

import math

import gmem
from flat import is_contiguous
from gmem import block

ITEMS = 8
#: The threads of a block that stages its tokens, and the most bytes that it stages.
STAGED_THREADS, STAGED_BYTES = 128, 40 * 1024


@gmem.jit(fastmath=True)
def rope_kernel(x, cos, sin, out, heads: gmem.constexpr, half: gmem.constexpr, run: gmem.constexpr):
    """A thread takes a run of pairs. If that is short, it takes the same of several heads."""
    each = ITEMS // run
    group, piece = divmod(gmem.global_id().to(gmem.uint32), half // run)
    (token, first), at = divmod(group, gmem.cdiv(heads, each)), int(piece) * run
    if token >= len(x):
        return
    own = [(token, min(int(first) * each + i, heads - 1)) for i in gmem.unroll(each)]
    pairs = [[gmem.load(x, (*head, start), run) for start in (at, half + at)] for head in own]
    c, s = (gmem.load(table, (token, at), run) for table in (cos, sin))
    for head, (a, b) in zip(own, pairs, strict=True):
        gmem.store(a * c - b * s, out, (*head, at))
        gmem.store(b * c + a * s, out, (*head, half + at))


@gmem.jit(fastmath=True)
def staged_rope_kernel(
    x, cos, sin, out, heads: gmem.constexpr, half: gmem.constexpr, tokens: gmem.constexpr
):
    """A block turns its tokens in shared memory, where short runs cost no more than long ones."""
    size = tokens * heads * 2 * half
    first = gmem.block_id() * size
    staged = block.stage(x, first, size, valid=len(x) - first)
    own, at = divmod(gmem.thread_id(), half)
    token = gmem.block_id() * tokens + own
    works = (own < tokens) & (token * heads * 2 * half < len(x))
    c, s = (gmem.load(table, (token, at), when=works) for table in (cos, sin))
    view = staged.wait()
    if works:
        for head in range(heads):
            i = (own * heads + head) * 2 * half + at
            a, b = view[i], view[i + half]
            view[i], view[i + half] = a * c - b * s, b * c + a * s
    block.sync()
    for start in range(0, size, block.size() * 2 * ITEMS):
        tile = {"layout": block.order(out, first + start, 2 * ITEMS), "valid": len(view) - start}
        block.store(block.load(view, start, **tile), out, first + start, **tile)


def rope(x, cos, sin, out, threads=256):
    tokens, heads, half = *x.shape[:2], x.shape[2] // 2
    run, each = math.gcd(half, ITEMS), STAGED_THREADS // max(half, 1)
    fits = 0 < each * heads * 2 * half * x.itemsize <= STAGED_BYTES
    if run < ITEMS and fits and is_contiguous(x) and is_contiguous(out):
        launch = staged_rope_kernel[gmem.cdiv(tokens, each), 32 * gmem.cdiv(each * half, 32)]
        launch(x.reshape(-1), cos, sin, out.reshape(-1), heads, half, each)
        return
    count = tokens * gmem.cdiv(heads, ITEMS // run) * half // run
    rope_kernel[gmem.cdiv(count, threads), threads](x, cos, sin, out, heads, half, run)


if __name__ == "__main__":
    import numpy as np

    for width in (2, 26, 44, 80, 258):
        rng = np.random.default_rng(width)
        q, angles = rng.normal(size=(5, 3, width)), rng.normal(size=(5, width // 2))
        turned = np.empty_like(q)
        rope(q, np.cos(angles), np.sin(angles), turned)
        exact = (q[..., : width // 2] + 1j * q[..., width // 2 :]) * np.exp(1j * angles)[:, None]
        assert np.allclose(turned, np.concatenate([exact.real, exact.imag], 2))
    print("the rotary embedding is right")
