"""Packs the tests and the benchmarks for a GPU host that has no MLIR."""

import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from . import BUILD, ROOT, VENV, run, say
from .setup import get_site_packages, install_with_pip

ARCHIVE = BUILD / "gmem-bundle.tar.gz"
RUN = """#!/bin/sh
# Runs the GPU tests and then the benchmarks.
# `run test [lit options]` and `run bench [options]` run one of the two.
# `run test -Dsanitizer=memcheck` runs the kernels under that tool of compute-sanitizer.
set -e
cd "$(dirname "$0")"
what=${1:-all}
[ $# -eq 0 ] || shift
if [ "$what" != bench ]; then
  PYTHONPATH=$PWD/build/lit python3 -c 'from lit.main import main; main()' \\
    -v test/GPU --param llvm="$PWD/build/bin" "$@"
fi
[ "$what" = test ] || exec python3 tools/gmem-bench "$@"
"""
FILECHECK = """#!/bin/sh
lib=$(dirname "$0")/../lib
LD_LIBRARY_PATH=$lib exec "$lib/FileCheck" "$@"
"""


def write_script(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)


def add_filecheck(program: Path, build: Path) -> None:
    shutil.copy(program, build / "lib")
    libraries = re.findall(r"(\S+) => (/\S+)", subprocess.check_output(["ldd", program], text=True))
    for name, path in libraries:
        if not re.match(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so", name):
            shutil.copy(path, build / "lib" / name)
    write_script(build / "bin/FileCheck", FILECHECK)


def make_bundle(filecheck: Path, options: list[str]) -> None:
    install_with_pip(["nvidia-cuda-cccl>=13.2"])
    say("compiling the benchmarks' peers")
    if subprocess.run(
        [VENV / "bin/python", ROOT / "tools/gmem-bench", "--prepare", *options], check=False
    ).returncode:
        say("the bundle will lack those peers, and the benchmarks that need them")
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder, "gmem-bundle")
        skip = shutil.ignore_patterns("__pycache__")
        for part in ("test", "tools", "docs/examples", "build/python", "build/bench"):
            shutil.copytree(ROOT / part, top / part, ignore=skip)
        shutil.copytree(get_site_packages() / "lit", top / "build/lit/lit", ignore=skip)
        shutil.copy(ROOT / "LICENSE", top)
        for part in ("bin", "lib"):
            (top / "build" / part).mkdir()
        for tool in ("gmem-opt", "gmem-runner"):
            (top / "build/bin" / tool).symlink_to(f"../python/gmem/bin/{tool}")
        add_filecheck(filecheck / "FileCheck", top / "build")
        write_script(top / "run", RUN)
        with tarfile.open(ARCHIVE, "w:gz", compresslevel=6) as archive:
            archive.add(top, top.name)
    run("du", "-h", ARCHIVE.relative_to(ROOT))
    say(f"on the GPU host: tar xf {ARCHIVE.name} && gmem-bundle/run")
