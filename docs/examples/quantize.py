"""Scales each row of a matrix to fill int8 or float8_e4m3fn, and keeps the scales."""

import gmem
from gmem import float32


@gmem.rows(fastmath=True)
def quantize_row(x, is_float):
    scale = gmem.maximum(abs(x).max().to(float32), 1e-6) / (448 if is_float else 127)
    scaled = x * (1 / scale)
    if is_float:
        return scaled.to(gmem.float8_e4m3fn, saturate=True), scale
    return gmem.rint(scaled).to(gmem.int8, saturate=True), scale


def quantize(x, out, scales):
    quantize_row(x, "float" in str(out.dtype), out=(out, scales))


if __name__ == "__main__":
    import ml_dtypes
    import numpy as np

    for n, dtype in (
        (197, np.int8),
        (1023, ml_dtypes.float8_e4m3fn),
        (9001, ml_dtypes.float8_e4m3fn),
    ):
        a = np.random.default_rng(n).normal(size=(3, n + 1)).astype(np.float32)[:, 1:]
        b, s = np.empty((3, n), dtype), np.empty(3, np.float32)
        quantize(a, b, s)
        assert np.allclose(s, abs(a).max(1) / (127 if dtype is np.int8 else 448))
        assert np.allclose(
            b.astype(np.float32), a / s[:, None], 2**-4, 0.501 if dtype is np.int8 else 2**-9
        )
    print("quantization is right")
