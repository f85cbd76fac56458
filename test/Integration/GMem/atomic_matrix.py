# Atomics of one thread and of tiles equal a model, for every kind, type, length, offset and guard,
# in global and in shared memory. The array ends with the last element that is asked for.
# RUN: %python %s

import itertools

import numpy as np

from atomics import FLOATS, combine, draw, forget_payloads, get_kinds
from harness import BYTES, get, get_flag, other_chips, put, run_cases, sample, vector

THREADS = 64
ELEMENTS = ["i8", "i16", "i32", "i64", "index", "f8E5M2", *FLOATS]
#: Each form, and the number of lanes that share it.
FORMS = [
    ("gmem", 1),
    ("gmem", 1),
    ("exchange", 1),
    ("blocked", 32),
    ("blocked", 4),
    ("striped", 32),
    ("rotated", 32),
]


class Normalized:
    """Compares an array that is filled later, with every NaN the same."""

    def __init__(self, element, bits):
        self.element, self.bits, self.shape = element, bits, bits.shape

    def __getitem__(self, key):
        return self.bits[key]

    def __eq__(self, other):
        return forget_payloads(self.element, self.bits) == other

    def __ne__(self, other):
        return False


def find_positions(form, width, items, shift):
    """Where in its tile each item of each thread lies."""
    lane, item = np.ogrid[:THREADS, :items]
    lane = lane % width
    if form == "rotated":
        run = np.gcd(items, 4)
        return (shift % run + (item // run * width + lane) * run + item % run) % (width * items)
    return item * width + lane if form == "striped" else lane * items + item


def spell_op(form, width, kind, items, order, rng):
    rest = f"order({order}) scope({rng.choice(['cta', 'gpu', 'sys'])})" * bool(order)
    if form == "exchange":
        return "gmem.compare_exchange %e to", "", rest
    if form == "gmem":
        return f"gmem.atomic {kind}", "", rest
    if form == "rotated":
        return f"warp.atomic {kind} rotated", "by %c3", f"{rest} {{run = {np.gcd(items, 4)}}}"
    strategy = rng.choice(["", "", "", "direct", "vectorized"])
    forced = f", strategy = #warp.strategy<{strategy}>" * bool(strategy)
    return f"warp.atomic {kind} {form}", "", f"{rest} {{width = {width}{forced}}}"


def add(program, rng, element, kind, place, length, guard, is_used, is_shared):
    (form, width), items = place, length or 1
    guard = "valid" if guard == "mask" and (form == "rotated" or not length) else guard
    groups, span = THREADS // width, width * items
    # An odd pitch gives each group another alignment.
    pitch, offset = span + int(rng.choice([0, 1, 3])), int(rng.choice([0, 0, 1, 2, 3, 5]))
    counts = rng.choice([-1, 0, 1, span - 1, span, span, span + 9, rng.integers(span)], groups)
    group, positions = np.arange(THREADS)[:, None] // width, find_positions(form, width, items, 3)
    bits = rng.random((THREADS, items)) < 0.8
    is_on = {"": bits | True, "if": bits | True, "valid": positions < counts[group], "mask": bits}[
        guard
    ]
    is_on = is_on & (counts[group] > 1) if guard == "if" else is_on
    at = offset + group * pitch + positions
    # An atomic on a byte swaps the word that holds it.
    size = (
        -(-(at[is_on].max(initial=0) + 1) // 4) * 4
        if BYTES[element] == 1
        else at[is_on].max(initial=0) + 1
    )
    memory, values = draw(rng, element, size), draw(rng, element, THREADS, items)
    old = np.where(is_on, memory[at * is_on], 0).astype(memory.dtype)
    expected = np.where(rng.random(at.shape) < 0.5, old, values)

    order = rng.choice(["", "", "", "relaxed", "acquire", "release", "acq_rel"])
    op, shift, rest = spell_op(form, width, kind, items, order, rng)
    guards = {"if": "if %p", "valid": "valid %n", "mask": "mask %m"}.get(guard, "")
    line = f"memref<?x{element}>"
    shared = f"memref<{size}x{element}, #gpu.address_space<workgroup>>"
    copy = """scf.for %k = %t to %c{0} step %c{1} {{
        %moved = memref.load {2}[%k] : {3}
        memref.store %moved, {4}[%k] : {5}
      }}\n"""
    body = f"""{get("v", "values", element, length)}{get("e", "wanted", element, length)}
      {get_flag("m", "bits", length)}{get("n", "counts", "index")}
      %p = arith.cmpi sgt, %n, %c1 : index
      %at = affine.apply affine_map<()[t] -> ({offset} + t floordiv {width} * {pitch})>()[%t]\n"""
    if is_shared:
        body += f"%s = memref.alloc() : {shared}\n{copy.format(size, THREADS, '%y', line, '%s', shared)}gpu.barrier\n"
    body += f"""%old = {op} %v, {"%s" if is_shared else "%y"}[%at] {shift} {guards} {rest}
        : {shared if is_shared else line}, {vector(element, length)}
      {put("old", "results", element, length) * is_used}"""
    if is_shared:
        body += f"gpu.barrier\n{copy.format(size, THREADS, '%s', shared, '%y', line)}"
    out = program.launch(
        body,
        1,
        THREADS,
        y=(element, memory),
        values=(element, values),
        wanted=(element, expected),
        bits=("i8", bits.astype("u1")),
        counts=("index", counts[group]),
        results=(element, np.zeros_like(old)),
    )

    new = combine(kind, element, old, values, is_shared)
    memory[at[is_on]] = (np.where(old == expected, values, old) if form == "exchange" else new)[
        is_on
    ]
    what = f"{op} {element} x {length}, width {width}, {guard}, {rest}, used {is_used}, shared {is_shared}"
    program.expect(what, Normalized(element, out["y"]), forget_payloads(element, memory))
    program.expect(f"the result of {what}", out["results"], old * is_used)


cases = [
    (element, kind, *rest)
    for element in ELEMENTS
    for kind in get_kinds(element)
    for rest in itertools.product(
        FORMS,
        [None, 1, 2, 3, 4, 7, 8, 16],
        ["", "if", "valid", "valid", "mask"],
        [False, True],
        [False, False, True],
    )
]
# The instructions on vectors have the most ways to go wrong.
wide = [
    c for c in cases if c[0] in ("f16", "bf16", "f32") and c[1] in ("add", "minnumf", "maxnumf")
]
picks = np.random.default_rng(0).permutation(len(cases))[:6000]
run_cases(add, sample([cases[i] for i in picks], 100) + sample(wide[::7], 80))
for chip in other_chips("sm_75"):
    run_cases(add, sample(wide[::31], 40, seed=1), chip)
