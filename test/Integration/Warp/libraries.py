# Tiles, reductions, scans and shuffles give the same bits as CUB and CUDA's own.
# REQUIRES: cuda, nvcc
# RUN: nvcc -std=c++17 -arch=native %S/Inputs/libraries.cu -o %t
# RUN: %python %s %t

import subprocess
import sys

import numpy as np

from harness import Program, get, put, run_all

x = np.random.default_rng(0).integers(-(2**24), 2**24, 224, "i4")
theirs = np.frombuffer(subprocess.check_output(sys.argv[1], input=x.tobytes()), "i4").reshape(3, -1)
program = Program()
for width, expected in zip((4, 16, 32), theirs, strict=True):
    rest = f"{{width = {width}}}"
    types = f"{rest} : memref<?xi32>, vector<7xi32>"
    for i, (load, store) in enumerate((("blocked", "striped"), ("striped", "blocked"))):
        body = f"""%group = arith.divui %t, %c{width} : index
          %at = arith.muli %group, %c{7 * width} : index
          %fill = arith.constant dense<-1> : vector<7xi32>
          %v = warp.load {load} %x[%at] valid %c{7 * width - 5} else %fill {types}
          %to = arith.addi %at, %c224 : index
          warp.store {store} %v, %y[%to] valid %c{7 * width - 9} {types}\n"""
        out = program.launch(
            body + put("v", "y", "i32", 7), 1, 32, x=("i32", x), y=("i32", np.zeros(448, "i4"))
        )
        program.expect(f"{load} at width {width}", out["y"], expected[448 * i : 448 * (i + 1)])
    body = (
        get("v", "x", "i32")
        + f"""%sum = warp.reduce add %v valid %c{width - 1} {rest} : i32
      %with, %unused = warp.scan inclusive add %v {rest} : i32
      %before, %total = warp.scan exclusive add %v {rest} : i32
      %n = arith.andi %v, %i63 : i32\n"""
    )
    for mode in ("idx", "up", "down", "xor"):
        body += f"%{mode}, %ok_{mode} = warp.shuffle {mode} %v, %n mask %i-1 {rest} : i32\n"
    body += "%r = vector.from_elements %sum, %with, %before, %total, %idx, %up, %down, %xor : vector<8xi32>\n"
    out = program.launch(
        body + put("r", "y", "i32", 8), 1, 32, x=("i32", x), y=("i32", np.zeros(256, "i4"))
    )
    program.expect(f"collectives at width {width}", out["y"], expected[896:])
run_all([program])
