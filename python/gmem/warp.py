"""What the lanes of a warp do together: the ops of the warp dialect.

`width` cuts the warp into logical warps. `members` is a mask of the hardware
warp's lanes that take part, by default those of one's own logical warp.
"""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from typing import Any

from . import block
from .access import Form, choose, emit_load, emit_store
from .arrays import Array
from .builder import current
from .dtypes import bool_, index, int32, uint32
from .values import Operand, Value, as_condition, as_index, as_integer, as_value, convert, emit

#: The number of lanes in a hardware warp.
SIZE = 32
_LAYOUTS = ("blocked", "striped")


def lane_id() -> Value:
    """The thread's lane in its warp."""
    return emit("gpu.lane_id upper_bound 32", index)


def id() -> Value:
    """The warp's index in its block."""
    return emit("gpu.subgroup_id : index", index)


def count() -> Value:
    """The number of warps in a block."""
    return emit("gpu.num_subgroups : index", index)


def global_id() -> Value:
    """The warp's index in the grid."""
    row = block.block_id(2) * block.grid_dim(1) + block.block_id(1)
    return (row * block.grid_dim(0) + block.block_id(0)) * count() + id()


def _attributes(width: int, strategy: str | None = None) -> str:
    choose("strategy", strategy, (None, "direct", "vectorized", "transpose", "shuffle"))
    forced = f", strategy = #warp.strategy<{strategy}>" if strategy else ""
    return f"width = {operator.index(width)}{forced}"


@dataclass(frozen=True)
class Order:
    """A layout in which the compiler picks who gets which element. See `order`."""

    shift: Value
    items: int
    run: int
    width: int

    def positions(self) -> Value:
        """The position in the tile of each of the lane's items."""
        attributes = f"{{run = {self.run}, width = {self.width}}}"
        text = f"warp.positions by {self.shift} {attributes} : vector<{self.items}xi32>"
        return emit(text, int32, self.items)


