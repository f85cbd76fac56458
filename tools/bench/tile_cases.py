"""The shapes of the tiles of warps and of blocks: fixed ones, and drawn ones."""

import random
from typing import NamedTuple

from .draws import draw_offset

BYTES = {"u8": 1, "u16": 2, "i32": 4, "i64": 8}
KINDS = ("full", "guarded", "offset")
_FIXED = {"u8": (3, 4, 7, 16), "u16": (4, 7, 8), "i32": (4, 7), "i64": (4,)}
#: CUB needs shared memory for all tiles of a block.
_MOST_BLOCK_BYTES, _MOST_LANE_BYTES = 11000, 64


class Case(NamedTuple):
    element: str
    items: int
    #: Those of a block's tile. A warp's has 32.
    threads: int
    kind: str
    #: The elements that a guarded tile leaves out.
    left_out: int = 0
    #: How many elements past an aligned address the source and the target start.
    offsets: tuple[int, int] = (0, 0)

    @property
    def size(self) -> int:
        return self.items * self.threads

    @property
    def is_warp(self) -> bool:
        return self.threads == 32

    @property
    def symbol(self) -> str:
        return f"{self.element}_{self.items}_{self.threads}_{int(bool(self.left_out))}"

    def get_name(self) -> str:
        words = [
            f"{self.element}x{self.items}",
            f"by {self.threads}" * (not self.is_warp),
            self.kind,
        ]
        words += [f"-{self.left_out}" * (self.left_out not in (0, 3))]
        words += ["+{} to +{}".format(*self.offsets) * (self.offsets not in ((0, 0), (1, 0)))]
        return " ".join(filter(None, words))

    def spell(self) -> str:
        """Its line in the CUDA source."""
        element = f"uint{8 * BYTES[self.element]}_t"
        guarded = int(bool(self.left_out))
        return f"SHAPE({self.symbol}, {element}, {self.items}, {self.threads}, {guarded})"

    def count_sector_bytes(self) -> int:
        """What memory must move for a tile. A sector that is written in part is read first."""
        kept = (self.size - self.left_out) * BYTES[self.element]
        whole = self.size * BYTES[self.element]
        return 2 * min(-(-kept // 32) * 32, whole) + 32 * (kept < whole and kept % 32 != 0)


def _draw(draw: random.Random, threads: list[int], known: list[Case], count: int) -> list[Case]:
    cases = set[Case]()
    while len(cases) < count:
        element, kind = draw.choice(list(BYTES)), KINDS[len(cases) % 3]
        case = Case(element, draw.randint(2, 16), draw.choice(threads), kind)
        if kind == "guarded":
            case = case._replace(left_out=draw.randrange(1, 8, 2))
        while kind == "offset" and not any(case.offsets):
            source, target = (draw_offset(draw, BYTES[element]) for _ in range(2))
            case = case._replace(offsets=(source, target))
        most = _MOST_LANE_BYTES * 32 if case.is_warp else _MOST_BLOCK_BYTES
        if BYTES[element] * case.size <= most and case not in known:
            cases.add(case)
    return sorted(cases)


def list_warp_cases(seed: int) -> list[Case]:
    fixed = [
        Case(element, items, 32, kind, 3 * (kind == "guarded"), (int(kind == "offset"), 0))
        for element, counts in _FIXED.items()
        for items in counts
        for kind in KINDS
    ]
    return fixed + _draw(random.Random(f"tile {seed}"), [32], fixed, 30)


def list_block_cases(seed: int) -> list[Case]:
    return _draw(random.Random(f"block_tile {seed}"), [64, 96, 128, 192, 256, 512], [], 24)
