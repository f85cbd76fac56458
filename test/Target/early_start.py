# A row kernel waits for the launch before it on every path to memory, or does not claim to.
# Only then does it let the next launch start.
# REQUIRES: package
# RUN: %python %s

import re

import numpy as np

import gmem
from gmem import library

WAIT, RELEASE = "griddepcontrol.wait", "griddepcontrol.launch_dependents"


@gmem.rows
def scale(x, weight):
    return x * weight / x.sum()


def check_paths(ptx):
    """Follows the branches from the kernel's start, up to a wait."""
    assert ptx.count(RELEASE) == ptx.count(WAIT)
    lines = ptx[ptx.index(".entry") :].splitlines()
    starts, seen = [0], set()
    while starts:
        for line in lines[starts.pop() :]:
            if WAIT in line:
                break
            assert RELEASE not in line
            assert not re.search(r"\.global|cp\.async|\bret;", line), line
            if target := re.search(r"(@\S+ )?bra\S* \s*(\S+);", line):
                if target[2] not in seen:
                    seen.add(target[2])
                    starts.append(lines.index(f"{target[2]}:"))
                if not target[1]:
                    break


for rows, length in [
    (99, 1),
    (99, 7),
    (99, 500),
    (1, 4096),
    (1, 100000),
    (99, 200000),
    (1, 400000),
]:
    source = scale.mlir(np.empty((rows, length), "f2"), np.empty(length, "f2"))
    new, old = (library.compile_kernel(source, f"format=ptx chip=sm_{sm}") for sm in (90, 89))
    assert new.can_start_early and not old.can_start_early and WAIT.encode() not in old.output
    check_paths(new.output.decode())

# ptxas may move a load through the read-only cache up past a wait.
KERNEL = """gpu.module @m {{
  gpu.func @k(%x: memref<f32>, %y: memref<f32>) kernel attributes {{{}}} {{
    %v = gmem.load %x[] {} : memref<f32>, f32
    gmem.store %v, %y[] : memref<f32>, f32
    gpu.return
  }}
}}"""
for mark, hint, expected in [
    ("gmem.starts_early", "", True),
    ("gmem.starts_early", "read_only", False),
    ("", "", False),
]:
    compiled = library.compile_kernel(KERNEL.format(mark, hint), "format=ptx chip=sm_90")
    assert compiled.can_start_early == (WAIT.encode() in compiled.output) == expected