def order(array: Array, base: Any, items: int, *, width: int = SIZE) -> Order:
    """The order in which the tile at `base` is quickest to move.

    Give it as the `layout` of that tile, and of others whose items must line up
    with its own. It suits work in which it does not matter who has which element.
    """
    shift = emit(f"warp.order {array.at(base)} : {array.type}", index)
    return Order(shift, items, math.gcd(items, 16 // array.dtype.itemsize), width)


def _spell_tile(verb: str, layout: str | Order, width: int, strategy: str | None) -> Form:
    if not isinstance(layout, Order):
        op = f"warp.{verb} {choose('layout', layout, _LAYOUTS)}"
        return Form(op, attributes=_attributes(width, strategy))
    attributes = f"run = {layout.run}, {_attributes(layout.width, strategy)}"
    return Form(f"warp.{verb} rotated", f" by {layout.shift}", attributes)


def _members(members: Operand, width: int) -> str:
    mask = "" if members is None else f"mask {as_integer(members, int32)} "
    return f"{mask}{{{_attributes(width)}}}"


def load(
    array: Array,
    base: Any,
    items: int | None = None,
    *,
    layout: str | Order = "blocked",
    width: int = SIZE,
    strategy: str | None = None,
    fill: Operand = None,
    **options: Any,
) -> Value:
    """A lane's `items` of the tile of `width * items` elements at `base`.

    Guards and hints are those of `gmem.load`, but `valid` counts the tile's elements.
    """
    if isinstance(layout, Order):
        if items not in (None, layout.items):
            raise ValueError(f"the order is for {layout.items} items, not {items}")
        items = layout.items
    return emit_load(
        _spell_tile("load", layout, width, strategy), array, base, items, fill, options
    )


def store(
    value: Operand,
    array: Array,
    base: Any,
    *,
    layout: str | Order = "blocked",
    width: int = SIZE,
    strategy: str | None = None,
    **options: Any,
) -> None:
    """The store that matches `load`."""
    if isinstance(layout, Order):
        value = as_value(value).broadcast(layout.items)
    emit_store(_spell_tile("store", layout, width, strategy), value, array, base, options)


def exchange(
    value: Value,
    to: str,
    *,
    ranks: Value | None = None,
    width: int = SIZE,
    strategy: str | None = None,
) -> Value:
    """A tile in the layout `to`, from the other one or from each item's rank."""
    placed = "" if ranks is None else f" ranks {as_integer(ranks, int32, len(value)):typed}"
    rest = f"{choose('to', to, _LAYOUTS)} {{{_attributes(width, strategy)}}} : {value.type}"
    return value.like(f"warp.exchange {value}{placed} to {rest}")


def shuffle(
    value: Operand,
    lane: Operand,
    mode: str = "idx",
    *,
    width: int = SIZE,
    members: Operand = None,
    in_range: bool = False,
) -> Any:
    """Another lane's value, by mode "idx", "up", "down" or "xor".

    With `in_range`, returns it together with whether that lane was in range.
    """
    own, source = as_value(value), as_integer(lane, int32)
    choose("mode", mode, ("idx", "up", "down", "xor"))
    text = f"warp.shuffle {mode} {own}, {source} {_members(members, width)} : {own.type}"
    result, flag = current().emit(text, 2)
    moved = Value(result, own.dtype, own.length, own.weak)
    return (moved, Value(flag, bool_)) if in_range else moved


def _combining(
    value: Value,
    op: block.Combiner,
    first: str,
    valid: Operand,
    head: Operand,
    tail: Operand,
    width: int,
) -> str:
    kind, region = block.spell_combiner(op, value, "warp.yield")
    words = [kind, f"{value}", first]
    if valid is not None:
        words.append(f"valid {as_index(valid)}")
    flags = {"head": head, "tail": tail}
    words += [f"{name} {as_condition(flag)}" for name, flag in flags.items() if flag is not None]
    return " ".join(filter(None, [*words, f"{{{_attributes(width)}}} : {value.type}", region]))


def reduce(
    value: Operand,
    op: block.Combiner = "add",
    *,
    valid: Operand = None,
    head: Operand = None,
    tail: Operand = None,
    width: int = SIZE,
) -> Value:
    """Combines the lanes' values, element by element, and gives each the result.

    `op` is "add", "mul", "min", "max", "and", "or", "xor", "minimum" or "maximum"
    (which keep a NaN), or a function of an earlier and a later value. `valid`
    counts the lanes that contribute, and `head` or `tail` flags mark segments.
    """
    own = as_value(value)
    return own.like(f"warp.reduce {_combining(own, op, '', valid, head, tail, width)}")


def scan(
    value: Operand,
    op: block.Combiner = "add",
    *,
    exclusive: bool = False,
    init: Operand = None,
    total: bool = False,
    valid: Operand = None,
    head: Operand = None,
    tail: Operand = None,
    width: int = SIZE,
) -> Any:
    """Combines `init` and the values up to each lane, as `reduce` would.

    With `total`, returns that together with the combination of all values.
    """
    own = as_value(value)
    first = "" if init is None else f"init {convert(init, own.dtype, own.length)}"
    rest = _combining(own, op, first, valid, head, tail, width)
    names = current().emit(f"warp.scan {'exclusive' if exclusive else 'inclusive'} {rest}", 2)
    results = tuple(Value(name, own.dtype, own.length, own.weak) for name in names)
    return results if total else results[0]


def vote(
    predicate: Operand, quantifier: str = "any", *, width: int = SIZE, members: Operand = None
) -> Value:
    """Whether a predicate holds in "any" or "all" lanes, or is "uniform" among them."""
    choose("quantifier", quantifier, ("any", "all", "uniform"))
    return emit(
        f"warp.vote {quantifier} {as_condition(predicate)} {_members(members, width)}", bool_
    )


def ballot(predicate: Operand, *, width: int = SIZE, members: Operand = None) -> Value:
    """A bit for each lane of the logical warp whose predicate holds."""
    return emit(f"warp.ballot {as_condition(predicate)} {_members(members, width)}", uint32)


def match(
    value: Operand, quantifier: str = "any", *, width: int = SIZE, members: Operand = None
) -> Value:
    """A bit for each lane with the same value. With "all", zero unless all have it."""
    own = as_value(value)
    choose("quantifier", quantifier, ("any", "all"))
    return emit(f"warp.match {quantifier} {own} {_members(members, width)} : {own.type}", uint32)


def sync(*, width: int = SIZE, members: Operand = None) -> None:
    """Waits for the lanes, and orders their memory accesses."""
    current().emit(f"warp.sync {_members(members, width)}")
