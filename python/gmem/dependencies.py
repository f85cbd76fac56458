"""Notices when a constant or a helper that a kernel was traced with changes."""

from __future__ import annotations

import copy
import sys
from collections.abc import Mapping
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

_MISSING = object()


def _get_names(code: CodeType) -> set[str]:
    inner = (_get_names(c) for c in code.co_consts if isinstance(c, CodeType))
    return set(code.co_names).union(*inner)


def _is_library(value: object) -> bool:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    package = str(name).partition(".")[0]
    return package in ("gmem", "numpy", "torch", "cupy") or package in sys.stdlib_module_names


class Dependencies:
    """The globals, attributes and closure cells that a function can reach by name."""

    def __init__(self, function: Any) -> None:
        self._entries: list[tuple[Mapping[str, Any], str, Any]] = []
        self._cells: list[tuple[CellType, Any]] = []
        self._containers: list[tuple[Any, Any]] = []
        self._seen: set[int] = set()
        self._follow(function, set())

    def _follow(self, value: Any, names: set[str]) -> None:
        value = getattr(value, "__wrapped__", value) if callable(value) else value
        if id(value) in self._seen:
            return
        self._seen.add(id(value))
        if isinstance(value, list | dict | set):
            self._containers.append((value, copy.copy(value)))
        if isinstance(value, list | tuple | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self._follow(item, names)
        elif isinstance(value, FunctionType) and not _is_library(value):
            own = _get_names(value.__code__)
            self._watch(value.__globals__, own)
            for cell in value.__closure__ or ():
                self._cells.append((cell, cell.cell_contents))
                self._follow(cell.cell_contents, own)
        elif hasattr(value, "__dict__") and not (
            isinstance(value, ModuleType | type | FunctionType) and _is_library(value)
        ):
            self._watch(vars(value), names)

    def _watch(self, scope: Mapping[str, Any], names: set[str]) -> None:
        for name in names & scope.keys():
            if isinstance(scope[name], ModuleType) and _is_library(scope[name]):
                continue
            self._entries.append((scope, name, scope[name]))
            self._follow(scope[name], names)

    def are_current(self) -> bool:
        """Whether all are still what they were."""
        for scope, name, value in self._entries:
            if scope.get(name, _MISSING) is not value:
                return False
        for cell, value in self._cells:
            if cell.cell_contents is not value:
                return False
        try:
            return not self._containers or all(now == then for now, then in self._containers)
        except ValueError:  # An item was replaced by an array, which has no truth value.
            return False
