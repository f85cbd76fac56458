"""Reads the tensor in a DLPack capsule."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any, NamedTuple

from ..language import dtypes
from ..language.dtypes import DType

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
#: The stream that asks a producer not to order its work before the consumer's.
UNORDERED = -1
_READ_ONLY, _IS_COPIED = 1, 2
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


class Exported(NamedTuple):
    """An array's tensor, whether it may be written, and the capsule that keeps it alive."""

    tensor: Tensor
    writable: bool
    capsule: object


def export(array: Any, stream: int | None) -> Exported:
    """Has the producer make an array ready for `stream`, which is None on the CPU.

    The capsule is only borrowed, so its own destructor releases the tensor.
    """
    # These do not say that their arrays must never change, and take -1 for a stream's handle.
    is_frozen = type(array).__module__.partition(".")[0] in ("jax", "jaxlib", "tensorflow")
    if is_frozen and stream == UNORDERED:
        stream = None
    # The protocol calls the legacy default stream 1, and forbids 0.
    options = {} if stream is None else {"stream": stream or 1}
    try:
        capsule = array.__dlpack__(max_version=(1, 1), copy=False, **options)
    except TypeError:
        capsule = array.__dlpack__(**options)
    name = _get_name(capsule)
    address = _get_pointer(capsule, name)
    if name == b"dltensor":
        return Exported(Tensor.from_address(address), not is_frozen, capsule)
    managed = _Versioned.from_address(address)
    if managed.version[0] != 1:
        raise TypeError(f"DLPack {managed.version[0]} is not supported")
    # A store to a copy would be lost.
    writable = not (is_frozen or managed.flags & (_READ_ONLY | _IS_COPIED))
    return Exported(managed.tensor, writable, capsule)
