"""Notices when a constant or a helper that a kernel was traced with changes.

Whatever can be reached from the kernel is watched by identity, so a number that is
replaced by an equal one of another type counts as changed.
"""

from __future__ import annotations

import array
import builtins
import functools
import sys
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Callable, Iterable, Mapping
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
)
from typing import Any, NamedTuple

from ..compiler.state import get_slots, have_same_items, read_cell
from . import _launcher

_MISSING = object()
_MAPPINGS = (dict, MappingProxyType, ChainMap, UserDict)
_CHANGEABLE = (list, set, deque, UserList, *_MAPPINGS)
#: With one of these, code can read an attribute that it does not name.
_REFLECTIVE = {"getattr", "vars", "__dict__", "asdict", "astuple", "attrgetter"}


def _get_names(code: CodeType) -> set[str]:
    inner = (_get_names(c) for c in code.co_consts if isinstance(c, CodeType))
    # A string may be a name for `getattr`.
    return {*code.co_names, *(c for c in code.co_consts if isinstance(c, str))}.union(*inner)


def _get_package(value: object) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(name).partition(".")[0]


def _is_library(value: object) -> bool:
    package = _get_package(value)
    return package in ("gmem", "numpy", "torch", "cupy") or package in sys.stdlib_module_names


def _get_items(container: Any) -> tuple[Any, ...]:
    return (*container, *container.values()) if isinstance(container, _MAPPINGS) else (*container,)


def _get_parts(value: Any) -> Iterable[Any]:
    """What a container holds, or what a wrapper of a function calls."""
    if isinstance(value, (tuple, frozenset, *_CHANGEABLE)):
        return _get_items(value)
    if isinstance(value, MethodType | BuiltinMethodType):
        return getattr(value, "__func__", None), value.__self__
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, property | functools.cached_property):
        return [getattr(value, "fget", None), getattr(value, "func", None)]
    is_wrapper = callable(value) or isinstance(value, classmethod)
    return [getattr(value, "__wrapped__", None)] if is_wrapper else []


def _find_reader(value: Any) -> Callable[[], object] | None:
    """What gives the bits of an array, which holds numbers and not objects."""
    names = {f"{kind.__module__}.{kind.__name__}" for kind in type(value).__mro__}
    if "torch.Tensor" in names:
        # Reading a tensor on a GPU would wait for it. Any change in place counts up.
        return lambda: (value.data_ptr(), value.is_inference() or value._version)
    if "numpy.ndarray" in names:
        return lambda: (value.dtype, value.shape, value.tobytes())
    if isinstance(value, bytearray | memoryview | array.array):
        return functools.partial(bytes, value)
    return None


class Watched(NamedTuple):
    """What the native launcher looks at before each launch."""

    #: A scope, a name, and the value that it had.
    entries: tuple[tuple[Mapping[str, Any], str, Any], ...]
    #: What reads an object, and the object that it gave.
    objects: tuple[tuple[Callable[[], object], object], ...]
    #: Whether containers and arrays hold what they did. It is None if there are none.
    check_contents: Callable[[], bool] | None
    #: The value of a name that a scope lacks.
    missing: object = _MISSING


class Dependencies:
    """The globals, attributes and closure cells that can be reached by name from some values."""

    def __init__(self, *roots: Any) -> None:
        # An object may be handed to any function, so it is searched for the names of all.
        self._names: set[str] = set()
        while True:
            known = len(self._names)
            self._entries: list[tuple[Mapping[str, Any], str, Any]] = []
            self._objects: list[tuple[Callable[[], object], object]] = []
            self._containers: list[tuple[Any, tuple[Any, ...]]] = []
            self._bits: list[tuple[Callable[[], object], object]] = []
            self._seen: dict[int, Any] = {}
            self._pending = list(roots)
            while self._pending:
                self._follow(self._pending.pop())
            if len(self._names) == known:
                break
        check = self._check_contents if self._containers or self._bits else None
        self.watched = Watched(tuple(self._entries), tuple(self._objects), check)

    def _follow(self, value: Any) -> None:
        if id(value) in self._seen or type(value) in (int, float, str):
            return
        self._seen[id(value)] = value
        if isinstance(value, _CHANGEABLE):
            self._containers.append((value, _get_items(value)))
        if read := _find_reader(value):
            self._bits.append((read, read()))
            if getattr(getattr(value, "dtype", None), "kind", "") == "O":
                self._pending += value.flat
            return
        self._pending += _get_parts(value)
        if isinstance(value, ModuleType | type | FunctionType) and _is_library(value):
            return
        if isinstance(value, FunctionType):
            self._follow_function(value)
        if _get_package(type(value)) != "gmem":
            self._follow_attributes(value)

    def _follow_function(self, function: FunctionType) -> None:
        names, scope = _get_names(function.__code__), function.__globals__
        self._names |= names
        # A global may come to hide a built-in.
        self._watch(scope, {name for name in names if name in scope or hasattr(builtins, name)})
        for name in ("__defaults__", "__kwdefaults__"):
            if getattr(function, name):
                self._watch_object(functools.partial(getattr, function, name))
        for cell in function.__closure__ or ():
            self._watch_object(functools.partial(read_cell, cell))

    def _is_named(self, name: object, owner: object) -> bool:
        if isinstance(owner, ModuleType) or not isinstance(name, str):
            return name in self._names
        # Operators call special methods without naming them.
        is_special = name.startswith("__") and callable(getattr(owner, name, None))
        return name in self._names or is_special or bool(self._names & _REFLECTIVE)

    def _follow_attributes(self, value: Any) -> None:
        classes = (value if isinstance(value, type) else type(value)).__mro__
        scopes = [vars(kind) for kind in classes if kind is not value and not _is_library(kind)]
        scopes += [vars(value)] if hasattr(value, "__dict__") else []
        # A name is watched in every scope, as one may come to hide another's.
        names = {name for scope in scopes for name in scope if self._is_named(name, value)}
        for scope in scopes:
            self._watch(scope, names)
        for name in get_slots(value):
            if self._is_named(name, value):
                self._watch_object(functools.partial(getattr, value, name, _MISSING))

    def _watch_object(self, read: Callable[[], object]) -> None:
        self._objects.append((read, read()))
        self._pending.append(read())

    def _watch(self, scope: Mapping[str, Any], names: set[str]) -> None:
        for name in names:
            value = scope.get(name, _MISSING)
            if not (isinstance(value, ModuleType) and _is_library(value)):
                self._entries.append((scope, name, value))
                self._pending.append(value)

    def are_current(self) -> bool:
        """Whether all are still what they were."""
        return _launcher.are_current(self.watched)

    def _check_contents(self) -> bool:
        for container, then in self._containers:
            if not have_same_items(_get_items(container), then):
                return False
        return all(read() == bits for read, bits in self._bits)
