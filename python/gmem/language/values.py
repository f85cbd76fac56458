"""The scalars and vectors that a kernel computes with.

```python
@gmem.jit
def halves(x, y):
    v = gmem.load(x, 0, items=4).to(gmem.float32)  # a vector of 4
    y[0] = (v[:2] * 0.5 + v[2:]).sum()  # a scalar


y = np.zeros(1, np.float32)
halves[1, 1](np.int8([2, 4, 6, 8]), y)
assert y[0] == 17
```
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, NoReturn, SupportsFloat, TypeAlias, TypeVar, Union

from . import dtypes
from .builder import current, quote
from .dtypes import DType, DTypeLike
from .layouts import Layout
from .promotion import Type

#: A value, or a number of Python's or of NumPy's.
Operand: TypeAlias = Union["Value", SupportsFloat]

#: Stands for the length of a row, which is known only at run time. In MLIR a row has the type
#: of one element.
ROW = -1

#: What each operator and method of `Value` does. The modules that build on this one fill it.
RULES: dict[str, Callable[..., Value]] = {}
_Rule = TypeVar("_Rule", bound=Callable[..., object])


def rule(name: str) -> Callable[[_Rule], _Rule]:
    """Makes a function the meaning of a method of `Value`."""

    def register(function: _Rule) -> _Rule:
        RULES[name] = function  # type: ignore[assignment]
        return function

    return register


def spell(dtype: DType, length: int | None) -> str:
    """The MLIR type of a scalar or vector."""
    return dtype.mlir if length in (None, ROW) else f"vector<{length}x{dtype.mlir}>"


def emit(text: str, dtype: DType, length: int | None = None, weak: bool = False) -> Value:
    """Adds an op with one result."""
    return Value(current().emit(text, 1)[0], dtype, length, weak)


def fold_test(test: Value, name: str) -> Value:
    """The "min" or the "max" of a vector of bools. A row's elements are each tested alone."""
    return test if test.length == ROW else test.reduce(RULES[f"{name}imum"])


def expect(condition: Value, message: str, *shown: Value) -> None:
    """Stops the emulator unless a scalar bool holds. It costs a GPU nothing.

    `{0}` and `{1}` in the message stand for the int64 that are `shown`.
    """
    holds = condition
    for guard in current().guards:
        either = f"arith.cmpi uge, {holds.ssa}, {guard} : i1"
        holds = emit(either, dtypes.bool_)
    values = f" ({', '.join(value.ssa for value in shown)})" if shown else ""
    current().emit(f"gmem.expect {holds.ssa}, {quote(message)}{values}")


def _operator(name: str, swap: bool = False) -> Callable[[Value, Operand], Value]:
    def method(self: Value, other: Operand, *modulus: object) -> Value:
        if modulus:
            raise TypeError("pow takes no modulus in a kernel; use % in a loop")
        return RULES[name](*((other, self) if swap else (self, other)))

    return method


