# Which code a driver is given, for each version and chip. The driver is a stand-in.
# REQUIRES: build-tree
# RUN: rm -rf %t && mkdir %t && env GMEM_CACHE_DIR=%t %python %s %t

import os
import subprocess
import sys
from pathlib import Path

import stand_in

folder = Path(sys.argv[1])
stand_in.build(folder)

PROGRAM = """func.func @main() { %c1 = arith.constant 1 : index
  gpu.launch blocks(%x, %y, %z) in (%a = %c1, %b = %c1, %c = %c1)
      threads(%u, %v, %w) in (%d = %c1, %e = %c1, %f = %c1) { BODY gpu.terminator }
  return }"""
script = folder / "launch.py"
script.write_text("""
import gmem
class Array:
    __cuda_array_interface__ = {"typestr": "<i4", "data": (256, False), "shape": (1,)}
gmem.library.get_pointer_device = lambda address: 0
@gmem.jit
def one(y):
    y[0] = 1
one[1, 1](Array())
""")


def run(version, chip, *command, body=""):
    settings = {"DRIVER_VERSION": str(version), "DRIVER_CHIP": str(chip)}
    environment = os.environ | settings | {"LD_LIBRARY_PATH": str(folder)}
    result = subprocess.run(
        command or ["gmem-runner", "--device=cuda"],
        input=PROGRAM.replace("BODY", body),
        env=environment,
        capture_output=True,
        text=True,
    )
    return (result.stdout + result.stderr).strip()


for version, chip, expected in [
    (13000, 90, "cubin"),
    (12040, 90, "PTX 7.8 sm_90"),
    (12090, 120, "PTX 8.7 sm_120"),
    # 256-bit accesses would need PTX 8.8.
    (12080, 120, "PTX 7.8 sm_90"),
    (14000, 150, "PTX 8.8 sm_121"),
    (13000, 101, "PTX 8.6 sm_100"),
    (13000, 70, "the GPU is sm_70, but gmem needs sm_75 or later"),
    (11040, 80, "gmem needs driver 520 or later, for CUDA 11.8"),
]:
    for command in ([], [sys.executable, script]):
        assert expected in (said := run(version, chip, *command)), (version, chip, said)

rows = folder / "rows.py"
rows.write_text(f"""{script.read_text()}
def double(x):
    return x * 2
gmem.rows(double, chip=__import__("sys").argv[1])(Array(), out=Array())
""")
os.environ["DRIVER_SHOWS_STARTS"] = "1"
# The second run of each finds its kernel in the cache. Code for sm_80 has no wait.
for version, chip, starts in [(13000, "sm_90", 1), (12020, "sm_90", 0), (13000, "sm_80", 0)] * 2:
    said = run(version, 90, sys.executable, rows, chip)
    assert said.count("starts early") == starts and "Error" not in said, (version, chip, said)

assert run(12020, 90, body="nvvm.barrier0") == "PTX 8.2 sm_90"
unknown = 'llvm.inline_asm has_side_effects "unknown.instruction;", "" : () -> ()'
assert "this PTX needs driver 575 or later, for CUDA 12.9" in run(12020, 90, body=unknown)

LOAD = """
import struct, sys
from gmem import library
api, text = library.load(), "gpu.module @m { gpu.func @k(%n: index, %x: f32) kernel { gpu.return } }"
image = library.compile_source(text, "format=" + sys.argv[1])[0]
kernel = api.gmemKernelLoad(image, len(image), b"k", 0) or library.raise_last_error()
api.gmemLaunch(kernel, struct.pack("10q", *[1] * 6, 0, 0, 1, 0)) or library.raise_last_error()
"""
assert "a cubin needs driver 580 or later" in run(12020, 90, sys.executable, "-c", LOAD, "cubin")
assert "takes 2 parameters, but" in run(12020, 90, sys.executable, "-c", LOAD, "ptx")
