"""The examples' add, softmax, RMS norm and gather, against Triton and PyTorch.

gmem gets no more launch configurations than Triton.
"""

import math
import random
from collections.abc import Iterator
from functools import partial

import torch
import triton

from add import add
from gather import gather
from rmsnorm import rmsnorm
from softmax import softmax

from . import BYTES, triton_kernels
from .draws import COUNT, draw_lengths, draw_offset
from .timing import DTYPES, Cell, Contest, Run, make_random

#: Two units in the last place of a bf16.
TOLERANCE = 2**-6
LANE_BYTES = (16, 32, 64)


def prepare_add(dtype: torch.dtype, size: int, offsets: tuple[int, ...]) -> Contest:
    x, y, out = (make_random(size, dtype, offset) for offset in offsets)
    runs: dict[str, list[Run]] = {
        "gmem": [partial(add, x, y, out, threads) for threads in (128, 256, 512)],
        "triton": [
            partial(
                triton_kernels.add[triton.cdiv(size, block),],
                x,
                y,
                out,
                size,
                block,
                num_warps=warps,
            )
            for block, warps in ((1024, 4), (2048, 4), (4096, 4), (4096, 8))
        ],
        "torch": [partial(torch.add, x, y, out=out)],
    }
    return Contest(3 * x.nbytes, out, x + y, dict(runs))


def make_matrix(dtype: torch.dtype, columns: int) -> tuple[torch.Tensor, torch.Tensor]:
    x = make_random(-(-BYTES // (dtype.itemsize * columns)) * columns, dtype).view(-1, columns)
    return x, torch.empty_like(x)


def bind_rows(kernel: triton.JITFunction, x: torch.Tensor, *others: torch.Tensor) -> list[Run]:
    rows, columns = x.shape
    block = triton.next_power_of_2(columns)
    choices = (8, 16, 32) if columns > 8192 else (1, 2, 4, 8)
    return [
        partial(kernel[rows,], x, *others, columns, block, num_warps=warps) for warps in choices
    ]


def prepare_softmax(dtype: torch.dtype, columns: int) -> Contest:
    x, out = make_matrix(dtype, columns)
    runs: dict[str, list[Run]] = {
        "gmem": [partial(softmax, x, out, size) for size in LANE_BYTES],
        "triton": bind_rows(triton_kernels.softmax, x, out),
        "torch": [partial(torch.softmax, x, 1)],
    }
    expected = torch.softmax(x.float(), 1).to(x.dtype)
    return Contest(2 * x.nbytes, out, expected, dict(runs), TOLERANCE)


def prepare_rmsnorm(dtype: torch.dtype, columns: int) -> Contest:
    x, out = make_matrix(dtype, columns)
    weight = make_random(columns, x.dtype)
    reference = torch.nn.functional.rms_norm
    runs: dict[str, list[Run]] = {
        "gmem": [partial(rmsnorm, x, weight, out, 1e-6, size) for size in LANE_BYTES],
        "triton": bind_rows(triton_kernels.rmsnorm, x, weight, out),
        "torch": [partial(reference, x, (columns,), weight, 1e-6)],
    }
    expected = reference(x.float(), (columns,), weight.float(), 1e-6).to(x.dtype)
    return Contest(2 * x.nbytes, out, expected, dict(runs), TOLERANCE)


def prepare_gather(dtype: torch.dtype, columns: int) -> Contest:
    table, out = make_matrix(dtype, columns)
    rows, block = len(table), triton.next_power_of_2(columns)
    ids = torch.randperm(rows, device="cuda")
    runs: dict[str, list[Run]] = {
        "gmem": [partial(gather, table, ids, out, size) for size in LANE_BYTES],
        "triton": [
            partial(
                triton_kernels.gather[triton.cdiv(rows, height),],
                table,
                ids,
                out,
                rows,
                columns,
                height,
                block,
            )
            for height in (4, 8, 16, 32)
        ],
        "torch": [partial(torch.index_select, table, 0, ids, out=out)],
    }
    # A row at a random place shares its first and last sector with rows that are not wanted.
    length = columns * dtype.itemsize
    least = table.nbytes + ids.nbytes + rows * (length + 32 - math.gcd(length, 32))
    return Contest(2 * table.nbytes + ids.nbytes, out, table[ids], dict(runs), least_bytes=least)


def list_add_cells(draw: random.Random) -> Iterator[Cell]:
    for name, dtype in (("u8", torch.uint8), ("bf16", torch.bfloat16), ("f32", torch.float32)):
        for case in ("aligned", "ragged", "offset"):
            size, offset = BYTES // dtype.itemsize - 3 * (case == "ragged"), int(case == "offset")
            yield Cell(
                "add", f"{name} {case}", partial(prepare_add, dtype, size, (offset, offset, 0))
            )
    for length in draw_lengths(draw, COUNT, BYTES / 4, BYTES / 2):
        name, dtype = draw.choice(list(DTYPES.items()))
        size, offsets = (
            length // dtype.itemsize,
            [draw_offset(draw, dtype.itemsize) for _ in range(3)],
        )
        case = "{} {} +{} and +{} to +{}".format(name, size, *offsets)
        yield Cell("add", case, partial(prepare_add, dtype, size, tuple(offsets)))


def cells(seed: int) -> Iterator[Cell]:
    yield from list_add_cells(random.Random(f"add {seed}"))
    for workload, prepare, fixed, (low, high) in (
        ("softmax", prepare_softmax, (197, 1023, 1024, 4095, 4096, 50257), (128, 16384)),
        ("rmsnorm", prepare_rmsnorm, (1023, 1024, 4095, 4096), (128, 16384)),
        ("gather", prepare_gather, (50, 128, 300), (16, 2048)),
    ):
        draw = random.Random(f"{workload} {seed}")
        shapes = [("bf16", columns) for columns in fixed] + [("f32", 17)] * (workload == "gather")
        shapes += [(draw.choice(["bf16", "f32"]), n) for n in draw_lengths(draw, COUNT, low, high)]
        for name, columns in shapes:
            yield Cell(workload, f"{name} {columns}", partial(prepare, DTYPES[name], columns))
