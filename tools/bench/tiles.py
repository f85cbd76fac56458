"""Running sums in the tiles of warps and of blocks, against the best of CUB's algorithms."""

from collections.abc import Iterator
from functools import partial

import torch

import gmem
from gmem import block
from running_sum import THREADS, TILES, running_sum

from . import BYTES, block_cases, launcher, peers
from .timing import Cell, Contest, make_random

# Sums wrap round alike with a sign and without, and PyTorch has no uint16 sums.
DTYPES = {"u8": torch.uint8, "u16": torch.int16, "i32": torch.int32, "i64": torch.int64}
SHAPES = {"u8": (4, 7, 16), "u16": (4, 7, 8), "i32": (4, 7), "i64": (4,)}
ALGORITHMS = ("DIRECT", "VECTORIZE", "TRANSPOSE", "WARP_TRANSPOSE")
#: The elements that a guarded tile leaves out, and the tiles that a block takes.
LEFT_OUT, BLOCK_TILES = 3, 2


def make_contest(name: str, items: int, size: int, span: int, case: str) -> Contest:
    """Tiles of `size` elements, of which a block takes `span` elements. It has no runs yet."""
    dtype = DTYPES[name]
    x = make_random(-(-BYTES // (dtype.itemsize * span)) * span, dtype, offset=case == "offset")
    kept = size - LEFT_OUT * (case == "guarded")
    expected = x.clone().view(-1, items)
    for i in range(1, items):
        expected[:, i] += expected[:, i - 1]
    expected.view(-1, size)[:, kept:] = Contest.blank
    return Contest(
        2 * x.nbytes * kept / size, torch.empty_like(x), expected.view(-1), {}, inputs=[x]
    )


def prepare(name: str, items: int, case: str) -> Contest:
    span = TILES * THREADS * items
    contest = make_contest(name, items, 32 * items, span, case)
    x, out = contest.inputs[0], contest.output
    valid = 32 * items - LEFT_OUT if case == "guarded" else None
    words = [x.data_ptr(), out.data_ptr(), valid or 0]
    symbols = [f"{name}x{items}_{how}_{int(bool(valid))}" for how in ALGORITHMS[:3]]
    contest.runs = {
        "gmem": [partial(running_sum, x, out, items, valid)],
        "cub": [
            launcher.bind(peers.get_cub_cubin(), s, len(x) // span, THREADS, words) for s in symbols
        ],
    }
    return contest


@gmem.jit
def block_sum_kernel(
    x: gmem.Array, out: gmem.Array, valid: int | None, items: gmem.constexpr
) -> None:
    bases = [(gmem.block_id() * BLOCK_TILES + t) * block.size() * items for t in range(BLOCK_TILES)]
    tiles = [block.load(x, base, items, valid=valid) for base in bases]
    for base, tile in zip(bases, tiles, strict=True):
        block.store(tile.cumsum(), out, base, valid=valid)


def prepare_block(seed: int, case: block_cases.Case) -> Contest:
    size = case.threads * case.items
    contest = make_contest(case.element, case.items, size, BLOCK_TILES * size, case.kind)
    x, out = contest.inputs[0], contest.output
    valid = size - LEFT_OUT if case.kind == "guarded" else None
    shape, image = (len(x) // (BLOCK_TILES * size), case.threads), peers.get_cub_blocks(seed)
    words = [x.data_ptr(), out.data_ptr(), valid or 0]
    contest.runs = {
        "gmem": [partial(block_sum_kernel[shape], x, out, valid, case.items)],
        "cub": [launcher.bind(image, f"{case.symbol}_{how}", *shape, words) for how in ALGORITHMS],
    }
    return contest


def cells(seed: int) -> Iterator[Cell]:
    for name, counts in SHAPES.items():
        for items in counts:
            for kind in ("full", "guarded", "offset"):
                yield Cell("tile", f"{name}x{items} {kind}", partial(prepare, name, items, kind))
    for case in block_cases.draw_cases(seed):
        name = f"{case.element}x{case.items} by {case.threads} {case.kind}"
        yield Cell("block_tile", name, partial(prepare_block, seed, case))
