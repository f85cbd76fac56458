"""Generates the op and pass references from ODS, and gathers the Python reference."""

import re
import subprocess
import sys
from pathlib import Path

from . import BUILD, ROOT
from .python_reference import make_python_reference

NOTICE = "<!-- Generated from include/gmem by `tools/dev docs`. -->\n\n"
PASSES = [
    "Transforms",
    "Conversion",
    "Dialect/GMem/Transforms",
    "Dialect/Warp/Transforms",
]


def generate(prefix: Path, source: str, *flags: str) -> str:
    includes = [f"-I{ROOT}/include", f"-I{prefix}/include"]
    command: list[str | Path] = [
        prefix / "bin/mlir-tblgen",
        ROOT / "include/gmem" / source,
        *includes,
        *flags,
    ]
    text = subprocess.check_output(command, text=True)
    text = re.sub(r"<!--.*?-->|\[TOC\]|[ ]+$", "", text, flags=re.M)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def make_references(prefix: Path) -> dict[Path, str]:
    """The text that each reference page should have."""
    pages = {
        name.lower(): generate(
            prefix,
            f"Dialect/{name}/IR/{name}Ops.td",
            "-gen-dialect-doc",
            f"-dialect={name.lower()}",
        )
        for name in ("GMem", "Warp")
    }
    passes = (generate(prefix, f"{folder}/Passes.td", "-gen-pass-doc") for folder in PASSES)
    pages["passes"] = "\n".join(["# Passes\n", *passes])
    pages = {name: NOTICE + text for name, text in pages.items()}
    sys.path.append(str(BUILD / "python"))
    pages["python"] = make_python_reference()
    return {ROOT / f"docs/reference/{name}.md": text for name, text in pages.items()}


def write_references(prefix: Path) -> None:
    for path, text in make_references(prefix).items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
