"""The comparison operators. Those of integers are exact, whatever their types."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

from .choices import for_each_case, get_types, has_choice
from .conversions import as_value, cast, constant, get_shape, get_type, retag, select, unify
from .dtypes import DType, bool_, float32, float64, index, uint64
from .promotion import Type, promote, result_type
from .values import RULES, Operand, Value, emit

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def _emit(name: str, dtype: DType, a: Operand, b: Operand) -> Value:
    """Compares two operands that `dtype` holds."""
    dtype.check_computable()
    x, y = unify(Type(dtype), cast(a, dtype), cast(b, dtype))
    if dtype.kind == "f":
        op = f"cmpf {'u' if name == 'ne' else 'o'}{name}"
    else:
        op = f"cmpi {'' if name in ('eq', 'ne') else 's' if dtype.kind == 'i' else 'u'}{name}"
    return emit(f"arith.{op}, {x.ssa}, {y.typed}", bool_, x.length)


def _decide(name: str, a: float, b: float, length: int | None) -> Value:
    return constant(getattr(operator, name)(a, b), bool_).broadcast(length)


def _compare_integers(name: str, a: Value, b: Any) -> Value:
    if not isinstance(b, Value):
        low, high = a.dtype.limits
        if low <= int(b) <= high:
            return _emit(name, a.dtype, a, b)
        return _decide(name, 0, int(b), a.length)
    common = promote(a.dtype, b.dtype)
    if common.kind != "f":
        return _emit(name, common, a, b)
    if a.dtype.kind == "u":
        return _compare_integers(_MIRRORED[name], b, a)
    unsigned = _emit(name, uint64, a, b)
    return select(a < 0, _decide(name, -1, 0, unsigned.length), unsigned)


def _compare_exactly(name: str, whole: Operand, real: Any) -> Value:
    """Compares an integer with a float, in no wider a float than that."""
    if isinstance(whole, Value) and not isinstance(real, Value):
        number = float(real)
        if not math.isfinite(number) or (name in ("eq", "ne") and not number.is_integer()):
            return _decide(name, 0, number, whole.length)
        rounding = math.ceil if name in ("lt", "ge") else math.floor
        return _compare_integers(name, whole, rounding(number))
    own = get_type(whole).dtype
    dtype = promote(get_type(real).dtype, float32)
    rounded = cast(whole, dtype)
    plain = _emit(name, dtype, rounded, real)
    is_small = not isinstance(whole, Value) and abs(float(whole)) <= 2**24
    if is_small or own.bits < dtype.bits:
        return plain
    # Only a tie can come from the rounding. Then the float is a whole number too.
    wide = uint64 if own is uint64 else index
    exact = _compare_integers(name, as_value(whole), cast(rounded, wide))
    past = _emit("ge", dtype, rounded, wide.limits[1] + 1)
    exact = select(past, _decide(name, 0, 1, exact.length), exact).broadcast(plain.length)
    return select(_emit("eq", dtype, rounded, real), exact, plain)


def _compare(name: str, a: Operand, b: Operand) -> Value:
    if not isinstance(a, Value):
        return _compare(_MIRRORED[name], b, a)
    first, second = get_type(a), get_type(b)
    common = result_type(first, second)
    if has_choice(a, b):
        all_types = {result_type(s, t) for s in get_types(a) for t in get_types(b)}
        if all_types != {common} or common.dtype.kind != "f" or common.dtype is float64:
            return for_each_case(functools.partial(_compare, name), a, b)
    for operand in (a, b):
        # This makes the emulator check a Python int for overflow.
        _ = isinstance(operand, Value) and operand.ssa

    reals = [t.dtype.kind == "f" for t in (first, second)]
    whole = second if reals[0] else first
    if not any(reals):
        result = _compare_integers(name, a, b)
    elif all(reals) or common.dtype is not float64 or (whole.dtype.bits > 32 and not common.weak):
        result = _emit(name, common.dtype, a, b)
    elif reals[0]:
        result = _compare_exactly(_MIRRORED[name], b, a)
    else:
        result = _compare_exactly(name, a, b)
    return retag(result, common.weak, get_shape(a, b)[1])


RULES.update({name: functools.partial(_compare, name) for name in _MIRRORED})
