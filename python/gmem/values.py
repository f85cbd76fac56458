"""The scalars and vectors that a kernel computes with."""

from __future__ import annotations

import functools
import numbers
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from . import dtypes
from .builder import current
from .dtypes import DType, bool_, float32, float64, index, int64

#: A value, or a Python number.
Operand = Any


def spell(dtype: DType, length: int | None) -> str:
    """The MLIR type of a scalar or vector."""
    return dtype.mlir if length is None else f"vector<{length}x{dtype.mlir}>"


def emit(text: str, dtype: DType, length: int | None = None, weak: bool = False) -> Value:
    """Adds an op with one result."""
    return Value(current().emit(text, 1)[0], dtype, length, weak)


def _operator(name: str, swap: bool = False) -> Callable[[Value, Operand], Value]:
    def method(self: Value, other: Operand) -> Value:
        return _OPERATORS[name](*((other, self) if swap else (self, other)))

    return method


class Value:
    """A scalar, or a vector of `len(value)` elements, in one thread's registers.

    A weak value stands for a Python number, and takes the type of the value it meets.
    """

    # Makes NumPy's scalars leave their operators to this class.
    __array_ufunc__ = None

    def __init__(self, name: str, dtype: DType, length: int | None = None, weak: bool = False):
        self.name, self.dtype, self.length, self.weak = name, dtype, length, weak
        self.type = spell(dtype, length)
        self._region = current().region

    def __format__(self, spec: str) -> str:
        if not self._region.is_open:
            raise ValueError(
                "a value is used outside the branch or loop that made it;"
                " assign it to a variable instead of changing a list in place"
            )
        return f"{self.name} : {self.type}" if spec == "typed" else self.name

    def __repr__(self) -> str:
        return self.dtype.name + ("" if self.length is None else f" x {self.length}")

    def like(self, text: str) -> Value:
        """Adds an op whose result has this value's type."""
        return emit(text, self.dtype, self.length, self.weak)

    def _cast(self, op: str, dtype: DType) -> Value:
        return emit(f"arith.{op} {self:typed} to {spell(dtype, self.length)}", dtype, self.length)

    def to(self, dtype: Any) -> Value:
        """Converts each element to another type, as C does."""
        old, new = self.dtype, dtypes.find(dtype)
        if old.mlir == new.mlir:
            return Value(f"{self}", new, self.length)
        if new is bool_:
            return (self != 0).to(bool_)
        sign = "s" if old.kind == "i" else "u"
        if "f" not in (old.kind, new.kind):
            if index in (old, new):
                return self._cast("index_cast" if sign == "s" else "index_castui", new)
            return self._cast("trunci" if new.bits < old.bits else f"ext{sign}i", new)
        if index in (old, new):
            return self.to(int64).to(new)
        is_tiny = any(d.kind == "f" and d.bits == 8 for d in (old, new))
        if float32 not in (old, new) and (is_tiny or (old.kind, old.bits) == (new.kind, new.bits)):
            return self.to(float32).to(new)
        if old.kind != "f":
            return self._cast(f"{sign}itofp", new)
        if new.kind != "f":
            return self._cast("fptosi" if new.kind == "i" else "fptoui", new)
        return self._cast("truncf" if new.bits < old.bits else "extf", new)

    astype = to

    def bitcast(self, dtype: Any) -> Value:
        """Reads the same bytes as elements of another type."""
        new = dtypes.find(dtype)
        if self.dtype is index or new is index:
            source = self.to(int64) if self.dtype is index else self
            return source.bitcast(int64).to(index) if new is index else source.bitcast(new)
        if new.bits == self.dtype.bits:
            return self._cast("bitcast", new)
        length, spare = divmod((self.length or 1) * self.dtype.bits, new.bits)
        if spare:
            raise TypeError(f"{self!r} is not a whole number of {new.name}")
        source = self.broadcast(self.length or 1)
        return emit(f"vector.bitcast {source:typed} to {spell(new, length)}", new, length)

    def broadcast(self, length: int | None) -> Value:
        """A vector of `length` copies of this scalar."""
        if self.length == length:
            return self
        if self.length is not None:
            raise TypeError(f"expected {length or 'no'} elements, not a vector of {self.length}")
        text = f"vector.broadcast {self:typed} to {spell(self.dtype, length)}"
        return emit(text, self.dtype, length, self.weak)

    def __len__(self) -> int:
        if self.length is None:
            raise TypeError(f"a scalar {self!r} has no elements")
        return self.length

    def __iter__(self) -> Iterator[Value]:
        return iter([self[i] for i in range(len(self))])

    def _position(self, position: Operand) -> str:
        if isinstance(position, Value):
            return f"{as_index(position)}"
        if not -len(self) <= position < len(self):
            raise IndexError(f"element {position} is outside a vector of {len(self)}")
        return str(range(len(self))[position])

    def __getitem__(self, position: Operand) -> Value:
        if isinstance(position, slice):
            picks = list(range(len(self))[position])
            if not picks:
                raise IndexError("a slice of a vector cannot be empty")
            text = f"vector.shuffle {self}, {self} {picks} : {self.type}, {self.type}"
            return emit(text, self.dtype, len(picks), self.weak)
        types = f"{self.dtype.mlir} from {spell(self.dtype, len(self))}"
        text = f"vector.extract {self}[{self._position(position)}] : {types}"
        return emit(text, self.dtype, None, self.weak)

    def replace(self, position: Operand, item: Operand) -> Value:
        """This vector with one element changed, as `v[i] = item` gives."""
        new = convert(item, self.dtype, None)
        types = f"{new.type} into {spell(self.dtype, len(self))}"
        return self.like(f"vector.insert {new}, {self}[{self._position(position)}] : {types}")

    def reduce(self, combine: Callable[[Value, Value], Value]) -> Value:
        """Combines this vector's elements in a fixed tree."""
        whole = self
        # Halves stay vectors, so that 16-bit floats are combined two at a time.
        while whole.length and whole.length % 4 == 0:
            whole = combine(whole[: whole.length // 2], whole[whole.length // 2 :])
        parts = list(whole) if whole.length else [whole]
        while len(parts) > 1:
            parts = [functools.reduce(combine, parts[i : i + 2]) for i in range(0, len(parts), 2)]
        return parts[0]

    def sum(self) -> Value:
        """The sum of the elements, in their own type."""
        return self.reduce(_OPERATORS["add"])

    def max(self) -> Value:
        """The largest element. A NaN loses to a number."""
        return self.reduce(maximum)

    def min(self) -> Value:
        """The smallest element. A NaN loses to a number."""
        return self.reduce(minimum)

    def dot(self, other: Operand) -> Value:
        """The sum of the elements' products. Floats add theirs with one rounding each."""
        a, b = unify(self, other)
        if a.dtype.kind != "f" or not a.length:
            return (a * b).sum()
        total = a[0] * b[0]
        for x, y in list(zip(a, b, strict=True))[1:]:
            total = total.like(f"math.fma {x}, {y}, {total:typed}")
        return total

    def cumsum(self) -> Value:
        """The running sums of the elements."""
        sums = list(self)
        for i in range(1, len(sums)):
            sums[i] = sums[i - 1] + sums[i]
        return vector(sums)

    def __bool__(self) -> bool:
        raise TypeError(
            f"this {self!r} is known only at run time; test it with `if` in a"
            " @gmem.jit function, or use gmem.where"
        )

    def __index__(self) -> int:
        raise TypeError(
            f"this {self!r} is known only at run time, but a constant is needed;"
            " annotate the parameter with gmem.constexpr, or loop with gmem.unroll"
        )

    def __pos__(self) -> Value:
        return self

    def __neg__(self) -> Value:
        return self.like(f"arith.negf {self:typed}") if self.dtype.kind == "f" else 0 - self

    def __invert__(self) -> Value:
        return self ^ (True if self.dtype is bool_ else constant(-1, self.dtype, self.weak))

    def __abs__(self) -> Value:
        if self.dtype.kind == "f":
            return self.like(f"math.absf {self:typed}")
        return maximum(self, -self) if self.dtype.kind == "i" else self

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", True)
    __floordiv__, __rfloordiv__ = _operator("floordiv"), _operator("floordiv", True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __and__, __rand__ = _operator("and"), _operator("and", True)
    __or__, __ror__ = _operator("or"), _operator("or", True)
    __xor__, __rxor__ = _operator("xor"), _operator("xor", True)
    __lshift__, __rlshift__ = _operator("shl"), _operator("shl", True)
    __rshift__, __rrshift__ = _operator("shr"), _operator("shr", True)
    __lt__, __le__ = _operator("lt"), _operator("le")
    __gt__, __ge__ = _operator("gt"), _operator("ge")
    __eq__, __ne__ = _operator("eq"), _operator("ne")  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]


def constant(number: Any, dtype: DType, weak: bool = False) -> Value:
    """A scalar constant. An integer wraps round to fit."""
    if dtype.kind == "f":
        bits = struct.unpack("Q", struct.pack("d", number))[0]
        value = emit(f"arith.constant 0x{bits:016X} : f64", float64).to(dtype)
    elif dtype is bool_:
        value = emit(f"arith.constant {'true' if number else 'false'}", dtype)
    else:
        half = 1 << (dtype.bits - 1)
        wrapped = (int(number) + half) % (2 * half) - half
        value = emit(f"arith.constant {wrapped} : {dtype.mlir}", dtype)
    value.weak = weak
    return value


def _describe(operand: Operand) -> tuple[DType, bool]:
    """An operand's type, and whether it is weak."""
    if isinstance(operand, Value):
        return operand.dtype, operand.weak
    if type(operand).__name__ == "bool":
        return bool_, False
    if isinstance(operand, numbers.Integral):
        return index, True
    if isinstance(operand, numbers.Real):
        return float64, True
    raise TypeError(f"expected a number or a kernel value, not {type(operand).__name__}")


def as_value(operand: Operand, dtype: DType | None = None) -> Value:
    """A value as it is, or a Python number as a constant: of `dtype`, or weak."""
    if isinstance(operand, Value):
        return operand
    own, weak = _describe(operand)
    return constant(operand, dtype) if dtype else constant(operand, own, weak)


def common_type(*operands: Operand) -> tuple[DType, int | None, bool]:
    """The element type, length and weakness in which operands are combined."""
    kinds = [_describe(operand) for operand in operands]
    strong = [dtype for dtype, weak in kinds if not weak]
    dtype = functools.reduce(dtypes.promote, strong or [dtype for dtype, _ in kinds])
    if strong and dtype.kind != "f" and (float64, True) in kinds:
        dtype = float32
    elif dtype is bool_ and len(strong) < len(kinds):
        dtype = index
    lengths = {o.length for o in operands if isinstance(o, Value)} - {None}
    if len(lengths) > 1:
        raise TypeError(f"vectors of different lengths: {', '.join(map(repr, operands))}")
    return dtype, next(iter(lengths), None), not strong


def coerce(operand: Operand, dtype: DType, length: int | None, weak: bool = False) -> Value:
    """An operand in the given type, whatever its own."""
    if isinstance(operand, int) and dtype.kind in "iu":
        low = -(1 << (dtype.bits - 1)) if dtype.kind == "i" else 0
        if not low <= operand < 1 << dtype.bits:
            raise OverflowError(f"{operand} does not fit in {dtype.name}; convert with .to()")
    value = as_value(operand, dtype).to(dtype).broadcast(length)
    value.weak = weak
    return value


def convert(operand: Operand, dtype: DType, length: int | None) -> Value:
    """An operand that must have the type `dtype`, unless it is a Python number."""
    own, weak = _describe(operand)
    fits = own.kind != "f" or dtype.kind == "f" if weak else {own, dtype} == {index, int64}
    if own is not dtype and not fits:
        raise TypeError(f"expected {dtype.name}, not {own.name}; convert it with .to({dtype})")
    return coerce(operand, dtype, length)


def as_integer(operand: Operand, dtype: DType, length: int | None = None) -> Value:
    """An integer of any type as one of `dtype`."""
    if _describe(operand)[0].kind == "f":
        raise TypeError("expected an integer, not a float")
    return as_value(operand, dtype).to(dtype).broadcast(length)


def as_index(operand: Operand) -> Value:
    """A scalar integer as a position or a count."""
    return as_integer(operand, index)


def as_condition(operand: Operand, length: int | None = None) -> Value:
    """Whether an operand is not zero."""
    return as_value(operand, bool_).to(bool_).broadcast(length)


def unify(*operands: Operand) -> list[Value]:
    """The operands in their common type."""
    common = common_type(*operands)
    return [coerce(operand, *common) for operand in operands]


def as_floats(*operands: Operand) -> list[Value]:
    """The same, with integers made floats."""
    values = unify(*operands, 0.0)[:-1]
    _check_computable(values[0])
    return values


def _check_computable(value: Value) -> None:
    if value.dtype.kind == "f" and value.dtype.bits == 8:
        raise TypeError(f"cannot compute in {value.dtype.name}; convert it with .to(gmem.float16)")


def _may_wrap(operand: Operand, dtype: DType) -> bool:
    """Whether an operand is a Python integer that `dtype` may not hold."""
    if _describe(operand) != (index, True) or dtype.kind not in "iu":
        return False
    if isinstance(operand, Value):
        return dtype.bits < 64
    low = -(1 << (dtype.bits - 1)) if dtype.kind == "i" else 0
    return not low <= operand < low + (1 << dtype.bits)


def _check_fit(dtype: DType, *operands: Operand) -> None:
    """A mask such as 0xFF suits an `int8`, but not where its sign would count."""
    for operand in operands:
        if not isinstance(operand, Value) and _may_wrap(operand, dtype):
            raise OverflowError(f"{operand} does not fit in {dtype.name}; convert with .to()")


def _binary(signed: str, unsigned: str, real: str, a: Operand, b: Operand) -> Value:
    x, y = unify(a, b)
    _check_computable(x)
    if signed != unsigned:
        _check_fit(x.dtype, a, b)
    op = {"i": signed, "f": real}.get(x.dtype.kind, unsigned)
    if not op:
        raise TypeError(f"this operator needs integers, not {x!r}")
    if x.dtype is bool_ and op in ("addi", "subi", "shli"):
        x, y = x.to(dtypes.int32), y.to(dtypes.int32)
    return x.like(f"arith.{op} {x}, {y:typed}")


def _compare(name: str, a: Operand, b: Operand) -> Value:
    dtype, length, _ = common_type(a, b)
    if _may_wrap(a, dtype) or _may_wrap(b, dtype):
        dtype = dtype if dtype.bits == 64 else int64
        _check_fit(dtype, a, b)
    x, y = coerce(a, dtype, length), coerce(b, dtype, length)
    _check_computable(x)
    if x.dtype.kind == "f":
        op = f"cmpf {'u' if name == 'ne' else 'o'}{name}"
    else:
        op = f"cmpi {'' if name in ('eq', 'ne') else 's' if x.dtype.kind == 'i' else 'u'}{name}"
    return emit(f"arith.{op}, {x}, {y:typed}", bool_, x.length)


def _is_power_of_two(a: Operand, b: Operand) -> bool:
    return isinstance(b, int) and b > 0 and b.bit_count() == 1 and a.dtype.kind in "iu"


def _divide(a: Operand, b: Operand) -> Value:
    return _binary("", "", "divf", *as_floats(a, b))


def _floor_divide(a: Operand, b: Operand) -> Value:
    if _is_power_of_two(a, b) and b.bit_length() < a.dtype.bits:
        return _OPERATORS["shr"](a, b.bit_length() - 1)
    if common_type(a, b)[0].kind != "f":
        return _binary("floordivsi", "divui", "", a, b)
    quotient = _divide(a, b)
    return quotient.like(f"math.floor {quotient:typed}")


def _modulo(a: Operand, b: Operand) -> Value:
    if _is_power_of_two(a, b):
        return _OPERATORS["and"](a, b - 1)
    rest = _binary("remsi", "remui", "remf", a, b)
    if rest.dtype.kind == "u":
        return rest
    # As in Python, the result has the divisor's sign.
    return where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


def _power(a: Operand, b: Operand) -> Value:
    if isinstance(b, int) and 0 < b <= 8:
        return functools.reduce(_OPERATORS["mul"], [as_value(a)] * b)
    x, y = as_floats(a, b)
    return x.like(f"math.powf {x}, {y:typed}")


def maximum(a: Operand, b: Operand) -> Value:
    """The larger of two operands, element by element. A NaN loses to a number."""
    return _binary("maxsi", "maxui", "maxnumf", a, b)


def minimum(a: Operand, b: Operand) -> Value:
    """The smaller of two operands, element by element. A NaN loses to a number."""
    return _binary("minsi", "minui", "minnumf", a, b)


def where(condition: Operand, a: Operand, b: Operand) -> Value:
    """`a` where the condition holds and `b` elsewhere, element by element."""
    dtype, length, weak = common_type(a, b)
    test = as_value(condition).to(bool_)
    x, y = (coerce(operand, dtype, length or test.length, weak) for operand in (a, b))
    return x.like(
        f"arith.select {test.broadcast(x.length)}, {x}, {y} : {spell(bool_, x.length)}, {x.type}"
    )


def vector(items: Iterable[Operand]) -> Value:
    """A vector of scalars, or of the elements of several vectors in turn."""
    flat = [e for i in items for e in (i if isinstance(i, Value) and i.length else [i])]
    if not flat:
        raise ValueError("a vector needs at least one element")
    values = unify(*flat)
    dtype, names = values[0].dtype, ", ".join(f"{value}" for value in values)
    text = f"vector.from_elements {names} : {spell(dtype, len(values))}"
    return emit(text, dtype, len(values), values[0].weak)


_OPERATORS: dict[str, Callable[[Operand, Operand], Value]] = {
    "add": functools.partial(_binary, "addi", "addi", "addf"),
    "sub": functools.partial(_binary, "subi", "subi", "subf"),
    "mul": functools.partial(_binary, "muli", "muli", "mulf"),
    "and": functools.partial(_binary, "andi", "andi", ""),
    "or": functools.partial(_binary, "ori", "ori", ""),
    "xor": functools.partial(_binary, "xori", "xori", ""),
    "shl": functools.partial(_binary, "shli", "shli", ""),
    "shr": functools.partial(_binary, "shrsi", "shrui", ""),
    "div": _divide,
    "floordiv": _floor_divide,
    "mod": _modulo,
    "pow": _power,
    **{name: functools.partial(_compare, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")},
}
