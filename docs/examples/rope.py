"""Rotary embedding: turns the pairs of each head's two halves by its token's angles."""

import math

import gmem

ITEMS = 8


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


def rope(x, cos, sin, out, threads=256):
    tokens, heads, half = *x.shape[:2], x.shape[2] // 2
    run = math.gcd(half, ITEMS)
    count = tokens * gmem.cdiv(heads, ITEMS // run) * half // run
    rope_kernel[gmem.cdiv(count, threads), threads](x, cos, sin, out, heads, half, run)


if __name__ == "__main__":
    import numpy as np

    for width in (2, 26, 44, 80):
        rng = np.random.default_rng(width)
        q, angles = rng.normal(size=(5, 3, width)), rng.normal(size=(5, width // 2))
        turned = np.empty_like(q)
        rope(q, np.cos(angles), np.sin(angles), turned)
        exact = (q[..., : width // 2] + 1j * q[..., width // 2 :]) * np.exp(1j * angles)[:, None]
        assert np.allclose(turned, np.concatenate([exact.real, exact.imag], 2))
    print("the rotary embedding is right")
