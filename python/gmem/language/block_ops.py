"""The tiles and collectives of a whole block.

Each is the `warp` function of the same name, with the block's threads in place of the lanes.
Every thread of the block must call it, with the same position, `when` and `valid`. [Blocks and clusters](../blocks.md) explains them.

```python
@gmem.jit
def running_sums(x, y):
    v = block.load(block.stage(x, 0, 256, valid=len(x)).wait(), 0, items=4, valid=len(x))
    block.store(block.scan(v.sum(), exclusive=True) + v.cumsum(), y, 0, valid=len(x))


y = np.zeros(250, np.float32)
running_sums[1, 64](np.ones(250, np.float32), y)
assert y.tolist() == list(range(1, 251))
```
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Literal, TypeAlias, overload

from . import warp
from .access import check_array
from .arrays import Array, Position
from .atomics import AtomicKind
from .block import Combiner, barrier, thread_id
from .builder import current
from .conversions import as_count
from .groups import get_group
from .options import AtomicOrdering, Cache, Ordering, Prefetch, Priority, Scope, pick_options
from .staged import Staged, StagedType
from .tiles_2d import Tile2D, load_2d, store_2d
from .values import Operand, Value
from .vectors import where
from .warp import LayoutName, Order, Strategy

# fmt: off
__all__ = [
    "Staged", "atomic", "exchange", "load", "order", "rank", "reduce", "scan", "size", "stage",
    "store", "sync",
]
# fmt: on

#: A number of elements, or for a 2-D tile one of rows and one of columns.
Count: TypeAlias = Operand | Sequence[Operand | None]
_MOST_SHARED_BYTES = 49152


def size() -> int:
    """The number of threads in the block, as a constant."""
    return int(get_group())


def rank() -> Value:
    """The thread's number in the block, counted along x first."""
    width, height, depth = current().threads or (size(), 1, 1)
    if height * depth == 1:
        return thread_id()
    return (thread_id(2) * height + thread_id(1)) * width + thread_id()


def sync() -> None:
    """The same as `gmem.barrier`."""
    barrier()


def order(array: Array, base: Position, items: int) -> Order:
    """The order in which the block's tile at `base` is quickest to move."""
    return warp.order(array, base, items, width=get_group())


def _check_count(valid: Count | None) -> None:
    if isinstance(valid, Sequence):
        raise TypeError("`valid` has a count for each axis only in a 2-D tile; give its `shape`")


def load(
    array: Array,
    base: Position,
    items: int | None = None,
    *,
    shape: Sequence[int] | None = None,
    layout: LayoutName | Order = "blocked",
    strategy: Strategy | None = None,
    fill: Operand | None = None,
    when: Operand | None = None,
    valid: Count | None = None,
    mask: Operand | None = None,
    alignment: int | None = None,
    cache: Cache | None = None,
    read_only: bool = False,
    l1: Priority | None = None,
    l2: Priority | None = None,
    policy: Operand | None = None,
    prefetch: Prefetch | None = None,
    order: Ordering | None = None,
    scope: Scope | None = None,
) -> Value:
    """A thread's `items` of the tile of `size() * items` elements at `base`.

    With `shape`, the tile has those rows and columns of the array's last two dimensions, and
    `valid` has a count for each. Its elements are dealt out row by row, and `.T` transposes it.
    """
    options = pick_options(locals())
    if shape is None:
        _check_count(valid)
        return warp.load(
            array, base, items, layout=layout, width=get_group(), strategy=strategy, **options
        )
    tile = Tile2D.make(layout, shape)
    if items not in (None, tile.items):
        raise ValueError(f"each thread has {tile.items} items of this shape, not {items}")
    return load_2d(tile, array, base, strategy, options)


