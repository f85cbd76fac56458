"""The arithmetic and bitwise operators, with the results of NumPy's and Python's numbers."""

from __future__ import annotations

import functools
import math
import sys
from typing import Any, TypeGuard

from .builder import Region, current
from .choices import for_each_case, get_is_whole, get_types, has_choice, merge
from .conversions import as_value, cast, constant, fit, get_type, name_dtype, retag, select, unify
from .dtypes import (
    DType,
    DTypeLike,
    bfloat16,
    bool_,
    float16,
    float32,
    float64,
    index,
    int8,
    int32,
    int64,
    uint64,
)
from .promotion import Type, promote, result_type
from .values import RULES, Operand, Value, emit, expect, fold_test, rule, spell

#: Each operator's op for signed integers, unsigned integers and floats.
_OPS = {
    "add": ("addi", "addi", "addf"),
    "sub": ("subi", "subi", "subf"),
    "mul": ("muli", "muli", "mulf"),
    "div": ("", "", "divf"),
    "floordiv": ("floordivsi", "divui", "divf"),
    "mod": ("remsi", "remui", "remf"),
    "and": ("andi", "andi", ""),
    "or": ("ori", "ori", ""),
    "xor": ("xori", "xori", ""),
    "shl": ("shli", "shli", ""),
    "shr": ("shrsi", "shrui", ""),
}
_BITWISE = ("and", "or", "xor")
#: The largest finite number of each type.
_LARGEST = {float16: 65504.0, bfloat16: 2.0**128 - 2.0**120, float32: 2.0**128 - 2.0**104}
_LARGEST[float64] = sys.float_info.max
#: Holds any result of two Python ints, so that the emulator can see an overflow.
_INT128 = DType("int128", "i128", 128, "i")


def _emit(name: str, x: Value, y: Value) -> Value:
    op = _OPS[name][{"i": 0, "f": 2}.get(x.dtype.kind, 1)]
    is_fast = current().is_fast and x.dtype.kind == "f"
    return x.like(f"arith.{op} {x.ssa}, {y.ssa}{' fastmath<contract,afn>' * is_fast} : {y.type}")


def _find_type(name: str, a: Type, b: Type) -> Type:
    """The type in which an operator computes, which is also that of its result."""
    dtype, weak = result_type(a, b)
    dtype.check_computable()
    if name == "div" and dtype.kind != "f":
        return Type(float64, weak)
    if dtype.kind == "f" and name in (*_BITWISE, "shl", "shr"):
        given = f"{a.dtype.name} and {b.dtype.name}"
        raise TypeError(f"this operator needs integers of one type, not {given}; use .to()")
    if dtype is not bool_ or name in _BITWISE:
        return Type(dtype, weak)
    if name == "sub" and not weak:
        raise TypeError("NumPy's bools cannot be subtracted; use ^, or .to(gmem.int32)")
    return Type(index if weak else bool_ if name in ("add", "mul") else int8, weak)


def _divide_floats(x: Value, y: Value) -> tuple[Value, Value]:
    """`divmod`. The floor of a rounded quotient could be one too many, as for 1 // 0.1."""

    def copy_sign(sign: Value) -> Value:
        zero = constant(0, x.dtype).broadcast(x.length)
        return x.like(f"math.copysign {zero.ssa}, {sign.typed}")

    rest = _emit("mod", x, y)
    is_off = (rest != 0) & ((rest < 0) != (y < 0))
    near = (x - rest) / y
    near = select(is_off, near - 1, near)
    floor = x.like(f"math.floor {near.typed}")
    quotient = select(near != 0, select(near - floor > 0.5, floor + 1, floor), copy_sign(x / y))
    rest = select(rest != 0, select(is_off, rest + y, rest), copy_sign(y))
    return select(y == 0, x / y, quotient), rest


