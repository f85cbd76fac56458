"""Normalizes images of 3-byte pixels, and gives each channel a plane of its own."""

import gmem
from gmem import block

PIXELS, TILES, THREADS = 8, 2, 128


@gmem.jit(fastmath=True)
def image_kernel(x, mean, std, out):
    image = gmem.block_id(1)
    starts = [(gmem.block_id(0) * TILES + t) * block.size() * PIXELS for t in range(TILES)]
    tiles = [block.load(x, (image, 3 * at), 3 * PIXELS, valid=x.shape[1] - 3 * at) for at in starts]
    for channel in gmem.unroll(3):
        scale = 1 / std[channel]
        for at, tile in zip(starts, tiles, strict=True):
            v = tile[channel::3].to(gmem.float32) * (scale / 255) - mean[channel] * scale
            block.store(v, out, (image, channel, at), valid=out.shape[2] - at)


def image(x, mean, std, out):
    """`x` has the axes image, row, column and channel. In `out`, the channel comes second."""
    planes = out.reshape(len(x), 3, -1)
    blocks = gmem.cdiv(planes.shape[2], TILES * THREADS * PIXELS), len(x)
    image_kernel[blocks, THREADS](x.reshape(len(x), -1), mean, std, planes)


if __name__ == "__main__":
    import numpy as np

    a = np.random.default_rng(0).integers(256, size=(2, 47, 53, 3), dtype=np.uint8)
    m, s, b = (
        np.float32([0.4, 0.5, 0.6]),
        np.float32([0.2, 0.3, 0.4]),
        np.empty((2, 3, 47, 53), np.float16),
    )
    image(a, m, s, b)
    assert np.allclose(b, ((a / 255 - m) / s).transpose(0, 3, 1, 2), 1e-3, 1e-5)
    print("the images are right")
