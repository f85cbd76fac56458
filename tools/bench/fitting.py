"""Fits the numbers of the cost models to the chip.

Each cell is timed with each number changed in turn. A change is taken if the cells that it moves
gain on the whole, and none of them loses much. Another round starts from the result.
"""

import math
import os

from .report import Results

#: The values to try for each number of include/gmem/Target/Tuning.def.
CANDIDATES = {
    "tile_load_bytes": (8, 16, 64),
    "tile_store_bytes": (8, 24),
    "tile_own_load_bytes": (2, 8),
    "tile_scratch_bytes": (72,),
    "tile_prefetch_bytes": (128, 512),
    "tile_ahead_bytes": (24, 64),
    "tile_ahead_kib": (1536, 6144),
    "row_staged_length": (128, 256),
    "row_staged_kib": (8, 24),
    "row_staged_items": (8, 32),
    "row_load_bytes": (32,),
    "row_held_bytes": (256, 512),
    "row_held_blocks": (2, 16),
    "row_part_kib": (24, 48),
    "row_held_ahead_kib": (4096, 12288),
    "row_short_ahead_kib": (2048, 8192),
    "row_shared_ahead_kib": (2048, 6144),
}
#: The cells that a fit runs by default. The numbers do not bear on the small cases.
CELLS = r"^(tile|block_tile|rows) (?!.* x\d+$)"
#: As logarithms of a ratio of speeds: what is noise, the least gain over all cells that counts, and
#: the most that one cell may lose.
_NOISE, _LEAST_GAIN, _MOST_LOSS = 0.012, 0.04, 0.06


def list_changes(workload: str) -> list[str]:
    prefix = "row_" if workload == "rows" else "tile_"
    return [f"{n}={v}" for n, values in CANDIDATES.items() if n.startswith(prefix) for v in values]


def apply(*changes: str) -> str:
    """The value of GMEM_TUNING that has these changes as well."""
    return ",".join(filter(None, [os.environ.get("GMEM_TUNING"), *changes]))


def describe(rows: list[Results]) -> list[str]:
    """A line for each change that moved a cell, and the tuning that fits best."""
    moves: dict[str, list[float]] = {}
    for row in rows:
        for change, speed in row.get("changed", {}).items():
            if abs(move := math.log(speed / row["gmem"])) > _NOISE:
                moves.setdefault(change, []).append(move)
    lines, best = list[str](), dict[str, str]()
    for change, own in sorted(moves.items(), key=lambda item: -sum(item[1])):
        mean, worst = (math.exp(number) for number in (sum(own) / len(own), min(own)))
        lines.append(f"{change} moves {len(own)} cells: by {mean:.3f}, and at worst {worst:.3f}")
        if sum(own) > _LEAST_GAIN and min(own) > -_MOST_LOSS:
            best.setdefault(change.partition("=")[0], change)
    return [*lines, f"GMEM_TUNING={apply(*best.values())}" if best else "no change gains enough"]
