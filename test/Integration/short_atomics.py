# Many threads' atomics on bytes and 16-bit elements lose no update, and leave the
# neighbouring elements as they were.
# RUN: %python %s

import functools
import os

import ml_dtypes
import numpy as np

from harness import get, other_chips, run_cases

THREADS, BINS = 96, 7
DTYPES = {"i8": "i1", "i16": "i2", "f16": "f2", "bf16": ml_dtypes.bfloat16}
KINDS = {"addi": np.add, "maxs": np.maximum, "xori": np.bitwise_xor, "muli": np.multiply}
FLOAT_KINDS = {"addf": np.add, "maxnumf": np.maximum, "minimumf": np.minimum}


def add_case(program, rng, element, kind):
    """Only the even bins are updated, and the last of them ends the array."""
    dtype, memref = DTYPES[element], f"memref<?x{element}>"
    x = rng.choice([-3, -1, 1, 3], THREADS).astype(dtype)
    y = rng.integers(-9, 9, BINS).astype(dtype)
    update = f"memref.atomic_rmw {kind} %v, %y[%bin] : ({element}, {memref}) -> {element}"
    if kind == "generic":
        update = f"""memref.generic_atomic_rmw %y[%bin] : {memref} {{ ^bb0(%now: {element}):
          %new = arith.sub{"f" if "f" in element else "i"} %now, %v : {element}
          memref.atomic_yield %new : {element} }}"""
    body = get("v", "x", element) + "%bin = arith.andi %t, %c6 : index\n%old = " + update
    out = program.launch(body, 1, THREADS, x=(element, x), y=(element, y))
    function, expected = {**KINDS, **FLOAT_KINDS}.get(kind, np.subtract), y.copy()
    for i in range(0, BINS, 2):
        expected[i] = functools.reduce(function, x[np.arange(THREADS) & 6 == i], y[i])
    program.expect(f"{kind} of {element}", out["y"], expected)


np.seterr(all="ignore")
CASES = [(t, kind) for t in DTYPES for kind in [*(FLOAT_KINDS if "f" in t else KINDS), "generic"]]
# A byte's atomic names its neighbour too, which a sanitizer reports at the end of an array.
if os.environ.get("GMEM_TEST_WRAPPER"):
    CASES = [case for case in CASES if case[0] != "i8"]
for chip in (None, *other_chips("sm_75")):
    run_cases(add_case, CASES, chip)
