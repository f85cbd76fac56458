"""Turns numbers into values, and values into other types."""

from __future__ import annotations

import numbers
import struct
from collections.abc import Sequence
from typing import Any

from . import dtypes
from .builder import current
from .dtypes import DType, DTypeLike, bool_, float32, float64, index, int64, uint64
from .layouts import Layout, match_layouts
from .promotion import Type
from .values import ROW, Choice, Operand, Value, emit, expect, rule, spell


def is_operand(item: object) -> bool:
    """Whether a kernel can compute with it."""
    return isinstance(item, Value | numbers.Real) or dtypes.is_numpy_scalar(item)


def get_type(operand: Any) -> Type:
    """The type of a value or of a number."""
    if isinstance(operand, Value):
        return Type(operand.dtype, operand.weak)
    if dtypes.is_numpy_scalar(operand):
        return Type(dtypes.find(operand.dtype))
    if isinstance(operand, bool):
        return Type(bool_, True)
    if isinstance(operand, numbers.Integral):
        return Type(index if int(operand) < 2**63 else uint64, True)
    if isinstance(operand, numbers.Real):
        return Type(float64, True)
    raise TypeError(f"expected a number or a kernel value, not {type(operand).__name__}")


def get_shape(*operands: Operand | None) -> tuple[int | None, Layout | None]:
    """The length and the layout that the vectors among the operands share."""
    vectors = [o for o in operands if isinstance(o, Value) and o.length]
    if len({vector.length for vector in vectors}) > 1:
        raise TypeError(f"vectors of different lengths: {', '.join(map(repr, vectors))}")
    return vectors[0].length if vectors else None, match_layouts(*(v.layout for v in vectors))


def retag(value: Value, weak: bool, layout: Layout | None = None) -> Value:
    """The same bits, as a Python number or not, and with a layout or none."""
    return Value(value.bits, value.dtype, value.length, weak and not value.length, layout)


def constant(number: Any, dtype: DType) -> Value:
    """A scalar constant. An integer wraps round to fit."""
    if dtype.kind == "f":
        bits = struct.unpack("Q", struct.pack("d", float(number)))[0]
        return cast(emit(f"arith.constant 0x{bits:016X} : f64", float64), dtype)
    if dtype is bool_:
        return emit(f"arith.constant {'true' if number else 'false'}", dtype)
    half = 1 << (dtype.bits - 1)
    return emit(f"arith.constant {(int(number) + half) % (2 * half) - half} : {dtype.mlir}", dtype)


def select(test: Value, a: Value, b: Value) -> Value:
    """One of two values of the same type and length."""
    types = f"{spell(bool_, a.length)}, {a.type}"
    return a.like(f"arith.select {test.broadcast(a.length).ssa}, {a.bits}, {b.bits} : {types}")


def _apply(op: str, value: Value, dtype: DType) -> Value:
    result = emit(
        f"arith.{op} {value.bits} : {value.type} to {spell(dtype, value.length)}",
        dtype,
        value.length,
    )
    result.layout = value.layout
    return result


def cast_cases(cases: Sequence[tuple[Value, Value]], new: DType) -> Value:
    """The case whose condition holds, in another type."""
    result = cast(cases[0][1], new)
    for condition, case in cases[1:]:
        with current().guarded(condition.bits):
            result = select(condition, cast(case, new), result)
    return result


def cast(operand: Operand, new: DType) -> Value:
    """An operand in another type, whether it fits or not."""
    old = get_type(operand).dtype
    if not isinstance(operand, Value):
        saturates = old.kind == "f" and new.kind in "iu"
        return cast(constant(operand, old), new) if saturates else constant(operand, new)
    if isinstance(operand, Choice) and (old is not new or new is bool_):
        return cast_cases(operand.cases, new)
    low = operand.low_bits
    if low is not None and new.kind in "iu" and new.bits <= low.dtype.bits:
        return cast(low, new)
    value = operand if new.kind in "iu" else Value(operand.ssa, old, operand.length)
    value.layout = operand.layout
    if old.mlir == new.mlir:
        return Value(value.bits, new, value.length, layout=value.layout)
    if new is bool_:
        value = cast(value, float32) if (old.kind, old.bits) == ("f", 8) else value
        return retag(value != 0, False, value.layout)
    sign = "s" if old.kind == "i" else "u"
    if "f" not in (old.kind, new.kind):
        if old is index or new is index:
            return _apply("index_cast" if sign == "s" else "index_castui", value, new)
        return _apply("trunci" if new.bits < old.bits else f"ext{sign}i", value, new)
    if old is index or new is index:
        return cast(cast(value, int64), new)
    is_tiny = any(d.kind == "f" and d.bits == 8 for d in (old, new))
    if float32 not in (old, new) and (is_tiny or (old.kind, old.bits) == (new.kind, new.bits)):
        return cast(cast(value, float32), new)
    if old.kind != "f":
        return _apply(f"{sign}itofp", value, new)
    if new.kind != "f":
        return _apply("fptosi" if new.kind == "i" else "fptoui", value, new)
    return _apply("truncf" if new.bits < old.bits else "extf", value, new)