def _raise_by_squaring(base: Value, exponent: int) -> Value:
    if exponent == 0:
        return retag(constant(1, base.dtype).broadcast(base.length), base.weak, base.layout)
    if exponent == 1:
        return base
    half = _raise_by_squaring(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def _raise_integer(base: Value, exponent: Value) -> Value:
    """`base ** exponent` in a loop over the exponent's bits. It wraps, as NumPy's does."""
    builder, one = current(), _raise_by_squaring(base, 0)
    types = ", ".join([base.type] * 3)

    def start() -> list[Value]:
        return [Value(builder.fresh(), base.dtype, base.length) for _ in range(3)]

    with builder.inside(Region()) as head:
        tested = start()
        more = fold_test(tested[2] > 0, "max")
        builder.emit(f"scf.condition({more.ssa}) {', '.join(v.ssa for v in tested)} : {types}")
    with builder.inside(Region()) as body:
        result, square, bits = start()
        declared = ", ".join(value.typed for value in (result, square, bits))
        after = select(bits & 1 != 0, result * square, result), square * square, bits >> 1
        builder.emit(f"scf.yield {', '.join(value.ssa for value in after)} : {types}")
    firsts = zip(tested, (one, base, exponent), strict=True)
    first = ", ".join(f"{name.name} = {value.ssa}" for name, value in firsts)
    text = f"scf.while ({first}) : ({types}) -> ({types}) {{{head}}} do {{^bb0({declared}):{body}}}"
    return Value(builder.emit(text, 3)[0], base.dtype, base.length, layout=base.layout)


def _power(x: Value, y: Value, given: Any) -> Value:
    known = None if isinstance(given, Value) else given
    if x.dtype.kind == "f":
        wide = promote(x.dtype, float32)
        base = cast(x, wide)
        if known is not None and known in range(9):
            return cast(_raise_by_squaring(base, int(known)), x.dtype)
        return cast(base.like(f"math.powf {base.ssa}, {cast(y, wide).typed}"), x.dtype)
    message = "an integer has no negative power; convert it to a float"
    if known is not None and known < 0:
        raise ValueError(message)
    if known is not None:
        return _raise_by_squaring(x, int(known))
    if current().checks:
        expect(fold_test(y >= 0, "min"), message)
    return _raise_integer(x, y)


def _is_power_of_two(operand: Operand) -> TypeGuard[int]:
    return isinstance(operand, int) and operand > 0 and operand.bit_count() == 1


def _compute(name: str, x: Value, y: Value, given: Operand) -> Value:
    """An operator on two values of one NumPy type. `given` is what `y` was made from."""
    if name == "pow":
        return _power(x, y, given)
    if x.dtype is bool_:
        return _emit({"add": "or", "mul": "and"}.get(name, name), x, y)
    if name not in ("floordiv", "mod"):
        return _emit(name, x, y)
    if x.dtype.kind == "f":
        wide = promote(x.dtype, float32)
        with current().fastmath(False):
            return cast(_divide_floats(cast(x, wide), cast(y, wide))[name == "mod"], x.dtype)
    if _is_power_of_two(given):
        return x & (given - 1) if name == "mod" else x >> (given.bit_length() - 1)
    result = _emit(name, x, y)
    if name == "floordiv" or x.dtype.kind == "u":
        return result
    # The remainder has the divisor's sign.
    return select((result != 0) & ((result < 0) != (y < 0)), result + y, result)


def _find_if_whole(name: str, a: Operand, b: Operand, result: Value) -> Value:
    """Whether the result of two Python ints is all there."""
    whole_a, whole_b = get_is_whole(a), get_is_whole(b)
    x, y, z = (cast(operand, _INT128) for operand in (a, b, result))
    if name == "shl":
        return whole_a & whole_b & (result >> cast(b, result.dtype) == cast(a, result.dtype))
    is_whole = whole_a & whole_b & (_emit(name, x, y) == z)
    return is_whole | (whole_a & (x >= 0)) | (whole_b & (y >= 0)) if name == "and" else is_whole


def _looks_wide(name: str, a: Operand, b: Operand) -> bool:
    """Whether this is more likely a hash or a mask than a position, which `index32` narrows."""
    if name == "shl" and (isinstance(b, Value) or int(b) >= 20):  # type: ignore[call-overload]
        return True
    return any(isinstance(operand, int) and abs(operand) >= 2**20 for operand in (a, b))


def _combine_python_ints(name: str, dtype: DType, a: Operand, b: Operand) -> Value:
    """An operator whose low 64 bits need only those of its operands."""
    for operand in (a, b):
        if isinstance(operand, int) and not -(2**63) <= operand < 2**64:
            raise OverflowError(f"{operand} does not fit in 64 bits")
        if name == "and" and isinstance(operand, int) and 0 <= operand < 2**63:
            dtype = index
    if dtype is index and current().index32 and _looks_wide(name, a, b):
        dtype = int64
    exact = _emit(name, cast(a, dtype), cast(b, dtype))
    result = retag(exact, True)
    if current().checks:
        result.is_whole = _find_if_whole(name, a, b, exact)
        if dtype is index and current().index32:
            result.is_whole &= cast(exact, int32) == cast(exact, int64)
    return result


def _raise_python_int(dtype: DType, a: Any, b: Any) -> Value:
    """A Python int to a power, which is a float if that is negative."""
    if not isinstance(b, Value):
        return (
            _binary("pow", a, float(b))
            if b < 0
            else _raise_by_squaring(retag(fit(a, dtype), True), int(b))
        )
    real = _binary("pow", retag(cast(a, float64), True), b)
    result = retag(_raise_integer(cast(a, dtype), cast(b, dtype)), True)
    if current().checks:
        # An overflow is off by a multiple of 2 ** 64, which no rounding comes near.
        result.is_whole = abs(real - cast(result, float64)) < 2.0**62
    return merge([(b < 0, real), (b >= 0, result)])


def _is_large_int(operand: Any) -> bool:
    """Whether an operand is a Python int that may be infinite as a float16."""
    if has_choice(operand) or not get_type(operand).is_python_int:
        return False
    return isinstance(operand, Value) or abs(operand) >= 65520


def _widen_half(operand: Operand) -> Value:
    """A float16 operand as a float32, or a Python int that is too large for one."""
    rounded = cast(cast(operand, float16), float32)
    if not _is_large_int(operand):
        return rounded
    return select(abs(rounded) == math.inf, cast(operand, float32), rounded)


def _binary(name: str, a: Operand, b: Operand) -> Value:
    types = {_find_type(name, s, t) for s in get_types(a) for t in get_types(b)}
    dtype, weak = type_ = next(iter(types))
    if has_choice(a, b) and (len(types) > 1 or weak):
        return for_each_case(functools.partial(_binary, name), a, b)
    if type_.is_python_int:
        if name == "mod" and _is_power_of_two(b):
            name, b = "and", b - 1
        if name in (*_BITWISE, "add", "sub", "mul", "shl"):
            return _combine_python_ints(name, dtype, a, b)
        if dtype is index and current().index32 and (name == "pow" or _looks_wide(name, a, b)):
            dtype = int64
        if name == "pow":
            return _raise_python_int(dtype, a, b)
    if dtype is float16 and (_is_large_int(a) or _is_large_int(b)):
        return cast(_binary(name, _widen_half(a), _widen_half(b)), float16)
    x, y = unify(Type(dtype), a, b, as_mask=name in _BITWISE)
    return retag(_compute(name, x, y, b), weak, x.layout)


RULES.update({name: functools.partial(_binary, name) for name in (*_OPS, "pow")})


def _unary(name: str, value: Value) -> Value:
    if has_choice(value):
        return for_each_case(functools.partial(_unary, name), value)
    value.dtype.check_computable()
    if value.dtype.kind == "f":
        if name == "invert":
            raise TypeError(f"`~` needs an integer or a bool, not {value!r}")
        if name == "round":
            return to_int(value.like(f"math.roundeven {value.typed}"))
        op = {"neg": "arith.negf", "abs": "math.absf"}.get(name)
        return value.like(f"{op} {value.typed}") if op else value
    if value.dtype is bool_ and value.weak:
        result = _unary(name, value + 0)
        result.is_inverted_bool = name == "invert"
        return result
    if value.dtype is bool_ and name in ("neg", "round"):
        raise TypeError("NumPy's bools are not numbers here; use ~, or .to(gmem.int32)")
    if name == "round":
        return to_int(value)
    if name == "invert":
        return value ^ -1 if value.weak else value ^ constant(-1, value.dtype)
    if name == "neg":
        return 0 - value
    if name == "pos" or value.dtype.kind != "i":
        return value
    if value.weak:
        return merge([(value < 0, 0 - value), (value >= 0, value)])
    return value.like(f"arith.maxsi {value.ssa}, {(0 - value).typed}")


RULES.update({n: functools.partial(_unary, n) for n in ("pos", "neg", "invert", "abs", "round")})


def to_int(value: Value) -> Value:
    """`int(value)`."""
    if has_choice(value):
        return for_each_case(to_int, value)
    if get_type(value).is_python_int:
        return value
    dtype = uint64 if value.dtype is uint64 else index
    if dtype is index and current().index32 and promote(value.dtype, int32) is not int32:
        dtype = int64
    result = retag(cast(value, dtype), True, value.layout)
    if value.dtype.kind == "f" and current().checks and not value.length:
        wide = cast(value, float64)
        result.is_whole = (wide >= -(2.0**63)) & (wide < 2.0**63)
    return result


def to_float(value: Value) -> Value:
    """`float(value)`."""
    return retag(cast(value, float64), True, value.layout)


def _extreme(name: str, a: Operand, b: Operand, keeps_nan: bool = False) -> Value:
    if has_choice(a, b):
        return for_each_case(functools.partial(_extreme, name, keeps_nan=keeps_nan), a, b)
    dtype = result_type(get_type(a), get_type(b)).dtype
    dtype.check_computable()
    x, y = unify(Type(dtype), a, b)
    suffix = {"i": "si", "f": "imumf" if keeps_nan else "numf"}.get(dtype.kind, "ui")
    return x.like(f"arith.{name}{suffix} {x.ssa}, {y.typed}")


@rule("maximum")
def maximum(a: Operand, b: Operand) -> Value:
    """The larger of two operands, element by element. A NaN loses to a number."""
    return _extreme("max", a, b)


@rule("minimum")
def minimum(a: Operand, b: Operand) -> Value:
    """The smaller of two operands, element by element. A NaN loses to a number."""
    return _extreme("min", a, b)


def clamp(x: Operand, low: Operand | None, high: Operand | None) -> Value:
    """`x`, held between `low` and `high`. As in `numpy.clip`, either may be None, and a NaN stays."""
    own, result = get_type(x), x
    for name, bound, end in (("max", low, 0), ("min", high, 1)):
        if isinstance(bound, int) and own.dtype.kind in "iu" and not own.weak:
            bound = (max, min)[end](bound, own.dtype.limits[end])
        if bound is not None:
            result = _extreme(name, result, bound, keeps_nan=True)
    return as_value(result)


@rule("saturate")
def _saturate(value: Value, dtype: DTypeLike) -> Value:
    if has_choice(value):
        return for_each_case(lambda case: _saturate(case, dtype), value)
    old, new = value.dtype, name_dtype(dtype)
    if old.kind != "f" and new.kind == "f" and new.bits > 8 and new is not float16:
        return cast(value, new)
    if new.kind == "f" and new.bits <= 16 and (old.bits <= 32 or new.bits == 8):
        wide = cast(value, float32)
        text = f"gmem.saturate {wide.typed} to {spell(new, wide.length)}"
        return retag(emit(text, new, wide.length), False, value.layout)
    if new.kind == "f":
        wide = cast(value, float64 if max(old.bits, new.bits) == 64 else float32)
        return cast(clamp(wide, -_LARGEST[new], _LARGEST[new]), new)
    if "f" in (old.kind, new.kind) or bool_ in (old, new):
        return cast(value, new)
    (low, high), (own_low, own_high) = new.limits, old.limits
    return cast(clamp(value, old(max(low, own_low)), old(min(high, own_high))), new)
