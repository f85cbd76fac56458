"""Lets host memory take the path of a GPU's, with the emulator running the kernels."""

import ctypes
import struct
from unittest import mock

from gmem.runtime import library, tensors

ALL_MEMORY = struct.pack("2Q", 4096, 2**47)


def start():
    """From now on, every tensor of PyTorch's is on GPU 0."""
    api = library.load()
    load = api.gmemKernelLoad

    @ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.POINTER(ctypes.c_char))
    def launch(kernel, packed):
        return api.gmemEmulate(kernel, packed, ALL_MEMORY, 1, None)

    for owner, name, replacement in [
        (api, "gmemLaunch", launch),
        (api, "gmemKernelLoad", lambda *given: load(*given[:3], library.EMULATOR)),
        (library, "get_device_options", lambda *_: "chip=sm_90 format=emulator"),
        (tensors, "get_device", lambda _: 0),
        (tensors, "get_stream", lambda _: 0),
    ]:
        mock.patch.object(owner, name, replacement).start()