def name_dtype(dtype: DTypeLike) -> DType:
    """A type that the kernel asks for. Asking for float64 keeps all of its precision."""
    found = dtypes.find(dtype)
    current().has_float64 |= found is float64
    return found


@rule("to")
def to(operand: Operand, dtype: DTypeLike) -> Value:
    """What `.to` and calling a dtype do."""
    return cast(operand, name_dtype(dtype))


DType.convert = to


@rule("bitcast")
def _bitcast(value: Value, dtype: DTypeLike) -> Value:
    new, value = name_dtype(dtype), as_value(value)
    if value.dtype is index or new is index:
        source = cast(value, int64) if value.dtype is index else value
        return cast(source.bitcast(int64), index) if new is index else source.bitcast(new)
    if new.bits == value.dtype.bits:
        return _apply("bitcast", value, new)
    if value.length == ROW:
        raise TypeError(f"a {value!r} can be read only as a type of {value.dtype.bits} bits")
    length, spare = divmod((value.length or 1) * value.dtype.bits, new.bits)
    if spare:
        raise TypeError(f"{value!r} is not a whole number of {new.name}")
    source = value.broadcast(value.length or 1)
    return emit(f"vector.bitcast {source.typed} to {spell(new, length)}", new, length)


def _check_fit(operand: Any, dtype: DType, as_mask: bool) -> None:
    if isinstance(operand, Choice):
        for condition, case in operand.cases:
            with current().guarded(condition.bits):
                _check_fit(case, dtype, as_mask)
        return
    own = get_type(operand)
    if not own.weak or dtype.kind not in "iu":
        return
    low, high = dtype.limits
    if as_mask:
        high = (1 << dtype.bits) - 1
    advice = f"does not fit in {dtype.name}; convert with .to()"
    if not isinstance(operand, Value):
        if not low <= int(operand) <= high:
            raise OverflowError(f"{operand} {advice}")
    elif own.is_python_int and current().checks:
        low = -(1 << (dtype.bits - 1)) if as_mask else low
        if low > own.dtype.limits[0] or high < own.dtype.limits[1]:
            expect((operand >= low) & (operand <= high), f"a Python int here {advice}")
        elif not as_mask:
            _ = operand.ssa


def fit(operand: Operand, dtype: DType, as_mask: bool = False) -> Value:
    """An operand in another type. A Python number must fit, or as a mask have no more bits."""
    _check_fit(operand, dtype, as_mask)
    return cast(operand, dtype)


def unify(type_: Type, *operands: Operand, as_mask: bool = False) -> list[Value]:
    """The operands in one type, and with one length and layout."""
    length, layout = get_shape(*operands)
    values = (fit(operand, type_.dtype, as_mask).broadcast(length) for operand in operands)
    return [retag(value, type_.weak, layout) for value in values]


def as_stored(operand: Operand, dtype: DType, length: int | None) -> Value:
    """An operand as assigning it to an element of a NumPy array converts it."""
    own = get_type(operand)
    is_scalar = not isinstance(operand, Value) or not operand.length
    # NumPy takes an integer to a signed type by way of a Python int, which must fit.
    if is_scalar and dtype.kind == "i" and own.dtype.kind in "iu" and not own.weak:
        low, high = dtype.limits
        if current().checks and own.dtype.limits[1] > high:
            value = operand if isinstance(operand, Value) else as_value(operand)
            message = f"this {own.dtype.name} does not fit in {dtype.name}; convert with .to()"
            expect((value >= low) & (value <= high), message)
    return fit(operand, dtype).broadcast(length)


def as_value(operand: Operand) -> Value:
    """An operand as a value of one type."""
    if isinstance(operand, Value) and not isinstance(operand, Choice):
        return operand
    dtype, weak = get_type(operand)
    return retag(fit(operand, dtype), weak)


def as_integer(operand: Operand, dtype: DType, length: int | None = None) -> Value:
    """An integer of any type as one of `dtype`."""
    if get_type(operand).dtype.kind == "f":
        raise TypeError("expected an integer, not a float")
    return cast(operand, dtype).broadcast(length)


def as_index(operand: Operand) -> Value:
    """A scalar integer as a position or a count."""
    _check_fit(operand, index, as_mask=False)
    return as_integer(operand, index)


def as_count(operand: Operand) -> Value:
    """The number that `valid` takes."""
    if get_type(operand).dtype is bool_:
        raise TypeError("`valid` is a count, not a bool; give a condition as `when`")
    return as_index(operand)


def as_condition(operand: Operand, length: int | None = None) -> Value:
    """Whether an operand is not zero."""
    if isinstance(operand, Value) and operand.is_inverted_bool:
        raise TypeError("`~` makes a Python bool -1 or -2, which is true either way; use `not`")
    return cast(operand, bool_).broadcast(length)
