"""Running sums in the tiles of warps and of blocks, against the best of CUB's algorithms."""

import itertools
from collections.abc import Iterator
from functools import partial

import torch

import gmem
from gmem import block, warp

from . import BYTES, launcher, peers
from .tile_cases import Case, list_block_cases, list_warp_cases
from .timing import Cell, Contest, Run, make_random

# Sums wrap round alike with a sign and without, and PyTorch has no uint16 sums.
DTYPES = {"u8": torch.uint8, "u16": torch.int16, "i32": torch.int32, "i64": torch.int64}
ALGORITHMS = ("DIRECT", "VECTORIZE", "TRANSPOSE", "WARP_TRANSPOSE")
#: `direct` is `vectorized` without its wide accesses, and so never the faster.
STRATEGIES = ("vectorized", "shuffle", "transpose")
#: The warps of a block that has warps' tiles, and the tiles that a warp and a block take.
WARPS, WARP_TILES, BLOCK_TILES = 4, 4, 2


def add_up(
    x: gmem.Array,
    out: gmem.Array,
    valid: int | None,
    case: gmem.constexpr,
    strategies: gmem.constexpr,
) -> None:
    group, count = (warp, WARP_TILES) if case.is_warp else (block, BLOCK_TILES)
    number = warp.global_id() if case.is_warp else gmem.block_id()
    bases = [(number * count + t) * case.size for t in range(count)]
    tiles = [group.load(x, at, case.items, valid=valid, strategy=strategies[0]) for at in bases]
    for at, tile in zip(bases, tiles, strict=True):
        group.store(tile.cumsum(), out, at, valid=valid, strategy=strategies[1])


def prepare(seed: int, case: Case) -> Contest:
    dtype, kept = DTYPES[case.element], case.size - case.left_out
    span = case.size * (WARPS * WARP_TILES if case.is_warp else BLOCK_TILES)
    shape = -(-BYTES // (dtype.itemsize * span)), case.threads * (WARPS if case.is_warp else 1)
    x, out = (make_random(shape[0] * span, dtype, offset) for offset in case.offsets)
    expected = x.clone().view(-1, case.items)
    for i in range(1, case.items):
        expected[:, i] += expected[:, i - 1]
    expected.view(-1, case.size)[:, kept:] = Contest.blank

    def bind(*strategies: str | None) -> Run:
        return partial(
            gmem.jit(add_up)[shape], x, out, kept if case.left_out else None, case, strategies
        )

    image, words = peers.get_cub_tiles(seed, case.is_warp), [x.data_ptr(), out.data_ptr(), kept]
    symbols = [f"{case.symbol}_{how}" for how in ALGORITHMS[: 3 if case.is_warp else 4]]
    return Contest(
        2 * x.nbytes * kept / case.size,
        out,
        expected.view(-1),
        {
            "gmem": [bind(None, None)],
            "cub": [launcher.bind(image, s, *shape, words) for s in symbols],
        },
        least_bytes=case.count_sector_bytes() * len(x) / case.size,
        remake=partial(bind, None, None),
        forced=lambda: {" ".join(s): bind(*s) for s in itertools.product(STRATEGIES, repeat=2)},
    )


def cells(seed: int) -> Iterator[Cell]:
    for workload, cases in (("tile", list_warp_cases), ("block_tile", list_block_cases)):
        for case in cases(seed):
            yield Cell(workload, case.get_name(), partial(prepare, seed, case))
