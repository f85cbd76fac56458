"""Arrays as a kernel sees them.

```python
@gmem.jit
def reverse_last_row(x, y):
    t, row = gmem.thread_id(), x[-1]
    staged = gmem.shared(4, x.dtype)
    staged[t] = row[t]
    gmem.barrier()
    y[t] = staged[len(row) - 1 - t]


y = np.zeros(4, np.int64)
reverse_last_row[1, 4](np.arange(8).reshape(2, 4), y)
assert y.tolist() == [7, 6, 5, 4]
```
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from . import dtypes
from .arithmetic import maximum, minimum
from .builder import current
from .choices import for_each_case, has_choice
from .conversions import as_index, as_integer, as_stored, cast, get_type, name_dtype
from .dtypes import DType, DTypeLike, bool_, index, uint8
from .values import Operand, Value, emit, spell
from .vectors import count_from_start

#: An index, or one for each dimension.
Position: TypeAlias = Operand | Sequence[Operand]
Key: TypeAlias = Operand | slice | tuple[Operand | slice, ...]

SHARED = "#gpu.address_space<workgroup>"


@dataclass(frozen=True)
class ArrayOf:
    """The annotation `gmem.Array[dtype]`."""

    dtype: DType


def memref_type(
    dtype: DType, rank: int, unit_stride: bool, offset: str = "0", space: str = ""
) -> str:
    """The type of a memref whose sizes and strides are known only at run time."""
    strides = ["?"] * rank
    if rank and unit_stride:
        strides[-1] = "1"
    layout = f"strided<[{', '.join(strides)}], offset: {offset}>"
    element = "i8" if dtype is bool_ else dtype.mlir
    return f"memref<{'?x' * rank}{element}, {layout}{space and ', '}{space}>"


class Array:
    """An array in global or shared memory.

    `x[i, j]` reads or writes an element. Fewer indices, or slices, give a view.
    Negative ones count from the end. Only the emulator checks that they are in bounds.
    """

    def __init__(
        self,
        name: str,
        dtype: DType,
        ndim: int,
        unit_stride: bool,
        owner: str,
        *,
        offset: str = "0",
        is_shared: bool = False,
    ) -> None:
        self.name, self.dtype, self.ndim = name, dtype, ndim
        self.unit_stride, self.is_shared = unit_stride, is_shared
        #: The kernel parameter that it is a part of.
        self.owner = owner
        self.region = current().region
        #: Memory holds each bool in a byte.
        self.stored = uint8 if dtype is bool_ else dtype
        self.type = memref_type(dtype, ndim, unit_stride, offset, SHARED if is_shared else "")

    def __class_getitem__(cls, dtype: DTypeLike) -> ArrayOf:
        return ArrayOf(dtypes.find(dtype))

    def __repr__(self) -> str:
        return f"{self.ndim}-D array '{self.owner}' of {self.dtype.name}"

    @property
    def shape(self) -> tuple[Value, ...]:
        """The size of each dimension."""
        return tuple(map(self._get_size, range(self.ndim)))

    def _get_size(self, dim: int) -> Value:
        self.region.check_open()
        return emit(f"memref.dim {self.name}, {as_index(dim).ssa} : {self.type}", index, weak=True)

    @property
    def size(self) -> Value | int:
        """The number of elements."""
        return functools.reduce(operator.mul, self.shape) if self.ndim else 1

    def at(self, position: Position) -> str:
        """The MLIR text that addresses one element."""
        self.region.check_open()
        indices = position if isinstance(position, Sequence) else (position,)
        if len(indices) != self.ndim:
            raise IndexError(f"{len(indices)} indices for the {self!r}")
        if any(isinstance(i, Value) and i.length for i in indices):
            raise TypeError(
                "a position is not a vector; loop over its elements, or use gmem.gather or scatter"
            )
        return f"{self.name}[{', '.join(as_index(i).ssa for i in indices)}]"

    def _view(self, key: tuple[Operand | slice, ...]) -> Array:
        offsets, sizes = [], []
        key += (slice(None),) * (self.ndim - len(key))
        for dim, part in enumerate(key):
            if not isinstance(part, slice):
                offsets.append(self._locate(part, dim).ssa)
                sizes.append("1")
                continue
            if part.step is not None:
                raise IndexError("a slice of an array takes no step; multiply the index")
            size = self._get_size(dim)
            start = as_index(0) if part.start is None else _find_end(part.start, size)
            stop = size if part.stop is None else minimum(_find_end(part.stop, size), size)
            offsets.append(start.ssa)
            sizes.append(maximum(stop - start, 0).ssa)
        view = Array(
            "",
            self.dtype,
            len(sizes) - sizes.count("1"),
            self.unit_stride and isinstance(key[-1], slice),
            self.owner,
            offset="?",
            is_shared=self.is_shared,
        )
        parts = "".join(f"[{', '.join(p)}]" for p in (offsets, sizes, ["1"] * self.ndim))
        text = f"memref.subview {self.name}{parts} : {self.type} to {view.type}"
        (view.name,) = current().emit(text, 1)
        return view

    def _locate(self, part: Operand, dim: int) -> Value:
        if get_type(part).dtype is bool_:
            raise TypeError("to NumPy, a bool index is a mask; convert it with int()")
        return count_from_start(part, lambda: self._get_size(dim))

    def _split(self, key: Key) -> tuple[tuple[Operand | slice, ...], list[Value] | None]:
        """The parts of a subscript, and the indices if it names one element."""
        parts = key if isinstance(key, tuple) else (key,)
        if len(parts) > self.ndim:
            raise IndexError(f"{len(parts)} indices for the {self!r}")
        indices = [part for part in parts if not isinstance(part, slice)]
        if len(indices) < self.ndim:
            return parts, None
        return parts, [self._locate(part, dim) for dim, part in enumerate(indices)]

    # Whether this gives a `Value` or an `Array` depends on the rank, which no type tells.
    def __getitem__(self, key: Key) -> Any:
        parts, indices = self._split(key)
        return self._view(parts) if indices is None else self.read(indices, None)

    def __setitem__(self, key: Key, value: Operand) -> None:
        indices = self._split(key)[1]
        if indices is None:
            raise IndexError(f"assign to one element of the {self!r}, or use gmem.store")
        self.write(indices, value, None)

    def __len__(self) -> int:
        raise TypeError("an array's length is known only at run time; use x.shape[0] here")

    def __iter__(self) -> NoReturn:
        raise TypeError("cannot iterate over an array; loop over range(len(x))")

    def __bool__(self) -> bool:
        raise TypeError("an array is neither true nor false; test len(x), x[0] or `x is None`")

    def __eq__(self, other: object) -> bool:
        raise TypeError("cannot compare an array; compare an element, or test `x is None`")

    __hash__ = object.__hash__

    def as_element(self, value: Operand, length: int | None) -> Value:
        """A scalar or vector as the array holds it."""
        return cast(as_stored(value, self.dtype, length), self.stored)

    def _spell_access(self, verb: str, length: int | None) -> tuple[str, str]:
        """The op that makes an unguarded access, and its types."""
        dialect = "vector" if length else "memref"
        value = f", {spell(self.stored, length)}" if length or not self.is_shared else ""
        return f"{dialect if self.is_shared else 'gmem'}.{verb}", self.type + value

    def read(self, position: Position, length: int | None) -> Value:
        """Loads an element, or `length` consecutive ones."""
        op, types = self._spell_access("load", length)
        return cast(emit(f"{op} {self.at(position)} : {types}", self.stored, length), self.dtype)

    def write(self, position: Position, value: Operand, length: int | None) -> None:
        """Stores an element, or `length` consecutive ones."""
        op, types = self._spell_access("store", length)
        current().written.add(self.owner)
        current().emit(f"{op} {self.as_element(value, length).ssa}, {self.at(position)} : {types}")


def _find_end(end: Operand, size: Value) -> Value:
    """The start or the stop of a slice, as a position that is not negative."""
    if has_choice(end):
        return for_each_case(lambda case: _find_end(case, size), end)
    if get_type(end).dtype is dtypes.uint64:
        end = minimum(end, cast(size, dtypes.uint64))
    if isinstance(end, int) and end >= 0:
        return as_index(end)
    return maximum(count_from_start(end, lambda: size), 0)


def cast_memref(source: str, source_type: str, array: Array) -> Array:
    (array.name,) = current().emit(f"memref.cast {source} : {source_type} to {array.type}", 1)
    return array


def shared(shape: int | Sequence[int], dtype: DTypeLike) -> Array:
    """A new array in the block's shared memory. Its shape is a constant."""
    sizes = [operator.index(n) for n in (shape if isinstance(shape, Sequence) else [shape])]
    array = Array("", name_dtype(dtype), len(sizes), True, "shared", is_shared=True)
    builder = current()
    name = f"@gmem_shared_{len(builder.globals)}"
    static = f"memref<{''.join(f'{n}x' for n in sizes)}{array.stored.mlir}, {SHARED}>"
    builder.globals.append(
        f'memref.global "private" {name} : {static} = uninitialized {{alignment = 16}}'
    )
    return cast_memref(builder.emit(f"memref.get_global {name} : {static}", 1)[0], static, array)


