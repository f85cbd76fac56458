"""Runs the tests of the Python language on each version of Python that gmem supports."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import BUILD, ROOT, run, say
from .setup import create_conda_environment

VERSIONS = ["3.10", "3.11", "3.12", "3.13"]
TESTS = [["meaning.py"], ["captured.py"], ["interface.py"], ["random_functions.py", "40", "1"]]


def set_up_python(version: str) -> Path:
    """An interpreter with the tests' packages: the system's, or else conda-forge's."""
    folder = BUILD / "pythons" / version
    python = folder / "bin/python"
    if not python.exists():
        own = shutil.which(f"python{version}")
        command: list[str | Path] = [own or "false", "-m", "venv", folder]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            shutil.rmtree(folder, ignore_errors=True)
            create_conda_environment(folder, [f"python={version}", "pip"])
    run(python, "-m", "pip", "install", "numpy>=2", "hypothesis", quiet=True)
    return python


def check_version(version: str) -> bool:
    python = set_up_python(version)
    with tempfile.TemporaryDirectory() as cache:
        paths = os.pathsep.join([str(BUILD / "python"), str(ROOT / "test/Support")])
        environment = {**os.environ, "PYTHONPATH": paths, "GMEM_CACHE_DIR": cache}
        statuses = [
            subprocess.call(
                [python, ROOT / "test/python" / name, *rest], env=environment, cwd=cache
            )
            for name, *rest in TESTS
        ]
    say(f"Python {version}: {'FAILED' if any(statuses) else 'passed'}")
    return not any(statuses)
