# Random kernels of upstream's ops give what a model does: on the emulator, on the
# emulator without raising, and in the GPU suite both ways on the GPU too.
# REQUIRES: package
# RUN: %python %s
#
# `upstream_programs.py COUNT FIRST` runs the seeds from FIRST. With a count of 1 it
# prints the kernel.

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import gmem
from differential.control import draw_program
from differential.devices import find_difference, run
from gmem import library
from harness import DEVICE, FULL

CHIPS = ["sm_90", "sm_75", "sm_90", "sm_80", "sm_100a", "sm_120"]
#: Programs that once showed a rare fault of LLVM or ptxas. They join the default run.
RARE = [202330, 203176, 203878, 205578]


def check(seed):
    """What is wrong with the program of a seed."""
    kernel, text = draw_program(seed)
    chip = CHIPS[seed % len(CHIPS)]
    routes = [(library.EMULATOR, f"chip={chip} format=emulator")]
    if DEVICE == "cuda":
        # The driver compiles the PTX of an earlier chip.
        older = chip if chip in ("sm_75", "sm_80") else None
        routes.append((0, library.get_device_options(0, older)))
    problems = []
    for device, route in routes:
        for options in (route, f"{route} raise=false"):
            try:
                problem = find_difference(kernel, run(kernel, text, device, options))
            except gmem.Error as error:
                problem = str(error).splitlines()[0]
            problems += [f"seed {seed}, {options}: {problem}"] * bool(problem)
    # The tool also verifies the IR after each pass.
    if seed % 5 == 0:
        command = ["gmem-opt", f"--chip={chip}", "--emit=cubin", "-o", "/dev/null"]
        result = subprocess.run(command, input=text, capture_output=True, text=True)
        problems += [f"seed {seed}, gmem-opt: {result.stderr[:300]}"] * bool(result.returncode)
    return problems


if __name__ == "__main__":
    default = (20000 if DEVICE == "emulator" else 2000) if FULL else 400
    count, first = map(int, sys.argv[1:] or (default, 0))
    if count == 1:
        print(draw_program(first)[1], flush=True)
    seeds, wrong = [*range(first, first + count), *([] if sys.argv[1:] else RARE)], 0
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for problems in pool.map(check, seeds, chunksize=5):
            wrong += bool(problems)
            print(*problems, sep="\n", end="\n" * bool(problems), flush=True)
    print(f"{len(seeds) - wrong} of {len(seeds)} programs are right on {DEVICE}")
    sys.exit(bool(wrong))
