# Conversions among the 8- and 16-bit floats equal ml_dtypes' for every input, with the chip's
# instructions and without. From f32, each 16-bit pattern is tried with its nearest neighbours.
# RUN: %python %s

import itertools

import ml_dtypes
import numpy as np

from harness import BYTES, get, other_chips, put, run_cases, vector

TYPES = {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}
TYPES |= {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32}


def list_inputs(element):
    if element != "f32":
        return np.arange(256 ** BYTES[element], dtype=f"u{BYTES[element]}")
    tops = np.arange(2**16, dtype="u4") << 16
    return np.concatenate([tops - 1, tops, tops + 1, tops + 0x1000, tops + 0x8000])


@np.errstate(all="ignore")
def add(program, rng, op, old, new, length):
    inputs = list_inputs(old)
    inputs = np.resize(inputs, -(-len(inputs) // (256 * (length or 1))) * 256 * (length or 1))
    types = f"{vector(old, length)} to {vector(new, length)}"
    out = program.launch(
        f"{get('v', 'x', old, length)}%r = {op} %v : {types}\n{put('r', 'y', new, length)}",
        len(inputs) // (256 * (length or 1)),
        256,
        x=(old, inputs),
        y=(new, np.zeros(len(inputs), TYPES[new])),
    )
    exact = inputs.view(TYPES[old]).astype(np.float32)
    most = np.float32(ml_dtypes.finfo(TYPES[new]).max)
    expected = (exact.clip(-most, most) if op == "gmem.saturate" else exact).astype(TYPES[new])
    program.expect(f"{op} {types}", out["y"], expected)
    bits = f"u{BYTES[new]}"
    program.expect(
        f"the bits of {op} {types}", out["y"].view(bits), expected.view(bits), expected == expected
    )


def add_directed(program, rng, mode, new):
    inputs = list_inputs("f32")[::5][: 2**16].view("f4")
    out = program.launch(
        f"{get('v', 'x', 'f32')}%r = arith.truncf %v {mode} : f32 to {new}\n{put('r', 'y', new)}",
        256,
        256,
        x=("f32", inputs),
        y=(new, np.zeros(len(inputs), TYPES[new])),
    )
    with np.errstate(all="ignore"):
        numbers = np.unique(list_inputs(new).view(TYPES[new]).astype("f4"))[:-1]
        above = numbers[np.searchsorted(numbers, inputs).clip(max=len(numbers) - 1)]
        below = numbers[np.searchsorted(numbers, inputs, "right") - 1]
        expected = np.where(inputs < 0 if mode == "toward_zero" else mode == "upward", above, below)
        program.expect(f"{mode} to {new}", out["y"], expected.astype(TYPES[new]), inputs == inputs)


def add_integers(program, rng, sign, new):
    inputs = np.arange(2**16).astype("i2" if sign == "s" else "u2")
    body = f"{get('v', 'x', 'i16')}%r = arith.{sign}itofp %v : i16 to {new}\n{put('r', 'y', new)}"
    out = program.launch(body, 256, 256, x=("i16", inputs), y=(new, np.zeros(2**16, TYPES[new])))
    program.expect(f"{sign}itofp to {new}", out["y"], inputs.astype("f4").astype(TYPES[new]))


cases = []
for old, new in itertools.permutations(TYPES, 2):
    ops = ["arith.extf"] * (BYTES[old] < BYTES[new]) + ["arith.truncf"] * (BYTES[old] > BYTES[new])
    ops += ["gmem.saturate"] * (BYTES[old] > 1 and BYTES[new] < 4)
    cases += [(op, old, new) for op in ops]
for chip in (None, *other_chips("sm_80")):
    lengths = itertools.cycle([8, 7] if chip else [7, 8, None, 16, 3])
    run_cases(add, [(*case, next(lengths)) for case in cases], chip, batch=14)
    run_cases(
        add_directed,
        itertools.product(["upward", "downward", "toward_zero"], ["f16", "bf16", "f8E5M2"]),
        chip,
    )
    run_cases(add_integers, itertools.product("su", ["f8E4M3FN", "f8E5M2"]), chip)
