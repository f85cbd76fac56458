"""Draws the sizes that several workloads share."""

import math
import random

#: The drawn cells of a workload.
COUNT = 20


def draw_lengths(draw: random.Random, count: int, low: float, high: float) -> list[int]:
    """One from each of `count` equal parts of the logarithm. Three in four are odd."""
    lengths = (round(low * (high / low) ** ((i + draw.random()) / count)) for i in range(count))
    return [n - 1 | 1 if draw.random() < 0.75 else math.ceil(n / 8) * 8 for n in lengths]


def draw_offset(draw: random.Random, element_bytes: int) -> int:
    """Elements past an aligned address. One in three is zero."""
    return draw.randrange(1, max(16 // element_bytes, 4)) if draw.random() < 2 / 3 else 0
