# Random kernels, written as a tiling compiler writes them, equal a sequential model. They take
# the fast paths and miss them: by ragged edges, by strides other than 1, and by overlaps.
# RUN: %python %s
#
# `tiled_programs.py COUNT FIRST` runs the seeds from FIRST. With a count of 1 it prints the program.

import sys

import numpy as np

from generator.tiled import Tiled
from harness import FULL, Program, run_all

BATCH = 10


def build(seeds):
    program = Program(flags=["--raise", *["--index32"] * (seeds[0] % (4 * BATCH) == 0)])
    for seed in seeds:
        Tiled(np.random.default_rng(seed)).add_to(program, f"seed {seed}")
    if len(seeds) == 1:
        print(program.text())
    return program


count, first = map(int, sys.argv[1:] or (4000 if FULL else 160, 0))
seeds = range(first, first + count)
run_all(build(seeds[i : i + BATCH]) for i in range(0, count, BATCH))
