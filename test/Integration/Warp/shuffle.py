# Shuffles in each mode, at each width and distance, and of each kind of type.
# RUN: %python %s

import itertools

import numpy as np

from harness import BYTES, get, get_flag, put, random_bits, run_cases, vector

LANE = np.arange(32)
MODES = ["idx", "up", "down", "xor"]


def model(mode, operand, width):
    """The lane that each lane reads, and whether that is in range."""
    n, first = operand & 31, LANE - LANE % width
    source = {"idx": first + n % width, "up": LANE - n, "down": LANE + n}.get(mode, LANE ^ n)
    ok = (source < first + width) & ((source >= first) | (mode == "xor"))
    return np.where(ok, source, LANE), ok


def add_lanes(program, rng, mode, width, members):
    """Block N < 64 uses the operand N, and later ones a random one a lane."""
    operand = np.vstack([np.ogrid[:64, :32][0] + 0 * LANE, rng.integers(-99, 99, (8, 32))])
    values = random_bits(rng, "i32", *operand.shape)
    mask = "" if members is None else f"mask %i{members}"
    active = 16 if members == 0xFFFF else 32
    source, ok = model(mode, operand, width)
    # What comes from a lane that is not a member must not be stored.
    is_member = source // width == LANE // width if members is None else source < active
    out = program.launch(
        get("v", "values", "i32")
        + get("n", "operands", "i32")
        + get_flag("is_member", "members")
        + f"""
        %active = arith.cmpi ult, %t, %c{active} : index
        scf.if %active {{
          %s, %ok = warp.shuffle {mode} %v, %n {mask} {{width = {width}}} : i32
          %r = arith.select %is_member, %s, %v : i32
          %byte = arith.extui %ok : i1 to i8
          {put("r", "values", "i32")} {put("byte", "oks", "i8")}
        }}""",
        len(operand),
        32,
        values=("i32", values),
        operands=("i32", operand.astype(np.int32)),
        members=("i8", is_member.astype(np.int8)),
        oks=("i8", np.zeros(operand.shape, np.int8)),
    )
    what = f"{mode} at width {width} with members {members}"
    moved = np.take_along_axis(values, source, axis=1)
    program.expect(what, out["values"], np.where(is_member & (active > LANE), moved, values))
    program.expect(f"flag of {what}", out["oks"], ok & (active > LANE))


def add_type(program, rng, mode, element, length):
    values = random_bits(rng, element, 32, length or 1)
    values[1] = 1 << (8 * BYTES[element] - 1)  # minus zero
    out = program.launch(
        get("v", "values", element, length)
        + f"%r, %ok = warp.shuffle {mode} %v, %i3 : {vector(element, length)}\n"
        + put("r", "values", element, length),
        1,
        32,
        values=(element, values),
    )
    what = f"{mode} of {vector(element, length)}"
    program.expect(what, out["values"], values[model(mode, 3, 32)[0]])


def add_odd_type(program, rng, odd, bits, into, back):
    """`into` makes %a of type `odd` from the i64 %v, and `back` makes %r of %s."""
    values = random_bits(rng, "i64", 32) >> np.uint64(64 - bits)
    body = get("v", "values", "i64") + into.replace("ODD", odd)
    body += f"\n%s, %ok = warp.shuffle xor %a, %i5 : {odd}\n"
    body += back.replace("ODD", odd) + "\n" + put("r", "values", "i64")
    out = program.launch(body, 1, 32, values=("i64", values))
    program.expect(odd, out["values"], values[LANE ^ 5])


def through_memory(odd, bits):
    """Reinterprets the value, which has no padding, through the stack."""
    into = """%p = llvm.alloca %i1 x i64 : (i32) -> !llvm.ptr
      llvm.store %v, %p : i64, !llvm.ptr  %a = llvm.load %p : !llvm.ptr -> ODD"""
    back = "llvm.store %s, %p : ODD, !llvm.ptr  %r = llvm.load %p : !llvm.ptr -> i64"
    return odd, bits, into, back


NARROW = ("%a = arith.trunci %v : i64 to ODD", "%r = arith.extui %s : ODD to i64")
ODD = [(f"i{bits}", bits, *NARROW) for bits in (1, 3, 24, 33, 63)]
ODD += [
    (
        "i128",
        64,
        "%w = arith.extui %v : i64 to i128  %a = arith.muli %w, %w : i128",
        """%l = arith.trunci %s : i128 to i64
        %o, %p = warp.shuffle xor %v, %i5 : i64
        %e = arith.extui %o : i64 to i128  %q = arith.muli %e, %e : i128
        %same = arith.cmpi eq, %q, %s : i128  %r = arith.select %same, %o, %l : i64""",
    ),
    (
        "vector<40xi1>",
        40,
        "%w = arith.trunci %v : i64 to i40  %a = llvm.bitcast %w : i40 to ODD",
        "%u = llvm.bitcast %s : ODD to i40  %r = arith.extui %u : i40 to i64",
    ),
    (
        "vector<2x2xi16>",
        64,
        """%w = llvm.bitcast %v : i64 to vector<4xi16>
        %a = vector.shape_cast %w : vector<4xi16> to ODD""",
        """%u = vector.shape_cast %s : ODD to vector<4xi16>
        %r = llvm.bitcast %u : vector<4xi16> to i64""",
    ),
    through_memory("!llvm.ptr", 64),
    through_memory("!llvm.array<3 x i16>", 48),
    through_memory("!llvm.struct<(i8, i8, f16, f32)>", 64),
    through_memory("!llvm.struct<packed (i8, struct<(vector<2xi16>)>, array<3 x i8>)>", 64),
]

WIDTHS = [1, 2, 4, 8, 16, 32]
run_cases(add_lanes, itertools.product(MODES, WIDTHS, [None, -1, 0xFFFF]))
run_cases(add_type, itertools.product(MODES, BYTES, [None, 3, 4]))
run_cases(add_odd_type, ODD)
