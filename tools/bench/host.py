"""The benchmarks that need no GPU: the emulator's speed, and compile time at scale."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from . import ROOT

_COPY = """
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %threads = arith.constant 256 : index
  %blocks = arith.constant BLOCKS : index
  %size = arith.constant 1048576 : index
  %x = memref.alloc(%size) : memref<?xindex>
  %y = memref.alloc(%size) : memref<?xindex>
  scf.for %i = %c0 to %size step %c1 {
    memref.store %i, %x[%i] : memref<?xindex>
    memref.store %size, %y[%i] : memref<?xindex>
  }
  %any_x = memref.cast %x : memref<?xindex> to memref<*xindex>
  %any_y = memref.cast %y : memref<?xindex> to memref<*xindex>
  gpu.host_register %any_x : memref<*xindex>
  gpu.host_register %any_y : memref<*xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%nx = %threads, %ny = %c1, %nz = %c1) {
    %id = gpu.global_id x
    %i = arith.remui %id, %size : index
    %v = gmem.load %x[%i] : memref<?xindex>, index
    gmem.store %v, %y[%i] : memref<?xindex>, index
    gpu.terminator
  }
  %none = arith.constant false
  %wrong = scf.for %i = %c0 to %size step %c1 iter_args(%before = %none) -> i1 {
    %v = memref.load %y[%i] : memref<?xindex>
    %differs = arith.cmpi ne, %v, %i : index
    %any = arith.ori %before, %differs : i1
    scf.yield %any : i1
  }
  %status = arith.extui %wrong : i1 to i32
  return %status : i32
}
"""


def make_kernel(accesses: int, options: str) -> str:
    """A kernel that sums many guarded loads, each at an offset of its own."""
    lines = ["%s0 = arith.constant dense<0.0> : vector<4xf32>"]
    for i in range(accesses):
        lines.append(f"""%c{i} = arith.constant {128 * i} : index
          %i{i} = arith.addi %at, %c{i} : index
          %p{i} = arith.cmpi slt, %i{i}, %n : index
          %v{i} = gmem.load %x[%i{i}] if %p{i} {options} : memref<?xf32>, vector<4xf32>
          %s{i + 1} = arith.addf %s{i}, %v{i} : vector<4xf32>""")
    body = "\n".join(lines)
    return f"""gpu.module @m {{ gpu.func @k(%x: memref<?xf32>, %at: index, %n: index) kernel {{
      {body}
      gmem.store %s{accesses}, %x[%at] : memref<?xf32>, vector<4xf32>
      gpu.return }} }}"""


def run_tool(tool: str, source: str, *flags: str) -> tuple[dict[str, float], str]:
    """A tool's seconds and peak memory, and what it printed to standard error."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        path = Path(folder, "input.mlir")
        path.write_text(source)
        start = time.perf_counter()
        process = subprocess.Popen(
            [ROOT / "build/bin" / tool, path, *flags], stdout=subprocess.DEVNULL, stderr=log
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        if process.returncode:
            sys.exit(f"error: {tool} failed or gave a wrong result\n{log.read()}")
        return {"seconds": round(seconds, 2), "peak_mib": usage.ru_maxrss // 1024}, log.read()


def emulate(blocks: int) -> dict[str, float]:
    return run_tool("gmem-runner", _COPY.replace("BLOCKS", str(blocks)), "--device=emulator")[0]


def compile_kernel(accesses: int, options: str) -> dict[str, float]:
    flags = [
        "--emit=ptx",
        "--mlir-timing",
        "--mlir-timing-display=list",
        "--mlir-disable-threading",
    ]
    figures, log = run_tool("gmem-opt", make_kernel(accesses, options), *flags)
    ours = re.findall(
        r"([\d.]+) \(.*\)\s+(?:GMem|Warp|Convert\w*(?:GMem|Warp|Kernels))\w*Pass$", log, re.M
    )
    return {**figures, "gmem_passes_seconds": round(sum(map(float, ours)), 3)}


def measure(pattern: str) -> dict[str, Any]:
    jobs: dict[str, Any] = {f"emulator {n}M threads": (emulate, n * 4096) for n in (1, 4)}
    for name, options in (("aligned", "{alignment = 16}"), ("tested", "")):
        for count in (100, 1000, 10000):
            jobs[f"compile {count} {name} loads"] = (compile_kernel, count, options)
    results = {}
    for name, (function, *arguments) in jobs.items():
        if re.search(pattern, name):
            results[name] = function(*arguments)
            print(
                f"{name:30}",
                *(f"{key} {value}" for key, value in results[name].items()),
                flush=True,
            )
    return results or sys.exit(f"error: no benchmark matches '{pattern}'")
