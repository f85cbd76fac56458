"""Rotary embedding: turns the pairs of each head's two halves by its token's angles."""

import gmem

ITEMS = 8


@gmem.jit(fastmath=True)
def rope_kernel(x, cos, sin, out, heads: gmem.constexpr, half: gmem.constexpr):
    row, piece = divmod(gmem.global_id().to(gmem.uint32), gmem.cdiv(half, ITEMS))
    (token, head), start = divmod(row, heads), int(piece) * ITEMS
    if token >= len(x):
        return
    n = half - start if half % ITEMS else None
    a, b = (gmem.load(x, (token, head, at), ITEMS, valid=n) for at in (start, half + start))
    c, s = (gmem.load(table, (token, start), ITEMS, valid=n) for table in (cos, sin))
    gmem.store(a * c - b * s, out, (token, head, start), valid=n)
    gmem.store(b * c + a * s, out, (token, head, half + start), valid=n)


def rope(x, cos, sin, out, threads=256):
    tokens, heads, half = *x.shape[:2], x.shape[2] // 2
    blocks = gmem.cdiv(tokens * heads * gmem.cdiv(half, ITEMS), threads)
    rope_kernel[blocks, threads](x, cos, sin, out, heads, half)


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
