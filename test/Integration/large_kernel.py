# Kernels of over 1,000 and 10,000 blocks, for which LLVM runs fewer passes, are right too.
# RUN: %python %s

import re
import subprocess

import numpy as np

from harness import Program, get, random_bits, run_all

THREADS, ITEMS = 64, 4
TYPES = f"memref<?xi32>, vector<{ITEMS}xi32>"


def build(steps):
    """Each thread writes the running sums of a row, which has an offset and a length of its own."""
    body = get("start", "starts", "index") + get("length", "lengths", "index")
    body += f"%sum0 = arith.constant dense<0> : vector<{ITEMS}xi32>\n"
    for i in range(steps):
        body += f"""%at{i} = arith.addi %start, %c{ITEMS * i} : index
          %left{i} = arith.subi %length, %c{ITEMS * i} : index
          %v{i} = gmem.load %x[%at{i}] valid %left{i} : {TYPES}
          %sum{i + 1} = arith.addi %sum{i}, %v{i} : vector<{ITEMS}xi32>
          gmem.store %sum{i + 1}, %y[%at{i}] valid %left{i} : {TYPES}
          """

    rng, row = np.random.default_rng(0), steps * ITEMS
    x, y = random_bits(rng, "i32", 2, THREADS * (row + 1))
    starts, lengths = np.arange(THREADS) * (row + 1), rng.integers(0, row, THREADS)
    lengths[:4] = 0, 1, row - 1, row
    program = Program()
    places = {"starts": ("index", starts), "lengths": ("index", lengths)}
    out = program.launch(body, 1, THREADS, x=("i32", x), y=("i32", y), **places)
    for start, length in zip(starts, lengths, strict=True):
        sums = x[start : start + row].reshape(steps, ITEMS).cumsum(0, dtype=x.dtype)
        y[start : start + length] = sums.ravel()[:length]
    program.expect("sums", out["y"], y)
    return program


def count_blocks(program):
    text = subprocess.check_output(["gmem-opt", "--emit=llvm"], input=program.text(), text=True)
    return len(re.findall(r"^\S+: +; preds", text, re.M))


large, larger = build(steps=250), build(steps=900)
run_all([large, larger])
assert 1000 < count_blocks(large) <= 10000 < count_blocks(larger)
