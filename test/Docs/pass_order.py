# architecture.md lists the pipeline's passes in the order in which they run.
# REQUIRES: build-tree
# RUN: %python %s %source

import re
import subprocess
import sys
from pathlib import Path

docs = Path(sys.argv[1], "docs")
ours = re.findall(r"^### `-([\w-]+)`", (docs / "reference/passes.md").read_text(), re.M)
page = (docs / "architecture.md").read_text()
rows = re.findall(r"^\|[^|]*\| `([\w-]+)` \|(.*)", page, re.M)


def get_passes(options):
    command = ["gmem-opt", f"--gmem-lower-to-nvvm-pipeline={options}", "--dump-pass-pipeline"]
    text = subprocess.run(command, input="", capture_output=True, text=True, check=True).stderr
    return [name for name in re.findall(r"[\w-]+", text) if name in ours]


for options, other in (("index32", "Emulator only"), ("index32 format=emulator", "GPU only")):
    listed = [name for name, text in rows if other not in text]
    assert listed == get_passes(options), (options, listed, get_passes(options))
