"""The mappings of a row function that are worth a try beside the compiler's own."""

import itertools
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from torch import Tensor

import gmem

from .timing import Run


def _list_mappings(
    longest: int, run: int, is_few: bool
) -> Iterator[tuple[str, int, int, int, int, int]]:
    """Each one's kind, threads, lanes, items, rows and blocks. A `run` of elements is 16 bytes."""
    runs = -(-longest // run)
    for lanes, doublings in itertools.product((1, 2, 4, 8, 16), range(7)):
        rows, items = 32 << doublings, -(-longest // lanes)
        fills_block = 256 <= rows * longest / run <= 1536 and rows * lanes >= 128
        if fills_block and items <= 32 and (items > 8 or lanes == 1):
            yield "staged", 128, lanes, items, rows, 1
    for lanes in (4, 8, 16, 32, 64, 128, 256, 512):
        threads = lanes if lanes > 32 else 128
        # These give each thread 1, 2, 4, 8 or 16 runs.
        sizes = {min(-(-runs // (lanes << i)), 16) for i in range(0 if is_few else 2, 5)}
        for blocks in sorted(sizes) if lanes >= 128 else (1,):
            each = -(-runs // (8 * blocks)) * 8 if blocks > 1 else runs
            count = -(-each // lanes)
            if (1 if is_few else 2) <= count <= 8:
                yield "registers", threads, lanes, count * run, threads // lanes, blocks
            if lanes >= 128 and 1024 <= each <= 8192 and count > 4:
                for held in {2, min(count, 16)}:
                    yield "shared", lanes, lanes, held * run, 1, blocks
            if lanes == 512 and each >= 4096:
                yield "passes", lanes, lanes, 4 * run, 1, blocks


def bind_mappings(function: Any, inputs: list[Tensor]) -> dict[str, Run]:
    """They prefetch as far ahead as the compiler's choice does."""
    [longest] = re.findall(r"max_length = (\d+)", function.mlir(*inputs))
    ahead = re.findall(r"ahead = \d+", function.mapping(*inputs))
    bound: dict[str, Run] = {}
    for kind, *sizes in _list_mappings(
        int(longest), 16 // inputs[0].itemsize, len(inputs[0]) <= 64
    ):
        names = ("threads", "lanes", "items", "rows", "blocks")
        fields = [kind, *(f"{name} = {n}" for name, n in zip(names, sizes, strict=True)), *ahead]
        forced = gmem.rows(function.__wrapped__, mapping=f"#warp.mapping<{', '.join(fields)}>")
        bound[" ".join(map(str, [kind, *sizes]))] = partial(forced, *inputs)
    return bound
