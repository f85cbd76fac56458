"""What a kernel's Python can change while it is traced: variables and containers.

A run-time branch traces both of its sides. So all that the first side may change is
saved before it, and put back before the second.
"""

from __future__ import annotations

import array
import copy
import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import CellType, FunctionType, MemberDescriptorType
from typing import Any

#: True once the rest of a block is to be skipped, as after `continue`.
SKIP = "$skip"
#: True after `break` or `return`, and after `return` alone.
LEAVE, DONE = "$leave", "$done"
RESULT = "$result"

Variables = dict[str, Any]


@dataclass(frozen=True)
class Unset:
    """A variable that cannot be read, and why."""

    reason: str


@dataclass(frozen=True)
class Partial:
    """A variable that only the threads that are not skipping statements can read."""

    item: Any
    otherwise: Unset


@dataclass
class Trace:
    """The Python state of the kernel that is being traced."""

    #: The variables of each running function, and the globals that it names.
    roots: list[Variables] = field(default_factory=list)
    #: The containers whose contents differ between paths in a way that no value can hold.
    spoiled: dict[int, tuple[object, Unset]] = field(default_factory=dict)
    #: How many run-time branches and loops are open.
    depth: int = 0

    def check_readable(self, name: str, item: object) -> None:
        if isinstance(item, Partial):
            item = item.otherwise
        if self.spoiled:
            reached = (self.spoiled.get(id(part)) for part in find_containers([item]))
            item = next((entry[1] for entry in reached if entry), item)
        if isinstance(item, Unset):
            raise NameError(f"'{name}' {item.reason}")


TRACE: ContextVar[Trace] = ContextVar("trace")


def _is_users(item: object) -> bool:
    """Whether it is an instance of a class whose attributes a kernel's helpers may set."""
    is_ours = type(item).__module__.partition(".")[0] in ("gmem", "builtins", "numpy", "torch")
    return not is_ours and not isinstance(item, type) and hasattr(item, "__dict__")


def _find_all(roots: Iterable[object]) -> Iterator[Any]:
    pending, seen = list(roots), set()
    while pending:
        item = pending.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        yield item
        if isinstance(item, list | tuple | dict):
            pending += item.values() if isinstance(item, dict) else item
        elif isinstance(item, Partial):
            pending.append(item.item)
        elif _is_users(item):
            pending.append(vars(item))


def find_containers(roots: Iterable[object]) -> Iterator[Any]:
    """The lists, dictionaries and sets that can be reached. Attributes count as a dictionary."""
    return (item for item in _find_all(roots) if isinstance(item, list | dict | set))


def _read_other(item: Any) -> list[object] | bytes | None:
    """The contents of what can change, but is not saved by a `Snapshot`."""
    if isinstance(item, bytearray | array.array) or hasattr(type(item), "__array_finalize__"):
        return item.tobytes() if hasattr(item, "tobytes") else bytes(item)
    if isinstance(item, FunctionType):
        return [read_cell(cell) for cell in item.__closure__ or ()] or None
    if isinstance(item, deque):
        return [item, *item]
    return [getattr(item, name, None) for name in get_slots(item)] or None


def watch_others() -> Callable[[], bool]:
    """What tells whether an array, a deque, a slot or a closure's variable has changed."""
    watched = ((item, _read_other(item)) for item in _find_all(TRACE.get().roots))
    others = [(item, then) for item, then in watched if then is not None]

    def has_changed(item: object, then: object) -> bool:
        now = _read_other(item)
        return now != then if isinstance(now, bytes) else not have_same_items(now, then)

    return lambda: any(has_changed(*pair) for pair in others)


def read_cell(cell: CellType) -> object:
    """The value of a closure's variable, or the cell itself if that has none yet."""
    try:
        return cell.cell_contents
    except ValueError:
        return cell


def get_slots(value: object) -> Iterator[str]:
    """The names of the attributes that are kept outside `__dict__`."""
    for kind in type(value).__mro__:
        if "__slots__" in vars(kind):
            yield from (n for n, m in vars(kind).items() if isinstance(m, MemberDescriptorType))


def have_same_items(a: Any, b: Any) -> bool:
    """Whether two containers of one type hold the very same objects."""
    if len(a) != len(b) or not all(map(operator.is_, a, b)):
        return False
    return not isinstance(a, dict) or all(map(operator.is_, a.values(), b.values()))


def get_keys(container: Any) -> Any:
    """The subscripts of a container. Those of a set are its items."""
    return range(len(container)) if isinstance(container, list | tuple) else list(container)


class Snapshot:
    """The contents of containers at one moment."""

    def __init__(self, containers: Iterable[Any] | None = None) -> None:
        found = find_containers(TRACE.get().roots) if containers is None else containers
        self._saved = {id(container): (container, copy.copy(container)) for container in found}

    @property
    def containers(self) -> list[Any]:
        return [container for container, _ in self._saved.values()]

    def read(self, container: Any) -> Any:
        """What a container held. One that is newer has not changed since it was left."""
        return self._saved.get(id(container), (None, container))[1]

    def restore(self) -> None:
        for container, contents in self._saved.values():
            # Another thread may be reading a global, so leave alone what has not changed.
            if have_same_items(container, contents):
                continue
            container.clear()
            if isinstance(container, list):
                container.extend(contents)
            else:
                container.update(contents.items() if isinstance(contents, dict) else contents)
