# PyTorch's profiler shows kernels by their names, and Nsight Compute shows their Python.
# REQUIRES: package, cuda
# UNSUPPORTED: compute-sanitizer
# RUN: rm -rf %t && mkdir %t && env GMEM_CACHE_DIR=%t %python %s %t

import shutil
import subprocess
import sys

import torch
from torch.profiler import ProfilerActivity, profile

import gmem


@gmem.jit
def add_seven(y):
    y[gmem.thread_id()] += 7


@gmem.rows
def center(x):
    return x - x.mean()


y = torch.zeros(32, device="cuda")
add_seven[1, 32](y)
assert (y == 7).all()
if len(sys.argv) == 1:
    sys.exit()

center(y)
with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
    add_seven[1, 32](y)
    center(y)
    torch.cuda.synchronize()
names = {event.name for event in profiler.events()}
assert {"add_seven", "center"} <= names, names


def run_ncu(*arguments):
    done = subprocess.run(["ncu", *arguments], capture_output=True, text=True, timeout=50)
    return done.stdout + done.stderr


if shutil.which("ncu"):
    report = f"{sys.argv[1]}/report.ncu-rep"
    options = ["--clock-control=none", "--section=SourceCounters", "--import-source=yes"]
    said = run_ncu(*options, "--kernel-name=add_seven", "-o", report, sys.executable, __file__)
    # Only some users may read a GPU's counters.
    if "ERR_NVGPUCTRPERM" not in said:
        page = run_ncu("--import", report, "--page=source", "--print-source=cuda,sass", "--csv")
        assert "y[gmem.thread_id()] += 7" in page, said + page
