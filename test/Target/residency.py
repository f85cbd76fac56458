# A large block that is a few registers over the limit for two is assembled again.
# REQUIRES: package
# RUN: env GMEM_CACHE_DIR=%t %python %s %source

import sys

import numpy as np

from gmem import library

sys.path.append(f"{sys.argv[1]}/docs/examples")
from rmsnorm import rmsnorm_kernel
from rows import Team

#: With these, a multiprocessor holds two blocks of 512 threads.
ENOUGH = 64


def count_registers(dtype):
    """Those of a norm with 32 items a thread, and the same if ptxas is left to itself."""
    x = np.zeros((2, 9), dtype)
    source = rmsnorm_kernel.mlir(x, x[0], x, 1e-6, Team(512, 32), False, threads=512)
    options = ["chip=sm_90", "chip=sm_90 ptxas-cmd-options=-O3"]
    return [library.compile_kernel(source, own).resources.registers for own in options]


bounded, free = count_registers(np.float16)
assert bounded <= ENOUGH < free, (bounded, free)
# So many floats would spill.
bounded, free = count_registers(np.float32)
assert bounded == free > ENOUGH, (bounded, free)
