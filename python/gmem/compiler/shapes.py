"""How a Python object flows out of a region of MLIR, as a list of values.

A *shape* is a tree. Its leaves are slots, which hold a run-time number or vector, staged
copies, and parts that are the same object on every path, and so need no value at all.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ..language.arrays import Array
from ..language.builder import current
from ..language.choices import get_is_whole, get_types, settle, split
from ..language.conversions import cast, fit, get_shape, is_operand
from ..language.dtypes import bool_
from ..language.layouts import Layout, match_layouts
from ..language.promotion import Type, result_type
from ..language.staged import Staged, StagedType
from ..language.values import ROW, Choice, Value, spell
from .state import Snapshot, get_keys

#: Stands for the object on a path where nothing will read it.
ABSENT = object()


@dataclass(frozen=True)
class Slot:
    """A number or a vector. With several types it is a `Choice`."""

    types: tuple[Type, ...]
    length: int | None
    layout: Layout | None


@dataclass(frozen=True)
class Group:
    """A tuple, a list or a dictionary."""

    kind: type
    parts: tuple[tuple[Any, Shape], ...]


@dataclass(frozen=True, eq=False)
class Same:
    """One object, and the moment at which to read its contents."""

    item: Any
    moment: Snapshot = field(repr=False)


Shape: TypeAlias = Slot | StagedType | Group | Same


def _is_group(item: object) -> bool:
    return isinstance(item, tuple) or type(item) in (list, dict)


def _open(shape: Same) -> Slot | StagedType | Group | None:
    """The shape with its top level made able to vary."""
    item = shape.item
    if is_operand(item):
        return Slot(settle(get_types(item), False), *get_shape(item))
    if isinstance(item, Staged):
        return item.type
    if not _is_group(item):
        return None
    contents = shape.moment.read(item)
    parts = tuple((key, Same(contents[key], shape.moment)) for key in get_keys(contents))
    return Group(type(item), parts)


def open_all(shape: Shape, only_closed: bool = False) -> Shape:
    """The shape with slots for all numbers, or for the values whose region has ended."""
    opened = _open(shape) if isinstance(shape, Same) else None
    if isinstance(opened, Group):
        parts = tuple((key, open_all(part, only_closed)) for key, part in opened.parts)
        return shape if parts == opened.parts else Group(opened.kind, parts)
    if opened is None or not isinstance(shape, Same):
        return shape
    is_closed = isinstance(shape.item, Value | Staged) and not shape.item.region.is_open
    return opened if is_closed or not only_closed else shape


def is_same(a: object, b: object) -> bool:
    # The two zeros are equal, but not the same.
    return a is b or (
        type(a) is type(b) and isinstance(a, int | float | str) and repr(a) == repr(b)
    )


def _describe(shape: Shape) -> str:
    if isinstance(shape, Slot):
        length = " row" if shape.length == ROW else f" x {shape.length}" if shape.length else ""
        return result_type(*shape.types).dtype.name + length
    if isinstance(shape, Group):
        return f"a {shape.kind.__name__} of {len(shape.parts)}"
    return repr(shape.item) if isinstance(shape, Same) else str(shape)


def join(a: Shape, b: Same) -> Shape:
    """A shape that holds both. Raises `TypeError` if there is none."""
    if isinstance(a, Same) and is_same(a.item, b.item):
        return a
    first, second = _open(a) if isinstance(a, Same) else a, _open(b)
    if isinstance(first, Slot) and isinstance(second, Slot):
        if not first.length or second.length in (None, first.length):
            length = first.length or second.length
            types = settle((*first.types, *second.types), length is not None)
            try:
                return Slot(types, length, match_layouts(first.layout, second.layout))
            except TypeError as error:
                raise TypeError(f"has two layouts, one on each path: {error}") from None
    elif isinstance(first, StagedType) and first == second:
        return first
    elif isinstance(first, Group) and isinstance(second, Group) and first.kind is second.kind:
        theirs = dict(second.parts)
        if list(dict(first.parts)) == list(theirs):
            parts = tuple((key, join(part, theirs[key])) for key, part in first.parts)  # type: ignore[arg-type]
            return Group(first.kind, parts)
    advice = "only numbers and vectors can be chosen at run time, so use it inside the branch"
    if isinstance(first, StagedType) and isinstance(second, StagedType):
        advice = "give both the same size and type"
    elif isinstance(b.item, Array) and b.item.owner == "staged":
        advice = "hand on the staged copy instead, and call its wait() again"
    raise TypeError(f"is {_describe(a)} on one path and {_describe(b)} on another; {advice}")


def _is_tracked(type_: Type) -> bool:
    return type_.is_python_int and current().checks


def get_mlir_types(shape: Shape) -> list[str]:
    """The type of each value of a shape."""
    if isinstance(shape, Same):
        return []
    if isinstance(shape, Group):
        return [name for _, part in shape.parts for name in get_mlir_types(part)]
    if isinstance(shape, StagedType):
        return [shape.mlir]
    names = [spell(result_type(*shape.types).dtype, shape.length)] * (len(shape.types) > 1)
    for type_ in shape.types:
        names += ["i1"] * (len(shape.types) > 1)
        names += [spell(type_.dtype, shape.length)] + ["i1"] * _is_tracked(type_)
    return names


def flatten(shape: Shape, item: Any, moment: Snapshot) -> list[str]:
    """The names of the values of `item`."""
    if isinstance(shape, Same):
        return []
    if item is ABSENT:
        return [current().emit(f"ub.poison : {name}", 1)[0] for name in get_mlir_types(shape)]
    if isinstance(shape, Group):
        contents = moment.read(item)
        return [name for key, part in shape.parts for name in flatten(part, contents[key], moment)]
    if isinstance(shape, StagedType):
        return [item.name]
    joined = result_type(*shape.types)
    if shape.length:
        return [fit(item, joined.dtype).broadcast(shape.length).bits]
    values = [cast(item, joined.dtype)]
    if len(shape.types) == 1:
        values += [get_is_whole(item)] if _is_tracked(joined) else []
    else:
        for type_, (condition, case) in zip(shape.types, split(item, shape.types), strict=True):
            values += [condition, case, *([get_is_whole(case)] if _is_tracked(type_) else [])]
    return [value.bits for value in values]


def rebuild(shape: Shape, names: Iterator[str]) -> Any:
    """The object whose values have the next of `names`."""
    if isinstance(shape, Same):
        return shape.item
    if isinstance(shape, StagedType):
        return Staged(next(names), shape)
    if isinstance(shape, Group):
        parts = {key: rebuild(part, names) for key, part in shape.parts}
        return (
            parts
            if shape.kind is dict
            else getattr(shape.kind, "_make", shape.kind)(parts.values())
        )

    def take(type_: Type) -> Value:
        value = Value(next(names), type_.dtype, shape.length, type_.weak, shape.layout)
        value.is_whole = Value(next(names), bool_) if _is_tracked(type_) else None
        return value

    if len(shape.types) == 1:
        return take(shape.types[0])
    type_ = result_type(*shape.types)
    joined = Value(next(names), type_.dtype)
    return Choice(joined, type_, [(Value(next(names), bool_), take(t)) for t in shape.types])
