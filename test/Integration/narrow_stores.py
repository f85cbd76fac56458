# A store of part of a float's bits stores those bits, which ptxas 13 would convert.
# RUN: %python %s

import itertools

import ml_dtypes
import numpy as np

from harness import BYTES, get, put, run_cases

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def add_case(program, rng, real, part, op):
    x, whole = rng.normal(size=32).astype(FLOATS[real]), f"i{8 * BYTES[real]}"
    body = (
        get("a", "x", real)
        + f"""%sum = arith.addf %a, %a : {real}
      %bits = arith.bitcast %sum : {real} to {whole}
      %low = arith.trunci %bits : {whole} to {part}\n"""
    )
    body += (
        put("low", "y", part)
        if op == "memref"
        else f"gmem.store %low, %y[%g] : memref<?x{part}>, {part}"
    )
    dtype = f"u{BYTES[part]}"
    out = program.launch(body, 1, 32, x=(real, x), y=(part, np.zeros(32, dtype)))
    program.expect(f"{part} of {real}", out["y"], (x + x).view(f"u{BYTES[real]}").astype(dtype))


cases = itertools.product(FLOATS, ["i8", "i16", "i32"], ["memref", "gmem"])
run_cases(add_case, [case for case in cases if BYTES[case[1]] < BYTES[case[0]]])
