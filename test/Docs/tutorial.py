# Each tutorial's MLIR compiles and runs, and its commands print what the page shows.
# test/python/examples.py runs the pages' Python.
# REQUIRES: build-tree
# RUN: rm -rf %t && mkdir %t && cd %t && ln -s %source/docs docs && ln -s %build build
# RUN: %python %s docs/tutorial.md double.mlir %mlir/bin
# RUN: %python %s docs/linalg.md schedule.mlir %mlir/bin

import os
import re
import subprocess
import sys
from pathlib import Path

page = Path(sys.argv[1]).read_text()
[program] = re.findall(r"```mlir\n(.*?)```", page, re.S)
Path(sys.argv[2]).write_text(program)
os.environ["PATH"] += os.pathsep + sys.argv[3]

transcript = "".join(re.findall(r"```console\n(.*?)```", page, re.S)).replace("\\\n", "")
steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", transcript, re.M)
assert steps, "found no command"
for command, shown in steps:
    result = subprocess.run(command, shell=True, text=True, capture_output=True)
    printed = result.stdout + result.stderr
    assert bool(result.returncode) == ("error:" in shown), f"{command}\n{printed}"
    for line in shown.splitlines():
        # On the page, three dots stand for any text.
        pattern = ".*".join(re.escape(part.strip()) for part in line.split("..."))
        assert re.search(rf"^\s*{pattern}$", printed, re.M), f"{command} lacks {line}\n{printed}"