def dynamic_shared(length: Operand, dtype: DTypeLike, offset: Operand = 0) -> Array:
    """An array that starts `offset` bytes into the shared memory given at the launch."""
    array = Array("", name_dtype(dtype), 1, True, "shared", is_shared=True)
    raw, typed = f"memref<?xi8, {SHARED}>", f"memref<?x{array.stored.mlir}, {SHARED}>"
    (whole,) = current().emit(f"gpu.dynamic_shared_memory : {raw}", 1)
    place = f"[{as_index(offset).ssa}][{as_index(length).ssa}]"
    (part,) = current().emit(f"memref.view {whole}{place} : {raw} to {typed}", 1)
    return cast_memref(part, typed, array)


def view(
    address: Operand,
    shape: Operand | Sequence[Operand],
    dtype: DTypeLike,
    strides: Sequence[Operand] | None = None,
) -> Array:
    """An array at a raw address in global memory. Strides count elements."""
    sizes: list[Any] = list(shape) if isinstance(shape, Sequence) else [shape]
    steps = list(strides or [math.prod(sizes[i + 1 :]) for i in range(len(sizes))])
    is_unit = isinstance(steps[-1], int) and steps[-1] == 1
    array = Array("", name_dtype(dtype), len(sizes), is_unit, "view")
    integer = as_integer(address, dtypes.int64)
    (pointer,) = current().emit(f"llvm.inttoptr {integer.typed} to !llvm.ptr", 1)
    sized, stepped = (
        ", ".join(as_index(n).ssa for n in part) for part in (sizes, steps[: len(steps) - is_unit])
    )
    clause = f" strides [{stepped}]" if stepped else ""
    text = f"gmem.view {pointer}[{sized}]{clause} : !llvm.ptr to {array.type}"
    (array.name,) = current().emit(text, 1)
    return array
