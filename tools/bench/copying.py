"""Ragged and misaligned copies, against cudaMemcpy."""

import itertools
import random
from collections.abc import Iterator
from functools import partial

import torch

from byte_copy import copy

from . import BYTES, ROOT, launcher
from .draws import COUNT, draw_lengths, draw_offset
from .timing import DTYPES, Cell, Contest, make_random


def prepare_halves() -> Contest:
    x = make_random(2**28 - 3, torch.float16)
    out = torch.empty_like(x)
    image = launcher.compile_mlir((ROOT / "docs/examples/copy.mlir").read_text())
    words = launcher.as_memref(x) + launcher.as_memref(out)
    run = launcher.bind(image, "copy", -(-len(x) // (8 * 256)), 256, words)
    return Contest(2 * x.nbytes, out, x, {"gmem": [run], "cudaMemcpy": [partial(out.copy_, x)]})


def prepare(dtype: torch.dtype, size: int, source: int, target: int) -> Contest:
    x, out = make_random(size, dtype, source), make_random(size, dtype, target)
    runs = {"gmem": [partial(copy, x, out)], "cudaMemcpy": [partial(out.copy_, x)]}
    return Contest(2 * x.nbytes, out, x, dict(runs))


def cells(seed: int) -> Iterator[Cell]:
    yield Cell("copy", "f16 2^28-3", prepare_halves)
    for source, target in itertools.product((0, 1, 3, 8), repeat=2):
        case = f"u8 +{source} to +{target}"
        yield Cell("copy", case, partial(prepare, torch.uint8, BYTES, source, target))
    draw = random.Random(f"copy {seed}")
    for length in draw_lengths(draw, COUNT, BYTES / 2, BYTES):
        name, dtype = draw.choice(list(DTYPES.items()))
        size = length // dtype.itemsize
        source, target = (draw_offset(draw, dtype.itemsize) for _ in range(2))
        case = f"{name} {size} +{source} to +{target}"
        yield Cell("copy", case, partial(prepare, dtype, size, source, target))
