# The manual's Python examples and the README's check themselves.
# REQUIRES: package
# RUN: env GMEM_CACHE_DIR=%t.cache %python %s %source %t.py

import re
import subprocess
import sys
from pathlib import Path

root, script = map(Path, sys.argv[1:])
examples = sorted((root / "docs/examples").glob("*.py"))
assert len(examples) > 5
for example in examples:
    subprocess.run([sys.executable, example], check=True)
IMPORTS = "import numpy as np\nimport gmem\nfrom gmem import block, cluster, warp\n"
for page, start in [
    ("README.md", ""),
    ("docs/tutorial.md", ""),
    ("docs/python.md", ""),
    ("docs/blocks.md", IMPORTS),
    ("docs/rows.md", IMPORTS),
    ("docs/reference/python.md", IMPORTS),
]:
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.S)
    assert blocks, page
    script.write_text("\n".join([start, *blocks]))
    subprocess.run([sys.executable, script], check=True)
