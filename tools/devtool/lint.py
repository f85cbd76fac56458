"""Runs the formatters and linters on all code, tests included."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import BUILD, ROOT, VENV, say
from .setup import install_with_apt, install_with_pip

SCRIPTS = ["tools/dev", "tools/gmem-bench"]


def find_sources(*suffixes: str) -> list[str]:
    folders = ("include", "lib", "tools", "test", "docs")
    return sorted(str(p) for d in folders for p in (ROOT / d).rglob("*") if p.suffix in suffixes)


def find_clang_tool(name: str) -> str:
    if not shutil.which(f"{name}-22") and not install_with_apt([f"{name}-22"]):
        sys.exit(f"error: the lint needs {name}-22")
    return f"{name}-22"


def passes(*command: str | Path) -> bool:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def run_clang_tidy() -> bool:
    tool = find_clang_tool("clang-tidy")
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    built = {entry["file"] for entry in entries}

    # Files that tests compile by themselves borrow the flags of a neighbour.
    def check(path: str) -> bool:
        as_c = ["--", f"-I{ROOT}/include"] if path.endswith(".c") and path not in built else []
        return passes(tool, "--quiet", "-p", BUILD, path, *as_c)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check, find_sources(".cpp", ".c"))))


def lint(fixes: bool = False) -> dict[str, bool]:
    """Whether each linter passed. With `fixes`, only the formatters run, and rewrite."""
    install_with_pip(["ruff==0.17.*", "mypy==2.5.*"])
    ruff, sources = VENV / "bin/ruff", find_sources(".h", ".cpp", ".c", ".cu")
    formatter = [find_clang_tool("clang-format"), *(["-i"] if fixes else ["--dry-run", "-Werror"])]
    checks: dict[str, Callable[[], bool]] = {
        "clang-format": lambda: passes(*formatter, *sources),
        "ruff format": lambda: passes(ruff, "format", *["--check"] * (not fixes), ".", *SCRIPTS),
        "ruff check": lambda: passes(ruff, "check", *["--fix"] * fixes, ".", *SCRIPTS),
    }
    if not fixes:
        checks |= {"mypy": lambda: passes(VENV / "bin/mypy"), "clang-tidy": run_clang_tidy}
    results = {}
    for name, check in checks.items():
        results[name] = check()
        say(f"{name}: {'passed' if results[name] else 'FAILED'}")
    return results
