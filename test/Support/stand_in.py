"""Builds a stand-in for the CUDA driver, and arrays that claim to be on its GPU."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def build(folder):
    """Makes `libcuda.so.1` in a folder. Each function that its source lacks just succeeds."""
    source, library = ROOT / "test/Runtime/Inputs/driver.c", Path(folder, "libcuda.so.1")
    header = (ROOT / "include/gmem/Runtime/CUDA/Driver.h").read_text()
    # As a driver before CUDA 12.4, it lacks cuFuncGetParamInfo.
    names = {f"cu{name}{suffix}" for name, suffix in re.findall(r'X\((\w+), "(\w*)"', header)}
    names -= {"cuFuncGetParamInfo", *re.findall(r"cu[A-Z]\w+", source.read_text())}
    options = [f"-Wl,--defsym={name}=succeed" for name in names] + [f"-Wl,-soname,{library.name}"]
    subprocess.run(["cc", "-shared", "-fPIC", source, *options, "-o", library], check=True)
    return library


def load(folder):
    """Makes it the driver of this process. Returns what gives its notes since the last time."""
    os.environ |= {"DRIVER_VERSION": "13000", "DRIVER_CHIP": "90"}
    notes = (ctypes.c_char * 4096).in_dll(ctypes.CDLL(str(build(folder))), "driverNotes")

    def take_notes():
        text, notes.value = notes.value.decode(), b""
        return text.splitlines()

    return take_notes


class OnDevice:
    """A NumPy array behind the CUDA array interface."""

    def __init__(self, array, stream=None):
        self.kept = array
        self.__cuda_array_interface__ = {**array.__array_interface__, "stream": stream}
