"""Updates of memory that other threads may be updating too, in global or shared arrays.

Each element is updated *atomically*: no other thread's update of it is lost. Guards are those
of `gmem.load`. The operand is first converted to the array's type, as a stored value is.
[Atomics](../atomics.md) explains `order` and `scope`, and what is fast.

```python
@gmem.jit
def add_rows(x, total, count):
    gmem.atomic("add", total, 0, gmem.load(x, (gmem.thread_id(), 0), items=3))
    gmem.atomic("add", count, 0, 1)


total, count = np.zeros(3, np.float32), np.zeros(1, np.int32)
add_rows[1, 2](np.float32([[1, 2, 3], [10, 20, 30]]), total, count)
assert total.tolist() == [11, 22, 33] and count[0] == 2
```
"""

from __future__ import annotations

from typing import Literal

from .access import Form, check_array
from .arithmetic import clamp
from .arrays import Array, Position
from .builder import current
from .conversions import as_stored, cast, get_shape, get_type, retag
from .dtypes import DType
from .layouts import match_layouts
from .options import (
    AtomicOrdering,
    FenceOrdering,
    Options,
    Scope,
    choose,
    pick_options,
    spell_options,
)
from .values import Operand, Value, emit

AtomicKind = Literal[
    "add", "sub", "mul", "min", "max", "minimum", "maximum", "and", "or", "xor", "assign"
]


def spell_kind(kind: AtomicKind, array: Array) -> str:
    """The name in MLIR of an update of this array's elements."""
    check_array(array, False, may_be_shared=True)
    choose("kind", kind, AtomicKind)
    dtype: DType = array.dtype
    if dtype.kind == "f" and kind in ("and", "or", "xor"):
        raise TypeError(f"'{kind}' needs integers, not the {array!r}")
    if dtype.kind == "b" and kind == "sub":
        raise TypeError("bools cannot be subtracted; use 'xor'")
    if kind in ("add", "sub"):
        return "or" if dtype.kind == "b" else "add"
    if not kind.startswith(("min", "max")):
        return kind
    if dtype.kind == "f":
        return kind + ("numf" if len(kind) == 3 else "f")
    return kind[:3] + ("si" if dtype.kind == "i" else "ui")


def as_operand(kind: AtomicKind, array: Array, value: Operand) -> Operand:
    """What the op of `spell_kind` takes for `value`."""
    if kind in ("sub", "mul") and array.dtype.kind != "f" and get_type(value).dtype.kind == "f":
        raise TypeError(f"'{kind}' takes no float for the {array!r}; convert it with .to()")
    if kind == "sub":
        return -as_stored(value, array.dtype, get_shape(value)[0])
    # A negative number would wrap round to a large one.
    is_signed = get_type(value).dtype.kind == "i" and array.dtype.kind == "u"
    return clamp(value, 0, None) if kind.startswith("max") and is_signed else value


def emit_update(form: Form, array: Array, at: Position, value: Operand, options: Options) -> Value:
    """An atomic of one thread or of a tile."""
    length, layout = get_shape(value)[0], get_shape(value, options.get("mask"))[1]
    if not length and "mask" in options:
        raise TypeError("`mask` is for a vector; give the condition of a scalar as `when`")
    check_array(array, form.op.startswith("warp") or (length or 1) > 1, may_be_shared=True)
    if any(one and one.is_order for one in (layout, form.layout)):
        match_layouts(layout, form.layout)
    new = array.as_element(value, length)
    rest = spell_options(options, length, attributes=form.attributes, orders=AtomicOrdering)
    current().written.add(array.owner)
    text = f"{form.op} {new.ssa}, {array.at(at)}{form.operands} {rest} : {array.type}, {new.type}"
    return retag(cast(emit(text, array.stored, length), array.dtype), False, form.layout or layout)


def atomic(
    kind: AtomicKind,
    array: Array,
    at: Position,
    value: Operand,
    *,
    when: Operand | None = None,
    valid: Operand | None = None,
    mask: Operand | None = None,
    alignment: int | None = None,
    order: AtomicOrdering = "relaxed",
    scope: Scope = "gpu",
) -> Value:
    """Combines a scalar into an element, or a vector into those from there on.

    It returns what they held before, or zero where a guard is off. It is quicker if that is
    not used. With "min" and "max" a NaN loses to a number, and with "minimum" and "maximum"
    it wins.
    """
    options = pick_options(locals())
    form = Form(f"gmem.atomic {spell_kind(kind, array)}")
    return emit_update(form, array, at, as_operand(kind, array, value), options)


def compare_exchange(
    array: Array,
    at: Position,
    expected: Operand,
    desired: Operand,
    *,
    when: Operand | None = None,
    valid: Operand | None = None,
    mask: Operand | None = None,
    alignment: int | None = None,
    order: AtomicOrdering = "relaxed",
    scope: Scope = "gpu",
) -> Value:
    """Stores `desired` in each element that has the bits of `expected`.

    It returns what the elements held before, or zero where a guard is off.
    """
    options = pick_options(locals())
    check_array(array, False, may_be_shared=True)
    if array.dtype.kind != "f" and get_type(expected).dtype.kind == "f":
        raise TypeError(f"a float cannot be expected in the {array!r}; convert it with .to()")
    length = get_shape(expected, desired)[0]
    form = Form(f"gmem.compare_exchange {array.as_element(expected, length).ssa} to")
    return emit_update(form, array, at, array.as_element(desired, length), options)


def fence(*, order: FenceOrdering = "acq_rel", scope: Scope = "gpu") -> None:
    """Makes the threads in `scope` see this thread's earlier accesses before its later ones."""
    rest = spell_options(pick_options(locals()), None, orders=FenceOrdering)
    current().emit(f"gmem.fence {rest}")
