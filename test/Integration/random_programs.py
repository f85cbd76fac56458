# Random programs of accesses, tiles and collectives equal a model in NumPy, and
# assemble for every family of chips. Hypothesis shrinks a failure.
# RUN: %python %s
#
# `random_programs.py COUNT SEED` runs more, or others.

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from harness import BYTES, DEVICE, FULL, Program, get, put, random_bits, vector

THREADS, SLOT = 64, 48
T = np.arange(THREADS)
SIZE = THREADS * SLOT + 64
CHIPS = ["sm_75", "sm_80", "sm_90", "sm_100a", "sm_120"]
pick = st.sampled_from


class Kernel:
    """Each step changes %v, which every thread has, or stores it to %y.

    It is built as text and, at the same time, as a function on the model's state.
    """

    def __init__(self, draw):
        self.draw, self.count = draw, 0
        self.element = draw(pick(["i8", "i16", "i32", "i64"]))
        self.items = draw(pick([1, 2, 3, 4, 6, 7, 8, 12, 16]))
        self.type = vector(self.element, self.items)
        self.memref = f"memref<?x{self.element}>"

    def name(self):
        self.count += 1
        return f"%n{self.count}"

    def number(self, width, low, high):
        """An index from `low` to `high`, the same in each `width` threads."""
        if self.draw(st.booleans()):
            constant = self.draw(st.integers(low, high))
            return "", f"%c{constant}", np.full(THREADS, constant)
        factor, scale = self.draw(st.integers(1, 9)), self.draw(pick([1, 1, 2, 4, 8]))
        span, name = (high - low) // scale + 1, self.name()
        formula = f"((t floordiv {width} * {factor} - 5) mod {span}) * {scale} + {low}"
        text = f"{name} = affine.apply affine_map<()[t] -> ({formula})>()[%t]\n"
        return text, name, (T // width * factor - 5) % span * scale + low

    def access(self, v, most_width, is_store):
        draw, items = self.draw, self.items
        kind = draw(pick(["gmem", "masked", "transfer", "blocked", "striped", "rotated"]))
        is_tile = kind in ("blocked", "striped", "rotated")
        width = draw(pick([w for w in (1, 4, 8, 32) if w <= most_width])) if is_tile else 1
        text, skew, offset = self.number(width, 0, 19)
        more, n, count = self.number(width, -2, width * items + 2)
        text, at, base, memref = text + more, self.name(), "%y" if is_store else "%x", self.memref
        text += f"{at} = affine.apply affine_map<()[t, s] -> (t floordiv {width} * {width * SLOT} + s)>()[%t, {skew}]\n"
        start = T // width * width * SLOT + offset
        if draw(st.booleans()):
            shift, view = draw(st.integers(0, 7)), self.name()
            memref = f"memref<{SIZE - 8}x{self.element}, strided<[1], offset: {shift}>>"
            text += f"{view} = memref.subview {base}[{shift}] [{SIZE - 8}] [1] : {self.memref} to {memref}\n"
            base, start = view, start + shift

        lane, item = (T % width)[:, None], np.arange(items)
        place = item * width + lane if kind == "striped" else lane * items + item
        clauses, attributes = "", [f"width = {width}"] * is_tile
        if kind == "rotated":
            run = np.gcd(items, 16 // BYTES[self.element])
            place = (offset[:, None] % run + (item // run * width + lane) * run + item % run) % (
                width * items
            )
            clauses, attributes = f"by {skew}", [*attributes, f"run = {run}"]
        elif is_tile and draw(st.booleans()):
            strategy = draw(pick(["direct", "vectorized", "transpose", "shuffle"]))
            attributes.append(f"strategy = #warp.strategy<{strategy}>")
        wanted, result = place < count[:, None], self.name()
        if kind in ("masked", "transfer"):
            mask, bits = self.name(), vector("i1", items)
            if draw(st.booleans()):
                text += f"{mask} = vector.create_mask {n} : {bits}\n"
            else:
                predicate, indices = draw(pick(["slt", "sle", "ult"])), vector("index", items)
                text += f"""{mask}s = vector.step : {indices}  {mask}n = vector.broadcast {n} : index to {indices}
                  {mask} = arith.cmpi {predicate}, {mask}s, {mask}n : {indices}\n"""
                wanted = (place < count[:, None] + (predicate == "sle")) | (
                    (count < 0) & (predicate == "ult")
                )[:, None]
            forms = {
                (
                    "masked",
                    True,
                ): f"vector.maskedstore {base}[{at}], {mask}, {v} : {memref}, {bits}, {self.type}",
                (
                    "masked",
                    False,
                ): f"{result} = vector.maskedload {base}[{at}], {mask}, {v} : {memref}, {bits}, {self.type} into {self.type}",
                (
                    "transfer",
                    True,
                ): f"vector.transfer_write {v}, {base}[{at}], {mask} : {self.type}, {memref}",
                (
                    "transfer",
                    False,
                ): f"{result} = vector.transfer_read {base}[{at}], %zero, {mask} : {memref}, {self.type}",
            }
            text, keeps = text + forms[kind, is_store], kind == "masked"
        else:
            if draw(st.booleans()):
                more, flag, on = self.number(width, 0, 3)
                text += f"{more}{result}p = arith.cmpi ne, {flag}, %c0 : index\n"
                clauses += f" if {result}p"
            else:
                on = T * 0 + 1
            has_count, keeps = draw(st.booleans()), draw(st.booleans())
            wanted = (wanted | (not has_count)) & (on != 0)[:, None]
            clauses += f" valid {n}" * has_count + f" else {v}" * (keeps and not is_store)
            hint = draw(
                pick(["", "", "cache(cs)", "l1(no_allocate)", "l2(evict_last)", "order(volatile)"])
            )
            op = f"warp.{{}} {kind}" if is_tile else "gmem.{}"
            op = f"{op.format('store')} {v}," if is_store else f"{result} = {op.format('load')}"
            text += f"{op} {base}[{at}] {clauses} {hint} {{{', '.join(attributes)}}} : {memref}, {self.type}"
        position = start[:, None] + place

        def run_store(state, values, active):
            chosen = wanted & active[:, None]
            state["y"][position[chosen]] = values[chosen]
            return values

        def run_load(state, values, active):
            return values + np.where(wanted, state["x"][position], values * keeps)

        if is_store:
            return f"{text}\n", v, run_store
        return (
            f"{text}\n{result}t = arith.addi {result}, {v} : {self.type}\n",
            f"{result}t",
            run_load,
        )

    def collective(self, v, most_width):
        width = self.draw(pick([w for w in (1, 2, 8, 32) if w <= most_width]))
        kind, result = self.draw(pick(["reduce", "scan", "shuffle", "exchange"])), self.name()
        rest, shape = f"{{width = {width}}} : {self.type}\n", (-1, width, self.items)
        text, n, count = self.number(width, 0, width)
        counts = (T % width < count)[:, None]
        text += {
            "reduce": f"{result} = warp.reduce add {v} valid {n} {rest}",
            "scan": f"{result}, {result}u = warp.scan inclusive add {v} valid {n} {rest}",
            "shuffle": f"{result}n = arith.index_cast {n} : index to i32\n{result}, {result}u = warp.shuffle idx {v}, {result}n {rest}",
            "exchange": f"{result} = warp.exchange {v} to blocked {rest}",
        }[kind]

        def run(state, values, active):
            sums = (values * counts).reshape(shape).cumsum(1, values.dtype)
            return {
                "reduce": sums[:, -1].repeat(width, 0),
                "scan": sums,
                "shuffle": values[T - T % width + count % width],
                "exchange": values.reshape(shape).transpose(0, 2, 1),
            }[kind].reshape(values.shape)

        return text, result, run

    def loop(self, v, most_width, depth):
        """Groups of threads take up to two turns each, so they diverge."""
        width = self.draw(pick([w for w in (1, 8, 32) if w <= most_width]))
        text, n, turns = self.number(width, 0, 2)
        result, inner = self.name(), self.name()
        body, last, run_body = self.block(inner, width, depth + 1, self.draw(st.integers(1, 2)))
        text += f"""{result} = scf.for {inner}i = %c0 to {n} step %c1 iter_args({inner} = {v}) -> {self.type} {{
          {body} scf.yield {last} : {self.type} }}\n"""

        def run(state, values, active):
            for turn in range(2):
                inside = active & (turn < turns)
                values = np.where(inside[:, None], run_body(state, values, inside), values)
            return values

        return text, result, run

    def block(self, v, most_width, depth, length):
        text, runs = "", []
        for _ in range(length):
            kind = self.draw(
                pick(["load", "load", "store", "collective", "loop"][: 5 - depth // 2])
            )
            if kind == "loop":
                more, v, run = self.loop(v, most_width, depth)
            elif kind == "collective":
                more, v, run = self.collective(v, most_width)
            else:
                more, v, run = self.access(v, most_width, kind == "store")
                # Only this thread's group has its slots, and its stores must not race.
                more += f"warp.sync {{width = {most_width}}}\n" * (kind == "store")
            text += more
            runs.append(run)
            if kind == "loop":
                text += f"warp.sync {{width = {most_width}}}\n"

        def run_all(state, values, active):
            for run in runs:
                values = run(state, values, active)
            return values

        return text, v, run_all


def check(data):
    draw = data.draw
    kernel, rng = Kernel(draw), np.random.default_rng(0)
    element, items = kernel.element, kernel.items
    body, last, run = kernel.block("%v", 32, 0, draw(st.integers(1, 5)))
    alignment = draw(pick([1, 32]))
    for name in "xy":
        body = f"%{name} = memref.assume_alignment %{name}s, {alignment} : {kernel.memref}\n{body}"
    body = f"%zero = arith.constant 0 : {element}\n{get('v', 'values', element, items)}{body}"
    state = dict(zip("xy", random_bits(rng, element, 2, SIZE), strict=True))
    values = random_bits(rng, element, THREADS, items)

    chip = draw(pick(CHIPS))
    program = Program(chip if DEVICE == "emulator" else None, ["--raise"])
    arrays = {"xs": (element, state["x"]), "ys": (element, state["y"]), "values": (element, values)}
    out = program.launch(
        body + put(last[1:], "values", element, items), 1, THREADS, draw(st.booleans()), **arrays
    )
    program.expect("values", out["values"], run(state, values, T >= 0))
    program.expect("stores", out["ys"], state["y"])
    command = ["gmem-opt", f"--chip={chip}", "--emit=cubin", "-o", "/dev/null"]
    result = subprocess.run(command, input=program.text(), capture_output=True, text=True)
    if "bytes of shared memory for 1024 threads" in result.stderr:
        return 0
    assert result.returncode == 0, result.stderr
    program.run()
    return 1


def explore(count, number):
    ran = []

    @seed(number)
    @settings(
        max_examples=count, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
    @given(st.data())
    def test(data):
        ran.append(check(data))

    test()
    return sum(ran)


if __name__ == "__main__":
    default = (6000 if FULL else 700, 0) if DEVICE == "emulator" else (1200 if FULL else 64, 0)
    count, first = map(int, sys.argv[1:] or default)
    jobs = len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(jobs) as pool:
        total = sum(pool.map(explore, [count // jobs] * jobs, range(first, first + jobs)))
    assert total > count // 2
    print(f"{total} programs are right on {DEVICE}")
