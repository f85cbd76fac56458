# Random programs of accesses, tiles and collectives equal a model in NumPy, and
# assemble. Hypothesis shrinks a failure.
# RUN: %python %s
#
# `random_programs.py COUNT SEED` runs more, or others. Each program is assembled for
# one family of chips, and in a full run for every family.

import functools
import multiprocessing
import os
import subprocess
import sys

import numpy as np
from hypothesis import HealthCheck, Phase, given, note, seed, settings
from hypothesis import strategies as st

from generator.control import draw_block
from generator.kernel import SLOT, TABLE, THREADS, Kernel, T
from harness import DEVICE, FULL, Program, get, put, random_bits

FAMILIES = ["sm_90", "sm_75", "sm_80", "sm_100a", "sm_110", "sm_120"]


def draw_program(draw):
    k, rng = Kernel(draw), np.random.default_rng(0)
    element, chip = k.element, k.pick(*FAMILIES)
    body = get("v", "values", k.integer, k.items) + "%policy = gmem.policy evict_first\n"
    body += f"%padding = arith.constant 0{'.0' * ('f' in element)} : {element}\n"
    for name in "xy":
        body += (
            f"%{name} = memref.assume_alignment %{name}s, {k.pick(1, 32)} : memref<?x{element}>\n"
        )
    last, run = draw_block(k, "%v", 0, k.between(2, 7))
    body += "".join(k.lines) + put(last[1:], "values", k.integer, k.items)

    state = dict(zip("xy", random_bits(rng, element, 2, THREADS * SLOT), strict=True))
    values = random_bits(rng, element, THREADS, k.items)
    arrays = {"xs": (element, state["x"]), "ys": (element, state["y"])}
    arrays |= {"table": ("index", TABLE), "zeros": ("index", 0 * TABLE[:1])}
    flags = ["--raise", *["--index32"] * k.pick(False, False, element != "index")]
    program = Program(chip if DEVICE == "emulator" else None, flags)
    # Shared memory for 1,024 threads fits only if lanes have little, and nothing else needs any.
    is_roomy = k.items * k.bytes <= 12 and "all_reduce" not in body
    is_known = k.maybe() or (not is_roomy and ("transpose" in body or "ranks" in body))
    is_known |= "warp.group" in body or "warp.transpose" in body
    shape = k.pick(THREADS, (16, 4), (8, 2, 4))
    out = program.launch(body, 1, shape, is_known, values=(k.integer, values), **arrays)
    program.expect("values", out["values"], run(state, values, T >= 0))
    program.expect("stores", out["ys"], state["y"])
    return program, chip


def assemble(program, chip):
    flags = [flag for flag in program.flags if not flag.startswith("--chip")]
    command = ["gmem-opt", *flags, f"--chip={chip}", "--emit=cubin", "-o", "/dev/null"]
    result = subprocess.run(command, input=program.text(), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def explore(count, number):
    """The hashes of the programs that passed."""
    passed = set()

    @seed(number)
    @settings(
        max_examples=count,
        deadline=None,
        database=None,
        phases=[Phase.generate, Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def test(data):
        program, chip = draw_program(data.draw)
        note(f"{' '.join(program.flags)}\n{program.kernels[0]}")
        key = hash(program.kernels[0])
        if key not in passed:
            program.run()
            for family in FAMILIES if FULL else [chip]:
                assemble(program, family)
            passed.add(key)

    test()
    return passed


if __name__ == "__main__":
    default = (6000 if FULL else 240) if DEVICE == "emulator" else (1200 if FULL else 64)
    count, first = map(int, sys.argv[1:] or (default, 0))
    jobs = len(os.sched_getaffinity(0))
    with multiprocessing.get_context("fork").Pool(jobs) as pool:
        seeds = range(jobs * first, jobs * (first + 1))
        work = functools.partial(explore, count // jobs)
        total = len(set().union(*pool.imap_unordered(work, seeds)))
    assert total > count // 2
    print(f"{total} different programs are right on {DEVICE}")
