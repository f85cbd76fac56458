"""Runs a kernel through the C API, on the emulator or a GPU, and compares its arrays."""

import contextlib
import ctypes
import functools
import struct

import numpy as np

from gmem import library

from .kernel import GUARD
from .scalars import BITS


@functools.cache
def _open_driver():
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert not driver.cuInit(0) and not driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    assert not driver.cuCtxSetCurrent(context)
    return driver


def _call(name, *arguments):
    status = getattr(_open_driver(), name)(*arguments)
    assert status == 0, f"{name} gave error {status}"


@contextlib.contextmanager
def _on_gpu(array):
    """The address of a copy on the GPU, which is copied back."""
    address, size = ctypes.c_uint64(), ctypes.c_size_t(array.nbytes)
    _call("cuMemAlloc_v2", ctypes.byref(address), size)
    _call("cuMemcpyHtoD_v2", address, ctypes.c_void_p(array.ctypes.data), size)
    yield address.value
    _call("cuMemcpyDtoH_v2", ctypes.c_void_p(array.ctypes.data), address, size)
    _call("cuMemFree_v2", address)


def run(kernel, text, device, options):
    """What each of the kernel's arrays holds afterwards, guards included."""
    api = library.load()
    image = library.compile_source(text, options)[0]
    arrays = [buffer.encode(buffer.initial) for buffer in kernel.buffers]
    with contextlib.ExitStack() as stack:
        handle = api.gmemKernelLoad(image, len(image), b"k", device) or library.raise_last_error()
        stack.callback(api.gmemKernelUnload, handle)
        words, regions = [], []
        for buffer, array in zip(kernel.buffers, arrays, strict=True):
            start = array.ctypes.data if device < 0 else stack.enter_context(_on_gpu(array))
            start += GUARD * array.itemsize
            words += [start, start, buffer.offset, *buffer.sizes, *buffer.strides]
            regions += [start, array.nbytes - 2 * GUARD * array.itemsize]
        shape = 1, 1, 1, kernel.threads, 1, 1
        launch = struct.pack(f"{9 + len(words)}q", *shape, 0, 0, len(words), *words)
        if device == library.EMULATOR:
            library.emulate(handle, launch, regions, reports=False)
        elif not api.gmemLaunch(handle, launch):
            library.raise_last_error()
    return arrays


def find_difference(kernel, arrays):
    """The first element that is not the model's. Any NaN is as good as another."""
    for buffer, actual in zip(kernel.buffers, arrays, strict=True):
        expected, bits = buffer.encode(buffer.data), f"u{actual.itemsize}"
        same = actual.view(bits) == expected.view(bits)
        if buffer.element not in BITS:
            same |= np.isnan(actual) & np.isnan(expected)
        for i in np.flatnonzero(~same)[:1]:
            return f"element {i - GUARD} of {buffer.name} is {actual[i]}, not {expected[i]}"
    return None
