"""Builds the MLIR module of a kernel for one kind of launch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..errors import CompileError
from ..language.arrays import Array, ArrayOf
from ..language.builder import Builder, Region, current, quote
from ..language.conversions import cast, retag
from ..language.dtypes import DType, bool_, float64, index, int8, uint64
from ..language.values import Value
from .source import Source
from .state import TRACE, Trace
from .tracer import trace


class Parameter(NamedTuple):
    name: str
    annotation: object
    #: What the code depends on: ("array", dtype, rank, has a unit stride),
    #: ("scalar", dtype, is a Python number) or ("constant", key, value).
    kind: tuple[Any, ...]

    def refuses_array(self) -> bool:
        """Whether its annotation rules out the array that it is given."""
        return isinstance(self.annotation, DType) or (
            isinstance(self.annotation, ArrayOf) and self.annotation.dtype is not self.kind[1]
        )


def declare(symbol: str, parameter: Parameter) -> tuple[Any, str]:
    """What a parameter is inside the kernel, and its declaration if it has one."""
    builder, (name, annotation, kind) = current(), parameter
    if kind[0] == "array":
        array = Array(builder.fresh(), kind[1], kind[2], kind[3], name)
        if parameter.refuses_array():
            raise TypeError(f"{symbol} expects {annotation}, not the {array!r}")
        builder.has_float64 |= array.dtype is float64
        return array, f"{array.name}: {array.type}"
    if isinstance(annotation, ArrayOf) or annotation is Array:
        raise TypeError(f"argument '{name}' of {symbol} must be an array")
    if kind[0] == "constant":
        return kind[2].value, ""
    dtype, weak = kind[1:]
    passed = {"b": int8, "f": float64}.get(dtype.kind, uint64 if dtype is uint64 else index)
    word = Value(builder.fresh(), passed)
    if not isinstance(annotation, DType):
        return retag(cast(word, dtype), weak), word.typed
    if dtype.kind == "f" != annotation.kind:
        wanted = "a bool" if annotation is bool_ else "an integer"
        raise TypeError(f"argument '{name}' of {symbol} must be {wanted}")
    return word.to(annotation), word.typed


@contextmanager
def open_body(builder: Builder, source: Source) -> Iterator[Region]:
    """Traces into the outermost region of `source`."""
    builder.statement = (source.filename, source.tree.lineno, source.tree.col_offset)
    token = TRACE.set(Trace())
    try:
        with builder.activate(), builder.inside(Region()) as body:
            yield body
    finally:
        TRACE.reset(token)


def locate(source: Source) -> str:
    """The MLIR location of a function's definition."""
    return f"loc({quote(source.filename)}:{source.tree.lineno}:1)"


def spell_module(
    builder: Builder, source: Source, symbol: str, declarations: Iterable[str], body: Region
) -> str:
    """The module of a kernel that `builder` has traced."""
    attributes = [] if builder.has_float64 else ["gmem.narrow_floats"]
    if builder.threads:
        attributes.append("known_block_size = array<i32: {}, {}, {}>".format(*builder.threads))
    if builder.cluster > 1:
        attributes.append(f"known_cluster_size = array<i32: {builder.cluster}, 1, 1>")
    module = Region()
    module.lines += builder.globals
    module.lines.append(
        f"gpu.func @{symbol}({', '.join(filter(None, declarations))}) kernel"
        f" attributes {{{', '.join(attributes)}}} {{{body}}} {locate(source)}"
    )
    return f"gpu.module @kernels {{{module}}} {locate(source)}\n"


def build_module(
    source: Source,
    symbol: str,
    parameters: Sequence[Parameter],
    threads: tuple[int, int, int] | None,
    checks: bool,
    index32: bool,
    fastmath: bool,
    cluster: int,
) -> tuple[str, set[str]]:
    """The MLIR text, and the arrays that the kernel stores to."""
    builder = Builder(threads, checks, index32)
    builder.is_fast, builder.cluster = fastmath, cluster
    with open_body(builder, source) as body:
        declared = {parameter.name: declare(symbol, parameter) for parameter in parameters}
        if trace(source, {name: item for name, (item, _) in declared.items()}) is not None:
            place = f"{source.filename}:{source.tree.lineno}"
            raise CompileError(f"{place}: a kernel cannot return a value; store it to an array")
        body.lines.append("gpu.return")
    declarations = (text for _, text in declared.values())
    return spell_module(builder, source, symbol, declarations, body), builder.written
