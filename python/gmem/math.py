"""Functions of each element of a scalar or vector, and ways to make vectors.

Those with `fast=True` may use the hardware's approximations.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import dtypes
from .values import Operand, Value, as_floats, as_value, vector


def _unary(op: str, meaning: str) -> Callable[..., Value]:
    def function(x: Operand, *, fast: bool = False) -> Value:
        (value,) = as_floats(x)
        flags = " fastmath<afn>" if fast else ""
        return value.like(f"math.{op} {value}{flags} : {value.type}")

    function.__name__, function.__doc__ = op, f"{meaning} of each element."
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
rint = _unary("roundeven", "The nearest whole number, ties to even,")


def fma(a: Operand, b: Operand, c: Operand) -> Value:
    """`a * b + c`, rounded once."""
    x, y, z = as_floats(a, b, c)
    return x.like(f"math.fma {x}, {y}, {z:typed}")


def _counter(op: str, meaning: str) -> Callable[[Operand], Value]:
    def function(x: Operand) -> Value:
        value = as_value(x)
        if value.dtype.kind not in "iu":
            raise TypeError(f"expected an integer, not {value!r}")
        return value.like(f"math.{op} {value:typed}")

    function.__name__, function.__doc__ = op, f"The number of {meaning} in each element."
    return function


popcount = _counter("ctpop", "set bits")
clz = _counter("ctlz", "leading zero bits")
ctz = _counter("cttz", "trailing zero bits")


def cdiv(a: Operand, b: Operand) -> Any:
    """`a / b` rounded up, for positive `b`, in a kernel or outside one."""
    return (a + (b - 1)) // b


def full(length: int, value: Operand, dtype: Any) -> Value:
    """A vector of `length` copies of a scalar."""
    scalar: Value = dtypes.find(dtype)(value)
    return scalar.broadcast(range(length).stop)


def zeros(length: int, dtype: Any) -> Value:
    """A vector of zeros."""
    return full(length, 0, dtype)


def arange(length: int, dtype: Any = dtypes.index) -> Value:
    """The vector 0, 1, and so on below `length`."""
    return vector(map(dtypes.find(dtype), range(length)))
