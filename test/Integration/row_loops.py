# Random kernels in which a block reduces a row and then divides it, in upstream's ops. Their arrays
# have lengths of their own, so that each may end before the loops or after them.
# RUN: %python %s
#
# `row_loops.py COUNT FIRST` runs the seeds from FIRST.

import sys

import numpy as np

from harness import FULL, Program, run_all

ROWS = 2
DTYPES = {"f32": "f4", "f16": "f2"}


def widen(name, element, items):
    op = "extf" if element == "f16" else "bitcast"
    return f"%{name}_wide = arith.{op} %{name} : vector<{items}x{element}> to vector<{items}xf32>"


def add(program, seed):
    rng = np.random.default_rng(seed)
    element, items = rng.choice([*DTYPES]), int(rng.choice([2, 3, 4, 4, 8, 16]))
    threads, is_looped = int(rng.choice([7, 32, 64, 96, 288])), rng.random() < 0.75
    # Short vectors have a copy for loops of up to two turns.
    is_short = seed % 3 == 0
    if is_short:
        items, is_looped = int(rng.choice([2, 4] if element == "f16" else [2])), True
    span = threads * items
    end = int(rng.integers(1, span * (3 if is_short else 6 if is_looped else 1) + 1))
    lengths = [max(end + int(rng.choice([0, 0, 0, -5, 9, -span, span])), 1) for _ in range(3)]
    shift = int(rng.choice([0, 0, 3]))
    # Whole numbers sum alike in any order.
    x = rng.integers(0, 9, (ROWS, lengths[0])).astype(DTYPES[element])
    w = rng.choice([0, -0.0, 1, -3, 7, 1e-4, np.inf], lengths[1]).astype(x.dtype)
    y = np.ones((ROWS, lengths[2]), x.dtype)

    vector, floats = f"vector<{items}x{element}>", f"vector<{items}xf32>"
    flat, row = f"memref<?x{element}>", f"memref<?x{element}, strided<[1], offset: ?>>"
    sizes = "".join(
        f"%size{i} = memref.load %sizes[%c{i}] : memref<?xindex>\n" for i in range(5)
    ) + "".join(
        f"""%{name}_start = arith.muli %b, %size{i} : index
        %{name}_row = memref.subview %{name}[%{name}_start] [%size{i}] [1] : {flat} to {row}\n"""
        for i, name in ((0, "x"), (2, "y"))
    )
    stop = "%x_end" if rng.random() < 0.5 else "%size3"
    end = lengths[0] if stop == "%x_end" else end
    read = f"""%v = vector.transfer_read %x_row[%at], %pad : {row}, {vector}
        {widen("v", element, items)}"""
    step = f"%c{span}" if is_short or rng.random() < 0.5 else "%size4"
    loop = f"scf.for %at = %first to {stop} step {step}"
    first = f"""%own = {loop} iter_args(%sum = %zeros) -> {floats} {{ {read}
        %more = arith.addf %sum, %v_wide : {floats}
        scf.yield %more : {floats} }}"""
    if not is_looped:
        first = f"%at = arith.addi %first, %c0 : index {read} %own = arith.negf %v_wide : {floats}"
    second = f"""%w_at = arith.addi %at, %c{shift} : index
        %u = vector.transfer_read %w[%w_at], %pad : {flat}, {vector}
        {widen("u", element, items)}
        %product = arith.mulf %v_wide, %u_wide : {floats}
        %quotient = arith.divf %product, %totals : {floats}
        %r = arith.{"truncf" if element == "f16" else "bitcast"} %quotient : {floats} to {vector}
        vector.transfer_write %r, %y_row[%at] : {vector}, {row}"""
    body = f"""{sizes}%x_end = memref.dim %x_row, %c0 : {row}
      %pad = arith.constant 2.0 : {element}
      %zeros = arith.constant dense<0.0> : {floats}
      %first = arith.muli %tx, %c{items} : index
      {first}
      %part = vector.reduction <add>, %own : {floats} into f32
      %total = gpu.all_reduce add %part uniform {{}} : (f32) -> f32
      %totals = vector.broadcast %total : f32 to {floats}
      {f"{loop} {{ {read} {second} }}" if is_looped else second}"""
    arrays = {name: (element, a) for name, a in zip("xwy", (x, w, y), strict=True)}
    numbers = ("index", np.array([*lengths, end, span], "i8"))
    out = program.launch(body, ROWS, threads, rng.random() < 0.5, sizes=numbers, **arrays)

    reached = -(-end // items) * items if is_looped else span

    def pad(a):
        wide = np.full((*a.shape[:-1], reached), 2, "f4")
        wide[..., : a.shape[-1]] = a[..., :reached]
        return wide

    total = pad(x).sum(1, keepdims=True) * (1 if is_looped else -1)
    with np.errstate(all="ignore"):
        y[:, :reached] = (pad(x) * pad(w[shift:]) / total)[:, : lengths[2]]
    program.expect(f"seed {seed}", out["y"], y)
    bits = f"u{y.itemsize}"
    program.expect(f"signs of seed {seed}", out["y"].view(bits), y.view(bits), ~np.isnan(y))


def build(seeds):
    program = Program(flags=["--raise"])
    for seed in seeds:
        add(program, seed)
    return program


count, first = map(int, sys.argv[1:] or (1000 if FULL else 60, 0))
run_all(build(range(i, i + 10)) for i in range(first, first + count, 10))
