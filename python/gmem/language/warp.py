"""What the lanes of a warp do together: the ops of the warp dialect.

`width` cuts the warp into logical warps. `members` is a mask of the hardware
warp's lanes that take part, by default those of one's own logical warp.

```python
@gmem.jit
def running_sums(x, y):
    v = warp.load(x, 0, items=2, valid=len(x))
    before = warp.scan(v.sum(), exclusive=True)
    warp.store(before + v.cumsum(), y, 0, valid=len(x))


y = np.zeros(50, np.float32)
running_sums[1, 32](np.ones(50, np.float32), y)
assert y.tolist() == list(range(1, 51))
```
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, overload

from . import block
from .access import Form, emit_load, emit_store
from .arrays import Array, Position
from .atomics import AtomicKind, as_operand, emit_update, spell_kind
from .builder import current
from .conversions import (
    as_condition,
    as_count,
    as_integer,
    as_stored,
    as_value,
    cast,
    get_shape,
    retag,
)
from .dtypes import bool_, index, int32, uint8, uint32
from .groups import Group, spell_width
from .layouts import Layout, get_layout, match_layouts
from .options import (
    AtomicOrdering,
    Cache,
    Ordering,
    Prefetch,
    Priority,
    Scope,
    choose,
    pick_options,
)
from .values import Operand, Value, emit

# fmt: off
__all__ = [
    "SIZE", "Order", "atomic", "ballot", "count", "exchange", "global_id", "id", "lane_id",
    "load", "match", "order", "reduce", "scan", "shuffle", "store", "sync", "vote",
]
# fmt: on

#: The number of lanes in a hardware warp.
SIZE = 32
LayoutName = Literal["blocked", "striped"]
Strategy = Literal["direct", "vectorized", "transpose", "shuffle"]
Mode = Literal["idx", "up", "down", "xor"]


def lane_id() -> Value:
    """The thread's lane in its warp."""
    return emit("gpu.lane_id upper_bound 32", index, weak=True)


def id() -> Value:
    """The warp's index in its block."""
    return emit("gpu.subgroup_id : index", index, weak=True)


def count() -> Value:
    """The number of warps in a block."""
    return emit("gpu.num_subgroups : index", index, weak=True)


def global_id() -> Value:
    """The warp's index in the grid."""
    # A grid has under 2**32 rows of blocks.
    z, height, y = (v.to(uint32) for v in (block.block_id(2), block.grid_dim(1), block.block_id(1)))
    row = retag((z * height + y).to(index), True)
    return (row * block.grid_dim(0) + block.block_id(0)) * count() + id()


def _attributes(width: int, strategy: Strategy | None = None) -> str:
    if strategy is not None:
        choose("strategy", strategy, Strategy)
    forced = f", strategy = #warp.strategy<{strategy}>" if strategy else ""
    return spell_width(width) + forced


@dataclass(frozen=True)
class Order:
    """A layout in which the compiler picks who gets which element. See `order`."""

    shift: Value
    items: int
    run: int
    width: int

    @property
    def layout(self) -> Layout | None:
        # With runs of one, the shift has no say and the order is the striped one.
        if self.run == 1:
            return get_layout("striped", self.items, self.width)
        return Layout("a warp.order", (current().identify(self.shift.name), self.run, self.width))

    def positions(self) -> Value:
        """The position in the tile of each of the lane's items."""
        attributes = f"{{run = {self.run}, {spell_width(self.width)}}}"
        text = f"warp.positions by {self.shift.ssa} {attributes} : vector<{self.items}xi32>"
        return retag(emit(text, int32, self.items), False, self.layout)


