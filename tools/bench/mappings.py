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
    for lanes, threads, doublings in itertools.product((1, 2, 4, 8, 16), (128, 256), range(8)):
        rows, items = 32 << doublings, -(-longest // lanes)
        fills_block = 256 <= rows * longest / run <= 1536 and rows * lanes >= threads
        if fills_block and items <= 32 and (items > 4 or lanes == 1):
            yield "staged", threads, lanes, items, rows, 1
    for lanes in (4, 8, 16, 32, 64, 128, 256, 512, 1024):
        for blocks in (1, 2, 4, 8, 16) if lanes >= 128 else (1,):
            each = -(-runs // (8 * blocks)) * 8 if blocks > 1 else runs
            count, threads = -(-each // lanes), lanes if lanes > 32 else 128
            if (1 if is_few else 2) <= count <= 8 and lanes * count <= 4096:
                yield "registers", threads, lanes, count * run, threads // lanes, blocks
            if lanes in (128, 256, 512) and 512 <= each <= 8192 and each >= 4 * lanes:
                for count in (2, 4):
                    yield "shared", lanes, lanes, count * run, 1, blocks
            if lanes in (256, 512) and 2048 <= each <= 16384:
                yield "passes", lanes, lanes, 4 * run, 1, blocks


def bind_mappings(function: Any, inputs: list[Tensor]) -> dict[str, Run]:
    [longest] = re.findall(r"max_length = (\d+)", function.mlir(*inputs))
    bound: dict[str, Run] = {}
    for kind, *sizes in _list_mappings(
        int(longest), 16 // inputs[0].itemsize, len(inputs[0]) <= 64
    ):
        fields = zip(("threads", "lanes", "items", "rows", "blocks"), sizes, strict=True)
        mapping = f"#warp.mapping<{kind}, {', '.join(f'{name} = {n}' for name, n in fields)}>"
        forced = gmem.rows(function.__wrapped__, mapping=mapping)
        bound[" ".join(map(str, [kind, *sizes]))] = partial(forced, *inputs)
    return bound
