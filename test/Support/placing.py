"""Launches Python kernels on the device under test."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from harness import DEVICE


def run(launch, *arrays, offset=0):
    """Calls `launch` on copies that start `offset` elements past a boundary, and returns them.

    Each copy ends where its allocation does.
    """
    placed = []
    for array in arrays:
        size = (offset + array.size) * array.itemsize
        if DEVICE == "cuda":
            import cupy

            # A pool would hide from compute-sanitizer where a buffer ends.
            cupy.cuda.set_allocator(None)
            padded = cupy.asarray(np.concatenate([np.zeros(offset, array.dtype), array.ravel()]))
        else:
            raw = np.zeros(size + 16, "u1")
            padded = raw[-raw.ctypes.data % 16 :][:size].view(array.dtype)
            padded[offset:] = array.ravel()
        placed.append(padded[offset:].reshape(array.shape))
    launch(*placed)
    return [array.get() if DEVICE == "cuda" else array for array in placed]


def check_all(checks):
    """Runs each (function, arguments...), in a few processes."""
    checks = list(checks)
    workers = min(len(os.sched_getaffinity(0)), 3)
    with ProcessPoolExecutor(workers, get_context("fork")) as pool:
        for check, outcome in [(check, pool.submit(*check)) for check in checks]:
            if outcome.exception():
                pool.shutdown(cancel_futures=True)
                raise AssertionError(f"{check[0].__name__}{check[1:]}") from outcome.exception()
    assert checks
    print(f"{len(checks)} cases are right on {DEVICE}")
