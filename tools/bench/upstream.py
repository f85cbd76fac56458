"""The same upstream kernels through gmem's pipeline and through the stock one."""

import functools
from collections.abc import Iterator

import torch

from . import BYTES, launcher, peers
from .timing import DTYPES, Cell, Contest, make_random
from .upstream_cases import Case, draw_cases, list_fixed_cases
from .upstream_kernels import FLAT, SUM_TURNS, spell_module

#: The steps that each thread takes in a loop over a whole vector.
GRID_TURNS = 16


def prepare(case: Case, seed: int) -> Contest:
    shape, name = case.shape, case.shape.function
    dtype = DTYPES[shape.element]
    size, tolerance, floor = BYTES // dtype.itemsize, 0.0, 1e-30
    make = functools.partial(make_random, dtype=dtype, offset=case.offset)
    if name in FLAT:
        x = make(size - case.length)
        turns = SUM_TURNS if name == "sum" else GRID_TURNS if shape.is_looped else 1
        blocks = size // (shape.span * turns)
    else:
        blocks = size // case.length
        x = make(blocks * case.length).view(blocks, -1)
    inputs, out = [x], torch.empty_like(x)

    if name == "saxpy":
        inputs.append(make(len(x)))
        expected = (2 * x.float() + inputs[1].float()).to(dtype)
    elif name == "sum":
        x.mul_(8).round_()  # so that any order gives the same sum
        out = x.new_empty(blocks, dtype=torch.float32)
        expected = torch.cat([x, x.new_zeros(size - len(x))]).view(blocks, -1).float().sum(1)
    elif name == "gather":
        inputs.append(torch.randperm(blocks, device="cuda"))
        expected = x[inputs[1]]
    elif name == "rmsnorm":
        inputs.append(make(x.shape[1]))
        wide = torch.nn.functional.rms_norm(x.float(), x.shape[1:], inputs[1].float(), 1e-6)
        expected = wide.to(dtype)
    elif name == "softmax":
        expected = torch.softmax(x.float(), 1).to(dtype)
    else:
        expected = x.cumsum(1, dtype=dtype) if name == "scan" else x
    if name in ("rmsnorm", "softmax"):
        # Two units in the last place, of a subnormal too.
        limits = torch.finfo(dtype)
        tolerance, floor = max(2 * limits.eps, 1e-5), 2 * limits.eps * limits.tiny

    words = [word for tensor in (*inputs, out) for word in launcher.as_memref(tensor)]
    images = {
        "gmem": launcher.compile_mlir(spell_module(shape)),
        "stock": peers.get_stock(seed)[f"upstream {case.name}"].cubin,
    }
    return Contest(
        sum(tensor.nbytes for tensor in (*inputs, out)),
        out,
        expected,
        {
            who: [launcher.bind(image, "k", blocks, shape.threads, words)]
            for who, image in images.items()
        },
        tolerance,
        floor=floor,
        inputs=inputs,
    )


def cells(seed: int) -> Iterator[Cell]:
    for case in [*list_fixed_cases(), *draw_cases(seed)]:
        yield Cell("upstream", case.name, functools.partial(prepare, case, seed))
