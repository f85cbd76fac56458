"""The same upstream kernels through gmem's pipeline and through the stock one."""

import functools
from collections.abc import Iterator

import torch

from . import launcher, peers
from .timing import BYTES, Cell, Contest, make_random
from .upstream_kernels import BLOCK, ELEMENTS, SUM_TURNS, count_items, make_module

DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32, "i32": torch.int32}


@functools.cache
def get_images() -> dict[str, bytes]:
    return {"gmem": launcher.compile_mlir(make_module()), "stock": peers.get_cubin("stock")}


def prepare(name: str, case: str) -> Contest:
    dtype = DTYPES[ELEMENTS[name]]
    size, is_ragged = BYTES // dtype.itemsize, case == "ragged"
    make = functools.partial(make_random, dtype=dtype, offset=case == "offset")
    blocks, tolerance = size // BLOCK, 0.0
    if name in ("copy", "saxpy", "sum"):
        x = make(size - 3 * is_ragged)
    else:
        x = make(blocks * (BLOCK - is_ragged)).view(blocks, -1)
    inputs, out = [x], torch.empty_like(x)

    if name == "saxpy":
        inputs.append(make(len(x)))
        expected = 2 * x + inputs[1]
    elif name == "sum":
        blocks //= SUM_TURNS
        x.mul_(8).round_()  # so that any order gives the same sum
        out = x.new_empty(blocks)
        expected = torch.cat([x, x.new_zeros(size - len(x))]).view(blocks, -1).sum(1)
    elif name == "gather":
        inputs.append(torch.randperm(blocks, device="cuda"))
        expected = x[inputs[1]]
    elif name == "rmsnorm":
        inputs.append(make(x.shape[1]))
        wide = torch.nn.functional.rms_norm(x.float(), x.shape[1:], inputs[1].float(), 1e-6)
        expected, tolerance = wide.to(dtype), 2**-6
    elif name == "softmax":
        expected, tolerance = torch.softmax(x, 1), 1e-5
    else:
        expected = x.cumsum(1, dtype=dtype) if name == "scan" else x

    words = [word for tensor in (*inputs, out) for word in launcher.as_memref(tensor)]
    kernel, threads = name + "_tuned" * (case == "tuned"), BLOCK // count_items(name)
    return Contest(
        sum(tensor.nbytes for tensor in (*inputs, out)),
        out,
        expected,
        {
            who: [launcher.bind(image, kernel, blocks, threads, words)]
            for who, image in get_images().items()
        },
        tolerance,
        inputs=inputs,
    )


def cells() -> Iterator[Cell]:
    for name, element in ELEMENTS.items():
        for case in ("aligned", "ragged", "offset", "tuned"):
            yield Cell(
                "upstream", f"{name} {element} {case}", functools.partial(prepare, name, case)
            )
