"""One thread's accesses to global memory: the ops of the gmem dialect.

*Guards* say which elements are touched. `when` switches the whole access, `valid` keeps
that many elements from the start, and `mask` has a bool for each. A load's other
elements are `fill`, by default zero.

*Hints* are those of [the ops](gmem.md): `cache`, `read_only`, `l1`, `l2`, `policy`,
`prefetch`, `order` and `scope`. `alignment` is a promise in bytes.

A position is counted from zero only. A stored value or a fill is converted to the
array's type.

```python
@gmem.jit
def pad(x, y):
    gmem.store(gmem.load(x, 0, items=4, valid=len(x), fill=-1, cache="cs"), y, 0)


y = np.zeros(4, np.int32)
pad[1, 1](np.int32([7, 8, 9]), y)
assert y.tolist() == [7, 8, 9, -1]
```
"""

from __future__ import annotations

import importlib
import operator
from typing import Literal, NamedTuple

from .arrays import Array, Position
from .builder import current
from .conversions import cast, get_shape, retag
from .dtypes import int32, int64
from .layouts import Layout, match_layouts
from .options import (
    Cache,
    Options,
    Ordering,
    Prefetch,
    Priority,
    Scope,
    choose,
    pick_options,
    spell_options,
)
from .values import Operand, Value, emit, spell

Level = Literal["L1", "L2"]


class Form(NamedTuple):
    """What tells one load or store op from another."""

    op: str
    operands: str = ""
    attributes: str = ""
    layout: Layout | None = None


def check_array(array: Array, needs_unit_stride: bool, may_be_shared: bool = False) -> None:
    """Raises unless an access can take `array`."""
    if not isinstance(array, Array):
        raise TypeError(f"expected an array, not {array!r}")
    if array.is_shared and not may_be_shared:
        raise TypeError("guards and hints are for global memory, not a shared array")
    if needs_unit_stride and not array.unit_stride:
        raise ValueError(
            f"the {array!r} needs a stride of 1 in its last dimension here; pass a contiguous array"
        )


def emit_load(form: Form, array: Array, at: Position, items: int | None, options: Options) -> Value:
    """A `gmem.load` or a tile load."""
    length = None if items is None else operator.index(items)
    is_tile = form.op != "gmem.load"
    check_array(array, is_tile or (length or 1) > 1, may_be_shared=is_tile)
    layout = match_layouts(form.layout, get_shape(options.get("mask"), options.get("fill"))[1])
    fill = array.as_element(options["fill"], length).ssa if "fill" in options else ""
    rest = spell_options(options, length, fill, form.attributes)
    types = f"{array.type}, {spell(array.stored, length)}"
    value = emit(f"{form.op} {array.at(at)}{form.operands} {rest} : {types}", array.stored, length)
    return retag(cast(value, array.dtype), False, layout)


def emit_store(form: Form, value: Operand, array: Array, at: Position, options: Options) -> None:
    """A `gmem.store` or a tile store."""
    length, layout = get_shape(value)[0], get_shape(value, options.get("mask"))[1]
    is_tile = form.op != "gmem.store"
    check_array(array, is_tile or (length or 1) > 1, may_be_shared=is_tile)
    # Storing a striped tile as blocked transposes it, but an order depends on an address.
    if any(one and one.is_order for one in (layout, form.layout)):
        match_layouts(layout, form.layout)
    stored = array.as_element(value, length)
    rest = spell_options(options, length, attributes=form.attributes)
    current().written.add(array.owner)
    types = f"{array.type}, {stored.type}"
    current().emit(f"{form.op} {stored.ssa}, {array.at(at)}{form.operands} {rest} : {types}")


