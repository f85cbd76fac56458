# The example row functions agree with float64, in each variant that a length picks.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s %source

import itertools
import sys
from contextlib import nullcontext

import ml_dtypes
import numpy as np

import forcing
from harness import DEVICE, other_chips, sample
from placing import check_all, run

sys.path.append(f"{sys.argv[1]}/docs/examples")
import row_functions as layers


def mean(x):
    return x.mean(-1, keepdims=True)


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def normalize(x, epsilon=1e-6):
    return x / np.sqrt(mean(x * x) + epsilon)


def differentiate(function, x, gradient):
    """The gradient of `x`, for a function whose Jacobian is symmetric."""
    return (function(x + 1e-7 * gradient) - function(x - 1e-7 * gradient)) / 2e-7


#: Each function's arguments, by letter, and its model.
MODELS = {
    "softmax": ("x", softmax),
    "rms_norm": ("xw", lambda x, w: normalize(x) * w),
    "layer_norm": ("xww", lambda x, w, b: normalize(x - mean(x), 1e-5) * w + b),
    "add_rms_norm": ("xxw", lambda x, r, w: (normalize(x + r) * w, x + r)),
    "cross_entropy": ("xt", lambda x, t: -np.log(np.take_along_axis(softmax(x), t, -1))[:, 0]),
    "quantize": ("x", lambda x: (x / abs(x).max(-1)[:, None] * 127, abs(x).max(-1) / 127)),
    "softmax_backward": ("xp", lambda g, p: p * (g - (g * p).sum(-1)[:, None])),
    "rms_norm_backward": ("xxw", lambda g, x, w: differentiate(normalize, x, g * w)),
    "swiglu": ("xx", lambda gate, up: gate / (1 + np.exp(-gate)) * up),
}
TOLERANCES = {"float32": 2e-5, "float16": 2**-9, "bfloat16": 2**-6}


def check(name, dtype, n, is_few, chip):
    letters, model = MODELS[name]
    random, count = np.random.default_rng(n), max(min(9000 // n, 300), 2)
    # CuPy has no bfloat16.
    dtype = "float16" if dtype == "bfloat16" and DEVICE == "cuda" else dtype
    dtype = np.dtype(getattr(ml_dtypes, dtype, dtype))
    makers = {
        "x": lambda: random.normal(size=(count, n)).astype(dtype),
        "p": lambda: softmax(random.normal(size=(count, n))).astype(dtype),
        "w": lambda: random.normal(size=n).astype(dtype),
        "t": lambda: random.integers(n, size=(count, 1)),
    }
    inputs = [makers[letter]() for letter in letters]
    expected = model(*(a if a.dtype.kind == "i" else a.astype("f8") for a in inputs))
    expected = expected if isinstance(expected, tuple) else (expected,)
    function, results = getattr(layers, name), []
    function = type(function)(function.__wrapped__, chip=chip)

    def launch(*arrays):
        returned = function(*arrays)
        own = returned if isinstance(returned, tuple) else (returned,)
        results.extend(a.get() if hasattr(a, "get") else a for a in own)

    with nullcontext() if is_few else forcing.many_rows():
        run(launch, *inputs, offset=n % 3)
    for actual, wanted in zip(results, expected, strict=True):
        assert actual.shape == wanted.shape
        tolerance = TOLERANCES.get(actual.dtype.name, 0)
        # A softmax is held to each element's size, and the rest to that of their terms.
        floor = 2**-24 if name == "softmax" else tolerance * max(abs(wanted).max(), 1 / n)
        floor = floor * (dtype.name == "float16" or name != "softmax") if tolerance else 0.501
        np.testing.assert_allclose(actual.astype("f8"), wanted, tolerance, floor)


if __name__ == "__main__":
    lengths = [3, 7, 10, 16, 33, 64, 77, 100, 191, 197, 577, 1024, 1537, 4096, 5121, 8193]
    lengths += [20001, 50257, 131072, 200003, 300007]
    chips = [None, *other_chips("sm_75", "sm_80")]
    every = itertools.product(MODELS, TOLERANCES, lengths, [False, True], chips)
    cases = [("softmax", "bfloat16", n, False, None) for n in lengths]
    cases += [
        ("rms_norm", "float32", n, True, None) for n in [3, 77, 256, 257, 1024, *lengths[-8:]]
    ]
    # These take dynamic shared memory.
    cases += [(name, "float32", 200003, False, None) for name in ("softmax", "softmax_backward")]
    cases += [(name, "float32", 77, False, None) for name in MODELS]
    check_all((check, *case) for case in cases + sample(list(every), 30))
