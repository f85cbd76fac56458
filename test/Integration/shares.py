# Random kernels whose threads divide a tile evenly. Those that treat all positions alike get whole
# shares, and those whose result shows the division keep it.
# RUN: %python %s
#
# `shares.py COUNT FIRST` runs the seeds from FIRST.

import subprocess
import sys

import numpy as np

from harness import FULL, Program, random_bits, run_all

#: What each kernel stores, from `x`, the tile's first position `base`, and `j` within a share.
FREE = {"plain": lambda x, at, j, base: 3 * x[:, at]}
BOUND = {
    "place in the share": lambda x, at, j, base: 3 * x[:, at] + j.astype(x.dtype),
    "first of the share": lambda x, at, j, base: 3 * x[:, at - j],
    "start of the tile": lambda x, at, j, base: 3 * x[:, base + j],
}


def spell_loops(kind, element, piece, tile):
    source = {
        "first of the share": f"%from[%i, %c0] : {piece}",
        "start of the tile": f"%x_tile[%i, %j] : {tile}",
    }.get(kind, f"%from[%i, %j] : {piece}")
    extra = "%j" if kind == "place in the share" else "%c0"
    return f"""scf.for %i = %c0 to %c2 step %c1 {{ scf.for %j = %c0 to %count step %c1 {{
        %v = memref.load {source}
        %three = arith.constant 3 : {element}
        %product = arith.muli %v, %three : {element}
        %extra = arith.index_cast {extra} : index to {element}
        %r = arith.addi %product, %extra : {element}
        memref.store %r, %to[%i, %j] : {piece}
      }} }}"""


def spell_vectors(kind, element, piece, tile, items):
    vector = f"vector<2x{items}x{element}>"
    read = f"%from[%c0, %c0], %pad, %mask : {piece}"
    if kind == "start of the tile":
        read = f"%x_tile[%c0, %c0], %pad : {tile}"
    elif kind == "first of the share":
        spread = "permutation_map = affine_map<(i, j) -> (i, 0)>, in_bounds = [true, true]"
        read = f"%from[%c0, %c0], %pad, %rows {{{spread}}} : {piece}"
    extra = [[*range(items)]] * 2 if kind == "place in the share" else 0
    return f"""%pad = arith.constant 0 : {element}
      %mask = vector.create_mask %c2, %count : vector<2x{items}xi1>
      %some = arith.muli {"%count" if kind == "first of the share" else "%c1"}, %c2 : index
      %rows = vector.create_mask %some : vector<2xi1>
      %v = vector.transfer_read {read}, {vector}
      %three = arith.constant dense<3> : {vector}
      %product = arith.muli %v, %three : {vector}
      %extra = arith.constant dense<{extra}> : {vector}
      %r = arith.addi %product, %extra : {vector}
      vector.transfer_write %r, %to[%c0, %c0], %mask : {vector}, {piece}"""


def add(program, seed):
    """Returns whether the kernel should be rounded."""
    rng = np.random.default_rng(seed)
    element, kind = rng.choice(["i8", "i16", "i32"]), rng.choice([*FREE, *FREE, *FREE, *BOUND])
    threads, items = int(rng.choice([5, 32, 48, 64])), int(rng.choice([2, 3, 4, 8, 16]))
    span = threads * items
    length = int(rng.integers(1, 3 * span))
    whole = f"memref<2x{length}x{element}>"
    tile = piece = f"memref<2x?x{element}, strided<[{length}, 1], offset: ?>>"
    each = f"(n ceildiv {threads})"
    body = f"""%base = affine.apply affine_map<()[b] -> (b * {span})>()[%b]
      %n = affine.min affine_map<()[b] -> ({length} - b * {span}, {span})>()[%b]
      %x_tile = memref.subview %x[0, %base] [2, %n] [1, 1] : {whole} to {tile}
      %y_tile = memref.subview %y[0, %base] [2, %n] [1, 1] : {whole} to {tile}
      %offset = affine.apply affine_map<()[n, t] -> (t * {each})>()[%n, %tx]
      %left = affine.min affine_map<()[n, t] -> (n - t * {each}, {each})>()[%n, %tx]
      %count = affine.max affine_map<()[left] -> (0, left)>()[%left]
      %from = memref.subview %x_tile[0, %offset] [2, %count] [1, 1] : {tile} to {piece}
      %to = memref.subview %y_tile[0, %offset] [2, %count] [1, 1] : {tile} to {piece}\n"""
    if rng.random() < 0.5:
        body += spell_loops(kind, element, piece, tile)
    else:
        body += spell_vectors(kind, element, piece, tile, items)
    x, y = random_bits(rng, element, 2, 2, length)
    arrays = {"x": (element, x, True), "y": (element, y, True)}
    out = program.launch(f"{body}\ngpu.barrier", -(-length // span), threads, True, **arrays)

    at = np.arange(length)
    base = at // span * span
    j = (at - base) % -(-np.minimum(length - base, span) // threads)
    program.expect(f"seed {seed}", out["y"], (FREE | BOUND)[kind](x, at, j, base))
    return kind in FREE


def build(seeds):
    program = Program(flags=["--raise"])
    wanted = [add(program, seed) for seed in seeds]
    command = ["gmem-opt", "--gmem-round-shares"]
    text = subprocess.check_output(command, input=program.text(), text=True)
    kernels = text.split("llvm.func")[0].split("gpu.func")[1:]
    assert ["scf.if" in kernel for kernel in kernels] == wanted, seeds
    return program


count, first = map(int, sys.argv[1:] or (1000 if FULL else 60, 0))
run_all(build(range(i, i + 10)) for i in range(first, first + count, 10))
