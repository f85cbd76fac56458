"""Which threads run a tile or a collective together."""

from __future__ import annotations

import math
import operator

from .builder import current


class Group(int):
    """A whole block or cluster. It stands for a `width`, and is its number of threads."""

    blocks: int


def get_group(*, is_cluster: bool = False) -> Group:
    """The block, or the cluster, of the kernel that is being traced."""
    builder = current()
    if builder.threads is None:
        raise ValueError("what a whole block does depends on its size; pass threads=")
    blocks = builder.cluster if is_cluster else 1
    group = Group(math.prod(builder.threads) * blocks)
    group.blocks = blocks
    return group


def spell_width(width: int) -> str:
    """The attribute for a logical warp of `width` lanes, or for a `Group`."""
    if not isinstance(width, Group):
        return f"width = {operator.index(width)}"
    return f"warp.group = #warp.group<threads = {width // width.blocks}, blocks = {width.blocks}>"
