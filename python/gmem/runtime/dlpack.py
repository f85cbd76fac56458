"""Reads the tensor in a DLPack capsule."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

from ..language import dtypes
from ..language.dtypes import DType

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
_READ_ONLY = 1
_PREFIXES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_NAMES = {6: "bool", 10: "float8_e4m3fn", 12: "float8_e5m2"}


class Tensor(ctypes.Structure):
    """A `DLTensor`."""

    _fields_ = (
        ("data", c_uint64),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )

    def find_dtype(self) -> DType:
        """The type of its elements."""
        name = (
            _NAMES.get(self.code) or f"{_PREFIXES.get(self.code, f'code{self.code}_')}{self.bits}"
        )
        return dtypes.find(name if self.lanes == 1 else f"{name}x{self.lanes}")


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


_get_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_get_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def export(array: Any, stream: int | None) -> tuple[Tensor, bool, object]:
    """An array's tensor, whether it may be written, and the capsule that keeps it alive.

    The capsule is only borrowed, so its own destructor releases the tensor. The
    producer makes the array ready for `stream`, which is None on the CPU.
    """
    # The protocol calls the legacy default stream 1, and forbids 0.
    options = {} if stream is None else {"stream": stream or 1}
    try:
        capsule = array.__dlpack__(max_version=(1, 1), copy=False, **options)
    except TypeError:
        capsule = array.__dlpack__(**options)
    name = _get_name(capsule)
    address = _get_pointer(capsule, name)
    if name == b"dltensor":
        return Tensor.from_address(address), True, capsule
    managed = _Versioned.from_address(address)
    if managed.version[0] != 1:
        raise TypeError(f"DLPack {managed.version[0]} is not supported")
    return managed.tensor, not managed.flags & _READ_ONLY, capsule