def store(
    value: Operand,
    array: Array,
    base: Position,
    *,
    shape: Sequence[int] | None = None,
    layout: LayoutName | Order = "blocked",
    strategy: Strategy | None = None,
    when: Operand | None = None,
    valid: Count | None = None,
    mask: Operand | None = None,
    alignment: int | None = None,
    cache: Cache | None = None,
    read_only: bool = False,
    l1: Priority | None = None,
    l2: Priority | None = None,
    policy: Operand | None = None,
    prefetch: Prefetch | None = None,
    order: Ordering | None = None,
    scope: Scope | None = None,
) -> None:
    """The store that matches `load`.

    A 2-D tile is stored in its own shape and layout, or row after row in an array of one
    dimension. Give `shape` to store any other value as a 2-D tile.
    """
    options = pick_options(locals())
    check_array(array, True, may_be_shared=True)
    tile = Tile2D.of(value) if array.ndim > 1 else None
    if tile and layout not in ("blocked", tile.name):
        raise ValueError(f"this 2-D tile is {tile.name}; use block.exchange to change that")
    if shape is not None:
        tile = Tile2D.make(tile.name if tile else layout, shape)
    if tile:
        store_2d(tile, value, array, base, strategy, options)
        return
    _check_count(valid)
    warp.store(value, array, base, layout=layout, width=get_group(), strategy=strategy, **options)


def atomic(
    kind: AtomicKind,
    array: Array,
    base: Position,
    value: Operand,
    *,
    layout: LayoutName | Order = "blocked",
    strategy: Strategy | None = None,
    when: Operand | None = None,
    valid: Operand | None = None,
    mask: Operand | None = None,
    alignment: int | None = None,
    order: AtomicOrdering = "relaxed",
    scope: Scope = "gpu",
) -> Value:
    """The `gmem.atomic` of the 1-D tile that `store` would write."""
    options = pick_options(locals())
    if Tile2D.of(value) and isinstance(array, Array) and array.ndim > 1:
        raise TypeError("there is no atomic of a 2-D tile; update each row as a 1-D tile")
    return warp.atomic(
        kind, array, base, value, layout=layout, width=get_group(), strategy=strategy, **options
    )


def exchange(
    value: Value, to: LayoutName, *, ranks: Value | None = None, strategy: Strategy | None = None
) -> Value:
    """A tile in the layout `to`, from the other one or from each item's rank."""
    return warp.exchange(value, to, ranks=ranks, width=get_group(), strategy=strategy)


def reduce(
    value: Operand,
    op: Combiner = "add",
    *,
    valid: Operand | None = None,
    head: Operand | None = None,
    tail: Operand | None = None,
) -> Value:
    """Combines the values of the block's threads, and gives each the result."""
    return warp.reduce(**locals(), width=get_group())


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
    """Combines `init` and the values up to each thread of the block."""
    result: Value | tuple[Value, Value] = warp.scan(**locals(), width=get_group())
    return result


def stage(
    array: Array,
    base: Position,
    size: int,
    *,
    when: Operand | None = None,
    valid: Operand | None = None,
) -> Staged:
    """Starts copying `size` elements from `base` to shared memory, or `valid` if that is fewer.

    They may lie at any address. The block goes on until it calls `wait()` on the result, and
    nothing may write them until then.
    """
    check_array(array, True, may_be_shared=True)
    if array.is_shared:
        raise TypeError("a copy is staged from global memory, not from a shared array")
    type_ = StagedType(operator.index(size), array.dtype)
    if not 0 < type_.size * array.dtype.itemsize <= _MOST_SHARED_BYTES:
        raise ValueError(
            f"a staged copy has from 1 to {_MOST_SHARED_BYTES} bytes, not {size} elements of the {array!r}"
        )
    if when is not None:
        valid = where(when, as_count(size if valid is None else valid), 0)
    count = "" if valid is None else f" valid {as_count(valid).ssa}"
    text = f"warp.stage {array.at(base)}{count} : {array.type} -> {type_.mlir}"
    return Staged(current().emit(text, 1)[0], type_)
