"""The example row functions at drawn lengths, against PyTorch, `torch.compile`, Triton and quack.

gmem's function is called as a user would call it, and allocates its results as the peers do.
"""

import importlib
import importlib.util
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
import triton
from torch import Tensor
from torch.nn import functional

import gmem
import row_functions

from . import BYTES, triton_kernels
from .draws import draw_lengths
from .mappings import bind_mappings
from .timing import DTYPES, Cell, Contest, Run, make_random

LONGEST, EPSILON = 262144, 1e-6
#: The relative error allowed in each type of result, against float64.
TOLERANCES = {torch.bfloat16: 2**-7, torch.float32: 1e-4}


def widen(x: Tensor) -> Tensor:
    return x if x.dtype is torch.float64 else x.float()


def rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    return functional.rms_norm(x, x.shape[-1:], weight, EPSILON)


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    total = x + residual
    return rms_norm(total, weight), total


def quantize(x: Tensor) -> tuple[Tensor, Tensor]:
    scale = widen(x.abs().amax(1)).clamp(min=1e-12) / 127
    scaled = x / scale[:, None]
    return scaled if x.dtype is torch.float64 else scaled.round().to(torch.int8), scale


def softmax_backward(gradient: Tensor, y: Tensor) -> Tensor:
    return torch._softmax_backward_data(gradient, y, 1, y.dtype)


