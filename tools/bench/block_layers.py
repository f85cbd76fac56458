"""The examples that work in blocks, against PyTorch, `torch.compile` and CUB."""

import ctypes
import math
import random
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from add_rmsnorm import add_rmsnorm
from cross_entropy import cross_entropy
from histogram import histogram
from image import image
from layernorm_bwd import layernorm_bwd
from rope import rope
from scan import get_posts_shape, scan
from transpose import transpose

from . import peers
from .draws import COUNT, draw_lengths
from .layers import FLOOR, TOLERANCE, Data, bind, count_bytes
from .timing import Cell, Contest, Run, make_random

EPSILON = 1e-6


def bind_cub(name: str, source: Tensor, target: Tensor) -> Run:
    function = ctypes.CDLL(str(peers.get_cub_library()))[name]
    work = torch.empty(2**26, dtype=torch.uint8, device="cuda")

    def run() -> None:
        words = work.data_ptr(), len(work), source.data_ptr(), target.data_ptr()
        if error := function(*map(ctypes.c_uint64, words), len(source)):
            raise SystemExit(f"error: CUB's {name} failed with CUDA's error {error}")

    return run


def prepare_transpose(data: Data, rows: int, columns: int) -> Contest:
    x, out = data.make(rows, columns), data.make(columns, rows)
    runs = bind(partial(transpose, x, out), lambda x: x.t().contiguous(), x)
    return Contest(count_bytes(x, out), out, x.t(), runs)


def prepare_scan(data: Data, count: int) -> Contest:
    """Clearing the posts counts as part of the work."""
    x = make_random(count, torch.int32, data.offset)
    out, posts = torch.empty_like(x), x.new_empty(get_posts_shape(x), dtype=torch.int64)

    def peer(x: Tensor) -> Tensor:
        return x.cumsum(0, dtype=torch.int32)

    runs = bind(lambda: scan(x, out, posts.zero_()), peer, x) | {"cub": [bind_cub("scan", x, out)]}
    return Contest(count_bytes(x, out), out, peer(x), runs)


def prepare_layernorm_bwd(data: Data, rows: int, columns: int) -> Contest:
    dy, x, dx = (data.make(rows, columns) for _ in range(3))
    weight, sums = make_random(columns, x.dtype), x.new_zeros(2, columns, dtype=torch.float32)
    variance, mean = torch.var_mean(x.float(), 1, correction=0)
    rstd, gradients = (variance + EPSILON).rsqrt(), list[Tensor]()

    def backward(dy: Tensor, x: Tensor, weight: Tensor) -> tuple[Tensor, ...]:
        op, statistics = torch.ops.aten.native_layer_norm_backward, (mean[:, None], rstd[:, None])
        return tuple(op(dy, x, weight.shape, *statistics, weight, weight, [True] * 3))

    def own() -> tuple[Tensor, ...]:
        layernorm_bwd(dy, x, weight, mean, rstd, dx, sums.zero_())
        return dx, *sums

    def keep(run: Run) -> Tensor:
        gradients[:] = run()
        return gradients[0]

    def accepts(_: Tensor) -> bool:
        pairs = zip(gradients, exact, strict=True)
        return all(torch.allclose(a.float(), b, TOLERANCE, 0.01 * b.std().item()) for a, b in pairs)

    exact = backward(dy.float(), x.float(), weight.float())
    runs = {
        name: [partial(keep, run)] for name, (run,) in bind(own, backward, dy, x, weight).items()
    }
    return Contest(count_bytes(dy, x, dx, mean, rstd), dx, dx, dict(runs), accepts=accepts)


def prepare_add_rmsnorm(data: Data, rows: int, columns: int) -> Contest:
    x, residual, out, total = (data.make(rows, columns) for _ in range(4))
    weight = make_random(columns, x.dtype)

    def peer(x: Tensor, residual: Tensor, weight: Tensor, total: Tensor) -> Tensor:
        return functional.rms_norm(torch.add(x, residual, out=total), weight.shape, weight, EPSILON)

    def accepts(result: Tensor) -> bool:
        is_right = torch.equal(total, x + residual) and torch.allclose(
            result, exact, TOLERANCE, FLOOR
        )
        total.zero_()
        return bool(is_right)

    exact = functional.rms_norm((x + residual).float(), weight.shape, weight.float(), EPSILON).to(
        x.dtype
    )
    own = partial(add_rmsnorm, x, residual, weight, out, total, EPSILON)
    runs = bind(own, peer, x, residual, weight, total)
    return Contest(count_bytes(x, residual, out, total), out, out, runs, accepts=accepts)


