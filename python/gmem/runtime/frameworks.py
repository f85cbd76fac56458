"""Allocates an array beside another, by that one's own framework."""

from __future__ import annotations

import importlib
import operator
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ..language.dtypes import DType


class Framework(NamedTuple):
    """What makes an array with any contents, on the device of a given one."""

    allocate: Callable[[Any, tuple[int, ...], DType], Any]
    #: What gives a contiguous copy of an array.
    copy: Callable[[Any], Any] | None = None
    #: Whether its own later work waits for a launch on its stream.
    knows_streams: bool = True


def _get_numpy_dtype(dtype: DType) -> Any:
    is_standard = not dtype.name.startswith(("bfloat", "float8"))
    return dtype.name if is_standard else getattr(importlib.import_module("ml_dtypes"), dtype.name)


def _allocate_numpy(_: Any, shape: tuple[int, ...], dtype: DType) -> Any:
    return sys.modules["numpy"].empty(shape, _get_numpy_dtype(dtype))


def _allocate_torch(like: Any, shape: tuple[int, ...], dtype: DType) -> Any:
    return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype.name))


def plan_torch_allocation(tensor: Any, inputs: dict[int, Any]) -> tuple[int, Callable[[Any], Any]]:
    """The quickest way to make another such tensor: one of `inputs`, and what to call on it."""
    for index, like in inputs.items():
        if like.dtype is tensor.dtype and like.shape == tensor.shape and like.is_contiguous():
            return index, sys.modules["torch"].empty_like
    make = operator.methodcaller("new_empty", tuple(tensor.shape), dtype=tensor.dtype)
    return next(iter(inputs)), make


def _allocate_pinned(like: Any, shape: tuple[int, ...], dtype: DType) -> Any:
    return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype.name), pin_memory=True)


def _allocate_cupy(like: Any, shape: tuple[int, ...], dtype: DType) -> Any:
    with like.device:
        return sys.modules["cupy"].empty(shape, _get_numpy_dtype(dtype))


def _allocate_standard(like: Any, shape: tuple[int, ...], dtype: DType) -> Any:
    space = like.__array_namespace__()
    return space.empty(shape, dtype=getattr(space, dtype.name), device=like.device)


def _copy_torch(tensor: Any) -> Any:
    return tensor.clone(memory_format=sys.modules["torch"].contiguous_format)


_KNOWN = {
    "numpy.ndarray": Framework(_allocate_numpy, operator.methodcaller("copy")),
    "torch.Tensor": Framework(_allocate_torch, _copy_torch),
    "cupy.ndarray": Framework(_allocate_cupy, operator.methodcaller("copy")),
}


def find_framework(array: object, is_pinned: bool = False) -> Framework | None:
    """That of an array, if it is known or follows the array API standard.

    If the array is pinned, so must its neighbours be, which only PyTorch offers.
    """
    if is_pinned:
        is_torch = find_framework(array) is _KNOWN["torch.Tensor"]
        return Framework(_allocate_pinned) if is_torch else None
    for base in type(array).__mro__:
        if known := _KNOWN.get(f"{base.__module__.partition('.')[0]}.{base.__name__}"):
            return known
    is_standard = hasattr(array, "__array_namespace__")
    return Framework(_allocate_standard, knows_streams=False) if is_standard else None
