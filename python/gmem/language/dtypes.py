"""Element types.

They are `bool_`, `int8` to `int64`, `uint8` to `uint64`, `float16`, `bfloat16`,
`float32`, `float64`, `float8_e4m3fn`, `float8_e5m2` and `index`, which is an `int64`
that `index32` may narrow. Where one is wanted, NumPy's or PyTorch's will do.

```python
@gmem.jit
def low_byte(y, n):
    y[0] = gmem.uint8(n) if y.dtype == np.int32 else 0


y = np.zeros(1, np.int32)
low_byte[1, 1](y, 300)
assert y[0] == 44
```
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

#: A `DType`, its name, or a dtype of NumPy, CuPy or PyTorch.
DTypeLike: TypeAlias = object


@dataclass(frozen=True, eq=False)
class DType:
    """An element type. Calling it in a kernel converts a number to it, as `.to` does."""

    name: str
    mlir: str
    bits: int
    #: As in NumPy: "b", "i", "u" or "f".
    kind: str

    #: What a call does. `conversions` sets it, as that builds on this module.
    convert: ClassVar[Callable[[Any, DType], Any]]

    @functools.cached_property
    def itemsize(self) -> int:
        """The size of an element in bytes."""
        return max(1, self.bits // 8)

    @functools.cached_property
    def limits(self) -> tuple[int, int]:
        """The lowest and the highest number of an integer type."""
        low = -(1 << (self.bits - 1)) if self.kind == "i" else 0
        return low, low + (1 << self.bits) - 1

    def check_computable(self) -> None:
        if self.kind == "f" and self.bits == 8:
            raise TypeError(f"cannot compute in {self.name}; convert it with .to(gmem.float16)")

    def __call__(self, value: object) -> Any:
        return DType.convert(value, self)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DType):
            return self is other
        return _get_name(other) == ("int64" if self.name == "index" else self.name)

    __hash__ = object.__hash__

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


_ALIASES = {"bool_": "bool", "int": "int64", "float": "float64"}
_ALIASES |= {f"{d.kind}{d.itemsize}": d.name for d in (float16, float32, float64)}
_ALIASES |= {f"{d.kind}{d.itemsize}": d.name for d in (int8, int16, int32, int64)}
_ALIASES |= {f"{d.kind}{d.itemsize}": d.name for d in (uint8, uint16, uint32, uint64)}


def _get_name(dtype: object) -> str:
    text = getattr(dtype, "__name__", None) or str(dtype).removeprefix("torch.")
    return _ALIASES.get(text, text)


def is_name(name: DTypeLike) -> bool:
    """Whether `find` knows it."""
    return _get_name(name) in BY_NAME


def find(name: DTypeLike) -> DType:
    """The type of a name, or of a NumPy, CuPy or PyTorch dtype."""
    if isinstance(name, DType):
        return name
    text = _get_name(name)
    if text not in BY_NAME:
        raise TypeError(f"dtype {text} is not supported; use one of {', '.join(BY_NAME)}")
    return BY_NAME[text]


def is_numpy_scalar(item: object) -> bool:
    """Whether it is a number with a dtype of its own, such as a `numpy.float32`."""
    kind: type = type(item)
    return is_numpy_number(kind)


@functools.cache
def is_numpy_number(kind: type) -> bool:
    """Whether it is the class of such a number."""
    bases = {f"{base.__module__}.{base.__name__}" for base in kind.__mro__}
    return "numpy.generic" in bases and "numpy.flexible" not in bases