def prepare_cross_entropy(data: Data, rows: int, columns: int) -> Contest:
    logits, target = 3 * data.make(rows, columns), torch.randint(columns, (rows,), device="cuda")
    loss = logits.new_empty(rows, dtype=torch.float32)

    def peer(logits: Tensor, target: Tensor) -> Tensor:
        return functional.cross_entropy(logits.float(), target, reduction="none")

    runs = bind(partial(cross_entropy, logits, target, loss), peer, logits, target)
    return Contest(count_bytes(logits, target, loss), loss, peer(logits, target), runs, 1e-4, 1e-4)


def prepare_rope(data: Data, tokens: int, heads: int, width: int) -> Contest:
    x = data.make(tokens * heads, width).view(tokens, heads, width)
    angles, out = data.make(tokens, width // 2).float(), torch.empty_like(x)
    cos, sin = angles.cos(), angles.sin()

    def peer(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        (a, b), cos, sin = x.chunk(2, 2), cos[:, None], sin[:, None]
        return torch.cat([(a * cos - b * sin).to(x.dtype), (b * cos + a * sin).to(x.dtype)], 2)

    runs = bind(partial(rope, x, cos, sin, out), peer, x, cos, sin)
    return Contest(count_bytes(x, cos, sin, out), out, peer(x, cos, sin), runs, TOLERANCE, 1e-5)


def prepare_image(data: Data, count: int, side: int) -> Contest:
    x = make_random(count * side * side * 3, torch.uint8, data.offset).view(count, side, side, 3)
    mean, std = (first + torch.rand(3, device="cuda") / 10 for first in (0.4, 0.2))
    out = x.new_empty(count, 3, side, side, dtype=torch.float16)

    def peer(x: Tensor, mean: Tensor, std: Tensor) -> Tensor:
        planes = ((x / 255 - mean) / std).permute(0, 3, 1, 2)
        return planes.to(torch.float16, memory_format=torch.contiguous_format)

    runs = bind(partial(image, x, mean, std, out), peer, x, mean, std)
    return Contest(count_bytes(x, out), out, peer(x, mean, std), runs, 2**-9, 1e-5)


def prepare_histogram(data: Data, count: int) -> Contest:
    x = make_random(count, torch.uint8, data.offset)
    counts = x.new_empty(256, dtype=torch.int32)

    def peer(x: Tensor) -> Tensor:
        return torch.bincount(x, minlength=256).int()

    runs = bind(lambda: histogram(x, counts.zero_()), peer, x)
    runs["cub"] = [bind_cub("histogram", x, counts)]
    return Contest(count_bytes(x, counts), counts, peer(x), runs)


#: Each workload's aligned and ragged shape.
WORKLOADS: dict[str, tuple[Callable[..., Contest], tuple[int, ...], tuple[int, ...]]] = {
    "transpose": (prepare_transpose, (8192, 16384), (8191, 16383)),
    "scan": (prepare_scan, (2**26,), (2**26 - 3,)),
    "layernorm_bwd": (prepare_layernorm_bwd, (20480, 4096), (20479, 4095)),
    "add_rmsnorm": (prepare_add_rmsnorm, (16384, 4096), (16383, 4095)),
    "cross_entropy": (prepare_cross_entropy, (8192, 32000), (5301, 50257)),
    "rope": (prepare_rope, (30720, 32, 128), (61001, 25, 80)),
    "image": (prepare_image, (1152, 224), (1151, 227)),
    "histogram": (prepare_histogram, (2**29,), (2**29 - 3,)),
}


#: The workloads whose elements have one type.
FIXED_TYPES = {"scan": "i32", "image": "u8", "histogram": "u8"}


def draw_shapes(
    name: str, aligned: tuple[int, ...], draw: random.Random
) -> Iterator[tuple[int, ...]]:
    """The last size is drawn, and the first makes up for it."""
    low, high = (0.25, 2) if aligned[1:] else (0.7, 1.4)
    for last in draw_lengths(draw, COUNT, aligned[-1] * low, aligned[-1] * high):
        first = math.ceil(aligned[0] * (aligned[-1] / last) ** (2 if name == "image" else 1))
        # A head has two halves.
        yield (first, *aligned[1:-1], last + last % 2 * (name == "rope"))[-len(aligned) :]


def cells(seed: int) -> Iterator[Cell]:
    for name, (prepare, aligned, ragged) in WORKLOADS.items():
        yield Cell(name, "aligned", partial(prepare, Data(), *aligned))
        yield Cell(name, "ragged", partial(prepare, Data(), *ragged))
        draw = random.Random(f"{name} {seed}")
        for shape in draw_shapes(name, aligned, draw):
            data = Data.draw(draw)
            case = data._replace(element=FIXED_TYPES.get(name, data.element)).get_name(shape[-1])
            yield Cell(name, case, partial(prepare, data, *shape))
