# Random kernels in which each thread adds the rows of a matrix to its own columns of an array. The
# thread at the ragged edge has a copy of the loop that keeps its guards.
# RUN: %python %s
#
# `edge_sums.py COUNT FIRST` runs the seeds from FIRST.

import subprocess
import sys

import numpy as np

from harness import FULL, Program, random_bits, run_all

PAD = 5


def spell_vectors(element, items, matrix, line):
    """The sum of all that it reads from `y` shows the padding too."""
    vector = f"vector<{items}x{element}>"
    return f"""%pad = arith.constant {PAD} : {element}
      %mask = vector.create_mask %count : vector<{items}xi1>
      %v = vector.transfer_read %x[%row, %first], %pad, %mask {{in_bounds = [true]}} : {matrix}, {vector}
      %old = vector.transfer_read %y[%first], %pad, %mask {{in_bounds = [true]}} : {line}, {vector}
      %new = arith.addi %old, %v : {vector}
      vector.transfer_write %new, %y[%first], %mask {{in_bounds = [true]}} : {vector}, {line}
      %more = vector.reduction <add>, %old, %seen : {vector} into {element}"""


def spell_scalars(element, items, matrix, line, has_branches):
    update = f"""%at = arith.addi %first, %j : index
      %v = memref.load %x[%row, %at] : {matrix}
      %old = memref.load %y[%at] : {line}
      %new = arith.addi %old, %v : {element}
      memref.store %new, %y[%at] : {line}"""
    text = f"scf.for %j = %c0 to %count step %c1 {{ {update} }}"
    if has_branches:
        text = "".join(
            f"""%inside{j} = arith.cmpi slt, %c{j}, %count : index
              scf.if %inside{j} {{ {update.replace("%j", f"%c{j}")} }}\n"""
            for j in range(items)
        )
    return f"{text} %more = arith.addi %seen, %seen : {element}"


def add(program, seed):
    rng = np.random.default_rng(seed)
    element, items = rng.choice(["i8", "i16", "i32"]), int(rng.choice([4, 8]))
    rows, columns = int(rng.choice([1, 2, 3, 9, 40, 70])), int(rng.integers(1, 64 * items))
    x, y = random_bits(rng, element, rows, columns), random_bits(rng, element, columns)
    matrix, line = f"memref<{rows}x{columns}x{element}>", f"memref<{columns}x{element}>"
    style = seed % 3
    turn = spell_vectors(element, items, matrix, line)
    if style:
        turn = spell_scalars(element, items, matrix, line, has_branches=style == 2)
    end = f"%c{rows}" if rows > 32 and rng.random() < 0.5 else "%rows"
    body = f"""%first = arith.muli %g, %c{items} : index
      %count = affine.min affine_map<()[i] -> ({columns} - i, {items})>()[%first]
      %zero = arith.constant 0 : {element}
      %known = memref.load %sizes[%c0] : memref<?xi32>
      %rows = arith.index_cast %known : i32 to index
      %all = scf.for %row = %c0 to {end} step %c1
          iter_args(%seen = %zero) -> {element} {{ {turn} scf.yield %more : {element} }}
      memref.store %all, %z[%g] : memref<?x{element}>"""
    arrays = {"x": (element, x, True), "y": (element, y, True)}
    arrays |= {"z": (element, np.ones(64, x.dtype)), "sizes": ("i32", np.int32([rows]))}
    out = program.launch(body, 2, 32, True, **arrays)

    sums = np.cumsum([y, *x], axis=0, dtype=x.dtype)
    program.expect(f"seed {seed}", out["y"], sums[-1])
    read = np.pad(sums[:-1], ((0, 0), (0, 64 * items - columns)), constant_values=PAD)
    seen = read.reshape(rows, 64, items).sum((0, 2), dtype=x.dtype)
    program.expect(f"seed {seed}, all that it read", out["z"], 0 * seen if style else seen)


def build(seeds):
    program = Program(flags=["--raise"])
    for seed in seeds:
        add(program, seed)
    command = ["gmem-opt", "--convert-vector-to-gmem=mark", "--gmem-add-fast-paths"]
    text = subprocess.check_output(command, input=program.text(), text=True)
    kernels = text.split("llvm.func")[0].split("gpu.func")[1:]
    assert all(kernel.count("scf.while") == 2 for kernel in kernels), seeds
    return program


count, first = map(int, sys.argv[1:] or (600 if FULL else 30, 0))
run_all(build(range(i, i + 10)) for i in range(first, first + count, 10))
