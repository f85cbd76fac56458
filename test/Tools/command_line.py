# The tools on ordinary files, on bad input, and with something missing.
# RUN: rm -rf %t && mkdir %t && %python %s %source %t

import os
import re
import resource
import subprocess
import sys
from pathlib import Path

root, folder = map(Path, sys.argv[1:])
example = root / "docs/examples/copy.mlir"
text = example.read_text()


def run(*command, given=b"", **environment):
    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    result = subprocess.run(
        command, input=given, capture_output=True, env=os.environ | environment, preexec_fn=limit
    )
    return result.returncode, result.stdout, result.stderr.decode()


def fails(pattern, *command, **options):
    status, _, errors = run(*command, **options)
    assert status == 1 and re.search(pattern, errors), (command, status, errors)


clean = run("gmem-opt", example, "--emit=ptx")[1]
assert b".entry copy" in clean
variants = [
    text.replace("\n", "\r\n").encode(),
    b"\xef\xbb\xbf" + text.encode(),
    text.replace("  ", "\t").encode(),
    ("// größe ✓\n" + text).encode(),
    run("gmem-opt", example, "--emit-bytecode")[1],
]
for variant in variants:
    path = folder / "with spaces é.mlir"
    path.write_bytes(variant)
    assert run("gmem-opt", path, "--emit=ptx")[1] == clean
    assert run("gmem-opt", "--emit=ptx", given=variant)[1] == clean
    assert b"995, 996" in run("gmem-runner", "--device=emulator", path)[1]
assert run("gmem-opt", example, "--emit=ptx", "--mlir-disable-threading")[1] == clean

# Every op, in several modules that are compiled side by side.
every_op = (root / "test/Dialect/Inputs/version1.mlir").read_text()
modules = (every_op * 4).encode()
outputs = {
    run(
        "gmem-opt",
        "--pass-pipeline=builtin.module(builtin.module(gmem-lower-ops))",
        *flags,
        given=modules,
    )
    for flags in ([], [], ["--mlir-disable-threading"])
}
assert len(outputs) == 1 and b"ld.global" in outputs.pop()[1]

for name in ("sm90", "SM_90"):
    fails("did you mean 'sm_90'", "gmem-opt", example, f"--chip={name}")
fails("the chips are sm_75, sm_80", "gmem-runner", example, "--chip=sm_42")
fails("no kernel to compile", "gmem-opt", "--emit=ptx")
fails("no @main", "gmem-runner", "--device=emulator")
fails("cannot open input file", "gmem-opt", folder / "absent.mlir")
fails("needs --emit", "gmem-opt", example, "--index32")
fails("a bare pointer cannot stand for", "gmem-opt", example, "--emit=ptx", "--bare-pointers")
undefined = b"func.func private @f() func.func @main() { call @f() : () -> () return }"
fails(r"1:44: error: 'f' is called but not defined", "gmem-runner", given=undefined)
fails("no usable GPU", "gmem-runner", example, "--device=cuda", CUDA_VISIBLE_DEVICES="")
assert "running on the emulator" in run("gmem-runner", example, CUDA_VISIBLE_DEVICES="")[2]

output = folder / "kept.cubin"
output.write_text("as it was")
command = ["gmem-opt", example, "--emit=cubin", "-o", output]
fails("pip install nvidia-cuda-nvcc", *command, GMEM_CUDA_PATH=str(folder))
sine = text.replace("gmem.store %v", "%s = math.sin %v : vector<8xf16>\ngmem.store %s").encode()
fails(
    "pip install nvidia-nvvm",
    "gmem-opt",
    "--emit=ptx",
    "-o",
    output,
    given=sine,
    GMEM_CUDA_PATH="/none",
)
fails("error", "gmem-opt", "-o", output, given=b"nonsense")
assert output.read_text() == "as it was"
assert run(*command)[0] == 0 and output.read_bytes().startswith(b"\x7fELF")

two = b"gpu.module @a { gpu.func @f() kernel { gpu.return } } gpu.module @b { gpu.func @g() kernel { gpu.return } }"
assert re.findall(rb"entry (\w+)", run("gmem-opt", "--emit=ptx", given=two)[1]) == [b"f", b"g"]
assert b"entry f" not in run("gmem-opt", "--emit=ptx", "--module=b", given=two)[1]
lowered = run("gmem-opt", example, "--chip=sm_80", "--gmem-lower-to-nvvm-pipeline")[1]
assert re.search(rb'gpu.binary @kernels.*"sm_80"', lowered) and b"llvm.func @main" in lowered
