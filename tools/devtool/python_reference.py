"""Generates the Python reference from the package's docstrings."""

import importlib
import inspect
import re
import textwrap
import typing
from collections.abc import Iterator

INTRODUCTION = """<!-- Generated from python/gmem by `tools/dev docs`. -->

# Python reference

The examples run as they are after `import gmem`, `from gmem import block, cluster, warp` and `import numpy as np`.

An `Operand` is a `Value` or a number. A `Position` is an operand, or a tuple with one for each
dimension. A `DTypeLike` is one of gmem's element types, or NumPy's or PyTorch's. A `Size` is a number
of blocks or threads, or a tuple of up to three. A `Combiner` is a `Kind`, or a function of two values.
A `Count` is an operand, or for a 2-D tile a pair of them. `Blocks` is a size, or a function that gives
one for a `Config`. These types stand for a few choices:

| type | choices |
| --- | --- |
"""
#: Each group's title, the module whose docstring introduces it, and any others that add to it.
GROUPS = {
    "Kernels": ["runtime.kernel", "runtime.function", "runtime.library", "errors"],
    "Row functions": ["runtime.rows", "language.rows"],
    "Tuning and timing": ["runtime.tuning", "runtime.timing"],
    "Element types": ["language.dtypes"],
    "Values": ["language.values"],
    "Vectors": ["language.vectors"],
    "Math": ["language.math", "language.arithmetic"],
    "Words and random bits": ["language.words"],
    "Inline PTX": ["runtime.inline"],
    "Arrays": ["language.arrays"],
    "Accesses": ["language.access"],
    "Atomics": ["language.atomics"],
    "Threads and blocks": ["language.block"],
    "Warps": ["language.warp"],
    "Tiles and collectives of a block": ["language.block_ops", "language.staged"],
    "Clusters": ["language.cluster"],
}
#: The members that are for users.
MEMBERS = {
    "Array": "shape size",
    "DType": "itemsize limits",
    "Kernel": "mlir ptx resources report",
    "Order": "positions",
    "Row": "size positions sum cumsum mean dot max min argmax argmin any all",
    "RowFunction": "mlir mapping ptx resources report",
    "Staged": "wait",
    "TunedKernel": "choose",
    "Value": "T to bitcast broadcast replace reduce sum cumsum max min dot",
}


def describe(name: str, item: object, level: int) -> Iterator[str]:
    yield f"{'#' * level} `{name}`"
    if inspect.isfunction(item):
        signature = re.sub(r"self, /, |self, |self", "", str(inspect.signature(item)))
        # Annotations are strings, which a signature shows in quotes.
        signature = re.sub(r"(?<=[:>] )'([^']*)'", r"\1", signature)
        unbroken = re.sub(r"(?<!,) ", "\0", f"{name.rpartition('.')[2]}{signature}")
        lines = textwrap.wrap(unbroken, 96, subsequent_indent="    ", break_long_words=False)
        yield "\n".join(["```text", *lines, "```"]).replace("\0", " ")
    yield inspect.getdoc(item) or ""
    for member in MEMBERS.get(name.rpartition(".")[2], "").split():
        yield from describe(f"{name.rpartition('.')[2]}.{member}", getattr(item, member), level + 1)


def make_python_reference() -> str:
    gmem = importlib.import_module("gmem")
    public = [(f"gmem.{name}", getattr(gmem, name)) for name in gmem.__all__]
    for group in ("warp", "block", "cluster"):
        module = getattr(gmem, group)
        public += [(f"{group}.{name}", getattr(module, name)) for name in module.__all__]
    choices = {
        name: ", ".join(f"`{choice!r}`" for choice in typing.get_args(alias))
        for part in ("options", "access", "block", "warp")
        for name, alias in vars(importlib.import_module(f"gmem.language.{part}")).items()
        if typing.get_origin(alias) is typing.Literal
    }
    parts = [INTRODUCTION + "\n".join(f"| `{name}` | {text} |" for name, text in choices.items())]
    for title, modules in GROUPS.items():
        names = [f"gmem.{module}" for module in modules]
        parts += [f"## {title}", inspect.getdoc(importlib.import_module(names[0])) or ""]
        for name, item in public:
            if (inspect.isfunction(item) or inspect.isclass(item)) and item.__module__ in names:
                parts += describe(name, item, 3)
    return "\n\n".join(parts) + "\n"
