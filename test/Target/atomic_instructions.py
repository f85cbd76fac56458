# ptxas accepts every kind of atomic on every type, and a chip gets the widest that it has.
# RUN: %python %s

import itertools
import re
import subprocess

from atomics import get_kinds
from harness import BYTES

ORDERS = itertools.cycle(
    ["", "order(acquire)", "order(release) scope(cta)", "order(acq_rel) scope(sys)", "scope(sys)"]
)


def compile_all(chip, form, kernels):
    source = f"gpu.module @m {{ {''.join(kernels)} }}"
    result = subprocess.run(
        ["gmem-opt", f"--emit={form}", f"--chip={chip}"], input=source.encode(), capture_output=True
    )
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def spell(element, kind, space="", is_used=False, order="", length=None):
    memref, value = (
        f"memref<32x{element}{space}>",
        f"vector<{length or 16 // BYTES[element]}x{element}>",
    )
    name = re.sub(r"\W", "_", f"{element}_{kind}_{bool(space)}_{is_used}")
    return f"""gpu.func @k{name}(%global: memref<32x{element}>, %i: index, %n: index) kernel {{
      %v = gmem.load %global[%n] {{alignment = 16}} : memref<32x{element}>, {value}
      %shared = memref.alloc() : memref<32x{element}, #gpu.address_space<workgroup>>
      %old = gmem.atomic {kind} %v, %{"shared" if space else "global"}[%i] {order} : {memref}, {value}
      {f"gmem.store %old, %global[%n] {{alignment = 16}} : memref<32x{element}>, {value}" * is_used}
      gpu.return
    }}"""


for chip in ("sm_75", "sm_90"):
    kernels = [
        spell(
            element,
            kind,
            space,
            is_used,
            next(ORDERS),
            length=8 if BYTES[element] == 2 and "f" in element else 4,
        )
        for element in ("i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64")
        for kind in get_kinds(element)
        for space, is_used in [("", False), ("", True), (", #gpu.address_space<workgroup>", True)]
    ]
    fences = (
        f"gmem.fence order({order}) scope(cta)" for order in ("acquire", "release", "seq_cst")
    )
    kernels.append(f"gpu.func @fences() kernel {{ gmem.fence {' '.join(fences)} gpu.return }}")
    assert compile_all(chip, "cubin", kernels).startswith(b"\x7fELF")

for chip, element, kind, instruction in [
    ("sm_90", "bf16", "add", "red.relaxed.gpu.global.add.noftz.v4.bf16x2"),
    ("sm_90", "f16", "maxnumf", "red.relaxed.gpu.global.max.noftz.v4.f16x2"),
    ("sm_120", "f32", "add", "red.relaxed.gpu.global.add.v4.f32"),
    ("sm_80", "f16", "add", "red.relaxed.gpu.global.add.noftz.f16x2"),
    ("sm_80", "bf16", "add", "atom.relaxed.gpu.global.cas.b32"),
    ("sm_75", "i8", "xor", "red.relaxed.gpu.global.xor.b32"),
    ("sm_75", "index", "minsi", "red.relaxed.gpu.global.min.s64"),
]:
    assert instruction in compile_all(chip, "ptx", [spell(element, kind)]).decode(), instruction
