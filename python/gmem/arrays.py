"""Arrays as a kernel sees them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import dtypes
from .builder import current
from .dtypes import DType, bool_, index, uint8
from .values import Operand, Value, as_index, convert, emit, maximum, minimum, spell

_SHARED = "#gpu.address_space<workgroup>"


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
    Indices count from zero only, and are not checked on a GPU.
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
        #: Memory holds each bool in a byte.
        self.stored = uint8 if dtype is bool_ else dtype
        self.type = memref_type(dtype, ndim, unit_stride, offset, _SHARED if is_shared else "")

    def __class_getitem__(cls, dtype: Any) -> ArrayOf:
        return ArrayOf(dtypes.find(dtype))

    def __repr__(self) -> str:
        return f"{self.ndim}-D array '{self.owner}' of {self.dtype.name}"

    @property
    def shape(self) -> tuple[Value, ...]:
        """The size of each dimension."""
        dims = (as_index(dim) for dim in range(self.ndim))
        return tuple(emit(f"memref.dim {self.name}, {d} : {self.type}", index) for d in dims)

    @property
    def size(self) -> Operand:
        """The number of elements."""
        return math.prod(self.shape)

    def at(self, position: Operand | Sequence[Operand]) -> str:
        """The MLIR text that addresses one element."""
        indices = position if isinstance(position, tuple | list) else (position,)
        if len(indices) != self.ndim:
            raise IndexError(f"{len(indices)} indices for the {self!r}")
        return f"{self.name}[{', '.join(f'{as_index(i)}' for i in indices)}]"

    def _view(self, key: tuple[Any, ...]) -> Array:
        offsets, sizes = [], []
        key += (slice(None),) * (self.ndim - len(key))
        for part, size in zip(key, self.shape, strict=True):
            if not isinstance(part, slice):
                offsets.append(f"{as_index(part)}")
                sizes.append("1")
                continue
            if part.step is not None:
                raise IndexError("a slice of an array takes no step")
            start = as_index(0 if part.start is None else part.start)
            stop = size if part.stop is None else minimum(as_index(part.stop), size)
            offsets.append(f"{start}")
            sizes.append(f"{maximum(stop - start, 0)}")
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

    def _check(self, key: Any) -> tuple[Any, ...]:
        parts = key if isinstance(key, tuple) else (key,)
        ends = [e for p in parts for e in ((p.start, p.stop) if isinstance(p, slice) else (p,))]
        if any(isinstance(end, int) and end < 0 for end in ends):
            raise IndexError("an array's indices cannot count from its end; use len(x) - i")
        if len(parts) > self.ndim:
            raise IndexError(f"{len(parts)} indices for the {self!r}")
        return parts

    def __getitem__(self, key: Any) -> Any:
        parts = self._check(key)
        if len(parts) < self.ndim or any(isinstance(part, slice) for part in parts):
            return self._view(parts)
        return self.read(parts, None)

    def __setitem__(self, key: Any, value: Operand) -> None:
        self.write(self._check(key), convert(value, self.dtype, None))

    def __iter__(self) -> Any:
        raise TypeError("cannot iterate over an array; loop over range(len(x))")

    def _spell_access(self, verb: str, length: int | None) -> tuple[str, str]:
        """The op that makes an unguarded access, and its types."""
        dialect = "vector" if length else "memref"
        value = f", {spell(self.stored, length)}" if length or not self.is_shared else ""
        return f"{dialect if self.is_shared else 'gmem'}.{verb}", self.type + value

    def read(self, position: Any, length: int | None) -> Value:
        """Loads an element, or `length` consecutive ones."""
        op, types = self._spell_access("load", length)
        return emit(f"{op} {self.at(position)} : {types}", self.stored, length).to(self.dtype)

    def write(self, position: Any, value: Value) -> None:
        """Stores an element, or consecutive ones."""
        op, types = self._spell_access("store", value.length)
        current().written.add(self.owner)
        current().emit(f"{op} {value.to(self.stored)}, {self.at(position)} : {types}")


def _cast(source: str, source_type: str, array: Array) -> Array:
    (array.name,) = current().emit(f"memref.cast {source} : {source_type} to {array.type}", 1)
    return array


def shared(shape: int | Sequence[int], dtype: Any) -> Array:
    """A new array in the block's shared memory. Its shape is a constant."""
    sizes = [range(n).stop for n in (shape if isinstance(shape, Sequence) else [shape])]
    array = Array("", dtypes.find(dtype), len(sizes), True, "shared", is_shared=True)
    builder = current()
    name = f"@gmem_shared_{len(builder.globals)}"
    static = f"memref<{''.join(f'{n}x' for n in sizes)}{array.stored.mlir}, {_SHARED}>"
    builder.globals.append(
        f'memref.global "private" {name} : {static} = uninitialized {{alignment = 16}}'
    )
    return _cast(builder.emit(f"memref.get_global {name} : {static}", 1)[0], static, array)


def dynamic_shared(length: Operand, dtype: Any, offset: Operand = 0) -> Array:
    """An array that starts `offset` bytes into the shared memory given at the launch."""
    array = Array("", dtypes.find(dtype), 1, True, "shared", is_shared=True)
    raw, typed = f"memref<?xi8, {_SHARED}>", f"memref<?x{array.stored.mlir}, {_SHARED}>"
    (whole,) = current().emit(f"gpu.dynamic_shared_memory : {raw}", 1)
    place = f"[{as_index(offset)}][{as_index(length)}]"
    (part,) = current().emit(f"memref.view {whole}{place} : {raw} to {typed}", 1)
    return _cast(part, typed, array)


def view(
    address: Operand,
    shape: Operand | Sequence[Operand],
    dtype: Any,
    strides: Sequence[Operand] | None = None,
) -> Array:
    """An array at a raw address in global memory. Strides count elements."""
    sizes = list(shape) if isinstance(shape, Sequence) else [shape]
    steps = list(strides or [math.prod(sizes[i + 1 :]) for i in range(len(sizes))])
    is_unit = isinstance(steps[-1], int) and steps[-1] == 1
    array = Array("", dtypes.find(dtype), len(sizes), is_unit, "view")
    integer = as_index(address).to(dtypes.int64)
    (pointer,) = current().emit(f"llvm.inttoptr {integer:typed} to !llvm.ptr", 1)
    sized, stepped = (
        ", ".join(f"{as_index(n)}" for n in part) for part in (sizes, steps[: len(steps) - is_unit])
    )
    clause = f" strides [{stepped}]" if stepped else ""
    text = f"gmem.view {pointer}[{sized}]{clause} : !llvm.ptr to {array.type}"
    (array.name,) = current().emit(text, 1)
    return array
