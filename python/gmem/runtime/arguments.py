"""Turns the arguments of a launch into a kernel's parameters, without copying."""

from __future__ import annotations

import functools
import numbers
import struct
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ..language import dtypes
from ..language.dtypes import DType
from . import dlpack, library, tensors
from .constants import Held, freeze
from .library import EMULATOR
from .streams import Streams
from .views import View

_find_dtype = functools.cache(dtypes.find)
_DOUBLE, _BITS = struct.Struct("d"), struct.Struct("q")


class Arguments:
    """What one launch passes to a kernel."""

    __slots__ = (
        "borrowed",
        "device",
        "kinds",
        "parameters",
        "pinned",
        "read_only",
        "streams",
        "tensors",
    )

    def __init__(self) -> None:
        #: What the kernel's code depends on, for each argument.
        self.kinds: list[Any] = []
        #: Each array, and the 64 bits of each number, by position.
        self.parameters: dict[int, View | int] = {}
        #: The positions of the arrays that must not be written.
        self.read_only: tuple[int, ...] = ()
        self.device: int | None = None
        #: The GPU that can reach each pinned or managed host array, by position.
        self.pinned: dict[int, int] = {}
        self.streams = Streams()
        self.borrowed: list[object] = []
        #: PyTorch's tensors, by position.
        self.tensors: dict[int, Any] = {}

    def add_array(
        self,
        dtype: DType,
        device: int | None,
        address: int,
        shape: Sequence[int],
        strides: Sequence[int],
        writable: bool = True,
    ) -> None:
        """Adds an array, whose strides count elements."""
        view = View(address, tuple(shape), tuple(strides), dtype.itemsize)
        if device == EMULATOR and all(shape):
            owner = library.find_host_owner(*view.get_span())
            if owner != EMULATOR:
                device, self.pinned[len(self.kinds)] = None, owner
                self.streams.has_unnamed = True
        if device != self.device and device is not None:
            if self.device is not None:
                places = [
                    "the host" if d == EMULATOR else f"GPU {d}" for d in (device, self.device)
                ]
                raise ValueError("is on {}, but an earlier array is on {}".format(*places))
            self.device = device
        if address % dtype.itemsize:
            raise ValueError(f"is not aligned to its {dtype.itemsize}-byte elements")
        if not writable:
            self.read_only += (len(self.kinds),)
        self.parameters[len(self.kinds)] = view
        self.kinds.append(
            ("array", dtype, len(shape), not shape or strides[-1] == 1 or shape[-1] < 2)
        )

    def add_scalar(self, dtype: DType, word: int) -> None:
        """Adds a Python number."""
        self.parameters[len(self.kinds)] = word
        self.kinds.append(("scalar", dtype, True))

    def settle(self, prefers_emulator: bool) -> None:
        """Picks the device if no array has: pinned ones go wherever the others are."""
        if self.device is None and self.pinned:
            self.device = EMULATOR if prefers_emulator else next(iter(self.pinned.values()))

    def get_views(self) -> dict[int, View]:
        """Each array, by its position among the arguments."""
        return {i: view for i, view in self.parameters.items() if isinstance(view, View)}

    def get_index(self, position: int) -> int:
        """How many arrays and numbers come before an argument."""
        return list(self.parameters).index(position)

    def get_regions(self) -> list[int]:
        """The address and size of the memory that each array spans."""
        views = self.get_views().values()
        return [number for view in views if all(view.shape) for number in view.get_span()]


def exceeds_index32(shape: Sequence[int], strides: Sequence[int]) -> int:
    """The elements that an array spans if 32 bits cannot count them, and otherwise 0."""
    span = 1 + sum(max(n - 1, 0) * abs(stride) for n, stride in zip(shape, strides, strict=True))
    most = max((span, *shape))
    return most if most >= 2**31 else 0


