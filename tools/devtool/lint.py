"""Runs the formatters and linters on all code, tests included."""

import itertools
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import BUILD, ROOT, VENV, say
from .setup import install_with_apt, install_with_pip

SCRIPTS = ["tools/dev", "tools/gmem-bench"]
#: The most files that one run of clang-tidy takes.
GROUP_FILES = 8


def find_sources(*suffixes: str) -> list[str]:
    folders = ("include", "lib", "python", "tools", "test", "docs")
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
    """Each run spends most of its time on MLIR's headers, so neighbouring files are joined.

    If such a group fails, its files are checked one by one. That gives the true messages, and lets
    two of them have the same private name.
    """
    tool, folder = find_clang_tool("clang-tidy"), BUILD / "lint"
    commands = {
        entry["file"]: entry["command"]
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
    }
    folder.mkdir(exist_ok=True)

    # Files that tests compile by themselves borrow the flags of a neighbour.
    def check(path: str) -> bool:
        as_c = ["--", f"-I{ROOT}/include"] if path.endswith(".c") and path not in commands else []
        return passes(tool, "--quiet", "-p", BUILD, path, *as_c)

    def get_flags(path: str) -> list[str]:
        own = commands[path].partition(" -o ")[0] if path in commands else f"cc {path}"
        return [*shlex.split(own)[1:], f"-iquote{Path(path).parent}"]

    def check_group(paths: list[str]) -> bool:
        if len(paths) > 1:
            joined = folder / Path(paths[0]).relative_to(ROOT).as_posix().replace("/", "-")
            joined.write_text("\n".join(Path(path).read_text() for path in paths))
            command = [tool, "--quiet", str(joined), "--", *get_flags(paths[0])]
            if not subprocess.run(command, cwd=BUILD, capture_output=True, check=False).returncode:
                return True
        return all(list(map(check, paths)))

    groups = []
    for _, alike in itertools.groupby(find_sources(".cpp", ".c"), get_flags):
        paths = list(alike)
        groups += [paths[i : i + GROUP_FILES] for i in range(0, len(paths), GROUP_FILES)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check_group, groups)))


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
