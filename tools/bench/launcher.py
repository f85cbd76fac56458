"""Launches the kernels of a cubin or of PTX on PyTorch tensors."""

import struct
from collections.abc import Callable

import torch

from gmem import library


def as_memref(tensor: torch.Tensor) -> list[int]:
    """The parameters that stand for a tensor in upstream's calling convention."""
    return [tensor.data_ptr(), tensor.data_ptr(), 0, *tensor.shape, *tensor.stride()]


def bind(
    image: bytes, name: str, blocks: int | list[int], threads: int | list[int], words: list[int]
) -> Callable[[], None]:
    """A function that launches one kernel with fixed parameters."""
    api = library.load()
    kernel = api.gmemKernelLoad(image, len(image), name.encode(), torch.cuda.current_device())
    if not kernel:
        library.raise_last_error()
    stream = torch.cuda.current_stream().cuda_stream
    grid, block = ([n, 1, 1] if isinstance(n, int) else n for n in (blocks, threads))
    fields = [*grid, *block, 0, stream, len(words), *words]
    launch = struct.pack(f"{len(fields)}q", *fields)

    def run() -> None:
        if not api.gmemLaunch(kernel, launch):
            library.raise_last_error()

    return run


def compile_mlir(source: str) -> bytes:
    """gmem's cubin for the current GPU."""
    chip = library.get_chip(torch.cuda.current_device())
    return library.compile_source(source, f"chip={chip}")[0]
