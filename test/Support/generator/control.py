"""Blocks of steps, and branches and loops in which groups of threads diverge."""

import numpy as np

from .accesses import draw_access, draw_burst, draw_in_place, draw_update
from .arithmetic import draw_arithmetic
from .blocks import draw_for_block
from .collectives import draw_collective
from .kernel import THREADS, Step

MOST_TURNS = 5


def draw_body(k, v, width, depth):
    """A region that each `width` threads run together. It leaves %y in order among them."""
    outer, k.together = k.together, width
    body = draw_block(k, v, depth + 1, k.between(1, 3))
    k.sync()
    k.together = outer
    return body


def draw_if(k, v, width, depth):
    condition = k.condition(width)
    result = k.emit(f"scf.if {condition.name} -> {k.bits} {{")
    sides = []
    for end in ("} else {", "}"):
        sides.append(draw_body(k, v, width, depth))
        k.emit(f"scf.yield {sides[-1].result} : {k.bits} {end}", 0)

    def run(state, values, active):
        taken = condition.get(state)
        first = sides[0].run(state, values, active & taken)
        return np.where(taken[:, None], first, sides[1].run(state, values, active & ~taken))

    return Step(result, run)


def draw_loop(k, v, width, depth):
    end, step = k.number(width, -1, MOST_TURNS), k.pick(1, 2)
    counter, inner, is_for = k.fresh(), k.fresh(), k.maybe()
    types = f"index, {k.bits}"
    if is_for:
        bounds = f"{counter} = %c0 to {end.name} step %c{step}"
        result = k.emit(f"scf.for {bounds} iter_args({inner} = {v}) -> {k.bits} {{")
    else:
        head = f"scf.while ({counter} = %c0, {inner} = {v}) : ({types}) -> ({types}) {{"
        result = k.emit(head, 2)[1]
        more = k.emit(f"arith.cmpi slt, {counter}, {end.name} : index")
        k.emit(f"scf.condition({more}) {counter}, {inner} : {types}", 0)
        k.emit(f"}} do {{ ^bb0({counter}: index, {inner}: {k.bits}):", 0)
    k.counters.append(counter)
    body = draw_body(k, inner, width, depth)
    k.counters.pop()
    if is_for:
        k.emit(f"scf.yield {body.result} : {k.bits} }}", 0)
    else:
        k.emit(f"scf.yield {k.index('addi', counter, f'%c{step}')}, {body.result} : {types} }}", 0)

    def run(state, values, active):
        for turn in range(0, MOST_TURNS, step):
            inside, state[counter] = active & (turn < end.get(state)), turn
            values = np.where(inside[:, None], body.run(state, values, inside), values)
        return values

    return Step(result, run)


def draw_region(k, v, depth):
    k.sync()
    start = len(k.lines)
    step = k.pick(draw_if, draw_loop)(k, v, k.width(1, 8, 32, THREADS), depth)
    if any("warp.sync" in line for line in k.lines[start:]):
        k.unsynced.add((k.together, True))
    return step


def draw_block(k, v, depth, length):
    runs = []
    for _ in range(length):
        kinds = ["load", "store", "collective", "load", "store", "collective", "burst", "in place"]
        # Larger tiles of every kind would not all fit in shared memory.
        kinds += ["block"] * 2 * (k.together == THREADS and k.items * k.bytes <= 64)
        kind = k.pick(*kinds, "update", "arithmetic", *["region"] * (2 - depth))
        if kind == "region":
            v, run = draw_region(k, v, depth)
        elif kind == "collective":
            v, run = draw_collective(k, v)
        elif kind == "block":
            v, run = draw_for_block(k, v)
        elif kind == "update":
            v, run = draw_update(k, v)
        elif kind == "arithmetic":
            v, run = draw_arithmetic(k, v)
        elif kind == "burst":
            v, run = draw_burst(k, v)
        elif kind == "in place":
            v, run = draw_in_place(k, v)
        else:
            v, run = draw_access(k, v, kind == "store")
        runs.append(run)

    def run_all(state, values, active):
        for run in runs:
            values = run(state, values, active)
        return values

    return Step(v, run_all)
