"""Installs, moves the install, and builds and runs the example compiler against it."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

source, build = map(Path, sys.argv[1:])
cache = dict(re.findall(r"^(\w+):\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M))
cmake = cache["CMAKE_COMMAND"]
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)

    def run(*command, stdout=sys.stderr):
        subprocess.run(command, cwd=folder, stdout=stdout, check=True)

    run(cmake, "--install", build, "--prefix", folder / "first")
    (folder / "first").rename(folder / "moved")
    shutil.copytree(source / "docs/examples/compiler", folder / "compiler")
    compilers = [f"-DCMAKE_{x}_COMPILER={cache[f'CMAKE_{x}_COMPILER']}" for x in ("C", "CXX")]
    prefixes = f"-DCMAKE_PREFIX_PATH={folder}/moved;{cache.get('CMAKE_PREFIX_PATH', '')}"
    run(cmake, "-S", "compiler", "-B", "out", prefixes, *compilers)
    run(cmake, "--build", "out")
    run(folder / "out/tiny-compiler", stdout=None)
    run(folder / "out/from-c", stdout=None)
    run(
        folder / "moved/bin/gmem-opt", source / "docs/examples/copy.mlir", "--emit=ptx", stdout=None
    )
