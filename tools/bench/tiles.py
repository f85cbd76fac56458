"""Running sums in tiles, against the best of CUB's three algorithms."""

from collections.abc import Iterator
from functools import partial

import torch

from running_sum import THREADS, TILES, running_sum

from . import BYTES, launcher, peers
from .timing import Cell, Contest, make_random

# Sums wrap round alike with a sign and without, and PyTorch has no uint16 sums.
DTYPES = {"u8": torch.uint8, "u16": torch.int16, "i32": torch.int32, "i64": torch.int64}
SHAPES = {"u8": (4, 7, 16), "u16": (4, 7, 8), "i32": (4, 7), "i64": (4,)}


def prepare(name: str, items: int, case: str) -> Contest:
    dtype, size = DTYPES[name], 32 * items
    blocks = -(-BYTES // (dtype.itemsize * TILES * THREADS * items))
    x = make_random(blocks * TILES * THREADS * items, dtype, offset=case == "offset")
    out = torch.empty_like(x)
    valid = size - 3 if case == "guarded" else None
    expected = x.clone().view(-1, items)
    for i in range(1, items):
        expected[:, i] += expected[:, i - 1]
    expected.view(-1, size)[:, valid or size :] = Contest.blank

    words = [x.data_ptr(), out.data_ptr(), valid or 0]
    cub = [
        launcher.bind(
            peers.get_cub_cubin(),
            f"{name}x{items}_{how}_{int(bool(valid))}",
            blocks,
            THREADS,
            words,
        )
        for how in ("DIRECT", "VECTORIZE", "TRANSPOSE")
    ]
    useful = 2 * x.nbytes * (valid or size) / size
    return Contest(
        useful,
        out,
        expected.view(-1),
        {"gmem": [partial(running_sum, x, out, items, valid)], "cub": cub},
    )


def cells() -> Iterator[Cell]:
    for name, counts in SHAPES.items():
        for items in counts:
            for case in ("full", "guarded", "offset"):
                yield Cell("tile", f"{name}x{items} {case}", partial(prepare, name, items, case))
