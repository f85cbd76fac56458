# Random kernels that prefetch for a later block or turn. Each array holds just the elements that
# are loaded, so the emulator stops a prefetch of any other.
# RUN: env GMEM_TUNING=tile_ahead_kib=1 %python %s

import subprocess

import numpy as np

from harness import FULL, Program, random_bits, run_all


def draw_tiles(rng, element, threads):
    """Gives the body, and the elements of a block."""
    items, count = int(rng.integers(1, 4)), int(rng.integers(1, 4))
    size, group, number = 32 * items, "", "%warp"
    if rng.random() < 0.4:
        size, group, number = (
            threads * items,
            f"{{warp.group = #warp.group<threads = {threads}>}}",
            "%b",
        )
    types = f"{group} : memref<?x{element}>, vector<{items}x{element}>"
    layout, body = rng.choice(["blocked", "striped"]), "%warp = arith.divui %g, %c32 : index\n"
    for i in range(count):
        body += f"""%at{i} = affine.apply affine_map<()[n] -> ((n * {count} + {i}) * {size})>()[{number}]
          %left{i} = arith.subi %n, %at{i} : index
          %v{i} = warp.load {layout} %x[%at{i}] valid %left{i} {types}
          warp.store {layout} %v{i}, %y[%at{i}] valid %left{i} {types}\n"""
    return body, threads * items * count


def draw_scalars(rng, element, threads):
    copy = f"""%v = memref.load %x[%i] : memref<?x{element}>
      memref.store %v, %y[%i] : memref<?x{element}>"""
    test, branches = ("ult", copy) if rng.random() < 0.5 else ("uge", f"}} else {{ {copy}")
    compare = f"arith.cmpi {test}, %i, %n : index"
    if rng.random() < 0.5:
        # Python's early return is such a flag.
        compare = f"""scf.if %has_some -> i1 {{ %own = {compare} scf.yield %own : i1 }}
          else {{ scf.yield %has_some : i1 }}"""
    body = f"""%i = gpu.global_id x
      %has_some = arith.cmpi sgt, %n, %c0 : index
      %test = {compare}
      scf.if %test {{ {branches} }}"""
    return body, threads


def spell_copy(element, items):
    return f"""%pad = arith.constant 0 : {element}
      %v = vector.transfer_read %x[%i], %pad : memref<?x{element}>, vector<{items}x{element}>
      vector.transfer_write %v, %y[%i] : vector<{items}x{element}>, memref<?x{element}>"""


def draw_vectors(rng, element, threads):
    items = int(rng.integers(2, 4))
    return f"%i = arith.muli %g, %c{items} : index {spell_copy(element, items)}", threads * items


def draw_turns(rng, element, threads):
    items, turns = int(rng.integers(2, 5)), int(rng.integers(2, 5))
    span = threads * items
    body = f"""%first = arith.muli %b, %c{span * turns} : index
      %end = arith.addi %first, %c{span * turns} : index
      %own = arith.muli %tx, %c{items} : index
      scf.for %base = %first to %end step %c{span} {{
        %i = arith.addi %base, %own : index
        {spell_copy(element, items)}
        gpu.barrier
      }}"""
    return body, span * turns


def build(seeds):
    program = Program(flags=["--raise"])
    for seed in seeds:
        rng = np.random.default_rng(seed)
        element, threads = rng.choice(["i8", "i16", "i32"]), int(rng.choice([32, 96, 128]))
        draw = (draw_tiles, draw_tiles, draw_scalars, draw_vectors, draw_turns)[seed % 5]
        body, each = draw(rng, element, threads)
        x = random_bits(rng, element, int(rng.integers(3000, 9000)))
        body = f"%n = memref.dim %x, %c0 : memref<?x{element}>\n{body}"
        blocks = -(-len(x) // each) + int(rng.choice([0, 0, 40]))
        out = program.launch(body, blocks, threads, True, x=(element, x), y=(element, ~x))
        program.expect(f"seed {seed}", out["y"], x)
    command = ["gmem-opt", "--convert-vector-to-gmem=mark", "--warp-prefetch-ahead"]
    text = subprocess.check_output(command, input=program.text(), text=True)
    assert all("gmem.prefetch" in kernel for kernel in text.split("gpu.func")[1:]), seeds
    return program


run_all(build(range(i, i + 10)) for i in range(0, 600 if FULL else 50, 10))
