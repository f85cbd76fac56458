"""The host's time to compile the softmax from cold and to launch it, beside Triton's."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
import triton

import gmem
from rows import Team
from softmax import softmax_kernel

from . import triton_kernels

ROWS, COLUMNS, LAUNCHES = 8, 2048, 2000


def time_once(work: Callable[[], None]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def measure() -> dict[str, Any]:
    x = torch.randn(ROWS, COLUMNS, device="cuda")
    out = torch.empty_like(x)
    team = Team.for_rows(x, 64)
    shape = team.launch_shape(ROWS)

    # A new kernel object and an empty folder leave nothing of an earlier compile.
    def make_ours() -> Callable[[], None]:
        kernel = gmem.jit(softmax_kernel.__wrapped__)
        return lambda: kernel[shape](x, out, team)

    def make_theirs() -> Callable[[], None]:
        kernel = triton.jit(triton_kernels.softmax.fn)
        return lambda: kernel[ROWS,](x, out, COLUMNS, COLUMNS)

    results: dict[str, Any] = {"compile_ms": {}, "launch_us": {}}
    for name, make in (("gmem", make_ours), ("triton", make_theirs)):
        times = []
        for _ in range(7):
            with (
                tempfile.TemporaryDirectory() as folder,
                mock.patch.dict(os.environ, GMEM_CACHE_DIR=folder, TRITON_CACHE_DIR=folder),
            ):
                # Triton also builds a launcher with the C compiler, once for each
                # signature. Another block size gets that out of the way.
                if name == "triton":
                    triton.jit(triton_kernels.softmax.fn)[ROWS,](x, out, COLUMNS, 2 * COLUMNS)
                out.zero_()
                launch = make()
                times.append(time_once(launch))
            torch.testing.assert_close(out, torch.softmax(x, 1))

        def launch_many(launch: Callable[[], None] = launch) -> None:
            for _ in range(LAUNCHES):
                launch()

        results["compile_ms"][name] = round(1e3 * statistics.median(times), 1)
        each = statistics.median(time_once(launch_many) for _ in range(7)) / LAUNCHES
        results["launch_us"][name] = round(1e6 * each, 1)
    return results
