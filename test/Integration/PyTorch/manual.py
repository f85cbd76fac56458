# The manual's page on PyTorch and its model check themselves. The full run also compiles the model.
# REQUIRES: package, torch
# RUN: rm -rf %t && mkdir %t && env GMEM_CACHE_DIR=%t TORCHINDUCTOR_CACHE_DIR=%t %python %s %source %t

import os
import re
import subprocess
import sys
from pathlib import Path

from harness import DEVICE, FULL

root, folder = map(Path, sys.argv[1:])
environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
if DEVICE != "cuda":
    environment["CUDA_VISIBLE_DEVICES"] = ""
    page = (root / "docs/pytorch.md").read_text()
    script = folder / "page.py"
    script.write_text("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)))
    subprocess.run([sys.executable, script], check=True, env=environment)

model = [sys.executable, root / "docs/examples/pytorch/transformer.py", "--steps=2", "--length=2"]
for options in [["--processes=2"], *[[], ["--compile"]] * (FULL or DEVICE == "cuda")]:
    subprocess.run([*model, *options], check=True, env=environment)
