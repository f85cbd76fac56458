"""Notices when a constant or a helper that a kernel was traced with changes."""

from __future__ import annotations

import copy
import functools
import sys
from collections.abc import Iterable, Mapping
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_MISSING = object()


def _get_names(code: CodeType) -> set[str]:
    inner = (_get_names(c) for c in code.co_consts if isinstance(c, CodeType))
    return set(code.co_names).union(*inner)


def _get_package(value: object) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(name).partition(".")[0]


def _is_library(value: object) -> bool:
    package = _get_package(value)
    return package in ("gmem", "numpy", "torch", "cupy") or package in sys.stdlib_module_names


def _get_parts(value: Any) -> Iterable[Any]:
    """What a container holds, or what a wrapper of a function calls."""
    if isinstance(value, list | tuple | dict):
        return value.values() if isinstance(value, dict) else value
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, property):
        return [value.fget]
    is_wrapper = callable(value) or isinstance(value, classmethod)
    return [getattr(value, "__wrapped__", None)] if is_wrapper else []


class Dependencies:
    """The globals, attributes and closure cells that can be reached by name from some values."""

    def __init__(self, *roots: Any) -> None:
        # An object may be handed to any function, so it is searched for the names of all.
        self._names = {"__init__", "__call__"}
        while True:
            known = len(self._names)
            self._entries: list[tuple[Mapping[str, Any], str, Any]] = []
            self._cells: list[tuple[CellType, Any]] = []
            self._containers: list[tuple[Any, Any]] = []
            self._seen: dict[int, Any] = {}
            self._follow(roots)
            if len(self._names) == known:
                break

    def _follow(self, value: Any) -> None:
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, list | dict | set):
            self._containers.append((value, copy.copy(value)))
        for part in _get_parts(value):
            self._follow(part)
        if isinstance(value, ModuleType | type | FunctionType) and _is_library(value):
            return
        if isinstance(value, FunctionType):
            self._follow_function(value)
        elif _get_package(type(value)) != "gmem":
            self._follow_attributes(value)

    def _follow_function(self, function: FunctionType) -> None:
        names = _get_names(function.__code__)
        self._names |= names
        self._watch(function.__globals__, names & function.__globals__.keys())
        for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
            self._follow(default)
        for cell in function.__closure__ or ():
            self._cells.append((cell, cell.cell_contents))
            self._follow(cell.cell_contents)

    def _follow_attributes(self, value: Any) -> None:
        classes = (value if isinstance(value, type) else type(value)).__mro__
        scopes = [vars(kind) for kind in classes if kind is not value and not _is_library(kind)]
        scopes += [vars(value)] if hasattr(value, "__dict__") else []
        # A name is watched in every scope, as one may come to hide another's.
        names = {name for scope in scopes for name in self._names & scope.keys()}
        for scope in scopes:
            self._watch(scope, names)

    def _watch(self, scope: Mapping[str, Any], names: set[str]) -> None:
        for name in names:
            value = scope.get(name, _MISSING)
            if not (isinstance(value, ModuleType) and _is_library(value)):
                self._entries.append((scope, name, value))
                self._follow(value)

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
