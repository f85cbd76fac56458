"""The commands of tools/dev."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
VENV = BUILD / "venv"


def say(message: str) -> None:
    print(f"== {message}", flush=True)


def run(*command: str | Path, quiet: bool = False) -> None:
    """Runs a command, and exits if it fails. A quiet one is heard only then."""
    result = subprocess.run(command, cwd=ROOT, capture_output=quiet, text=True, check=False)
    if result.returncode:
        output = result.stdout + result.stderr if quiet else ""
        sys.exit(f"{output}error: `{' '.join(map(str, command))}` failed")
