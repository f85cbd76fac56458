"""A thread's place in the grid, and what the threads of a block do together.

Ids and sizes behave as Python ints.

```python
@gmem.jit
def count_positive(x, y):
    total = gmem.block_reduce(x[gmem.global_id()] > 0)
    if gmem.thread_id() == 0:
        y[gmem.block_id()] = total


y = np.zeros(2, np.int32)
count_positive[2, 64](np.arange(-10, 118), y)
assert y.tolist() == [53, 64]
```
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

from .builder import Region, current
from .conversions import as_index, as_stored, as_value, cast, fit, retag
from .dtypes import bool_, index, int32, int64
from .options import choose
from .values import Operand, Value, emit
from .vectors import vector

Axis = Literal[0, 1, 2]
Kind = Literal["add", "mul", "min", "max", "minimum", "maximum", "and", "or", "xor"]
#: A kind's name, or an associative function of an earlier and a later value.
Combiner: TypeAlias = Kind | Callable[[Value, Value], Operand]


def _read(op: str, axis: int) -> Value:
    choose("axis", axis, Axis)
    return emit(f"gpu.{op} {'xyz'[axis]}", index, weak=True)


def thread_id(axis: int = 0) -> Value:
    """The thread's index in its block."""
    return _read("thread_id", axis)


def block_id(axis: int = 0) -> Value:
    """The block's index in the grid."""
    return _read("block_id", axis)


def block_dim(axis: int = 0) -> Value:
    """The number of threads in a block."""
    threads = current().threads
    return retag(as_index(threads[axis]), True) if threads else _read("block_dim", axis)


def grid_dim(axis: int = 0) -> Value:
    """The number of blocks in the grid."""
    return _read("grid_dim", axis)


def global_id(axis: int = 0) -> Value:
    """The thread's index in the grid."""
    return block_id(axis) * block_dim(axis) + thread_id(axis)


def barrier() -> None:
    """Waits for all threads of the block, and orders their memory accesses."""
    current().emit("gpu.barrier")


def as_combined(value: Operand, op: Combiner) -> Value:
    """What `op` combines for a value. To add bools is to count them."""
    own = as_value(value)
    if own.dtype is bool_ and op == "add":
        return retag(cast(own, int32), False, own.layout)
    return own


def spell_combiner(op: Combiner, value: Value, terminator: str) -> tuple[str, str]:
    """The kind, or else the region, that combines values like `value`."""
    if callable(op):
        builder = current()
        # A combiner must have no effects, and a check is one.
        checks, builder.checks = builder.checks, False
        with builder.inside(Region()) as region:
            a, b = (Value(builder.fresh(), value.dtype, value.length) for _ in range(2))
            builder.emit(f"{terminator} {as_stored(op(a, b), value.dtype, value.length).typed}")
            builder.checks = checks
            return "", f"{{\n^bb0({a.typed}, {b.typed}):{region}}}"
    choose("op", op, Kind)
    if not op.startswith(("min", "max")):
        return op, ""
    if value.dtype.kind == "f":
        return op + ("numf" if len(op) == 3 else "f"), ""
    return op[:3] + ("si" if value.dtype.kind == "i" else "ui"), ""


def block_reduce(value: Operand, op: Combiner = "add") -> Value:
    """Combines a value of all threads of the block, and gives each the result.

    `op` is as for `warp.reduce`.
    """
    own = as_combined(value, op)
    if own.length:
        return vector(block_reduce(element, op) for element in own)
    if own.dtype is index:
        return retag(cast(block_reduce(fit(own, int64), op), index), own.weak)
    kind, region = spell_combiner(op, own, "gpu.yield")
    return own.like(
        f"gpu.all_reduce {kind} {own.ssa} uniform {region or '{}'} : ({own.type}) -> {own.type}"
    )
