"""Functions of each element of a scalar or vector.

With `fast=True`, or in a kernel with `fastmath=True`, they may use the hardware's
[approximations](../arithmetic.md#fast-math). An integer of up to 16
bits is taken as a float32, and a wider one as a float64.

```python
@gmem.jit
def lengths(x, y):
    i = gmem.thread_id()
    y[i] = gmem.sqrt(gmem.fma(x[i], x[i], 9))


y = np.zeros(2, np.float32)
lengths[1, 2](np.float32([0, 4]), y)
assert y.tolist() == [3, 5]
```
"""

from __future__ import annotations

import functools
from typing import Any, Protocol, overload

from .builder import current
from .choices import for_each_case, has_choice
from .conversions import as_value, cast, get_type, retag, unify
from .dtypes import float32
from .promotion import Type, promote, result_type
from .values import Operand, Value


class _Function(Protocol):
    def __call__(self, x: Operand, *, fast: bool = False) -> Value: ...


class _Counter(Protocol):
    def __call__(self, x: Operand) -> Value: ...


def _as_floats(*operands: Operand) -> list[Value]:
    dtype = result_type(*map(get_type, operands)).dtype
    dtype.check_computable()
    return unify(Type(dtype if dtype.kind == "f" else promote(dtype, float32)), *operands)


def _unary(name: str, meaning: str, op: str = "") -> _Function:
    def function(x: Operand, *, fast: bool = False) -> Value:
        own = get_type(x).dtype
        if has_choice(x) and (own is not float32 or current().has_float64):
            return for_each_case(functools.partial(function, fast=fast), x)
        if name in ("floor", "ceil") and own.kind != "f":
            return cast(x, own)
        (value,) = _as_floats(x)
        flags = " fastmath<afn>" if fast or current().is_fast else ""
        return value.like(f"math.{op or name} {value.ssa}{flags} : {value.type}")

    function.__name__, function.__doc__ = name, f"{meaning} of each element."
    return function


exp = _unary("exp", "e to the power")
exp2 = _unary("exp2", "Two to the power")
log = _unary("log", "The natural logarithm")
log2 = _unary("log2", "The logarithm to base two")
sqrt = _unary("sqrt", "The square root")
rsqrt = _unary("rsqrt", "One over the square root")
sin = _unary("sin", "The sine")
cos = _unary("cos", "The cosine")
tanh = _unary("tanh", "The hyperbolic tangent")
erf = _unary("erf", "The error function")
floor = _unary("floor", "The floor")
ceil = _unary("ceil", "The ceiling")
rint = _unary("rint", "The nearest whole number, ties to even,", "roundeven")


def sigmoid(x: Operand, *, fast: bool = False) -> Value:
    """`1 / (1 + exp(-x))` of each element. A 16-bit float is computed in float32."""
    if has_choice(x):
        return for_each_case(functools.partial(sigmoid, fast=fast), x)
    (value,) = _as_floats(x)
    wide = cast(value, promote(value.dtype, float32))
    # The approximations err by far less than the last place of a 16-bit float.
    below = 1 + exp(-wide, fast=fast or value.dtype.bits == 16)
    with current().fastmath(True):
        return retag(cast(1 / below, value.dtype), value.weak, value.layout)


def fma(a: Operand, b: Operand, c: Operand) -> Value:
    """`a * b + c`, rounded once."""
    x, y, z = _as_floats(a, b, c)
    return x.like(f"math.fma {x.ssa}, {y.ssa}, {z.typed}")


def _counter(name: str, meaning: str, op: str) -> _Counter:
    def function(x: Operand) -> Value:
        if has_choice(x):
            return for_each_case(function, x)
        value = as_value(x)
        if value.dtype.kind not in "iu":
            raise TypeError(f"expected an integer, not {value!r}")
        return value.like(f"math.{op} {value.typed}")

    function.__name__, function.__doc__ = name, f"The number of {meaning} in each element."
    return function


popcount = _counter("popcount", "set bits", "ctpop")
clz = _counter("clz", "leading zero bits", "ctlz")
ctz = _counter("ctz", "trailing zero bits", "cttz")


@overload
def cdiv(a: int, b: int) -> int: ...  # type: ignore[overload-overlap]
@overload
def cdiv(a: Operand, b: Operand) -> Value: ...
def cdiv(a: Operand, b: Operand) -> Operand:
    """`a / b` rounded up, in a kernel or outside one."""
    dividend: Any = a
    quotient: Operand = dividend // b + (dividend % b != 0)
    return quotient
