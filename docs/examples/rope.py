"""Rotary embedding: turns the pairs of each head's two halves by its token's angles."""

import gmem

ITEMS = 8


@gmem.jit(fastmath=True)
def rope_kernel(x, cos, sin, out, heads: gmem.constexpr, half: gmem.constexpr):
    row, piece = divmod(gmem.global_id().to(gmem.uint32), half // ITEMS)
    (token, head), start = divmod(row, heads), int(piece) * ITEMS
    if token >= len(x):
        return
    a, b = (gmem.load(x, (token, head, at), ITEMS) for at in (start, half + start))
    c, s = (gmem.load(table, (token, start), ITEMS) for table in (cos, sin))
    gmem.store(a * c - b * s, out, (token, head, start))
    gmem.store(b * c + a * s, out, (token, head, half + start))


@gmem.jit(fastmath=True)
def odd_rope_kernel(x, cos, sin, out, heads: gmem.constexpr, half: gmem.constexpr):
    """Vectors would lie askew in such halves, so a thread takes one pair of several heads."""
    group, at = divmod(gmem.global_id().to(gmem.uint32), half)
    token, first = divmod(group, gmem.cdiv(heads, ITEMS))
    if token >= len(x):
        return
    own = [min(int(first) * ITEMS + i, heads - 1) for i in gmem.unroll(ITEMS)]
    pairs = [(x[token, head, at], x[token, head, half + at]) for head in own]
    c, s = cos[token, at], sin[token, at]
    for head, (a, b) in zip(own, pairs, strict=True):
        out[token, head, at], out[token, head, half + at] = a * c - b * s, b * c + a * s


def rope(x, cos, sin, out, threads=256):
    tokens, heads, half = *x.shape[:2], x.shape[2] // 2
    if half % ITEMS:
        kernel, count = odd_rope_kernel, tokens * gmem.cdiv(heads, ITEMS) * half
    else:
        kernel, count = rope_kernel, tokens * heads * half // ITEMS
    kernel[gmem.cdiv(count, threads), threads](x, cos, sin, out, heads, half)


if __name__ == "__main__":
    import numpy as np

    for width in (2, 26, 80):
        rng = np.random.default_rng(width)
        q, angles = rng.normal(size=(5, 3, width)), rng.normal(size=(5, width // 2))
        turned = np.empty_like(q)
        rope(q, np.cos(angles), np.sin(angles), turned)
        exact = (q[..., : width // 2] + 1j * q[..., width // 2 :]) * np.exp(1j * angles)[:, None]
        assert np.allclose(turned, np.concatenate([exact.real, exact.imag], 2))
    print("the rotary embedding is right")
