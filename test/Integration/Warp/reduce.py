# Reductions and scans against models that combine in the documented order.
# RUN: %python %s

import functools
import itertools

import numpy as np

from harness import BYTES, get, get_flag, other_chips, put, run_cases, sample, vector

THREADS = 128
INTEGER = {
    "add": np.add,
    "mul": np.multiply,
    "minui": np.minimum,
    "maxui": np.maximum,
    "minsi": np.minimum,
    "maxsi": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    # Composes maps x -> a*x + b, held as the halves of a word. It does not commute.
    "region": lambda f, g: (f >> 16) * (g >> 16) << 16 | (f * (g >> 16) + g) & 0xFFFF,
}
FLOAT = {
    "add": np.add,
    "mul": np.multiply,
    "minnumf": np.fmin,
    "maxnumf": np.fmax,
    "minimumf": np.minimum,
    "maximumf": np.maximum,
}
REGION = """{
^bb0(%f: i32, %h: i32):
  %half = arith.constant 16 : i32     %ones = arith.constant 65535 : i32
  %fa = arith.shrui %f, %half : i32    %ha = arith.shrui %h, %half : i32
  %a = arith.muli %fa, %ha : i32      %high = arith.shli %a, %half : i32
  %p = arith.muli %f, %ha : i32       %s = arith.addi %p, %h : i32
  %low = arith.andi %s, %ones : i32 %both = arith.ori %high, %low : i32
  YIELD %both : i32
}"""
np.seterr(all="ignore")


def make_values(rng, kind, element, shape):
    if element.startswith("f"):
        values = (rng.uniform(0.5, 1.5, shape) * rng.choice([-1, 1], shape)).astype(
            f"f{BYTES[element]}"
        )
        if kind.endswith("f"):
            values[rng.random(shape) < 0.03] = np.nan
        return values
    values = rng.integers(0, 2**63, shape) | (0x10001 if kind in ("mul", "region") else 0)
    return values.astype(f"{'i' if kind.endswith('si') else 'u'}{BYTES[element]}")


def identity(kind, dtype):
    if dtype.kind == "f":
        return {"add": 0, "mul": 1, "min": np.inf, "max": -np.inf}[kind[:3]]
    info = np.iinfo(dtype)
    return {"mul": 1, "min": info.max, "max": info.min, "and": info.max}.get(kind[:3], 0)


def tree(combine, values):
    while len(values) > 1:
        pairs = [values[i : i + 2] for i in range(0, len(values), 2)]
        values = [functools.reduce(combine, pair) for pair in pairs]
    return values[0]


def prefixes(combine, values):
    values, distance = values.copy(), 1
    while distance < len(values):
        values[distance:] = combine(values[:-distance], values[distance:])
        distance *= 2
    return values


