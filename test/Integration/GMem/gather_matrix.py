# Gathers, scatters and prefetches, for each kind of offset and length of run.
# RUN: %python %s

import itertools

import numpy as np

from harness import BYTES, get, get_flag, other_chips, put, random_bits, run_cases, sample

THREADS, N = 32, 3


def add(program, rng, element, run, offset_type, flags, guards):
    total = N * run
    slot = run + 8
    start = rng.permutation(THREADS * N) * slot + rng.integers(0, 8, THREADS * N)
    start = start.reshape(THREADS, N)
    count = rng.integers(-1, N + 2, THREADS)
    mask = rng.random((THREADS, N)) < 0.7
    wanted = np.ones((THREADS, N), bool)
    if guards:
        wanted = mask & (np.arange(N) < count[:, None])

    # Signed offsets count from the middle. Unsigned ones have their top bit set.
    scale = BYTES[element] if "bytes" in flags else 1
    base = THREADS * N * slot // 2
    if "unsigned" in flags:
        base = -(2**31) // scale
    offsets = np.where(wanted, (start - base) * scale, 2**30)
    offsets = offsets.astype(f"i{BYTES[offset_type]}")

    flat = f"vector<{total}x{element}>"
    value = flat if run == 1 else f"vector<{N}x{run}x{element}>"
    access = f"[%c{base}] offsets %o {flags} {guards}"
    types = f": memref<?x{element}>, vector<{N}x{offset_type}>, {value}"
    body = get("o", "offsets", offset_type, N) + get("n", "counts", "index")
    body += get_flag("m", "masks", N) + get("old", "values", element, total)
    body += f"""
      %v = vector.shape_cast %old : {flat} to {value}
      gmem.prefetch L2 %x{access} {types}
      %new = gmem.gather %x{access} else %v {types}
      gmem.scatter %v, %y{access} {types}
      %r = vector.shape_cast %new : {value} to {flat}
    """ + put("r", "values", element, total)

    x, y = random_bits(rng, element, 2, THREADS * N * slot)
    values = random_bits(rng, element, THREADS, N, run)
    out = program.launch(
        body,
        1,
        THREADS,
        x=(element, x),
        y=(element, y),
        values=(element, values),
        offsets=(offset_type, offsets),
        counts=("index", count),
        masks=("i8", mask),
    )
    what = f"runs of {run} x {element}, {offset_type} {flags} {guards}"
    position = start[..., None] + np.arange(run)
    loaded = np.where(wanted[..., None], x[position], values)
    program.expect(f"gather {what}", out["values"], loaded)
    y[position[wanted]] = values[wanted]
    program.expect(f"scatter {what}", out["y"], y)


cases = list(
    itertools.product(
        ["i8", "bf16", "f32", "i64"],
        [1, 2, 3, 4, 8, 19],
        ["i32", "i64", "index"],
        ["", "bytes", "unsigned", "unsigned bytes"],
        ["", "valid %n mask %m"],
    )
)
run_cases(add, sample(cases, 120))
for chip in other_chips("sm_100"):
    run_cases(add, sample(cases, 40, seed=1), chip)
