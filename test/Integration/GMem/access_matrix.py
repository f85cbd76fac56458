# Loads and stores of each type and length, at every misalignment and count.
# RUN: %python %s

import itertools

import numpy as np

from harness import (
    BYTES,
    get,
    get_flag,
    other_chips,
    put,
    random_bits,
    run_cases,
    sample,
    vector,
)

LENGTHS = [*range(1, 20), 32, 64]


def add(program, rng, element, length, guards, known=None, promise=None):
    """Each thread has a 32-byte aligned slot, and an offset and a count in it.

    `known` is an offset that the compiler can prove, and `promise` an alignment.
    """
    line = 32 // BYTES[element]
    slot = -(-(length + 3 * line) // line) * line
    step = max(1, (promise or 0) // BYTES[element])
    offsets = range(0, line, step) if known is None else [known]
    counts = [*range(-1, length + 2), -(2**63), 2**63 - 1, 2**32, 1 - 2**32]
    if length > 64:
        counts = [-1, 0, 1, length // 2 + 1, length - 1, length]
    offset, count = np.array(list(itertools.product(offsets, counts))).T
    threads = len(offset)
    on = rng.random(threads) < 0.8
    mask = rng.random((threads, length)) < rng.choice([0.5, 1.0], (threads, 1))
    position = (np.arange(threads) * slot + line + offset)[:, None] + np.arange(length)

    wanted = np.ones((threads, length), bool)
    clauses = ""
    if "if" in guards:
        wanted &= on[:, None]
        clauses += " if %on"
    if "valid" in guards:
        wanted &= np.arange(length) < count[:, None]
        clauses += " valid %n"
    if "constant" in guards:
        wanted &= np.arange(length) < length // 2
        clauses += f" valid %c{length // 2}"
    if "mask" in guards:
        wanted &= mask
        clauses += " mask %m"

    memref = f"memref<?x{element}>"
    types = f"{memref}, {vector(element, length)}"
    attributes = f"{{alignment = {promise}}}" if promise else ""
    body = get("n", "counts", "index") + get("offset", "offsets", "index")
    body += get_flag("on", "ons") + get_flag("m", "masks", length)
    body += get("v", "values", element, length)
    body += f"""
      %slot = arith.muli %g, %c{slot} : index
      %start = arith.addi %slot, %c{line} : index
      %at = arith.addi %start, {"%offset" if known is None else f"%c{known}"} : index
      %xs = memref.assume_alignment %x, {1 if known is None else 32} : {memref}
      %ys = memref.assume_alignment %y, {1 if known is None else 32} : {memref}
      %r = gmem.load %xs[%at] {clauses} {"else %v" if "else" in guards else ""}
          {attributes} : {types}
      gmem.store %v, %ys[%at] {clauses} {attributes} : {types}
    """ + put("r", "loaded", element, length)

    x, y = random_bits(rng, element, 2, threads * slot)
    values, loaded = random_bits(rng, element, 2, threads, length)
    size = max(n for n in range(1, 129) if threads % n == 0)
    out = program.launch(
        body,
        threads // size,
        size,
        x=(element, x),
        y=(element, y),
        values=(element, values),
        loaded=(element, loaded),
        counts=("index", count),
        offsets=("index", offset),
        ons=("i8", on),
        masks=("i8", mask),
    )
    what = f"{length} x {element} {guards}, known {known}, promise {promise}"
    fill = values if "else" in guards else 0
    program.expect(f"load {what}", out["loaded"], np.where(wanted, x[position], fill))
    y[position[wanted]] = values[wanted]
    program.expect(f"store {what}", out["y"], y)


GUARDS = ["", "if", "if else", "valid", "constant else", "mask else"]
GUARDS += ["if valid else", "if valid mask"]
SIZES = ["i8", "f16", "i32", "f64"]
matrix = list(itertools.product(BYTES, LENGTHS, ["valid else"]))
guarded = list(itertools.product(SIZES, LENGTHS, GUARDS))
proven = [
    (element, length, guards, known)
    for element, length, guards in itertools.product(SIZES, LENGTHS, GUARDS[2:4])
    for known in (0, 1, 2, 3, 12)
    if known < 32 // BYTES[element]
]
promised = [(*case, None, n) for case in guarded for n in (2, 4, 16, 32)]
long = [("i8", 1024, "valid else"), ("f32", 1027, "if"), ("i8", 4096, "", 0)]
others = sample(guarded, 80) + sample(proven, 80) + sample(promised, 80)

run_cases(add, matrix + others + long)
for chip in other_chips("sm_100"):
    run_cases(add, sample(guarded + proven + promised, 120, seed=1), chip)
