"""The benchmarks that need no GPU: the emulator's speed, and compile time at scale."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import ROOT

_COPY = """
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %threads = arith.constant 256 : index
  %blocks = arith.constant BLOCKS : index
  %size = arith.muli %blocks, %threads : index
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
    %i = gpu.global_id x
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


_TYPES = "memref<?xf32>, vector<4xf32>"
_SUM = f"""%p# = arith.cmpi slt, %i#, %n : index
  %v# = gmem.load %x[%i#] if %p# OPTIONS : {_TYPES}
  %s# = arith.addf %before, %v# : vector<4xf32>"""
_RAGGED = f"""%n# = arith.subi %n, %i# : index
  %s# = LOAD %x[%i#] valid %n# : {_TYPES}
  STORE %s#, %y[%i#] valid %n# : {_TYPES}"""
#: The accesses in each step of a kernel, and its text, with # for its number.
_STEPS = {
    "aligned loads": (1, _SUM.replace("OPTIONS", "{alignment = 16}")),
    "tested loads": (1, _SUM.replace("OPTIONS", "")),
    "ragged accesses": (2, _RAGGED.replace("LOAD", "gmem.load").replace("STORE", "gmem.store")),
    "ragged tiles": (
        2,
        _RAGGED.replace("LOAD", "warp.load blocked").replace("STORE", "warp.store blocked"),
    ),
}


def make_kernel(accesses: int, kind: str) -> str:
    """A kernel of many guarded accesses, each step at an offset of its own."""
    each, step = _STEPS[kind]
    lines = ["%s0 = arith.constant dense<0.0> : vector<4xf32>"]
    for i in range(1, accesses // each + 1):
        place = f"%c# = arith.constant {128 * i} : index  %i# = arith.addi %at, %c# : index"
        lines.append(f"{place}\n{step}".replace("#", str(i)).replace("%before", f"%s{i - 1}"))
    body = "\n".join(lines)
    return f"""gpu.module @m {{
      gpu.func @k(%x: memref<?xf32>, %y: memref<?xf32>, %at: index, %n: index) kernel {{
      {body}
      gmem.store %s{accesses // each}, %y[%at] : {_TYPES}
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


def emulate(blocks: int, checks_races: bool) -> dict[str, float]:
    flags = "--device=emulator", f"--check-races={checks_races}"
    return run_tool("gmem-runner", _COPY.replace("BLOCKS", str(blocks)), *flags)[0]


def compile_kernel(accesses: int, kind: str) -> dict[str, float]:
    flags = [
        "--emit=ptx",
        "--mlir-timing",
        "--mlir-timing-display=list",
        "--mlir-disable-threading",
    ]
    figures, log = run_tool("gmem-opt", make_kernel(accesses, kind), *flags)
    ours = re.findall(
        r"([\d.]+) \(.*\)\s+(?:GMem|Warp|Convert\w*(?:GMem|Warp|Kernels))\w*Pass$", log, re.M
    )
    return {**figures, "gmem_passes_seconds": round(sum(map(float, ours)), 3)}


def repeat(function: Callable[..., dict[str, float]], *arguments: Any) -> dict[str, float]:
    """The median of each figure, over five runs or as many as start within a minute."""
    runs: list[dict[str, float]] = []
    while len(runs) < 5 and sum(run["seconds"] for run in runs) < 60:
        runs.append(function(*arguments))
    return {key: statistics.median_low(run[key] for run in runs) for key in runs[0]}


def measure(pattern: str) -> dict[str, Any]:
    jobs: dict[str, Any] = {
        f"emulator {n}M threads{', races' * checks}": (emulate, n * 4096, checks)
        for n in (1, 10)
        for checks in (False, True)
    }
    for kind in _STEPS:
        for count in (100, 1000, 10000):
            jobs[f"compile {count} {kind}"] = (compile_kernel, count, kind)
    results = {}
    for name, (function, *arguments) in jobs.items():
        if re.search(pattern, name):
            results[name] = repeat(function, *arguments)
            print(
                f"{name:30}",
                *(f"{key} {value}" for key, value in results[name].items()),
                flush=True,
            )
    return results or sys.exit(f"error: no benchmark matches '{pattern}'")
