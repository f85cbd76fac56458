"""The examples from language models, against PyTorch as it is and under `torch.compile`.

gmem's kernel is called as a user would call it, in one configuration.
"""

import math
import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor

from dropout import dropout
from gemv_int4 import GROUP, gemv_int4
from quantize import quantize
from scatter_add import scatter_add
from swiglu import swiglu

from . import launcher, peers
from .timing import Cell, Contest, Run, make_random

#: Two units in the last place of a bf16.
TOLERANCE = 2**-6
DROPPED = 0.1


def make_matrix(rows: int, columns: int) -> Tensor:
    return make_random(rows * columns, torch.bfloat16).view(rows, columns)


def make_whole_numbers(rows: int, columns: int) -> Tensor:
    """Numbers so small that their sums are exact in any order."""
    return torch.randint(-1, 2, (rows, columns), device="cuda", dtype=torch.bfloat16)


def count_bytes(*tensors: Tensor) -> int:
    return sum(tensor.nbytes for tensor in tensors)


def bind(own: Run, peer: Callable[..., Any], *inputs: Tensor) -> dict[str, Any]:
    torch.compiler.reset()
    compiled = torch.compile(peer, dynamic=False)
    return {
        "gmem": [own],
        "torch": [partial(peer, *inputs)],
        "compile": [partial(compiled, *inputs)],
    }


def prepare_quantize(dtype: torch.dtype, rows: int, columns: int) -> Contest:
    x, largest = make_matrix(rows, columns), 127 if dtype is torch.int8 else 448
    out, scales = torch.empty_like(x, dtype=dtype), x.new_empty(rows, dtype=torch.float32)

    def peer(x: Tensor, scales: Tensor) -> Tensor:
        scales.copy_(x.abs().amax(1).float().clamp(min=1e-6) / largest)
        scaled = x / scales[:, None]
        return (scaled.round() if dtype is torch.int8 else scaled).to(dtype)

    def accepts(result: Tensor) -> bool:
        # Each element is at most half a step from its exact quotient.
        exact = x.abs().amax(1).float() / largest
        errors = (0, 0.501) if dtype is torch.int8 else (2**-4, 2**-10)
        is_right = torch.allclose(scales, exact) and torch.allclose(
            result.float(), x / exact[:, None], *errors
        )
        scales.zero_()
        return bool(is_right)

    runs = bind(partial(quantize, x, out, scales), peer, x, scales)
    return Contest(count_bytes(x, out, scales), out, out, runs, accepts=accepts)


def prepare_swiglu(rows: int, columns: int) -> Contest:
    x, out = make_matrix(rows, 2 * columns), make_matrix(rows, columns)

    def peer(x: Tensor) -> Tensor:
        return torch.nn.functional.silu(x[:, :columns]) * x[:, columns:]

    runs = bind(partial(swiglu, x, out), peer, x)
    return Contest(count_bytes(x, out), out, peer(x.float()).to(x.dtype), runs, TOLERANCE)


def prepare_dropout(rows: int, columns: int) -> Contest:
    x = make_matrix(rows, columns).view(-1)
    out = torch.empty_like(x)

    def accepts(result: Tensor) -> bool:
        is_kept = result != 0
        expected = (x.float() / (1 - DROPPED)).to(x.dtype) * is_kept
        share = 1 - is_kept.sum().item() / len(x)
        return bool(abs(share - DROPPED) < 1e-3 and torch.allclose(result, expected, TOLERANCE, 0))

    def peer(x: Tensor) -> Tensor:
        return torch.nn.functional.dropout(x, DROPPED)

    runs = bind(partial(dropout, x, out, DROPPED, seed=1), peer, x)
    return Contest(count_bytes(x, out), out, out, runs, accepts=accepts)


def prepare_gemv(rows: int, columns: int) -> Contest:
    packed = make_random(rows * (columns // 2), torch.uint8).view(rows, -1)
    x, out = make_random(columns // 2 * 2, torch.bfloat16), make_random(rows, torch.bfloat16)
    scales = make_matrix(rows, math.ceil(len(x) / GROUP)) / 64

    def peer(packed: Tensor, scales: Tensor, x: Tensor) -> Tensor:
        sums = ((packed & 15).float() - 8) * x[::2] + ((packed >> 4).float() - 8) * x[1::2]
        factors = scales.repeat_interleave(GROUP // 2, 1)[:, : packed.shape[1]]
        return (sums * factors).sum(1).to(x.dtype)

    runs = bind(partial(gemv_int4, packed, scales, x, out), peer, packed, scales, x)
    return Contest(
        count_bytes(packed, scales, x, out), out, peer(packed, scales, x), runs, TOLERANCE, 1e-3
    )


def prepare_unpermute(tokens: int, columns: int) -> Contest:
    """Each token has gone to two experts. Clearing the result counts as part of the work."""
    x, out = make_matrix(2 * tokens, columns), make_matrix(tokens, columns)
    ids = torch.randperm(len(x), device="cuda") // 2
    weights = torch.rand(len(x), device="cuda", dtype=x.dtype)

    def peer(x: Tensor, ids: Tensor, weights: Tensor) -> Tensor:
        return x.new_zeros(tokens, columns).index_add_(0, ids, x * weights[:, None])

    runs = bind(lambda: scatter_add(x, ids, out.zero_(), weights), peer, x, ids, weights)
    return Contest(
        count_bytes(x, ids, weights, out), out, peer(x, ids, weights), runs, TOLERANCE, 2**-5
    )


def prepare_scatter(rows: int, columns: int) -> Contest:
    """Adds 512 MiB to a table of `rows` rows. Each added element counts as read and written."""
    x, table = make_whole_numbers(2**28 // columns, columns), make_matrix(rows, columns)
    ids = torch.randint(rows, (len(x),), device="cuda")

    def peer(x: Tensor, ids: Tensor, table: Tensor) -> None:
        table.index_add_(0, ids, x)

    runs = bind(partial(scatter_add, x, ids, table), peer, x, ids, table)
    if columns == 1024 and (probe := peers.get_probe_cubin()):
        words = [tensor.data_ptr() for tensor in (x, ids, table)]
        runs["probe"] = [launcher.bind(probe, "scatter_add", len(x), 128, words)]
    expected = torch.zeros_like(table).index_add_(0, ids, x)
    return Contest(2 * x.nbytes, table, expected, runs, blank=0)


#: Each workload's aligned shape. One row and one column fewer make the ragged one.
WORKLOADS: dict[str, tuple[Callable[[int, int], Contest], int, int]] = {
    "quant_fp8": (partial(prepare_quantize, torch.float8_e4m3fn), 40960, 4096),
    "quant_int8": (partial(prepare_quantize, torch.int8), 40960, 4096),
    "swiglu": (prepare_swiglu, 6144, 14336),
    "dropout": (prepare_dropout, 2**14, 2**13),
    "gemv_int4": (prepare_gemv, 122880, 8192),
    "moe_unpermute": (prepare_unpermute, 20480, 4096),
    "scatter_add": (prepare_scatter, 8192, 1024),
}


def cells(seed: int) -> Iterator[Cell]:
    for name, (prepare, rows, columns) in WORKLOADS.items():
        drawn = round(columns * 2 ** random.Random(f"{name} {seed}").uniform(-2, 1)) | 1
        shapes = {"aligned": (rows, columns), "ragged": (rows - 1, columns - 1)}
        shapes[f"drawn {drawn}"] = (rows * columns // drawn, drawn)
        if name == "scatter_add":
            shapes["aligned, past L2"] = (2**18, columns)
        for case, shape in shapes.items():
            yield Cell(name, case, partial(prepare, *shape))
