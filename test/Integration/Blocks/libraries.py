# A block's tiles, exchanges, sums and scans of floats give the same bits as CUB's.
# REQUIRES: cuda, nvcc
# RUN: nvcc -std=c++17 -arch=native %S/Inputs/libraries.cu -o %t
# RUN: %python %s %t

import subprocess
import sys

import numpy as np

from harness import Program, get, run_all

x = np.random.default_rng(0).normal(size=256 * 7).astype("f4")
theirs = np.frombuffer(subprocess.check_output(sys.argv[1], input=x.tobytes()), "f4")
program = Program()
# CUB scans a block with a partial warp in another order, whatever algorithm is asked for.
for threads in (64, 96, 256):
    group, size = f"{{warp.group = #warp.group<threads = {threads}>}}", 7 * threads
    types = f"{group} : memref<?xf32>, vector<7xf32>"
    body = f"""%fill = arith.constant dense<-1.0> : vector<7xf32>
      %tile = warp.load blocked %x[%c0] valid %c{size - 5} else %fill {types}
      %striped = warp.exchange %tile to striped {group} : vector<7xf32>
      warp.store blocked %striped, %y[%c0] valid %c{size - 2} {types}
      {get("v", "x", "f32")}
      %sum = warp.reduce add %v valid %c{threads - 3} {group} : f32
      %with, %unused = warp.scan inclusive add %v {group} : f32
      %before, %total = warp.scan exclusive add %v {group} : f32
      %all = vector.from_elements %sum, %with, %before, %total : vector<4xf32>
      warp.store blocked %all, %y[%c{size}] {group} : memref<?xf32>, vector<4xf32>"""
    expected, theirs = np.split(theirs, [11 * threads])
    out = program.launch(body, 1, threads, True, x=("f32", x), y=("f32", np.zeros_like(expected)))
    program.expect(f"a block of {threads}", out["y"], expected)
run_all([program])