class Value:
    """A scalar, or a vector of `len(value)` elements, in one thread's registers.

    It has Python's operators, which work element by element, and a `dtype`. A *weak*
    value stands for a Python number, and takes the type of the value that it meets.
    """

    # Makes NumPy's scalars leave their operators to this class.
    __array_ufunc__ = None
    #: Of a Python integer, on the emulator: whether 64 bits still hold all of it.
    is_whole: Value | None = None
    #: Of a sum of integers: the same in their own type, for where no more is wanted.
    low_bits: Value | None = None
    #: Whether it is `~` of a Python bool, and so true either way.
    is_inverted_bool = False
    #: The class of the values whose length is `ROW`. `rows` sets it, as that builds on this module.
    row_class: ClassVar[type[Value]]

    def __new__(
        cls, name: object, dtype: object, length: object = None, *rest: object, **named: object
    ) -> Any:
        is_row = isinstance(length, int) and length == ROW
        return super().__new__(Value.row_class if is_row else cls)

    def __init__(
        self,
        name: str,
        dtype: DType,
        length: int | None = None,
        weak: bool = False,
        layout: Layout | None = None,
    ) -> None:
        self.name, self.dtype, self.length, self.weak = name, dtype, length, weak
        self.layout, self.type = layout, spell(dtype, length)
        self.region = current().region

    @property
    def bits(self) -> str:
        """Its name in MLIR, for a use that needs no more than its low 64 bits."""
        self.region.check_open()
        return self.name

    @property
    def ssa(self) -> str:
        """Its name in MLIR."""
        if self.is_whole is not None:
            limit = "64 bits, or with index32 32" if current().index32 else "64 bits"
            expect(
                self.is_whole, f"a Python int here needs more than {limit}; mask it, or use .to()"
            )
        return self.bits

    @property
    def typed(self) -> str:
        return f"{self.ssa} : {self.type}"

    def like(self, text: str) -> Value:
        """Adds an op whose result has this value's type."""
        name = current().emit(text, 1)[0]
        return Value(name, self.dtype, self.length, self.weak, self.layout)

    def __repr__(self) -> str:
        return self.dtype.name + ("" if self.length is None else f" x {self.length}")

    def to(self, dtype: DTypeLike, *, saturate: bool = False) -> Value:
        """Converts each element to another type.

        An integer that does not fit wraps, and a float becomes an infinity, or a NaN in
        `float8_e4m3fn`. With `saturate`, each becomes the nearest finite number, as a float
        that is converted to an integer always does.
        """
        return RULES["saturate" if saturate else "to"](self, dtype)

    astype = to

    def bitcast(self, dtype: DTypeLike) -> Value:
        """Reads the same bytes as elements of another type."""
        return RULES["bitcast"](self, dtype)

    @property
    def T(self) -> Value:
        """The transpose of a block's 2-D tile. Every thread of the block must ask for it."""
        return RULES["transpose"](self)

    def broadcast(self, length: int | None) -> Value:
        """A vector of `length` copies of this scalar."""
        if self.length == length:
            return self
        if self.length is not None:
            wanted = "a row" if length == ROW else f"{length or 'no'} elements"
            given = "a row" if self.length == ROW else f"a vector of {self.length}"
            raise TypeError(f"expected {wanted}, not {given}")
        if length == ROW:
            return Value(self.ssa, self.dtype, ROW)
        text = f"vector.broadcast {self.typed} to {spell(self.dtype, length)}"
        return emit(text, self.dtype, length)

    def __len__(self) -> int:
        if self.length is None:
            raise TypeError(f"a scalar {self!r} has no elements")
        return self.length

    def __iter__(self) -> Iterator[Value]:
        return iter([self[i] for i in range(len(self))])

    def __getitem__(self, position: Operand | slice) -> Value:
        return RULES["item"](self, position)

    def replace(self, position: Operand, item: Operand) -> Value:
        """This vector with one element changed, as `v[i] = item` gives."""
        return RULES["replace"](self, position, item)

    def __setitem__(self, position: Operand, item: Operand) -> None:
        raise TypeError("`v[i] = item` needs a @gmem.jit function; use v = v.replace(i, item)")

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
        """The sum of the elements. That of bools or integers has 64 bits, as in NumPy."""
        return RULES["sum"](self)

    def cumsum(self) -> Value:
        """The running sums of the elements, in the type of `sum`."""
        return RULES["cumsum"](self)

    def max(self) -> Value:
        """The largest element. A NaN loses to a number."""
        return self.reduce(RULES["maximum"])

    def min(self) -> Value:
        """The smallest element. A NaN loses to a number."""
        return self.reduce(RULES["minimum"])

    def dot(self, other: Operand) -> Value:
        """The sum of the products, in their type. Floats add theirs with one rounding each."""
        return RULES["dot"](self, other)

    def _refuse(self, advice: str) -> NoReturn:
        raise TypeError(f"this {self!r} is known only at run time{advice}")

    def __bool__(self) -> bool:
        self._refuse(
            ", so only an `if` or `while` statement, `and`, `or` or `a if c else b` in a @gmem.jit"
            " function can test it; use one of those, or gmem.where"
        )

    def __index__(self) -> int:
        self._refuse(
            ", but a constant is needed; annotate the parameter with gmem.constexpr,"
            " loop with gmem.unroll, or use gmem's own function"
        )

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        self._refuse(", so NumPy cannot compute with it; use gmem's own function")

    def __format__(self, spec: str = "") -> str:
        self._refuse(', so it cannot become text; write print("name", value)')

    __str__ = __format__

    def __pos__(self) -> Value:
        return RULES["pos"](self)

    def __neg__(self) -> Value:
        return RULES["neg"](self)

    def __invert__(self) -> Value:
        return RULES["invert"](self)

    def __abs__(self) -> Value:
        return RULES["abs"](self)

    def __round__(self, digits: None = None) -> Value:
        if digits is not None:
            raise TypeError("round takes no digits in a kernel; scale the number first")
        return RULES["round"](self)

    def __divmod__(self, other: Operand) -> tuple[Value, Value]:
        return self // other, self % other

    def __rdivmod__(self, other: Operand) -> tuple[Value, Value]:
        return RULES["floordiv"](other, self), RULES["mod"](other, self)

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

    def __hash__(self) -> int:
        self._refuse(", so it cannot be a key; index a gmem.vector, or use `if`")


class Choice(Value):
    """A scalar whose type depends on the path taken, as that of `x[0] if p else 300`.

    It is a value of the type that promotion gives, and also keeps each path's own value
    with the condition under which that is the one. Operators work on those.
    """

    def __init__(self, joined: Value, type_: Type, cases: Sequence[tuple[Value, Value]]) -> None:
        super().__init__(joined.bits, type_.dtype, None, type_.weak)
        self.cases = cases
