"""The type in which two operands are combined. These are NumPy 2's rules."""

from __future__ import annotations

import functools
from typing import NamedTuple

from .dtypes import DType, bool_, float16, float32, float64, index, int16, int32, int64

_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2}
#: By an integer's bits, the narrowest float that is said to hold it.
_FLOAT_FOR = {8: float16, 16: float32, 32: float64, 64: float64}
#: By an unsigned integer's bits, the narrowest signed type that holds it.
_SIGNED_FOR = {8: int16, 16: int32, 32: int64, 64: float64}


class Type(NamedTuple):
    """An element type, and whether it stands for Python's `bool`, `int` or `float`."""

    dtype: DType
    weak: bool = False

    @property
    def is_python_int(self) -> bool:
        return self.weak and self.dtype.kind in "iu"


def promote(a: DType, b: DType) -> DType:
    """The narrowest type that holds both."""
    if a is b or bool_ in (a, b):
        return b if a is bool_ else a
    if a.kind == b.kind:
        if a.bits == b.bits:
            return float32 if a.kind == "f" else int64
        return a if a.bits > b.bits else b
    first, second = sorted((a, b), key=lambda dtype: "fiu".index(dtype.kind))
    needed = (_FLOAT_FOR if first.kind == "f" else _SIGNED_FOR)[second.bits]
    return first if first.bits >= needed.bits and first.kind == needed.kind else needed


def _combine(a: Type, b: Type) -> Type:
    if not a.weak and not b.weak:
        return Type(promote(a.dtype, b.dtype))
    if a.weak and b.weak:
        return max(a, b, key=lambda t: ("biuf".index(t.dtype.kind), t.dtype is not index))
    number, typed = (a.dtype, b.dtype) if a.weak else (b.dtype, a.dtype)
    # A Python number counts only if it is of a higher kind.
    if _RANKS[number.kind] > _RANKS[typed.kind]:
        return Type(float64 if number.kind == "f" else index)
    return Type(typed)


def result_type(*types: Type) -> Type:
    """The type of operands that are combined."""
    # Floats come first, as int8 and uint8 each fit in a float16, but their int16 does not.
    ordered = sorted(types, key=lambda t: (t.weak, t.dtype.kind != "f"))
    return functools.reduce(_combine, ordered)