def add(program, rng, kind, element, op, width, length, guards):
    combine = (FLOAT if element.startswith("f") else INTEGER)[kind]
    values, inits = make_values(rng, kind, element, (2, THREADS, length or 1))
    flags = rng.random(THREADS) < 0.25
    valid = rng.integers(-1, width + 2, THREADS // width).repeat(width)
    lane = np.arange(THREADS) % width
    heads = lane == 0
    if "head" in guards:
        heads |= flags
    if "tail" in guards:
        heads |= np.roll(flags, 1)
    counts = (lane < valid) | ("valid" not in guards)

    results, totals = np.full((2, *values.shape), identity(kind, values.dtype), values.dtype)
    has_total = np.zeros((THREADS, 1), bool)
    for segment in np.split(np.arange(THREADS), np.flatnonzero(heads)[1:]):
        given = values[segment[counts[segment]]]
        partial = prefixes(combine, given)
        if len(given):
            has_total[segment] = True
            totals[segment] = tree(combine, list(given)) if op == "reduce" else partial[-1]
        for place, thread in enumerate(segment):
            taken = min(place + ("inclusive" in op), len(given))
            parts = [inits[thread]] * ("init" in op) + list(partial[:taken][-1:])
            if parts:
                results[thread] = functools.reduce(combine, parts)

    named, region = ("", REGION.replace("YIELD", "warp.yield")) if kind == "region" else (kind, "")
    rest = f"{guards} {{width = {width}}} : {vector(element, length)} {region}\n"
    body = get("v", "values", element, length) + get("init", "inits", element, length)
    body += get("n", "valid", "index") + get_flag("flag", "flags")
    if op == "reduce":
        body += f"%total = warp.reduce {named} %v {rest}"
    else:
        mode, _, init = op.partition(" ")
        body += f"%r, %total = warp.scan {mode} {named} %v {init} {rest}"
        body += put("r", "values", element, length)
    out = program.launch(
        body + put("total", "inits", element, length),
        2,
        THREADS // 2,
        values=(element, values),
        inits=(element, inits),
        valid=("index", valid),
        flags=("i8", flags),
    )
    what = f"{op} {kind} of {vector(element, length)}, width {width}, {guards}"
    defined = has_total | (kind != "region")
    program.expect(f"total of {what}", out["inits"], totals, defined)
    if op != "reduce":
        program.expect(what, out["values"], results, defined | ("init" in op))


def add_block(program, rng, kind, element, threads, known):
    """Reduces twice in a loop, which reuses the shared memory."""
    count = np.prod(threads)
    combine = (FLOAT if element.startswith("f") else INTEGER)[kind]
    values = make_values(rng, kind, element, (2, 2, count))
    if kind == "add" and element.startswith("f"):
        values = np.round(values * 64)  # exact in any order
    named, region = ("", REGION.replace("YIELD", "gpu.yield")) if kind == "region" else (kind, "{}")
    out = program.launch(
        f"""
        scf.for %turn = %c0 to %c{4 * count} step %c{2 * count} {{
          %at = arith.addi %g, %turn : index
          %v = memref.load %values[%at] : memref<?x{element}>
          %r = gpu.all_reduce {named} %v uniform {region} : ({element}) -> {element}
          memref.store %r, %values[%at] : memref<?x{element}>
        }}""",
        2,
        threads,
        known,
        values=(element, values),
    )
    total = functools.reduce(combine, np.moveaxis(values, 2, 0))
    what = f"all_reduce {kind} of {element} in {threads} threads"
    program.expect(what, out["values"], total.repeat(count))


KINDS = [("region", "i32")]
KINDS += itertools.product(list(INTEGER)[:-1], ["i8", "i16", "i32", "i64", "index"])
KINDS += itertools.product(FLOAT, ["f16", "f32", "f64"])
OPS = ["reduce", "inclusive", "exclusive", "inclusive init %init", "exclusive init %init"]
GUARDS = ["", "valid %n", "head %flag", "tail %flag", "valid %n head %flag"]
cases = [
    (*kind, op, width, 3 if width == 8 and kind[0] != "region" else None, guards)
    for kind, op, width, guards in itertools.product(KINDS, OPS, [1, 2, 8, 32], GUARDS)
    if (kind[0], op) != ("region", "exclusive")
]
reductions = [case for case in cases if case[2] == "reduce"]
regions = [case for case in cases if case[0] == "region"]
run_cases(add, sample(cases, 200) + sample(reductions, 120) + regions)
for chip in other_chips("sm_75", "sm_100a"):
    run_cases(add, [c for c in reductions if c[1] in ("i32", "f32") and not c[5]], chip)

BLOCKS = [1, 20, 32, 33, 96, (7, 7, 3), 320, 993, 1024]
BLOCK_KINDS = [("add", "f32"), ("region", "i32"), ("minsi", "i64"), ("maximumf", "f16")]
blocks = itertools.product(BLOCK_KINDS, BLOCKS, [False, True])
run_cases(add_block, [(*kind, threads, known) for kind, threads, known in blocks])
