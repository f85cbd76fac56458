"""Draws the shapes of the block tiles."""

import random
from typing import NamedTuple

BYTES = {"u8": 1, "u16": 2, "i32": 4, "i64": 8}
#: CUB needs shared memory for four tiles.
MOST_BYTES = 11000


class Case(NamedTuple):
    element: str
    items: int
    threads: int
    #: "full", "guarded" or "offset".
    kind: str

    @property
    def symbol(self) -> str:
        return "_".join(map(str, self))

    def spell(self) -> str:
        """Its line in cub_blocks.cu."""
        element = f"uint{8 * BYTES[self.element]}_t"
        guarded = int(self.kind == "guarded")
        return f"SHAPE({self.symbol}, {element}, {self.items}, {self.threads}, {guarded})"


def draw_cases(seed: int, count: int = 24) -> list[Case]:
    rng, cases = random.Random(f"block_tile {seed}"), set[Case]()
    while len(cases) < count:
        element, kind = rng.choice(list(BYTES)), ("full", "guarded", "offset")[len(cases) % 3]
        case = Case(element, rng.randint(2, 16), rng.choice([64, 96, 128, 192, 256, 512]), kind)
        if BYTES[element] * case.items * case.threads <= MOST_BYTES:
            cases.add(case)
    return sorted(cases)
