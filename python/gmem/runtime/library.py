"""Calls the C API of libgmem.so."""

from __future__ import annotations

import ctypes
import functools
import os
import struct
import sys
import warnings
from collections.abc import Sequence
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from ..errors import CompileError, LaunchError

PATH = os.path.join(os.path.dirname(os.path.dirname(__file__)), "libgmem.so")
#: The device of arrays in host memory.
EMULATOR = -1
_FAILED, _RUNNING = -1, 0


@dataclass(frozen=True)
class Resources:
    """What a kernel takes of a multiprocessor."""

    registers: int
    shared_bytes: int
    spill_store_bytes: int
    spill_load_bytes: int


class RowLaunch(NamedTuple):
    """The fields of `#warp.row_launch`."""

    threads: int
    cluster: int
    rows: int
    span: int
    parts: int
    launches: int
    workspace: int
    shared: int


class Compiled(NamedTuple):
    """The output of the pipeline, and what is known of its first kernel."""

    output: bytes
    resources: Resources
    row_launch: RowLaunch
    row_mapping: str
    can_start_early: bool


class _Resources(ctypes.Structure):
    _fields_ = (("figures", c_uint * 4),)


class _RowLaunch(ctypes.Structure):
    _fields_ = (("figures", c_uint * len(RowLaunch._fields)),)


class _RowBounds(ctypes.Structure):
    _fields_ = (("limits", c_int64 * 3), ("wants_workspace", c_bool))


_FUNCTIONS = {
    "GetVersion": (c_char_p,),
    "FindPtxas": (c_char_p,),
    "Compile": (c_void_p, c_char_p, c_size_t, c_char_p, c_char_p),
    "ResultDestroy": (None, c_void_p),
    "ResultSucceeded": (c_bool, c_void_p),
    "ResultGetDiagnostics": (c_char_p, c_void_p),
    "ResultGetOutput": (c_void_p, c_void_p, POINTER(c_size_t)),
    "KernelGetResources": (_Resources, c_void_p, c_size_t),
    "KernelGetRowLaunch": (_RowLaunch, c_void_p, c_size_t),
    "KernelGetRowMapping": (c_char_p, c_void_p, c_size_t),
    "KernelCanStartEarly": (c_bool, c_void_p, c_size_t),
    "GetRowBounds": (_RowBounds, c_int64, c_int64),
    "GetLastError": (c_char_p,),
    "GetDeviceChip": (c_char_p, c_int),
    "GetDeviceOptions": (c_char_p, c_int, c_char_p),
    "GetPointerDevice": (c_int, c_uint64),
    "GetHostPointerDevice": (c_int, c_uint64),
    "IsCapturing": (c_bool, c_int, c_uint64),
    "OrderStreams": (c_bool, c_int, c_uint64, c_uint64),
    "WaitForStream": (c_bool, c_int, c_uint64),
    "Allocate": (c_uint64, c_int, c_size_t),
    "Free": (None, c_int, c_uint64),
    "Copy": (c_bool, c_int, c_uint64, c_uint64, c_uint64, c_size_t),
    "EventRecord": (c_void_p, c_int, c_uint64),
    "EventGetSeconds": (ctypes.c_double, c_int, c_void_p, c_void_p),
    "EventDestroy": (None, c_int, c_void_p),
    "KernelLoad": (c_void_p, c_char_p, c_size_t, c_char_p, c_int),
    "KernelStartEarly": (None, c_void_p),
    "KernelUnload": (None, c_void_p),
    "Launch": (c_bool, c_void_p, c_char_p),
    "Emulate": (c_bool, c_void_p, c_char_p, c_char_p, c_size_t, POINTER(c_char_p)),
    "EmulationStart": (c_void_p, c_void_p, c_char_p, c_char_p, c_size_t, c_bool),
    "EmulationAdvance": (c_int, c_void_p),
    "EmulationGetReport": (c_char_p, c_void_p),
    "EmulationDestroy": (None, c_void_p),
}