def load(
    array: Array,
    at: Position,
    items: int | None = None,
    *,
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
    """The element at an index or tuple of them, or a vector of `items` from there."""
    options = pick_options(locals())
    if isinstance(array, Array) and array.is_shared and options.keys() <= {"fill"}:
        return array.read(at, items)
    return emit_load(Form("gmem.load"), array, at, items, options)


def store(
    value: Operand,
    array: Array,
    at: Position,
    *,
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
    """Stores a scalar, or a vector's elements one after another."""
    options = pick_options(locals())
    if isinstance(array, Array) and array.is_shared and not options:
        array.write(at, value, get_shape(value)[0])
    else:
        emit_store(Form("gmem.store"), value, array, at, options)


class _Runs:
    """The runs of `run` elements that start at a vector of offsets."""

    def __init__(
        self, array: Array, at: Position | None, offsets: Value, run: int, in_bytes: bool
    ) -> None:
        check_array(array, True)
        if not isinstance(offsets, Value) or offsets.dtype.kind not in "iu":
            raise TypeError(f"offsets must be a vector of integers, not {offsets!r}")
        flags = " unsigned" * (offsets.dtype.kind == "u") + " bytes" * in_bytes
        wide = cast(offsets, int32) if offsets.dtype.bits < 32 else offsets
        self.array, self.count = array, len(offsets)
        self.length = self.count * operator.index(run)
        self.layout = offsets.layout if run == 1 else None
        start = array.at((0,) * array.ndim if at is None else at)
        self.address = f"{start} offsets {wide.ssa}{flags}"
        self.flat = spell(array.stored, self.length)
        self.rows = f"vector<{self.count}x{run}x{array.stored.mlir}>"
        self.types = f"{array.type}, {wide.type}, {self.rows}"

    def to_rows(self, value: Operand) -> str:
        match_layouts(self.layout, get_shape(value)[1])
        flat = self.array.as_element(value, self.length)
        return current().emit(f"vector.shape_cast {flat.typed} to {self.rows}", 1)[0]


def gather(
    array: Array,
    offsets: Value,
    at: Position | None = None,
    *,
    run: int = 1,
    in_bytes: bool = False,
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
    """`run` elements from each offset from `at`, in one vector. Guards select offsets."""
    options, runs = pick_options(locals()), _Runs(array, at, offsets, run, in_bytes)
    get_shape(offsets, mask)
    rest = spell_options(options, runs.count, "" if fill is None else runs.to_rows(fill))
    (rows,) = current().emit(f"gmem.gather {runs.address} {rest} : {runs.types}", 1)
    text = f"vector.shape_cast {rows} : {runs.rows} to {runs.flat}"
    return retag(cast(emit(text, array.stored, runs.length), array.dtype), False, runs.layout)


def scatter(
    value: Operand,
    array: Array,
    offsets: Value,
    at: Position | None = None,
    *,
    run: int = 1,
    in_bytes: bool = False,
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
    """The store that matches `gather`."""
    options, runs = pick_options(locals()), _Runs(array, at, offsets, run, in_bytes)
    get_shape(offsets, mask)
    rows, rest = runs.to_rows(value), spell_options(options, runs.count)
    current().written.add(array.owner)
    current().emit(f"gmem.scatter {rows}, {runs.address} {rest} : {runs.types}")


def prefetch(
    array: Array,
    at: Position,
    items: int = 1,
    *,
    level: Level = "L2",
    offsets: Value | None = None,
    in_bytes: bool = False,
    when: Operand | None = None,
    valid: Operand | None = None,
    mask: Operand | None = None,
    alignment: int | None = None,
    l2: Priority | None = None,
) -> None:
    """Brings `items` elements, at `at` or at each offset from it, into a cache."""
    options = pick_options(locals())
    check_array(array, items > 1)
    address, count, types = array.at(at), items, f"{array.type}, {spell(array.stored, items)}"
    if offsets is not None:
        runs = _Runs(array, at, offsets, items, in_bytes)
        address, count, types = runs.address, runs.count, runs.types
    rest = spell_options(options, count)
    current().emit(f"gmem.prefetch {choose('level', level, Level)} {address} {rest} : {types}")


def policy(primary: Priority, secondary: Priority | None = None, fraction: float = 1.0) -> Value:
    """An L2 policy: `primary` for a fraction of accesses, and `secondary` for the rest."""
    rest = f" else {choose('secondary', secondary, Priority)}" if secondary else ""
    first = choose("primary", primary, Priority)
    return emit(f"gmem.policy {first}{rest} {{fraction = {float(fraction):.9e} : f32}}", int64)


def __getattr__(name: str) -> object:
    """Keeps `gmem.access.atomic` working, which is defined in a module that builds on this one."""
    if name not in ("atomic", "AtomicKind"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(".atomics", __package__), name)
