# The generated references are current, and each op's example compiles and assembles.
# REQUIRES: build-tree
# RUN: %python %s %source %mlir

import re
import subprocess
import sys
from pathlib import Path

root, prefix = map(Path, sys.argv[1:])
sys.path.append(str(root / "tools"))
from devtool.reference import make_references  # noqa: E402

for path, text in make_references(prefix).items():
    assert path.read_text() == text, f"{path.name} is stale; run tools/dev docs"
    # test/python/examples.py runs the examples of that page.
    if path.stem == "python":
        continue
    for name, entry in re.findall(r"^### `(\w+\.\w+)`(.*?)(?=^### |\Z)", text, re.M | re.S):
        examples = re.findall(r"```mlir\n(.*?)```", entry, re.S)
        assert examples and name in examples[0], f"{name} has no example"
        module = f"gpu.module @m {{\n{examples[0]}}}"
        command = ["gmem-opt", "--verify-roundtrip", "--emit=cubin", "-o", "/dev/null"]
        subprocess.run(command, input=module, text=True, check=True)