def order(array: Array, base: Position, items: int, *, width: int = SIZE) -> Order:
    """The order in which the tile at `base` is quickest to move.

    Give it as the `layout` of that tile, and of others whose items must line up
    with its own, whatever their types. It suits work in which it does not matter who has which element.
    """
    shift = emit(f"warp.order {array.at(base)} : {array.type}", index)
    return Order(shift, items, math.gcd(items, 16 // array.dtype.itemsize), width)


def _spell_tile(
    verb: str, layout: LayoutName | Order, items: int | None, width: int, strategy: Strategy | None
) -> Form:
    if isinstance(layout, Order) and isinstance(layout.width, Group) != isinstance(width, Group):
        raise TypeError(
            "an order is for a warp or for a block; use the `order` beside this function"
        )
    if not isinstance(layout, Order):
        op = f"warp.{verb} {choose('layout', layout, LayoutName)}"
        return Form(op, "", _attributes(width, strategy), get_layout(layout, items, width))
    attributes = f"run = {layout.run}, {_attributes(layout.width, strategy)}"
    return Form(f"warp.{verb} rotated", f" by {layout.shift.ssa}", attributes, layout.layout)


def _members(members: Operand | None, width: int) -> str:
    mask = "" if members is None else f"mask {as_integer(members, int32).ssa} "
    return f"{mask}{{{_attributes(width)}}}"


def load(
    array: Array,
    base: Position,
    items: int | None = None,
    *,
    layout: LayoutName | Order = "blocked",
    width: int = SIZE,
    strategy: Strategy | None = None,
    fill: Operand | None = None,
    when: Operand | None = None,
    valid: Operand | None = None,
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
    """A lane's `items` of the tile of `width * items` elements at `base`.

    Guards and hints are those of `gmem.load`, but `valid` counts the tile's elements.
    """
    options = pick_options(locals())
    if isinstance(layout, Order):
        if items not in (None, layout.items):
            raise ValueError(f"the order is for {layout.items} items, not {items}")
        items = layout.items
    return emit_load(
        _spell_tile("load", layout, items, width, strategy), array, base, items, options
    )


def store(
    value: Operand,
    array: Array,
    base: Position,
    *,
    layout: LayoutName | Order = "blocked",
    width: int = SIZE,
    strategy: Strategy | None = None,
    when: Operand | None = None,
    valid: Operand | None = None,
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
    """The store that matches `load`."""
    options = pick_options(locals())
    if isinstance(layout, Order) and isinstance(array, Array):
        value = as_stored(value, array.dtype, layout.items)
    form = _spell_tile("store", layout, get_shape(value)[0], width, strategy)
    emit_store(form, value, array, base, options)


def atomic(
    kind: AtomicKind,
    array: Array,
    base: Position,
    value: Operand,
    *,
    layout: LayoutName | Order = "blocked",
    width: int = SIZE,
    strategy: Strategy | None = None,
    when: Operand | None = None,
    valid: Operand | None = None,
    mask: Operand | None = None,
    alignment: int | None = None,
    order: AtomicOrdering = "relaxed",
    scope: Scope = "gpu",
) -> Value:
    """The `gmem.atomic` of the tile that `store` would write.

    It has no strategy "transpose". As for a store, a `mask` cannot go with an `Order`, or with
    the strategy "shuffle".
    """
    options, verb = pick_options(locals()), f"atomic {spell_kind(kind, array)}"
    value = as_operand(kind, array, value)
    if isinstance(layout, Order):
        value = as_stored(value, array.dtype, layout.items)
    form = _spell_tile(verb, layout, get_shape(value)[0], width, strategy)
    return emit_update(form, array, base, value, options)


def exchange(
    value: Value,
    to: LayoutName,
    *,
    ranks: Value | None = None,
    width: int = SIZE,
    strategy: Strategy | None = None,
) -> Value:
    """A tile in the layout `to`, from the other one or from each item's rank."""
    layout = get_layout(choose("to", to, LayoutName), len(value), width)
    if ranks is not None:
        get_shape(value, ranks)
    elif value.layout and value.layout.is_order:
        match_layouts(value.layout, layout)
    placed = "" if ranks is None else f" ranks {as_integer(ranks, int32, len(value)).typed}"
    moved = cast(value, uint8) if value.dtype is bool_ else value
    rest = f"{to} {{{_attributes(width, strategy)}}} : {moved.type}"
    moved = moved.like(f"warp.exchange {moved.ssa}{placed} to {rest}")
    return retag(cast(moved, value.dtype), False, layout)


@overload
def shuffle(
    value: Operand,
    lane: Operand,
    mode: Mode = "idx",
    *,
    width: int = SIZE,
    members: Operand | None = None,
    in_range: Literal[False] = False,
) -> Value: ...
@overload
def shuffle(
    value: Operand,
    lane: Operand,
    mode: Mode = "idx",
    *,
    width: int = SIZE,
    members: Operand | None = None,
    in_range: Literal[True],
) -> tuple[Value, Value]: ...
def shuffle(
    value: Operand,
    lane: Operand,
    mode: Mode = "idx",
    *,
    width: int = SIZE,
    members: Operand | None = None,
    in_range: bool = False,
) -> Value | tuple[Value, Value]:
    """Another lane's value, by mode "idx", "up", "down" or "xor".

    With `in_range`, returns it together with whether that lane was in range.
    """
    own, source = as_value(value), as_integer(lane, int32)
    choose("mode", mode, Mode)
    text = f"warp.shuffle {mode} {own.ssa}, {source.ssa} {_members(members, width)} : {own.type}"
    result, flag = current().emit(text, 2)
    moved = Value(result, own.dtype, own.length, own.weak, own.layout)
    return (moved, Value(flag, bool_)) if in_range else moved


def _combining(
    value: Value,
    op: block.Combiner,
    first: str,
    valid: Operand | None,
    head: Operand | None,
    tail: Operand | None,
    width: int,
) -> str:
    kind, region = block.spell_combiner(op, value, "warp.yield")
    words = [kind, value.ssa, first]
    if valid is not None:
        words.append(f"valid {as_count(valid).ssa}")
    flags = {"head": head, "tail": tail}
    words += [
        f"{name} {as_condition(flag).ssa}" for name, flag in flags.items() if flag is not None
    ]
    return " ".join(filter(None, [*words, f"{{{_attributes(width)}}} : {value.type}", region]))


def reduce(
    value: Operand,
    op: block.Combiner = "add",
    *,
    valid: Operand | None = None,
    head: Operand | None = None,
    tail: Operand | None = None,
    width: int = SIZE,
) -> Value:
    """Combines the lanes' values, element by element, and gives each the result.

    `op` is "add", "mul", "min", "max", "and", "or", "xor", "minimum" or "maximum"
    (which keep a NaN), or a function of an earlier and a later value. `valid`
    counts the lanes that contribute, and `head` or `tail` flags mark segments.
    The result has the value's type, but a sum of bools is their count, as an int32.
    """
    own = block.as_combined(value, op)
    result = own.like(f"warp.reduce {_combining(own, op, '', valid, head, tail, width)}")
    return retag(result, own.weak)


@overload
def scan(
    value: Operand,
    op: block.Combiner = "add",
    *,
    exclusive: bool = False,
    init: Operand | None = None,
    total: Literal[False] = False,
    valid: Operand | None = None,
    head: Operand | None = None,
    tail: Operand | None = None,
    width: int = SIZE,
) -> Value: ...
@overload
def scan(
    value: Operand,
    op: block.Combiner = "add",
    *,
    exclusive: bool = False,
    init: Operand | None = None,
    total: Literal[True],
    valid: Operand | None = None,
    head: Operand | None = None,
    tail: Operand | None = None,
    width: int = SIZE,
) -> tuple[Value, Value]: ...
def scan(
    value: Operand,
    op: block.Combiner = "add",
    *,
    exclusive: bool = False,
    init: Operand | None = None,
    total: bool = False,
    valid: Operand | None = None,
    head: Operand | None = None,
    tail: Operand | None = None,
    width: int = SIZE,
) -> Value | tuple[Value, Value]:
    """Combines `init` and the values up to each lane, as `reduce` would.

    With `total`, returns that together with the combination of all values.
    """
    own = block.as_combined(value, op)
    first = "" if init is None else f"init {as_stored(init, own.dtype, own.length).ssa}"
    rest = _combining(own, op, first, valid, head, tail, width)
    names = current().emit(f"warp.scan {'exclusive' if exclusive else 'inclusive'} {rest}", 2)
    scanned, whole = (Value(name, own.dtype, own.length, own.weak) for name in names)
    return (scanned, whole) if total else scanned


def vote(
    predicate: Operand,
    quantifier: Literal["any", "all", "uniform"] = "any",
    *,
    width: int = SIZE,
    members: Operand | None = None,
) -> Value:
    """Whether a predicate holds in "any" or "all" lanes, or is "uniform" among them."""
    choose("quantifier", quantifier, Literal["any", "all", "uniform"])
    return emit(
        f"warp.vote {quantifier} {as_condition(predicate).ssa} {_members(members, width)}", bool_
    )


def ballot(predicate: Operand, *, width: int = SIZE, members: Operand | None = None) -> Value:
    """A bit for each lane of the logical warp whose predicate holds."""
    return emit(f"warp.ballot {as_condition(predicate).ssa} {_members(members, width)}", uint32)


def match(
    value: Operand,
    quantifier: Literal["any", "all"] = "any",
    *,
    width: int = SIZE,
    members: Operand | None = None,
) -> Value:
    """A bit for each lane with the same value. With "all", zero unless all have it."""
    own = as_value(value)
    choose("quantifier", quantifier, Literal["any", "all"])
    return emit(
        f"warp.match {quantifier} {own.ssa} {_members(members, width)} : {own.type}", uint32
    )


def sync(*, width: int = SIZE, members: Operand | None = None) -> None:
    """Waits for the lanes, and orders their memory accesses."""
    current().emit(f"warp.sync {_members(members, width)}")
