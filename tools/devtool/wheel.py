"""Builds the wheel as pip does for a user, and tests it outside the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from . import BUILD, ROOT, VENV, run, say
from .setup import get_mlir_flags

FOLDER = BUILD / "wheel"
MOST_BYTES = 60 * 10**6
# The toolkit on this machine, if any, must not be the one in use.
USES_OWN_PTXAS = """
import sys, gmem.library
assert gmem.library.load().gmemFindPtxas().decode().startswith(sys.prefix)
"""


def make_wheel(prefix: Path) -> Path:
    shutil.rmtree(FOLDER, ignore_errors=True)
    say(f"building the wheel in {FOLDER.relative_to(ROOT)}/")
    defines = [
        f"--config-settings=cmake.define.{flag.removeprefix('-D')}"
        for flag in get_mlir_flags(prefix)
    ]
    run(VENV / "bin/pip", "wheel", "--no-deps", "-w", FOLDER, *defines, ROOT, quiet=True)
    return next(FOLDER.glob("*.whl"))


def check_wheel(wheel: Path) -> bool:
    size = wheel.stat().st_size
    say(f"testing {wheel.name}, of {size / 10**6:.0f} MB")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        programs, examples = folder / "venv/bin", folder / "docs/examples"
        run(sys.executable, "-m", "venv", programs.parent)
        run(programs / "pip", "install", f"{wheel}[cuda]", "numpy", "ml_dtypes", quiet=True)
        shutil.copytree(ROOT / "docs/examples", examples)
        for file in ("Integration/python_package.py", "Support/harness.py"):
            shutil.copy(ROOT / "test" / file, folder)
        commands: list[list[str | Path]] = [
            [programs / "python", "-c", USES_OWN_PTXAS],
            [programs / "python", "python_package.py", folder],
            [programs / "python", examples / "softmax.py"],
            [programs / "python", examples / "row_functions.py"],
            [programs / "gmem-opt", examples / "copy.mlir", "--emit=cubin", "-o", "copy.cubin"],
            [programs / "gmem-runner", examples / "copy.mlir"],
        ]
        environment = {"PATH": os.defpath, "GMEM_CACHE_DIR": str(folder / "cache")}
        failures = [c for c in commands if subprocess.call(c, cwd=folder, env=environment)]
    for command in failures:
        print(f"error: `{' '.join(map(str, command))}` failed")
    has_passed = size < MOST_BYTES and not failures
    say(f"wheel: {'passed' if has_passed else 'FAILED'}")
    return has_passed
