# 16-bit arithmetic that ptxas gets wrong when it is given it in 16 bits.
# RUN: %python %s

from itertools import product

import numpy as np

from harness import Program, get, put, random_bits, run_all, vector

OPS = {
    "arith.subi %zero, %a": lambda a, b: -a,
    "math.absi %a": lambda a, b: abs(a),
    "arith.minsi %a, %other": np.minimum,
    "arith.maxsi %a, %other": np.maximum,
    "arith.minui %a, %other": lambda a, b: np.minimum(a.view("u2"), b.view("u2")).view("i2"),
    "arith.maxui %a, %other": lambda a, b: np.maximum(a.view("u2"), b.view("u2")).view("i2"),
}
EDGES = np.int16([-32768, -32767, -14, -1, 0, 1, 14, 32767])
MARK = 1 << 20


def add_op(program, op, length, clamped, equals):
    """The op on every pair of edges. Its result, held above zero if `clamped`, is extended, and is
    marked where it equals the operand that `equals` names."""
    a, b = (np.tile(side.ravel(), length or 1) for side in np.meshgrid(EDGES, EDGES))
    short, long = vector("i16", length), vector("i32", length)
    body = get("a", "x", "i16", length) + get("other", "z", "i16", length)
    body += f"""%zero = arith.constant {"dense<0>" if length else 0} : {short}
      %mark = arith.constant {f"dense<{MARK}>" if length else MARK} : {long}
      %free = {op} : {short}
      %r = arith.maxsi %free, {"%zero" if clamped else "%free"} : {short}
      %long = arith.extsi %r : {short} to {long}
      %same = arith.cmpi eq, %r, %{equals or "a"} : {short}
      %marked = arith.select %same, %mark, %long : {vector("i1", length)}, {long}
      {put("marked" if equals else "long", "y", "i32", length)}"""
    result = OPS[op](a, b).astype("i4").clip(0 if clamped else -32768)
    if equals:
        result[result == {"a": a, "other": b}[equals]] = MARK
    arrays = {"x": ("i16", a), "z": ("i16", b), "y": ("i32", np.ones(len(a), "i4"))}
    out = program.launch(body, 1, 64, **arrays)
    program.expect(f"{op} {length=} {clamped=} {equals=}", out["y"], result)


def add_small_count(program):
    """LLVM clamps this count in 16 bits, and compares it with its bound."""
    body = """%sum = arith.addi %t, %c70 : index
      %turn = arith.remui %sum, %c3 : index
      %eights = arith.shli %turn, %c3 : index
      %n = arith.subi %eights, %c2 : index
      %at = arith.muli %t, %c13 : index
      %v = gmem.load %x[%at] valid %n : memref<?xi64>, vector<12xi64>
    """ + put("v", "y", "i64", 12)
    x, t = random_bits(np.random.default_rng(0), "i64", 64, 13), np.arange(64)[:, None]
    out = program.launch(body, 1, 64, True, x=("i64", x), y=("i64", x[:, :12]))
    program.expect("count", out["y"], x[:, :12] * (np.arange(12) < (t + 70) % 3 * 8 - 2))


def build(has_nvvm_op):
    program = Program()
    for case in product(OPS, (None, 2), (False, True), (None, "a", "other")):
        add_op(program, *case)
    add_small_count(program)
    if has_nvvm_op:
        # It raises the PTX version to one that has instructions on pairs.
        body = "%lane = nvvm.read.ptx.sreg.laneid : i32\n" + put("lane", "y", "i32")
        out = program.launch(body, 1, 32, y=("i32", np.zeros(32, "i4")))
        program.expect("lanes", out["y"], np.arange(32))
    return program


run_all([build(has_nvvm_op=False), build(has_nvvm_op=True)])
