# Each thread sums its own row of a fixed length in tiles, of which the last may be short.
# RUN: %python %s

import itertools

from harness import random_bits, run_cases, sample

ROWS = 32


def add_case(program, rng, element, tile, length):
    x, y = random_bits(rng, element, ROWS, length), random_bits(rng, element, ROWS)
    matrix, line = f"memref<{ROWS}x{length}x{element}>", f"memref<?x{element}>"
    body = f"""scf.for %first = %c0 to %c{length} step %c{tile} {{
        %count = affine.min affine_map<(i) -> ({length} - i, {tile})>(%first)
        scf.for %j = %c0 to %count step %c1 {{
          %at = arith.addi %first, %j : index
          %v = memref.load %x[%g, %at] : {matrix}
          %old = memref.load %y[%g] : {line}
          %new = arith.addi %old, %v : {element}
          memref.store %new, %y[%g] : {line}
        }}
      }}"""
    out = program.launch(body, 1, ROWS, True, x=(element, x, True), y=(element, y))
    program.expect(f"{length} {element} by {tile}", out["y"], y + x.sum(1, dtype=x.dtype))


EVERY = itertools.product(["i8", "i16", "i32"], [4, 8, 16], range(1, 140))
FIXED = [("i16", 16, length) for length in (7, 16, 19, 64, 71)]
run_cases(add_case, [*FIXED, *sample(EVERY, 25)], flags=["--raise"])
