"""Kernels that stock MLIR emits from linalg, through both pipelines and in PyTorch."""

import functools
import math
from collections.abc import Callable, Iterator

import torch

from . import launcher, peers
from .emitted_cases import Case, draw_cases
from .timing import DTYPES, Cell, Contest, make_random

#: Each function in PyTorch's own ops, which write to the last argument.
_TORCH: dict[str, Callable[..., torch.Tensor]] = {
    "bias": lambda a, b, out: torch.add(a, b, out=out),
    "scale": lambda a, b, out: torch.mul(a, b[:, None], out=out),
    "product": lambda a, b, out: torch.mul(a, b, out=out),
    "residual": lambda a, b, c, out: torch.add(a, b, out=out).mul_(c),
    "convert": lambda a, out: out.copy_(a),
    "pixels": lambda a, b, out: torch.add(a, b, out=out),
    "transpose": lambda a, out: torch.neg(a.T, out=out),
    "rows": lambda a, out: torch.sum(a, 1, dtype=out.dtype, out=out),
    "columns": lambda a, out: torch.sum(a, 0, dtype=out.dtype, out=out),
}


def prepare(case: Case, seed: int) -> Contest:
    tensors = [
        make_random(math.prod(shape), DTYPES[operand.element]).view(shape)
        for operand in case.op.operands
        for shape in [case.op.get_shape(operand)]
    ]
    if case.kind == "reduce":
        tensors[0].mul_(8).round_()  # so that any order gives the same sum
    in_torch = functools.partial(_TORCH[case.function or case.kind], *tensors)
    expected = in_torch().clone()

    stock = peers.get_stock(seed)[f"emitted {case.get_name()}"]
    kernel = stock.kernel
    assert kernel, "an emitted case has its launch"
    words = [
        word
        for argument in kernel.arguments
        for word in (
            launcher.as_memref(tensors[int(argument[1:])])
            if argument.startswith("%")
            else [int(argument)]
        )
    ]
    images = {"gmem": launcher.compile_mlir(kernel.source), "stock": stock.cubin}
    runs = {
        who: [launcher.bind(image, "k_kernel", kernel.grid, kernel.block, words)]
        for who, image in images.items()
    }
    return Contest(
        sum(tensor.nbytes for tensor in tensors),
        tensors[-1],
        expected,
        {**runs, "torch": [in_torch]},
        # A reduction adds to what its output holds.
        blank=0 if case.kind == "reduce" else Contest.blank,
        inputs=tensors,
    )


def cells(seed: int) -> Iterator[Cell]:
    for case in draw_cases(seed):
        yield Cell("emitted", case.get_name(), functools.partial(prepare, case, seed))