@functools.cache
def load() -> ctypes.CDLL:
    """The library. It exports only its own functions."""
    # The emulator's code calls into the libraries that it depends on.
    library = ctypes.CDLL(PATH, ctypes.RTLD_GLOBAL)
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(library, f"gmem{name}")
        function.restype, function.argtypes = result, arguments
    return library


def raise_last_error() -> NoReturn:
    """Raises the error of the call that has just failed."""
    raise LaunchError(load().gmemGetLastError().decode(errors="replace"))


def compile_source(source: str, options: str) -> tuple[bytes, Resources]:
    """The output of the pipeline, and the resources of its first kernel."""
    return compile_kernel(source, options)[:2]


def compile_kernel(source: str, options: str) -> Compiled:
    """Runs the pipeline on MLIR text."""
    library, text = load(), source.encode()
    result = library.gmemCompile(text, len(text), b"<generated>", options.encode())
    try:
        diagnostics = library.gmemResultGetDiagnostics(result).decode(errors="replace")
        if not library.gmemResultSucceeded(result):
            raise CompileError(diagnostics)
        if diagnostics:
            warnings.warn(diagnostics.rstrip(), stacklevel=2)
        size = c_size_t()
        start = library.gmemResultGetOutput(result, ctypes.byref(size))
        return Compiled(
            ctypes.string_at(start, size.value),
            Resources(*library.gmemKernelGetResources(result, 0).figures),
            RowLaunch(*library.gmemKernelGetRowLaunch(result, 0).figures),
            (library.gmemKernelGetRowMapping(result, 0) or b"").decode(),
            library.gmemKernelCanStartEarly(result, 0),
        )
    finally:
        library.gmemResultDestroy(result)


@functools.cache
def get_chip(device: int) -> str:
    """The chip of a GPU, as in "sm_90"."""
    chip: bytes = load().gmemGetDeviceChip(device) or raise_last_error()
    return chip.decode()


def get_device_options(device: int, chip: str | None) -> str:
    """The chip and the format whose code runs on a GPU with the driver that it has."""
    options: bytes = (
        load().gmemGetDeviceOptions(device, chip.encode() if chip else None) or raise_last_error()
    )
    return options.decode()


def emulate(kernel: int, launch: bytes, regions: Sequence[int], reports: bool) -> str:
    """Runs a launch on the emulator, and returns its report if one is wanted."""
    library, packed = load(), struct.pack(f"{len(regions)}Q", *regions)
    run = library.gmemEmulationStart(kernel, launch, packed, len(regions) // 2, reports)
    if not run:
        raise_last_error()
    try:
        # Between two steps Python handles signals, and so raises KeyboardInterrupt.
        while (progress := library.gmemEmulationAdvance(run)) == _RUNNING:
            pass
        if progress == _FAILED:
            raise_last_error()
        report: bytes = library.gmemEmulationGetReport(run)
        return report.decode()
    finally:
        library.gmemEmulationDestroy(run)


def get_pointer_device(address: int) -> int:
    """The GPU whose memory holds an address."""
    device: int = load().gmemGetPointerDevice(address)
    return device if device >= 0 else raise_last_error()


def find_host_owner(address: int, size: int) -> int:
    """The GPU that has pinned or manages a range of host memory, or else `EMULATOR`."""
    find = load().gmemGetHostPointerDevice
    device: int = find(address)
    return device if device >= 0 and find(address + size - 1) >= 0 else EMULATOR


def _run_tool(name: str) -> NoReturn:
    os.execv(os.path.join(os.path.dirname(PATH), "bin", name), [name, *sys.argv[1:]])


def run_opt() -> NoReturn:
    """The `gmem-opt` command."""
    _run_tool("gmem-opt")


def run_runner() -> NoReturn:
    """The `gmem-runner` command."""
    _run_tool("gmem-runner")
