"""A thread's place in the grid, and what the threads of a block do together."""

from __future__ import annotations

from collections.abc import Callable

from .access import choose
from .builder import Region, current, quote
from .dtypes import float64, index, int64
from .values import Operand, Value, as_index, as_value, convert, emit, vector

#: A kind's name, or an associative function of an earlier and a later value.
Combiner = str | Callable[[Value, Value], Operand]


def _read(op: str, axis: int) -> Value:
    choose("axis", axis, (0, 1, 2))
    return emit(f"gpu.{op} {'xyz'[axis]}", index)


def thread_id(axis: int = 0) -> Value:
    """The thread's index in its block."""
    return _read("thread_id", axis)


def block_id(axis: int = 0) -> Value:
    """The block's index in the grid."""
    return _read("block_id", axis)


def block_dim(axis: int = 0) -> Value:
    """The number of threads in a block."""
    threads = current().threads
    return as_index(threads[axis]) if threads else _read("block_dim", axis)


def grid_dim(axis: int = 0) -> Value:
    """The number of blocks in the grid."""
    return _read("grid_dim", axis)


def global_id(axis: int = 0) -> Value:
    """The thread's index in the grid."""
    return block_id(axis) * block_dim(axis) + thread_id(axis)


def barrier() -> None:
    """Waits for all threads of the block, and orders their memory accesses."""
    current().emit("gpu.barrier")


def spell_combiner(op: Combiner, value: Value, terminator: str) -> tuple[str, str]:
    """The kind, or else the region, that combines values like `value`."""
    if callable(op):
        builder = current()
        with builder.inside(Region()) as region:
            a, b = (Value(builder.fresh(), value.dtype, value.length) for _ in range(2))
            builder.emit(f"{terminator} {convert(op(a, b), value.dtype, value.length):typed}")
            return "", f"{{\n^bb0({a:typed}, {b:typed}):{region}}}"
    choose("op", op, ("add", "mul", "min", "max", "minimum", "maximum", "and", "or", "xor"))
    if not op.startswith(("min", "max")):
        return op, ""
    if value.dtype.kind == "f":
        return op + ("numf" if len(op) == 3 else "f"), ""
    return op[:3] + ("si" if value.dtype.kind == "i" else "ui"), ""


def block_reduce(value: Operand, op: Combiner = "add") -> Value:
    """Combines a value of all threads of the block, and gives each the result.

    `op` is as for `warp.reduce`.
    """
    own = as_value(value)
    if own.length:
        return vector(block_reduce(element, op) for element in own)
    if own.dtype is index:
        return block_reduce(own.to(int64), op).to(index)
    kind, region = spell_combiner(op, own, "gpu.yield")
    return own.like(
        f"gpu.all_reduce {kind} {own} uniform {region or '{}'} : ({own.type}) -> {own.type}"
    )


def device_print(*items: object, sep: str = " ", end: str = "\n") -> None:
    """What `print` means in a kernel."""
    texts, values = [], []
    for item in items:
        if not isinstance(item, Value):
            texts.append(str(item).replace("%", "%%"))
            continue
        spec = {"f": "%g", "u": "%llu"}.get(item.dtype.kind, "%lld")
        wide = item.to(float64 if item.dtype.kind == "f" else int64)
        values += list(wide) if item.length else [wide]
        texts.append(f"[{', '.join([spec] * item.length)}]" if item.length else spec)
    names = "".join(f", {value}" for value in values)
    types = f" : {', '.join(value.type for value in values)}" if values else ""
    current().emit(f"gpu.printf {quote(sep.join(texts) + end)}{names}{types}")
