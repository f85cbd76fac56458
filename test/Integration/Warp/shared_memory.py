# Buffers and scratch that lie on each other keep the values that are still needed.
# RUN: %python %s

import re
import subprocess

import numpy as np

from harness import FULL, Program, get, put, random_bits

THREADS, ITEMS = 128, 4
TILE = f"vector<{ITEMS}xi32>"


def shared(size):
    return f"memref<{size}xi32, #gpu.address_space<workgroup>>"


def draw_kernel(rng, values):
    """A chain of steps on each thread's %v, and NumPy's result for it."""
    body, pending = get("v0", "values", "i32", ITEMS), []
    for n in range(steps := rng.integers(6, 14)):
        old, new = f"%v{n}", f"%v{n + 1}"
        step = rng.choice(["write", "write", "read", "read", "exchange", "reduce"])
        if step == "read" and pending:
            # Adds what the thread at the other end of the block wrote, some steps ago.
            name, size, written = pending.pop(rng.integers(len(pending)))
            body += f"""gpu.barrier
                %other{n} = arith.subi %c{THREADS - 1}, %t : index
                %from{n} = arith.muli %other{n}, %c{size // THREADS} : index
                %read{n} = vector.load {name}[%from{n}] : {shared(size)}, {TILE}
                {new} = arith.addi {old}, %read{n} : {TILE}\n"""
            values = values + written[::-1]
        elif step == "exchange":
            width = rng.choice([4, 16, 32])
            body += f"""{new} = warp.exchange {old} to striped
                {{width = {width}, strategy = #warp.strategy<transpose>}} : {TILE}\n"""
            values = values.reshape(-1, ITEMS, width).transpose(0, 2, 1).reshape(-1, ITEMS)
        elif step == "reduce":
            body += f"""%first{n} = vector.extract {old}[0] : i32 from {TILE}
                %sum{n} = gpu.all_reduce add %first{n} uniform {{}} : (i32) -> i32
                {new} = vector.insert %sum{n}, {old}[1] : i32 into {TILE}\n"""
            values = values.copy()
            values[:, 1] = values[:, 0].sum(dtype=np.uint32)
        else:
            size = THREADS * rng.choice([4, 5, 8])
            body += f"""%buffer{n} = memref.alloc() : {shared(size)}
                %to{n} = arith.muli %t, %c{size // THREADS} : index
                vector.store {old}, %buffer{n}[%to{n}] : {shared(size)}, {TILE}
                {new} = arith.muli {old}, {old} : {TILE}\n"""
            pending.append((f"%buffer{n}", size, values))
            values = values * values
    return body + put(f"v{steps}", "values", "i32", ITEMS), values


rng, program = np.random.default_rng(0), Program()
for number in range(count := 400 if FULL else 24):
    values = random_bits(rng, "i32", THREADS, ITEMS) | 1
    body, expected = draw_kernel(rng, values)
    out = program.launch(body, 1, THREADS, True, values=("i32", values))
    program.expect(f"kernel {number}", out["values"], expected)

# Five buffers of 40 KiB fit only by taking turns.
values = random_bits(rng, "i32", THREADS)
body, large = (
    get("v0", "values", "i32") + f"%other = arith.subi %c{THREADS - 1}, %t : index\n",
    shared(10240),
)
for n in range(5):
    body += f"""%buffer{n} = memref.alloc() : {large}
        memref.store %v{n}, %buffer{n}[%t] : {large}
        gpu.barrier
        %v{n + 1} = memref.load %buffer{n}[%other] : {large}
        gpu.barrier\n"""
out = program.launch(body + put("v5", "values", "i32"), 1, THREADS, True, values=("i32", values))
program.expect("large buffers", out["values"], values[::-1])

ptx = subprocess.check_output(["gmem-opt", "--emit=ptx"], input=program.text(), text=True)
assert len(re.findall(r"\.shared .*_reused", ptx)) > count // 3
program.run()
