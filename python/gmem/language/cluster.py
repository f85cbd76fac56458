"""What the blocks of a cluster do together, in a kernel with `@gmem.jit(cluster=...)`.

The collectives are the `warp` functions of the same name, with all threads of the cluster in
place of the lanes, block after block. Every one of those must call them.

```python
@gmem.jit(cluster=4)
def normalize(x):
    i = gmem.global_id()
    x[i] = x[i] / cluster.reduce(x[i])


x = np.ones(256, np.float32)
normalize[4, 64](x)
assert (x == 1 / 256).all()
```
"""

from __future__ import annotations

from typing import Literal, overload

from . import warp
from .block import Combiner, block_id
from .builder import current
from .groups import get_group
from .values import Operand, Value

__all__ = ["block_rank", "id", "num_blocks", "reduce", "scan", "sync"]


def num_blocks() -> int:
    """The number of blocks in the cluster, as a constant."""
    return current().cluster


def block_rank() -> Value:
    """The block's number in its cluster."""
    return block_id() % num_blocks()


def id() -> Value:
    """The cluster's index in the grid, along x."""
    return block_id() // num_blocks()


def sync() -> None:
    """Waits for all threads of the cluster, and orders their memory accesses."""
    warp.sync(width=get_group(is_cluster=True))


def reduce(
    value: Operand,
    op: Combiner = "add",
    *,
    valid: Operand | None = None,
    head: Operand | None = None,
    tail: Operand | None = None,
) -> Value:
    """Combines the values of the cluster's threads, and gives each the result."""
    return warp.reduce(**locals(), width=get_group(is_cluster=True))


@overload
def scan(
    value: Operand,
    op: Combiner = "add",
    *,
    exclusive: bool = False,
    init: Operand | None = None,
    total: Literal[False] = False,
    valid: Operand | None = None,
    head: Operand | None = None,
    tail: Operand | None = None,
) -> Value: ...
@overload
def scan(
    value: Operand,
    op: Combiner = "add",
    *,
    exclusive: bool = False,
    init: Operand | None = None,
    total: Literal[True],
    valid: Operand | None = None,
    head: Operand | None = None,
    tail: Operand | None = None,
) -> tuple[Value, Value]: ...
def scan(
    value: Operand,
    op: Combiner = "add",
    *,
    exclusive: bool = False,
    init: Operand | None = None,
    total: bool = False,
    valid: Operand | None = None,
    head: Operand | None = None,
    tail: Operand | None = None,
) -> Value | tuple[Value, Value]:
    """Combines `init` and the values up to each thread of the cluster."""
    result: Value | tuple[Value, Value] = warp.scan(**locals(), width=get_group(is_cluster=True))
    return result
