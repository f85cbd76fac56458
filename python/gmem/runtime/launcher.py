"""Tells the native launcher how to repeat a call on PyTorch's tensors.

The general path checks and compiles each new kind of call, and leaves a plan here. The tuples
of this file are read by position in python/launcher. An index counts the arguments that a kernel
gets at run time, which leaves out the constants.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Sequence
from types import MethodType
from typing import Any, NamedTuple, NoReturn

from . import _launcher, library, tensors
from .arguments import Arguments
from .constants import is_plain
from .dependencies import Dependencies, Watched
from .views import View

#: A row function has a plan for each set of sizes, of which a program may have any number.
_MOST_PLANS = 4096


class RowPlan(NamedTuple):
    """What a call of a row function needs beyond the plan of a launch."""

    #: The blocks, the threads and the bytes of dynamic shared memory.
    shape: tuple[int, int, int]
    #: Each call puts its own addresses and numbers into these.
    parameters: tuple[View | int, ...]
    #: For each new array, the index of a tensor and what makes the array from it.
    allocations: tuple[tuple[int, Callable[[Any], Any]], ...]
    phases: int
    #: The index of the result, or those of a tuple of them.
    returned: int | tuple[int, ...]


class Plan(NamedTuple):
    """How to make the calls that have one key."""

    #: The address of `gmemLaunch`.
    launch: int
    raise_error: Callable[[], NoReturn]
    kernel: int
    watched: Watched
    #: The indices of the tensors that get a new version.
    written: tuple[int, ...]
    rows: RowPlan | None
    #: The loaded kernel, and the constants whose addresses are in the key.
    kept: object


class Table(NamedTuple):
    """The plans of a function, and what it takes to find a call's key."""

    plans: dict[bytes, Plan]
    hooks: tensors.Hooks
    names: tuple[str, ...]
    defaults: tuple[Any, ...]
    #: For each parameter: None if it is a `constexpr`, or else the limits of an `int` for it.
    roles: tuple[tuple[int, int] | None, ...]
    is_rows: bool
    index32: bool


class Launcher:
    """The calls of one function that can be repeated natively."""

    def __init__(self, make_table: Callable[[], Table]) -> None:
        # The table needs PyTorch, which may not have been imported yet.
        self._make_table = make_table
        self._table: Table | None = None
        #: Takes a call's launch shape or `out`, and its arguments. Gives None if it has no plan.
        self.repeat: Callable[[Any, tuple[Any, ...], dict[str, Any]], Any] = lambda *_: None

    def remember(
        self,
        target: Any,
        values: Sequence[Any],
        given: Arguments,
        loaded: Any,
        dependencies: Dependencies,
        written: Iterable[int],
        rows: RowPlan | None = None,
    ) -> None:
        """Notes a call that the general path has made, if its key says all about it."""
        constants = [values[i] for i, kind in enumerate(given.kinds) if kind[0] == "constant"]
        if not can_repeat(values, given) or not all(map(is_plain, constants)):
            return
        if self._table is None:
            self._table = self._make_table()
            self.repeat = MethodType(_launcher.repeat, self._table)
        key, plans = _launcher.find_key(self._table, target, tuple(values), {}), self._table.plans
        if key is None:
            return
        # A plan that was there is out of date, and so its neighbours hold old code too.
        if len(plans) >= _MOST_PLANS or (key in plans and plans[key].kernel != loaded.handle):
            plans.clear()
        plans[key] = Plan(
            ctypes.cast(library.load().gmemLaunch, ctypes.c_void_p).value or 0,
            library.raise_last_error,
            loaded.handle,
            dependencies.watched,
            tuple(map(given.get_index, written)),
            rows,
            (loaded, constants),
        )


def can_repeat(values: Sequence[Any], given: Arguments) -> bool:
    """Whether the native launcher can read all the run-time arguments of a call."""
    if not given.tensors or given.pinned:
        return False
    known = (*tensors.get_hooks()[:2], int, float, bool)
    return all(type(value) in known for i, value in enumerate(values) if i in given.parameters)
