# Arithmetic has one result for all operands, whether they are constants or not.
# RUN: %python %s

import itertools

import ml_dtypes
import numpy as np

from harness import BYTES, get, put, run_cases

np.seterr(all="ignore")
FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def ceil_divide(a, b):
    return a // b + (a % b != 0)


def truncate_divide(a, b):
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0)))


# NumPy gives 0 for a division by zero, and wraps the lowest integer over -1.
OPS = {
    "divui": ("u", np.floor_divide),
    "ceildivui": ("u", ceil_divide),
    "remui": ("u", np.remainder),
    "divsi": ("i", truncate_divide),
    "floordivsi": ("i", np.floor_divide),
    "ceildivsi": ("i", ceil_divide),
    "remsi": ("i", np.fmod),
    "shli": ("u", np.left_shift),
    "shrui": ("u", np.right_shift),
    "shrsi": ("i", np.right_shift),
}


def add_binary(program, rng, op, element):
    bits = 8 * BYTES[element]
    edges = [0, 1, -1, 7, -7, bits - 1, bits, bits + 1, 2 ** (bits - 1), 2 ** (bits - 1) - 1]
    edges += [2 ** (bits // 2), 2 ** (bits // 2) + 1]
    kind, model = OPS[op]
    numbers = np.array([n % 2**bits for n in edges], f"u{bits // 8}").view(f"{kind}{bits // 8}")
    a, b = (grid.ravel() for grid in np.meshgrid(numbers, numbers))
    body = get("a", "x", element) + get("d", "z", element)
    body += f"%r = arith.{op} %a, %d : {element}\n" + put("r", "x", element)
    out = program.launch(body, 1, len(a), x=(element, a), z=(element, b))
    program.expect(f"{op} of {element}", out["x"], model(a, b))

    # Each constant on the right, in a vector.
    count, signed = len(numbers), numbers.view(f"i{bits // 8}").tolist()
    vector = f"vector<{count}x{element}>"
    body = get("a", "x", element, count) + f"%d = arith.constant dense<{signed}> : {vector}\n"
    body += f"%r = arith.{op} %a, %d : {vector}\n" + put("r", "x", element, count)
    out = program.launch(body, 1, count, x=(element, b))
    program.expect(f"{op} of {element} by constants", out["x"], model(b, a))


def add_conversion(program, rng, source, target, sign, is_constant):
    bits = 8 * BYTES[target]
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if sign == "s" else (0, 2**bits - 1)
    sizes = [0, 0.9, 1.5, 1e-40, 1e30, np.inf, high - 1, high, high + 1, high + 2]
    x = np.array([*sizes, *(-s for s in sizes), np.nan, -np.nan], "f8").astype(FLOATS[source])
    # The PTX manual, on `cvt`: a NaN gives the top bit if either type has 64 bits.
    for_nan = 2 ** (bits - 1) * (source == "f64" or bits == 64)
    expected = [int(min(max(v, low), high)) if v == v else for_nan for v in x.astype("f8").tolist()]
    types = f"vector<{len(x)}x{source}>", f"vector<{len(x)}x{target}>"
    body = get("a", "x", source, len(x))
    if is_constant:
        body = f'%a = arith.constant dense<"0x{x.tobytes().hex()}"> : {types[0]}\n'
    body += f"%r = arith.fpto{sign}i %a : {types[0]} to {types[1]}\n" + put(
        "r", "y", target, len(x)
    )
    y = np.zeros(len(x), f"u{bits // 8}")
    out = program.launch(body, 1, 1, x=(source, x), y=(target, y))
    wanted = np.array([n % 2**bits for n in expected], y.dtype)
    program.expect(f"fpto{sign}i of {source} to {target}", out["y"], wanted)


def add_guarded_division(program, rng, op):
    """Lanes past the end divide by a fill of zero, which must not make their guard true."""
    body = f"""%inside = arith.cmpi ult, %t, %c3 : index
      %d = gmem.load %x[%t] if %inside : memref<?xi32>, i32
      %fill = arith.select %inside, %d, %i0 : i32
      %q = {op} : i32
      scf.if %inside {{ {put("q", "y", "i32")} }}"""
    x, y = np.int32([1, 2, 5]), np.full(32, -1, "i4")
    out = program.launch(body, 1, 32, x=("i32", x), y=("i32", y))
    program.expect(op, out["y"], [100, 50, 20, *[-1] * 29])


def add_narrowing(program, rng, op, element):
    x = np.int64([200, -200, 70000, 2**31, 2**40 + 300])
    body = get("a", "x", "index") + f"%n = arith.{op} %a : index to {element}\n"
    body += f"%r = arith.{op} %n : {element} to index\n" + put("r", "x", "index")
    narrow = f"{'u' if op.endswith('ui') else 'i'}{BYTES[element]}"
    out = program.launch(body, 1, len(x), x=("index", x))
    program.expect(f"{op} to {element}", out["x"], x.astype(narrow))


def add_switch(program, rng, *cases):
    """A switch compares all 64 bits."""
    x = np.int64([0, 1, -1, 2**32, 2**32 + 1, 2**32 - 1, 2**31 - 1])
    arms = " ".join(f"case {n} {{ scf.yield %c{i} : index }}" for i, n in enumerate(cases))
    body = get("a", "x", "index") + f"%r = scf.index_switch %a -> index {arms} "
    body += "default { scf.yield %c9 : index }\n" + put("r", "x", "index")
    out = program.launch(body, 1, len(x), x=("index", x))
    program.expect(f"{cases}", out["x"], [cases.index(n) if n in cases else 9 for n in x])


INTEGERS = ["i8", "i16", "i32", "i64"]
run_cases(add_binary, itertools.product(OPS, [*INTEGERS, "index"]))
run_cases(add_conversion, itertools.product(FLOATS, INTEGERS, "su", [False, True]))
run_cases(add_guarded_division, [(f"arith.{op} %i100, %fill",) for op in OPS if "div" in op])
run_cases(add_narrowing, itertools.product(["index_cast", "index_castui"], INTEGERS[:3]))
run_cases(add_switch, [(0, 1), (-1, 1), (2**32 + 1, 2**32 - 1, 2**31 - 1)])
