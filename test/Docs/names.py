# Each piece of code in the MLIR and Python columns of docs/names.md is accepted by gmem.
# REQUIRES: build-tree
# RUN: %python %s %source/docs/names.md %t.py

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np

import gmem

page, script = map(Path, sys.argv[1:])

OPERANDS = """%x: memref<?xf32>, %i: index, %n: index, %p: i1, %v: vector<4xf32>,
    %f: vector<4xf32>, %s: f32, %d: i32, %o: vector<4xi32>"""
#: The types that the page leaves out, by the op's name within its dialect.
TYPES = {
    "load|store|prefetch|atomic": ": memref<?xf32>, vector<4xf32>",
    "gather|scatter": ": memref<?xf32>, vector<4xi32>, vector<4xf32>",
    "compare_exchange": ": memref<?xf32>, f32",
    "exchange": ": vector<4xf32>",
    "shuffle|reduce|scan": ": f32",
    "all_reduce": ": (f32) -> f32",
}
KERNEL = """import gmem
from gmem import block, warp

@gmem.jit
def kernel(x, i, n, p, s, d, {parameter}):
    v = f = gmem.zeros(4, gmem.float32)
    o = gmem.arange(4, gmem.int32)
    {statement}
"""


def check_mlir(code):
    """What is wrong with an op, or with a function's argument."""
    argument, op = (f", {code}", "") if code.startswith("%") else ("", code)
    if op and " : " not in op:
        name = op.split()[0].partition(".")[2]
        op += "".join(f" {types}" for names, types in TYPES.items() if name in names.split("|"))
    function = f"gpu.func @k({OPERANDS}{argument}) kernel {{\n{op}\ngpu.return }}"
    result = subprocess.run(
        ["gmem-opt", "--mlir-print-op-generic"],
        input=f"gpu.module @m {{ {function} }}",
        text=True,
        capture_output=True,
    )
    if result.returncode:
        return result.stderr.splitlines()[0]
    # MLIR lets an op carry any attribute, but prints only the op's own between <{ and }>. The
    # dialect checks those that have its prefix.
    own = " ".join(re.findall(r"<\{.*\}>", result.stdout))
    for name in re.findall(r"[{ ](\w+) = ", op):
        if not re.search(rf"[{{ ]{name} = ", own):
            return f"the op has no attribute '{name}'"
    return None


def check_python(code):
    """What is wrong with an expression, or with a kernel's parameter."""
    parameter, statement = (code, "pass") if code.startswith("k: ") else ("k", code)
    script.write_text(KERNEL.format(parameter=parameter, statement=statement))
    try:
        kernel = runpy.run_path(str(script))["kernel"]
        kernel.mlir(np.zeros(8, np.float32), 0, 8, True, np.float32(1), np.int32(1), 4, threads=128)
    except (AttributeError, gmem.Error) as error:
        return str(error).splitlines()[0]
    return None


rows = []
for table in re.findall(r"\| MLIR \| Python \|\n.*\n((?:\|.*\n)+)", page.read_text()):
    rows += [line.split("|")[2:-1] for line in table.splitlines()]
assert rows, "no table has the columns MLIR and Python"

cases = {
    (code, check): None
    for row in rows
    for cell, check in zip(row, (check_mlir, check_python), strict=True)
    for code in re.findall(r"`(.*?)`", cell)
}
problems = [f"`{code}`: {problem}" for code, check in cases if (problem := check(code))]
sys.exit("\n".join(problems) or None)
