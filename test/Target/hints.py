# The verifier accepts a combination of hints if and only if ptxas does.
# REQUIRES: package
# RUN: %python %s %t

import itertools
import re
import subprocess
import sys
from pathlib import Path

from gmem import library

PRIORITIES = ["evict_normal", "evict_unchanged", "evict_first", "evict_last", "no_allocate"]
ORDERS = ["volatile"] + [
    f"{order}.{scope}"
    for order in ("relaxed", "acquire", "release")
    for scope in ("cta", "cluster", "gpu", "sys")
]
# Each choice as (our syntax, PTX), in the order that PTX writes them.
AXES = [
    [("order(" + order.replace(".", ") scope(") + ")", f".{order}") for order in ORDERS],
    [(f"cache({name})", f".{name}") for name in ("ca", "cg", "cs", "lu", "cv", "wb", "wt")],
    [("read_only", ".nc")],
    [(f"l1({name})", f".L1::{name}") for name in PRIORITIES],
    [(f"l2({name})", f".L2::{name}") for name in PRIORITIES],
    [("policy(%p)", ".L2::cache_hint")],
    [(f"prefetch({size})", f".L2::{size}B") for size in (64, 128, 256)],
]
CASES = list(itertools.product(["ld", "st"], *([("", ""), *axis] for axis in AXES)))


def spell(case, number):
    hints = " ".join(ours for ours, _ in case[1:])
    rest = f"%x[%i] {hints} {{alignment = 32}} : memref<?xi32>, vector<12xi32>"
    if case[0] == "st":
        return f"gmem.store %v, {rest}"
    return f"%v{number} = gmem.load {rest} gmem.store %v{number}, %x[%i] {{alignment = 32}} : memref<?xi32>, vector<12xi32>"


def wrap(name, lines):
    body = " ".join(lines)
    arguments = "%x: memref<?xi32>, %i: index, %p: i64, %v: vector<12xi32>"
    return f"func.func @f{name}({arguments}) {{ {body} return }}"


def find_error_lines(command, source, pattern):
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    return {int(line) for line in re.findall(pattern, result.stderr)}


# Functions are verified side by side, so each reports its own error.
refused = set()
for start in range(0, len(CASES), 2000):
    source = "\n".join(wrap(i, [spell(c, 0)]) for i, c in enumerate(CASES[start : start + 2000]))
    command = ["gmem-opt", "--mlir-print-op-on-diagnostic=false", "-o", "/dev/null"]
    found = find_error_lines(command, source, r"<stdin>:(\d+):\d+: error: 'gmem")
    refused |= {start + line - 1 for line in found}
accepted = [case for i, case in enumerate(CASES) if i not in refused]
print(len(accepted), "accepted and", len(refused), "refused")
assert len(accepted) > 1000 and len(refused) > 1000

for chip in ("sm_75", "sm_80", "sm_90", "sm_100", "sm_120"):
    usable = [c for c in accepted if "cluster" not in c[1][0] or chip not in ("sm_75", "sm_80")]
    functions = [
        wrap(i, (spell(case, j) for j, case in enumerate(usable[i : i + 20])))
        for i in range(0, len(usable), 20)
    ]
    command = ["gmem-opt", f"--chip={chip}", "--emit=cubin", "-o", "/dev/null"]
    module = "gpu.module @m {\n" + "\n".join(functions) + "\n}"
    result = subprocess.run(command, input=module, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[-2000:]

head = ".version 8.8\n.target sm_100\n.address_size 64\n.entry k() { .reg .b32 r; .reg .b64 a;\n"
instructions = []
for i in sorted(refused):
    op, (_, order), *rest = CASES[i]
    name = f"{op}{order}.global{''.join(theirs for _, theirs in rest)}.v4.b32"
    operands = "{r, r, r, r}, [a]" if op == "ld" else "[a], {r, r, r, r}"
    instructions.append(f"{name} {operands}{', a' * ('cache_hint' in name)};\n")
path = Path(sys.argv[1] + ".ptx")
for start in range(0, len(instructions), 5000):
    part = instructions[start : start + 5000]
    path.write_text(head + "".join(part) + "}")
    command = [library.load().gmemFindPtxas(), "-arch=sm_100", path, "-o", "/dev/null"]
    illegal = find_error_lines(command, "", r"line (\d+); error")
    legal = [text for line, text in enumerate(part, 5) if line not in illegal]
    assert not legal, legal[:5]
