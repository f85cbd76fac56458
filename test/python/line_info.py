# Under a profiler, a kernel's PTX gives the Python file and line of each access.
# REQUIRES: package
# RUN: %python %s

import inspect
import os
import re
from unittest import mock

import numpy as np

import gmem

PROFILED = {"NV_COMPUTE_PROFILER_PERFWORKS_DIR": "nsight"}


def read(x):
    return x[0]


def copy(x, y):
    v = read(x)
    y[0] = v


def grow(x):
    return gmem.exp(x)


def find_lines(decorator, function, arguments, instruction, **environment):
    """The source of each line that has such an instruction."""
    with mock.patch.dict(os.environ, environment):
        made = decorator(function)
    ptx, place, places = made.ptx(*arguments), None, set()
    assert f".entry {function.__name__}(" in ptx and made.resources(*arguments).registers
    files = dict(re.findall(r'\.file\s+(\d+) "(.*?)"', ptx))
    for line in ptx.splitlines():
        if found := re.match(r"\s*\.loc\s+(\d+) (\d+)", line):
            place = files[found[1]], int(found[2])
        if instruction in line and place:
            places.add(place)
    assert {file for file, _ in places} <= {os.path.abspath(__file__)}, places
    source = inspect.getsourcelines(inspect.getmodule(function))[0]
    return {source[number - 1].strip() for _, number in places}


x = np.zeros(4, np.float32)
assert find_lines(gmem.jit, copy, (x, x), "ld.global", **PROFILED) == {"return x[0]"}
assert find_lines(gmem.jit, copy, (x, x), "st.global", GMEM_LINE_INFO="1") == {"y[0] = v"}
assert find_lines(gmem.rows, grow, (x,), "ex2.", **PROFILED) == {"return gmem.exp(x)"}
assert not find_lines(gmem.jit, copy, (x, x), "st.global")
assert not find_lines(gmem.jit, copy, (x, x), "st.global", GMEM_LINE_INFO="0", **PROFILED)
