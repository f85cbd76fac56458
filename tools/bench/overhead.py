"""The host's time to compile the softmax from cold and to launch it, beside Triton's."""

import itertools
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


def time_calls(work: Callable[[], None], count: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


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

    # The two take turns, so that a busy host slows both alike.
    makers = {"gmem": make_ours, "triton": make_theirs}
    compiles: dict[str, list[float]] = {name: [] for name in makers}
    launches: dict[str, list[float]] = {name: [] for name in makers}
    for _, (name, make) in itertools.product(range(15), makers.items()):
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
            compiles[name].append(1e3 * time_calls(launch, 1))
        torch.testing.assert_close(out, torch.softmax(x, 1))
        launches[name].append(1e6 * time_calls(launch, LAUNCHES))
    return {
        figure: {name: round(statistics.median(times), 1) for name, times in samples.items()}
        for figure, samples in (("compile_ms", compiles), ("launch_us", launches))
    }
