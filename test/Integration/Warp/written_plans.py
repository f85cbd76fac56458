# A plan that is written by hand may ask for what the compiler never would.
# RUN: %python %s

import itertools

from harness import get, random_bits, run_cases


def add_case(program, rng, element, items, strategy, option, offset):
    x, y = random_bits(rng, element, 32 * items), random_bits(rng, element, 32 * items + 9)
    layout = f"layout = <threads = 32, items = {items}, run = {items}>"
    body = f"""{get("v", "x", element, items)}
      warp.store blocked %v, %y[%c{offset}]
          {{warp.plan = #warp.plan<{layout}, strategy = {strategy}, {option} = true>}}
          : memref<?x{element}>, vector<{items}x{element}>"""
    out = program.launch(body, 1, 32, True, x=(element, x), y=(element, y))
    y[offset : offset + len(x)] = x
    program.expect(f"{items} x {element}, {strategy}, {option}, at {offset}", out["y"], y)


OPTIONS = ["vectorized_if_aligned", "sector_edges"]
run_cases(
    add_case, itertools.product(["i8", "i32"], [3, 17], ["shuffle", "transpose"], OPTIONS, [0, 5])
)
