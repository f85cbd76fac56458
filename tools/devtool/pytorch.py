"""Runs the tests that need PyTorch, with a build of it for the CPU."""

import os
import subprocess
import tempfile

from . import BUILD, ROOT, say
from .setup import create_conda_environment

FOLDER = BUILD / "pythons/pytorch"


def check_pytorch() -> bool:
    python = FOLDER / "bin/python"
    if not python.exists():
        create_conda_environment(FOLDER, ["pytorch-cpu", "python=3.12", "numpy", "ml_dtypes"])
    with tempfile.TemporaryDirectory() as folder:
        paths = os.pathsep.join([str(BUILD / "python"), str(ROOT / "test/Support")])
        environment = {**os.environ, "PYTHONPATH": paths}
        environment |= dict.fromkeys(("GMEM_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"), folder)
        statuses = [
            subprocess.call([python, test, ROOT, folder], env=environment, cwd=folder)
            for test in sorted((ROOT / "test/Integration/PyTorch").glob("*.py"))
        ]
    has_passed = bool(statuses) and not any(statuses)
    say(f"PyTorch: {'passed' if has_passed else 'FAILED'}")
    return has_passed
