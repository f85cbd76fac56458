"""Ragged and misaligned copies, against cudaMemcpy."""

import itertools
from collections.abc import Iterator
from functools import partial

import torch

from byte_copy import copy

from . import BYTES, ROOT, launcher
from .timing import Cell, Contest, make_random


def prepare_halves() -> Contest:
    x = make_random(2**28 - 3, torch.float16)
    out = torch.empty_like(x)
    image = launcher.compile_mlir((ROOT / "docs/examples/copy.mlir").read_text())
    words = launcher.as_memref(x) + launcher.as_memref(out)
    run = launcher.bind(image, "copy", -(-len(x) // (8 * 256)), 256, words)
    return Contest(2 * x.nbytes, out, x, {"gmem": [run], "cudaMemcpy": [partial(out.copy_, x)]})


def prepare_bytes(source: int, target: int) -> Contest:
    x, out = make_random(BYTES, torch.uint8, source), make_random(BYTES, torch.uint8, target)
    return Contest(
        2 * BYTES, out, x, {"gmem": [partial(copy, x, out)], "cudaMemcpy": [partial(out.copy_, x)]}
    )


def cells() -> Iterator[Cell]:
    yield Cell("copy", "f16 2^28-3", prepare_halves)
    for source, target in itertools.product((0, 1, 3, 8), repeat=2):
        yield Cell("copy", f"u8 +{source} to +{target}", partial(prepare_bytes, source, target))
