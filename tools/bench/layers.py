"""The examples from language models, against PyTorch as it is and under `torch.compile`.

gmem's kernel is called as a user would call it, in one configuration.
"""

import math
import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from dropout import dropout
from gemv_int4 import GROUP, gemv_int4
from quantize import quantize
from scatter_add import scatter_add
from swiglu import swiglu

from . import BYTES, launcher, peers
from .draws import COUNT, draw_lengths, draw_offset
from .timing import DTYPES, Cell, Contest, Run, make_random

#: Two units in the last place of a bf16.
TOLERANCE = 2**-6
#: Two units of the smallest f16.
FLOOR = 2**-23
DROPPED = 0.1


class Data(NamedTuple):
    """The type of a cell's matrices, and how many elements past an aligned address they start."""

    element: str = "bf16"
    offset: int = 0

    @classmethod
    def draw(cls, draw: random.Random) -> "Data":
        return cls(
            draw.choice(["bf16", "bf16", "f16"]), draw_offset(draw, 2) * (draw.random() < 0.5)
        )

    def get_name(self, size: int) -> str:
        return f"drawn {self.element} {size} +{self.offset}"

    def make(self, rows: int, columns: int) -> Tensor:
        return make_random(rows * columns, DTYPES[self.element], self.offset).view(rows, columns)


def count_bytes(*tensors: Tensor) -> int:
    return sum(tensor.nbytes for tensor in tensors)


def bind(own: Run, peer: Callable[..., Any], *inputs: Tensor) -> dict[str, Any]:
    compiled = torch.compile(peer, dynamic=False)
    return {
        "gmem": [own],
        "torch": [partial(peer, *inputs)],
        "compile": [partial(compiled, *inputs)],
    }


def prepare_quantize(dtype: torch.dtype, data: Data, rows: int, columns: int) -> Contest:
    x, largest = data.make(rows, columns), 127 if dtype is torch.int8 else 448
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


def prepare_swiglu(data: Data, rows: int, columns: int) -> Contest:
    x, out = data.make(rows, 2 * columns), data.make(rows, columns)

    def peer(x: Tensor) -> Tensor:
        return torch.nn.functional.silu(x[:, :columns]) * x[:, columns:]

    runs = bind(partial(swiglu, x, out), peer, x)
    return Contest(count_bytes(x, out), out, peer(x.float()).to(x.dtype), runs, TOLERANCE, FLOOR)


def prepare_dropout(data: Data, rows: int, columns: int) -> Contest:
    x = data.make(rows, columns).view(-1)
    out = torch.empty_like(x)

    def accepts(result: Tensor) -> bool:
        is_kept = result != 0
        expected = (x.float() / (1 - DROPPED)).to(x.dtype) * is_kept
        share = 1 - is_kept.sum().item() / len(x)
        is_close = torch.allclose(result, expected, TOLERANCE, FLOOR)
        return bool(abs(share - DROPPED) < 1e-3 and is_close)

    def peer(x: Tensor) -> Tensor:
        return torch.nn.functional.dropout(x, DROPPED)

    runs = bind(partial(dropout, x, out, DROPPED, seed=1), peer, x)
    return Contest(count_bytes(x, out), out, out, runs, accepts=accepts)


def prepare_gemv(data: Data, rows: int, columns: int) -> Contest:
    packed = make_random(rows * (columns // 2), torch.uint8).view(rows, -1)
    x, out = data.make(1, columns // 2 * 2)[0], data.make(1, rows)[0]
    scales = data.make(rows, math.ceil(len(x) / GROUP)) / 64

    def peer(packed: Tensor, scales: Tensor, x: Tensor) -> Tensor:
        sums = ((packed & 15).float() - 8) * x[::2] + ((packed >> 4).float() - 8) * x[1::2]
        factors = scales.repeat_interleave(GROUP // 2, 1)[:, : packed.shape[1]]
        return (sums * factors).sum(1).to(x.dtype)

    runs = bind(partial(gemv_int4, packed, scales, x, out), peer, packed, scales, x)
    # A sum near zero errs as much as a usual one.
    expected = peer(packed, scales, x)
    floor = float(expected.std()) * 2**-10
    return Contest(count_bytes(packed, scales, x, out), out, expected, runs, TOLERANCE, floor)


def prepare_unpermute(data: Data, tokens: int, columns: int) -> Contest:
    """Each token has gone to two experts. Making a cleared result counts as part of the work."""
    x, out = data.make(2 * tokens, columns), data.make(tokens, columns)
    ids = torch.randperm(len(x), device="cuda") // 2
    weights = torch.rand(len(x), device="cuda", dtype=x.dtype)

    def peer(x: Tensor, ids: Tensor, weights: Tensor) -> Tensor:
        return x.new_zeros(tokens, columns).index_add_(0, ids, x * weights[:, None])

    def own() -> Tensor:
        result = x.new_zeros(tokens, columns)
        scatter_add(x, ids, result, weights)
        return result

    runs = bind(own, peer, x, ids, weights)
    return Contest(
        count_bytes(x, ids, weights, out), out, peer(x, ids, weights), runs, TOLERANCE, 2**-5
    )


def prepare_scatter(data: Data, rows: int, columns: int) -> Contest:
    """Adds 512 MiB to a table of `rows` rows. Each added element counts as read and written."""
    x, table = data.make(BYTES // 2 // columns, columns), data.make(rows, columns)
    x.clamp_(-1, 1).round_()  # so that any order gives the same sum
    ids = torch.randint(rows, (len(x),), device="cuda")

    def peer(x: Tensor, ids: Tensor, table: Tensor) -> None:
        table.index_add_(0, ids, x)

    runs = bind(partial(scatter_add, x, ids, table), peer, x, ids, table)
    if (columns, data) == (1024, Data()) and (probe := peers.get_probe_cubin()):
        words = [tensor.data_ptr() for tensor in (x, ids, table)]
        runs["probe"] = [launcher.bind(probe, "scatter_add", len(x), 128, words)]
    expected = torch.zeros_like(table).index_add_(0, ids, x)
    return Contest(2 * x.nbytes, table, expected, runs, blank=0)


#: Each workload's aligned shape. One row and one column fewer make the ragged one.
WORKLOADS: dict[str, tuple[Callable[[Data, int, int], Contest], int, int]] = {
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
        shapes = {"aligned": (Data(), rows, columns), "ragged": (Data(), rows - 1, columns - 1)}
        if name == "scatter_add":
            shapes["aligned, past L2"] = (Data(), 2**18, columns)
        draw = random.Random(f"{name} {seed}")
        for length in draw_lengths(draw, COUNT, columns / 4, columns * 2):
            data = Data.draw(draw)
            shapes[data.get_name(length)] = (data, rows * columns // length, length)
        for case, shape in shapes.items():
            yield Cell(name, case, partial(prepare, *shape))
