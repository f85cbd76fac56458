# The estimate of a kernel's registers is close to what ptxas gives it.
# The corpus is that of the benchmarks.
# REQUIRES: build-tree
# RUN: %python %s %source

import os
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

sys.path.append(os.path.join(sys.argv[1], "tools"))

from bench import emitted_cases, linalg, upstream_cases, upstream_kernels

SEED = 11


def measure(source):
    flags = ["--emit=cubin", "--resource-usage", "--remarks-filter=registers", "-o", "/dev/null"]
    result = subprocess.run(["gmem-opt", *flags], input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    text = result.stdout + result.stderr
    [estimate], [actual] = (
        re.findall(r"Registers=(\d+)", text),
        re.findall(r"(\d+) registers", text),
    )
    return int(estimate), int(actual)


cases = {c.name: upstream_kernels.spell_module(c.shape) for c in upstream_cases.draw_cases(SEED)}
cases |= {c.get_name(): linalg.emit(c.op, c.how).source for c in emitted_cases.draw_cases(SEED)}
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    figures = dict(zip(cases, pool.map(measure, cases.values()), strict=True))
for name, (estimate, actual) in figures.items():
    print(f"{estimate:4} {actual:4} {name}")

# A thread's first 32 registers cost no occupancy, so below that all counts are alike.
errors = [abs(max(e, 32) / max(a, 32) - 1) for e, a in figures.values()]
print(f"mean error {statistics.mean(errors):.3f}, worst {max(errors):.3f}")
assert len(errors) > 50
assert statistics.mean(errors) < 0.15
assert max(errors) < 0.5
assert statistics.correlation(*zip(*figures.values(), strict=True)) > 0.75
