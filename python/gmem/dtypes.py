"""Element types."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class DType:
    """An element type. Calling it in a kernel converts a value to it."""

    name: str
    mlir: str
    bits: int
    #: As in NumPy: "b", "i", "u" or "f".
    kind: str

    @functools.cached_property
    def itemsize(self) -> int:
        """The size of an element in bytes."""
        return max(1, self.bits // 8)

    def __call__(self, value: Any) -> Any:
        from .values import as_value

        return as_value(value, self).to(self)

    def __repr__(self) -> str:
        return f"gmem.{self.name}"


bool_ = DType("bool", "i1", 1, "b")
int8 = DType("int8", "i8", 8, "i")
int16 = DType("int16", "i16", 16, "i")
int32 = DType("int32", "i32", 32, "i")
int64 = DType("int64", "i64", 64, "i")
uint8 = DType("uint8", "i8", 8, "u")
uint16 = DType("uint16", "i16", 16, "u")
uint32 = DType("uint32", "i32", 32, "u")
uint64 = DType("uint64", "i64", 64, "u")
#: The signed 64-bit type of sizes, ids and positions.
index = DType("index", "index", 64, "i")
float8_e4m3fn = DType("float8_e4m3fn", "f8E4M3FN", 8, "f")
float8_e5m2 = DType("float8_e5m2", "f8E5M2", 8, "f")
float16 = DType("float16", "f16", 16, "f")
bfloat16 = DType("bfloat16", "bf16", 16, "f")
float32 = DType("float32", "f32", 32, "f")
float64 = DType("float64", "f64", 64, "f")

BY_NAME = {d.name: d for d in list(globals().values()) if isinstance(d, DType)}


def find(name: object) -> DType:
    """The type of a name, or of a NumPy, CuPy or PyTorch dtype."""
    if isinstance(name, DType):
        return name
    text = getattr(name, "__name__", None) or str(name).removeprefix("torch.")
    if text not in BY_NAME:
        raise TypeError(f"dtype {text} is not supported; use one of {', '.join(BY_NAME)}")
    return BY_NAME[text]


def promote(a: DType, b: DType) -> DType:
    """The type of an operation on two others: a float, then the wider, then unsigned."""
    if a is not b and a.kind == b.kind == "f" and a.bits == b.bits:
        return float32
    return max(a, b, key=lambda d: (d.kind == "f", d.bits, d.kind == "u", d is not index))