def rms_norm_backward(gradient: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    v, g = widen(x), widen(gradient) * weight
    scale = torch.rsqrt((v * v).mean(1, keepdim=True) + EPSILON)
    return (scale * (g - v * scale**2 * (g * v).mean(1, keepdim=True))).to(x.dtype)


class Layer(NamedTuple):
    """A function of gmem's, and the same for its peers."""

    own: Any
    #: A letter for each argument: x is a matrix, w a row of weights, and t a class for each row.
    arguments: str
    torch: Callable[..., Any]
    #: A module of quack, and what calls it.
    quack: tuple[str, Callable[..., Any]] | None = None


LAYERS = {
    "softmax": Layer(
        row_functions.softmax,
        "x",
        lambda x: torch.softmax(x, 1),
        ("softmax", lambda q, x: q.softmax_fwd(x)),
    ),
    "rmsnorm": Layer(
        row_functions.rms_norm, "xw", rms_norm, ("rmsnorm", lambda q, x, w: q.rmsnorm_fwd(x, w)[0])
    ),
    "layernorm": Layer(
        row_functions.layer_norm, "xww", lambda x, w, b: functional.layer_norm(x, w.shape, w, b)
    ),
    "add_rmsnorm": Layer(
        row_functions.add_rms_norm,
        "xxw",
        add_rms_norm,
        ("rmsnorm", lambda q, x, r, w: q.rmsnorm_fwd(x, w, residual=r)[:2]),
    ),
    "cross_entropy": Layer(
        row_functions.cross_entropy,
        "xt",
        lambda x, t: functional.cross_entropy(widen(x), t[:, 0], reduction="none"),
        ("cross_entropy", lambda q, x, t: q.cross_entropy_fwd(x, t[:, 0])),
    ),
    "quantize": Layer(row_functions.quantize, "x", quantize),
    "softmax_bwd": Layer(
        row_functions.softmax_backward,
        "xx",
        softmax_backward,
        ("softmax", lambda q, g, y: q.softmax_bwd(g, y)),
    ),
    "rmsnorm_bwd": Layer(row_functions.rms_norm_backward, "xxw", rms_norm_backward),
    "swiglu": Layer(row_functions.swiglu, "xx", lambda gate, up: functional.silu(gate) * up),
}


def bind_triton(name: str, is_small: bool, x: Tensor, *weights: Tensor) -> list[Run]:
    """Several short rows to a program, or one row in a loop."""
    (rows, columns), block = x.shape, triton.next_power_of_2(x.shape[1])
    whole, looped = (getattr(triton_kernels, f"{name}_{kind}") for kind in ("tiled", "looped"))

    def run(kernel: Any, height: int, width: int, warps: int, early: int) -> Tensor:
        out = torch.empty_like(x)
        grid = (triton.cdiv(rows, height),)
        kernel[grid](
            x,
            *weights,
            out,
            rows,
            columns,
            height,
            width,
            early,
            num_warps=warps,
            launch_pdl=early > 0,
        )
        return out

    # Each of these gives a thread 16 or 32 elements, if the row allows.
    shapes = {
        (max(size // block, 1), min(max(size, block) // (32 * items), 32))
        for size, items in ((2048, 16), (4096, 32), (4096, 16))
    }
    runs = [partial(run, whole, h, block, w) for h, w in shapes if block <= 32768]
    if block > 8192:
        runs += [partial(run, looped, 1, 512 * warps, warps) for warps in (8, 16, 32)]
    # gmem's launches overlap those before them, and Triton's can too.
    starts = 3 if is_small and torch.cuda.get_device_capability() >= (9, 0) else 1
    return [partial(run, early) for run in runs for early in range(starts)]


def as_tuple(result: Any) -> tuple[Tensor, ...]:
    return result if isinstance(result, tuple) else (result,)


def compute_exactly(layer: Layer, inputs: list[Tensor]) -> list[Tensor]:
    """Works in float64, on a few rows at a time to save memory, and rounds to float32."""
    step = -(-len(inputs[0]) // 8)
    parts = []
    for start in range(0, len(inputs[0]), step):
        some = (a[start : start + step] if a.ndim > 1 else a for a in inputs)
        results = layer.torch(*(a.double() if a.is_floating_point() else a for a in some))
        parts.append([result.float() for result in as_tuple(results)])
    return [torch.cat(pieces) for pieces in zip(*parts, strict=True)]


def is_close(name: str, actual: Tensor, exact: Tensor) -> bool:
    tolerance, floor = TOLERANCES.get(actual.dtype, 0), 0.501
    if tolerance:
        # A softmax is held to each element's size, and the rest also to that of their terms.
        largest = float(torch.linalg.vector_norm(exact, torch.inf))
        floor = 1e-30 if name == "softmax" else tolerance * max(largest, 1)
    pairs = zip(actual.chunk(4), exact.chunk(4), strict=True)
    return all(
        bool(((a - e).abs_() <= e.abs().mul_(tolerance).add_(floor)).all()) for a, e in pairs
    )


def prepare(name: str, element: str, length: int, rows: int | None = None) -> Contest:
    layer, dtype = LAYERS[name], DTYPES[element]
    count = rows or max(BYTES // (length * dtype.itemsize), 1)
    makers: dict[str, Callable[[], Tensor]] = {
        "x": lambda: make_random(count * length, dtype).view(count, length),
        "w": lambda: make_random(length, dtype),
        "t": lambda: make_random(count, torch.int64).view(count, 1) % length,
    }
    inputs = [makers[letter]() for letter in layer.arguments]
    exact = compute_exactly(layer, inputs)

    def accepts(result: Any) -> bool:
        return all(is_close(name, *pair) for pair in zip(as_tuple(result), exact, strict=True))

    runs: dict[str, Sequence[Run]] = {
        "gmem": [partial(layer.own, *inputs)],
        "torch": [partial(layer.torch, *inputs)],
        "compile": [partial(torch.compile(layer.torch, dynamic=False), *inputs)],
    }
    if name in ("softmax", "rmsnorm"):
        runs["triton"] = bind_triton(name, bool(rows), *inputs)
    if layer.quack and importlib.util.find_spec("quack"):
        module, call = importlib.import_module(f"quack.{layer.quack[0]}"), layer.quack[1]
        runs["quack"] = [] if length % 8 else [partial(call, module, *inputs)]
    useful = sum(a.nbytes for a in (*inputs, *as_tuple(runs["gmem"][0]())))
    unused = inputs[0].new_empty(0)
    return Contest(
        useful,
        unused,
        unused,
        runs,
        accepts=accepts,
        is_small=bool(rows),
        forced=partial(bind_mappings, layer.own, inputs),
        remake=lambda: partial(gmem.rows(layer.own.__wrapped__), *inputs),
    )


def cells(seed: int) -> Iterator[Cell]:
    draw = random.Random(f"rows {seed}")
    for name in LAYERS:
        is_main = name in ("softmax", "rmsnorm")
        for element in ("bf16", "f32"):
            for length in draw_lengths(draw, 14 if is_main else 2, 1, LONGEST):
                case = f"{name} {element} {length}"
                yield Cell("rows", case, partial(prepare, name, element, length))
        for rows in (1, 32) * is_main:
            for length in (4096, 128256):
                case = f"{name} bf16 {length} x{rows}"
                yield Cell("rows", case, partial(prepare, name, "bf16", length, rows))
