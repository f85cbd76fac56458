# What alignment inference proves of random index expressions holds for all inputs.
# RUN: %python %s

import random
import re
import subprocess

import numpy as np

np.seterr(all="ignore")
# In i8 every input can be tried, and wrapping and negative values are common.
A, B = np.meshgrid(np.arange(-128, 128, dtype="i1"), np.arange(-128, 128, 4, dtype="i1"))


def unsigned(function):
    return lambda a, b: function(a.view("u1"), b.view("u1")).view("i1")


OPS = {
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "minsi": np.minimum,
    "maxui": unsigned(np.maximum),
}
BY_CONSTANT = {
    "shli": np.left_shift,
    "shrsi": np.right_shift,
    "shrui": unsigned(np.right_shift),
    "divsi": lambda a, b: np.trunc(a / b).astype("i1"),
    "floordivsi": np.floor_divide,
    "divui": unsigned(np.floor_divide),
    "remsi": np.fmod,
    "remui": unsigned(np.remainder),
}


def make_case(rng):
    values, lines = {"%a": A, "%b": B}, []

    def define(text, value):
        name = f"%v{len(values)}"
        lines.append(f"{name} = {text}")
        values[name] = value
        return name

    def constant(n):
        return define(f"arith.constant {n} : i8", np.full_like(A, n))

    last = "%b"
    for _ in range(rng.randint(1, 5)):
        op = rng.choice([*OPS, *BY_CONSTANT, "select", "loop"])
        other = rng.choice([*values, constant(rng.choice([-24, -8, -3, 2, 4, 12, 16, 64]))])
        if op in BY_CONSTANT:
            choices = [1, 2, 3] if op.startswith("sh") else [-4, 2, 3, 4, 8, 12]
            other = constant(rng.choice(choices))
        if op == "select":
            picked = np.where(A > 0, values[last], values[other])
            last = define(f"arith.select %positive, {last}, {other} : i8", picked)
        elif op == "loop":
            text = f"""scf.for %i = %zero to %a step %one iter_args(%s = {last}) -> i8 : i8 {{
              %next = arith.addi %s, {other} : i8
              scf.yield %next : i8 }}"""
            last = define(text, values[last] + np.maximum(A, 0) * values[other])
        else:
            value = (OPS | BY_CONSTANT)[op](values[last], values[other])
            last = define(f"arith.{op} {last}, {other} : i8", value)
    text = f"""(%x: memref<?xi8>, %a: i8, %b: i8 {{gmem.multiple_of = 4}}) -> i8 {{
      %zero = arith.constant 0 : i8  %one = arith.constant 1 : i8
      %positive = arith.cmpi sgt, %a, %zero : i8
      {" ".join(lines)}
      %at = arith.index_cast {last} : i8 to index
      %aligned = memref.assume_alignment %x, 128 : memref<?xi8>
      %r = gmem.load %aligned[%at] : memref<?xi8>, i8
      return %r : i8 }}"""
    return text, values[last].astype(int)


rng = random.Random(0)
cases = [make_case(rng) for _ in range(3000)]
source = "\n".join(f"func.func @f{i}{text}" for i, (text, _) in enumerate(cases))
output = subprocess.check_output(["gmem-opt", "--gmem-infer-alignment"], input=source, text=True)
proofs = 0
for (text, values), load in zip(cases, re.findall(r"gmem\.load.*", output), strict=True):
    if proven := re.search(r"<(\d+) mod (\d+)>", load):
        proofs += 1
        assert (values % int(proven[2]) == int(proven[1])).all(), f"{text}\n{load}"
assert proofs > len(cases) // 3, proofs