def _get_strides(shape: Sequence[int], in_bytes: Sequence[int] | None, size: int) -> list[int]:
    if in_bytes is None:
        strides = [1] * len(shape)
        for dim in range(len(shape) - 1, 0, -1):
            strides[dim - 1] = strides[dim] * shape[dim]
        return strides
    if any(stride % size and n > 1 for stride, n in zip(in_bytes, shape, strict=True)):
        raise ValueError(f"has strides {tuple(in_bytes)} that are not whole {size}-byte elements")
    return [stride // size for stride in in_bytes]


def _add_torch(into: Arguments, tensor: Any) -> None:
    tensors.check_storage(tensor)
    device, into.tensors[len(into.kinds)] = tensors.get_device(tensor), tensor
    if device != EMULATOR:
        into.streams.add(tensors.get_stream(device))
    dtype = _find_dtype(tensor.dtype)
    into.add_array(dtype, device, tensor.data_ptr(), tensor.shape, tensor.stride())


def _add_cupy(into: Arguments, array: Any) -> None:
    dtype, device = _find_dtype(array.dtype), array.device.id
    into.streams.has_foreign = True
    into.streams.add(sys.modules["cupy"].cuda.get_current_stream(device).ptr)
    strides = _get_strides(array.shape, array.strides, dtype.itemsize)
    into.add_array(dtype, device, array.data.ptr, array.shape, strides)


def _add_interface(into: Arguments, array: Any, is_host: bool) -> None:
    interface = array.__array_interface__ if is_host else array.__cuda_array_interface__
    order, kind, size = interface["typestr"][0], interface["typestr"][1], interface["typestr"][2:]
    if order == ">" or interface.get("mask") is not None:
        raise ValueError("is big-endian or masked")
    prefix = {"i": "int", "u": "uint", "f": "float", "c": "complex"}.get(kind)
    name = (
        "bool"
        if kind == "b"
        else f"{prefix}{8 * int(size or 0)}"
        if prefix
        else interface["typestr"]
    )
    # The interface has no names for bfloat16 and the 8-bit floats.
    dtype = dtypes.find(getattr(getattr(array, "dtype", None), "name", name))
    if not isinstance(interface.get("data"), tuple):
        raise TypeError("gives a buffer and not an address; pass numpy.asarray() of it")
    (address, is_read_only), shape = interface["data"], interface["shape"]
    device: int | None = EMULATOR
    if not is_host:
        # An empty array has no address, and so may stand beside arrays of any GPU.
        device = library.get_pointer_device(address) if address else None
        into.streams.has_foreign = True
        if interface.get("stream") is None:
            into.streams.has_unnamed = True
        else:
            into.streams.add(interface["stream"])
    strides = _get_strides(shape, interface.get("strides"), dtype.itemsize)
    into.add_array(dtype, device, address, shape, strides, not is_read_only)


def _add_dlpack(into: Arguments, array: Any) -> None:
    kind, device = array.__dlpack_device__()
    route = None
    if kind in (dlpack.CPU, dlpack.CUDA_HOST):
        device = EMULATOR
    elif kind in (dlpack.CUDA, dlpack.CUDA_MANAGED):
        # For managed memory, DLPack's device number is always 0.
        if kind == dlpack.CUDA_MANAGED:
            peeked = dlpack.export(array, dlpack.UNORDERED)
            device = library.get_pointer_device(peeked.tensor.data) if peeked.tensor.data else 0
        into.streams.has_unnamed = True
        route = into.streams.find_route(device)
    else:
        raise ValueError(f"is on a DLPack device of type {int(kind)}, not on a GPU or the host")
    stream = None if not route else dlpack.UNORDERED if route.is_captured else route.stream
    tensor, writable, capsule = dlpack.export(array, stream)
    into.borrowed.append(capsule)
    shape = tensor.shape[: tensor.ndim]
    strides = tensor.strides[: tensor.ndim] if tensor.strides else _get_strides(shape, None, 1)
    into.add_array(
        tensor.find_dtype(), device, tensor.data + tensor.byte_offset, shape, strides, writable
    )


def _add_bool(into: Arguments, flag: Any) -> None:
    into.add_scalar(dtypes.bool_, int(flag))


def _add_integer(into: Arguments, number: Any) -> None:
    if not -(2**63) <= number < 2**64:
        raise ValueError("does not fit in 64 bits")
    into.add_scalar(dtypes.index if number < 2**63 else dtypes.uint64, int(number))


def _add_float(into: Arguments, number: Any) -> None:
    into.add_scalar(dtypes.float64, *_BITS.unpack(_DOUBLE.pack(number)))


def _add_numpy_scalar(into: Arguments, number: Any) -> None:
    dtype = _find_dtype(number.dtype)
    if dtype.kind == "f":
        _add_float(into, float(number))
    else:
        _add_integer(into, int(number))
    into.kinds[-1] = ("scalar", dtype, False)


def add_constant(into: Arguments, value: Any) -> None:
    """Adds an argument that the kernel is specialized for."""
    try:
        hash(value)
    except TypeError:
        raise TypeError(
            f"is a {type(value).__name__}, not an array, a number or a constant"
            if not hasattr(value, "__array__")
            else "is an array, but a constant must be hashable; pass a tuple"
        ) from None
    into.kinds.append(("constant", freeze(value), Held(value)))


Adder = Callable[[Arguments, Any], None]


def _find_adder(kind: type) -> Adder:
    bases = {f"{base.__module__.split('.')[0]}.{base.__name__}" for base in kind.__mro__}
    tests: list[tuple[bool, Adder]] = [
        ("torch.Tensor" in bases, _add_torch),
        ("cupy.ndarray" in bases, _add_cupy),
        (dtypes.is_numpy_number(kind), _add_numpy_scalar),
        (kind is bool, _add_bool),
        (issubclass(kind, numbers.Integral), _add_integer),
        (issubclass(kind, numbers.Real), _add_float),
        (issubclass(kind, type | tuple | str | DType | None), add_constant),
        ("numpy.ndarray" in bases, functools.partial(_add_interface, is_host=True)),
    ]
    for matches, adder in tests:
        if matches:
            return adder
    return _add_other


def _add_other(into: Arguments, value: Any) -> None:
    if hasattr(value, "__dlpack__"):
        _add_dlpack(into, value)
    elif hasattr(value, "__cuda_array_interface__"):
        _add_interface(into, value, is_host=False)
    elif hasattr(value, "__array_interface__"):
        _add_interface(into, value, is_host=True)
    else:
        add_constant(into, value)


class _Adders(dict[type, Adder]):
    def __missing__(self, kind: type) -> Adder:
        return self.setdefault(kind, _find_adder(kind))


#: What adds an argument of each type. Anything but an array or a number is a constant.
ADDERS = _Adders()
