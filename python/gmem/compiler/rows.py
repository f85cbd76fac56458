"""Builds the MLIR module of a row function for one kind of call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..errors import CompileError
from ..language.arrays import memref_type
from ..language.builder import Builder, Region
from ..language.conversions import as_value, cast, is_operand
from ..language.dtypes import DType, bool_, float64, index, int64, uint8
from ..language.rows import Column
from ..language.values import ROW, Value, emit
from .module import Parameter, declare, locate, open_body, spell_module
from .source import Source
from .tracer import trace

#: In `Bounds`, it sets no limit.
_ANY = 2**63 - 1


class Bounds(NamedTuple):
    """The sizes that one variant of the kernel serves."""

    min_length: int
    max_length: int
    max_rows: int
    has_workspace: bool


class Result(NamedTuple):
    """The type of a result's array, and whether that has the last axis."""

    dtype: DType
    is_row: bool


def _get_stored(dtype: DType) -> DType:
    return {bool_: uint8, index: int64}.get(dtype, dtype)


def _spell_operands(keyword: str, memrefs: Sequence[tuple[str, str]]) -> str:
    names, types = (", ".join(part) for part in zip(*memrefs, strict=True))
    return f"{keyword}({names} : {types})"


class RowModule:
    """A traced row function. An array's kind is ("array", dtype, rank, whether it has rows)."""

    def __init__(
        self,
        source: Source,
        symbol: str,
        parameters: Sequence[Parameter],
        rank: int,
        builder: Builder,
    ) -> None:
        self._source, self._symbol, self._builder = source, symbol, builder
        self._declarations: list[str] = []
        self._inputs: list[tuple[str, str]] = []
        self._elements: list[str] = []
        with open_body(builder, source) as self._body:
            returned = trace(source, {p.name: self._declare(p) for p in parameters})
            self.is_tuple = isinstance(returned, tuple | list)
            self.results = self._yield(returned if self.is_tuple else [returned])
        self._outputs = [
            (builder.fresh(), memref_type(dtype, rank - (not is_row), is_row))
            for dtype, is_row in self.results
        ]
        self._declarations += map(": ".join, self._outputs)

    def _declare(self, parameter: Parameter) -> Any:
        builder, (name, annotation, kind) = self._builder, parameter
        if kind[0] != "array":
            item, declaration = declare(self._symbol, parameter)
            self._declarations.append(declaration)
            return item
        _, dtype, rank, is_row = kind
        if parameter.refuses_array():
            raise TypeError(f"'{name}' of {self._symbol} is {annotation}, not an array of {dtype}")
        builder.has_float64 |= dtype is float64
        memref, spelled = builder.fresh(), memref_type(dtype, rank, True)
        if not is_row:
            spelled = "1x".join(spelled.rsplit("?x", 1))
        self._inputs.append((memref, spelled))
        self._declarations.append(f"{memref}: {spelled}")
        element = Value(builder.fresh(), _get_stored(dtype), ROW if is_row else None)
        self._elements.append(element.typed)
        if is_row and not builder.row_length:
            last = cast(rank - 1, index).ssa
            builder.row_length = emit(f"memref.dim {memref}, {last} : {spelled}", index).ssa
        value = cast(element, dtype)
        return value if is_row else Column(value.ssa, dtype)

    def _yield(self, items: Sequence[Any]) -> list[Result]:
        if not items or not all(
            is_operand(item) and getattr(item, "length", None) in (None, ROW) for item in items
        ):
            raise CompileError(
                f"{self._source.filename}:{self._source.tree.lineno}: {self._source.function.__name__} must return a"
                " row, a scalar, or a tuple of those"
            )
        values = [as_value(item) for item in items]
        stored = [cast(value, _get_stored(value.dtype)) for value in values]
        self._builder.has_float64 |= any(value.dtype is float64 for value in values)
        names, types = ", ".join(v.ssa for v in stored), ", ".join(v.type for v in stored)
        self._builder.emit(f"warp.row_yield {names} : {types}")
        return [Result(int64 if v.dtype is index else v.dtype, v.length == ROW) for v in values]

    def spell(self, bounds: Bounds, approximates: bool, mapping: str | None = None) -> str:
        """The MLIR text of one variant."""
        parts = [_spell_operands("ins", self._inputs), _spell_operands("outs", self._outputs)]
        declarations = list(self._declarations)
        if bounds.has_workspace:
            declarations += ["%workspace: memref<?xi32>", "%phase: index"]
            parts.append("workspace(%workspace : memref<?xi32>) phase %phase")
        limits = zip(bounds._fields[:3], bounds, strict=False)
        attributes = [f"{name} = {limit}" for name, limit in limits if limit != _ANY]
        attributes += ["approximate"] * approximates + [f"mapping = {mapping}"] * bool(mapping)
        body = Region()
        body.lines.append(
            f"warp.rows {' '.join(parts)} attributes {{{', '.join(attributes)}}} {{\n"
            f"^bb0({', '.join(self._elements)}):{self._body}}} {locate(self._source)}"
        )
        body.lines.append("gpu.return")
        return spell_module(self._builder, self._source, self._symbol, declarations, body)
