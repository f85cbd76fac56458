"""Repeats a launch on PyTorch tensors with as little work as can be.

It decides nothing: the general path checks and compiles each new kind of launch,
and this remembers the outcome under a key that is quick to make.
"""

from __future__ import annotations

import struct
import sys
from collections.abc import Sequence
from typing import Any, Protocol

from . import library, tensors
from .arguments import Arguments, exceeds_index32
from .constants import EXACT
from .dependencies import Dependencies

#: What a grid of each rank lacks.
_ONES = {1: (1, 1), 2: (1,), 3: ()}


class Loaded(Protocol):
    """A compiled kernel, which stays loaded as long as this is kept."""

    handle: int
    dependencies: Dependencies
    #: The positions of the arguments that it stores to.
    written: set[int]


class Shortcut:
    """The launches of one-dimensional blocks that a kernel has had."""

    def __init__(self, is_constant: Sequence[bool], index32: bool) -> None:
        self._is_constant, self._index32 = is_constant, index32
        self._tensors: tuple[type, ...] = ()
        self._known: dict[tuple[Any, ...], tuple[Any, ...]] = {}

    def _describe(self, threads: Any, args: Sequence[Any]) -> tuple[tuple[Any, ...], list[Any]]:
        """A launch's key and its parameters. Raises `KeyError` if it must have no key."""
        key = [threads]
        words: list[Any] = []
        for value, is_constant in zip(args, self._is_constant):  # noqa: B905 (it is slower)
            kind = type(value)
            if kind in self._tensors:
                address, strides = value.data_ptr(), value.stride()
                layout = len(strides) if strides and strides[-1] == 1 else ~len(strides)
                key += (value.dtype, value.get_device(), value.is_neg(), address & 7, layout)
                # The general path refuses freed memory, and warns of a gradient.
                if not address or (value.requires_grad and tensors.needs_gradient([value])):
                    raise KeyError
                words += (address, address, 0, *value.shape, *strides)
                if self._index32:
                    key.append(exceeds_index32(value.shape, strides))
            elif not is_constant and (kind is int or kind is float or kind is bool):
                key.append(kind)
                words.append(value)
            else:
                key += (
                    (kind, value, *map(type, value)) if isinstance(value, tuple) else (kind, value)
                )
        return tuple(key), words

    def launch(self, shape: Any, args: Sequence[Any]) -> bool:
        """Launches if this kind of launch is known, and says whether it was."""
        if not self._known:
            return False
        try:
            blocks, threads = shape
            key, words = self._describe(threads, args)
            run, loaded, pack, get_stream, device = self._known[key]
            x, y, z = blocks + _ONES[len(blocks)] if type(blocks) is tuple else (blocks, 1, 1)
            if not (x and y and z and loaded.dependencies.are_current()):
                return False
            launch = pack(x, y, z, threads, 1, 1, 0, get_stream(device), len(words), *words)
        except (KeyError, TypeError, ValueError, RuntimeError, struct.error):
            return False
        for position in loaded.written:
            tensors.note_written(args[position])
        return bool(run(loaded.handle, launch)) or library.raise_last_error()

    def remember(self, shape: Any, args: Sequence[Any], given: Arguments, loaded: Loaded) -> None:
        """Notes a launch that the general path has made, if its key says all about it."""
        torch = sys.modules.get("torch")
        if not torch or type(shape[1]) is not int:
            return
        codes, self._tensors = "", (torch.Tensor, torch.nn.Parameter)
        for value, kind in zip(args, given.kinds, strict=True):
            if kind[0] == "array" and type(value) in self._tensors and kind[2]:
                if kind[3] != (value.stride(-1) == 1):
                    return
                codes += "q" * (3 + 2 * kind[2])
            elif kind[0] == "scalar" and type(value) in (int, float, bool) and kind[1].kind != "u":
                codes += "d" if type(value) is float else "q"
            elif kind[0] != "constant" or not EXACT.issuperset(
                map(type, value if isinstance(value, tuple) else [value])
            ):
                return
        try:
            key = self._describe(shape[1], args)[0]
        except KeyError:
            return
        self._known[key] = (
            library.load().gmemLaunch,
            loaded,
            struct.Struct(f"9q{codes}").pack,
            torch._C._cuda_getCurrentRawStream,
            given.device,
        )
