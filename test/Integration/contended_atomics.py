# No update is lost when many threads make them at once, and orderings publish what went before.
# RUN: %python %s

import numpy as np

from atomics import FLOATS, combine
from harness import BYTES, Program, get, run_all, vector

BLOCKS, THREADS = 3, 64
ALL = BLOCKS * THREADS


def add_all_to_one_row(program, rng, op, kind, element, items):
    """The numbers are so small that the order of their sums does not matter."""
    dtype = FLOATS.get(element) or f"i{BYTES[element]}"
    values = rng.integers(-1, 2, (ALL, items)).astype(dtype).view(f"u{BYTES[element]}")
    span = items * (32 if op.startswith("warp") else 1)
    row = np.zeros(span + 1 + -(span + 1) % 4 * (element == "i8"), values.dtype)
    out = program.launch(
        f"""{get("v", "values", element, items)}
        %old = {op.format(kind)} %v, %y[%c1] : memref<?x{element}>, {vector(element, items)}""",
        BLOCKS,
        THREADS,
        values=(element, values),
        y=(element, row),
    )
    for one in values.reshape(-1, span):
        row[1 : span + 1] = combine(kind, element, row[1 : span + 1], one)
    program.expect(f"{op.format(kind)} {element}", out["y"], row)


def add_lock(program):
    """One thread of each warp adds to a plain sum, under a lock."""
    out = program.launch(
        """%lane = gpu.lane_id
        %is_first = arith.cmpi eq, %lane, %c0 : index
        scf.if %is_first {
          scf.while : () -> () {
            %held = gmem.compare_exchange %i0 to %i1, %y[%c0] order(acquire) : memref<?xi32>, i32
            %waits = arith.cmpi ne, %held, %i0 : i32
            scf.condition(%waits)
          } do {
            scf.yield
          }
          %sum = memref.load %y[%c1] : memref<?xi32>
          %more = arith.addi %sum, %i1 : i32
          memref.store %more, %y[%c1] : memref<?xi32>
          %own = gmem.atomic assign %i0, %y[%c0] order(release) : memref<?xi32>, i32
        }""",
        20,
        THREADS,
        y=("i32", np.zeros(2, "u4")),
    )
    program.expect("the lock", out["y"], [0, 20 * THREADS // 32])


def add_last_block(program):
    """Each block leaves its number, and the last to finish adds them up."""
    out = program.launch(
        """%own = arith.index_cast %b : index to i32
        memref.store %own, %parts[%b] : memref<?xi32>
        gmem.fence order(release)
        %ticket = gmem.atomic add %i1, %y[%c0] : memref<?xi32>, i32
        %is_last = arith.cmpi eq, %ticket, %i49 : i32
        scf.if %is_last {
          gmem.fence order(seq_cst) scope(sys)
          %all = gmem.load %parts[%c0] : memref<?xi32>, vector<50xi32>
          %sum = vector.reduction <add>, %all : vector<50xi32> into i32
          memref.store %sum, %y[%c1] : memref<?xi32>
        }""",
        50,
        1,
        parts=("i32", np.zeros(50, "u4")),
        y=("i32", np.zeros(2, "u4")),
    )
    program.expect("the last block", out["y"], [50, sum(range(50))])


def add_raised_run(program, rng):
    values = rng.integers(-1, 2, (ALL, 8)).astype(np.float16)
    updates = "".join(
        f"""%v{i} = vector.extract %v[{i}] : f16 from vector<8xf16>
        memref.atomic_rmw addf %v{i}, %y[%c{i}] : (f16, memref<?xf16>) -> f16\n"""
        for i in range(8)
    )
    out = program.launch(
        get("v", "values", "f16", 8) + updates,
        BLOCKS,
        THREADS,
        values=("f16", values),
        y=("f16", np.zeros(8, "f2")),
    )
    program.expect("upstream's atomics", out["y"], values.sum(0))


program, rng = Program(flags=["--raise"]), np.random.default_rng(0)
for op in ("gmem.atomic {}", "warp.atomic {} blocked"):
    for kind, element, items in [
        ("add", "bf16", 9),
        ("add", "f32", 5),
        ("add", "i8", 7),
        ("minsi", "i16", 3),
        ("maxnumf", "f16", 8),
        ("minimumf", "f64", 2),
        ("xor", "i16", 5),
    ]:
        add_all_to_one_row(program, rng, op, kind, element, items)
add_lock(program)
add_last_block(program)
add_raised_run(program, rng)
run_all([program])
