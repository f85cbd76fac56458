"""A branch that is decided at run time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..language.builder import Region, current
from ..language.conversions import as_condition
from ..language.values import ROW, Operand, Value
from .shapes import ABSENT, Same, Shape, flatten, get_mlir_types, is_same, join, open_all, rebuild
from .state import (
    DONE,
    RESULT,
    SKIP,
    TRACE,
    Partial,
    Snapshot,
    Unset,
    Variables,
    get_keys,
    have_same_items,
    watch_others,
)

_ONE_PATH = Unset("is set on only one path of an `if`; give it a value before")
_CHANGED = Unset(
    "has items added or removed in a branch or loop that is decided at run time, so it cannot be"
    " read outside the branch or loop; give it all its items before"
)


@contextmanager
def run_time_region() -> Iterator[Region]:
    """Traces into a region that may run any number of times."""
    trace, has_changed = TRACE.get(), watch_others()
    trace.depth += 1
    try:
        with current().inside(Region()) as region:
            yield region
    finally:
        trace.depth -= 1
    if has_changed():
        raise TypeError(
            "a run-time branch or loop cannot change a NumPy array, a deque, a slot or a"
            " closure's variable; use a list or a vector"
        )


def check_scalar(condition: Operand) -> Value:
    """The truth of a scalar."""
    if isinstance(condition, Value) and condition.length:
        what = "a row" if condition.length == ROW else "a vector"
        raise TypeError(f"{what} is neither true nor false; use &, | or gmem.where")
    return as_condition(condition)


class _Merge:
    """Gives each variable and item that two sides leave differently its value from the right one."""

    def __init__(self, sides: list[Snapshot]) -> None:
        self.sides = sides
        #: A container, a key, a shape, each side's item, and why some threads cannot read it.
        self.carried: list[tuple[Any, Any, Shape, list[Any], Unset | None]] = []

    def join(self, items: list[Any]) -> Shape:
        first, *others = (
            Same(*pair) for pair in zip(items, self.sides, strict=True) if pair[0] is not ABSENT
        )
        return open_all(join(first, others[0]) if others else first, only_closed=True)

    def add_container(self, container: Any) -> None:
        a, b = (side.read(container) for side in self.sides)
        if have_same_items(a, b):
            return
        try:
            if isinstance(container, set) or get_keys(a) != get_keys(b):
                raise TypeError(_CHANGED.reason)
            self.carried += [
                (container, key, self.join([a[key], b[key]]), [a[key], b[key]], None)
                for key in get_keys(a)
                if not is_same(a[key], b[key])
            ]
        except TypeError as error:
            TRACE.get().spoiled[id(container)] = container, Unset(str(error))

    def add_variable(self, variables: Variables, name: str) -> None:
        states = [side.read(variables) for side in self.sides]
        items = [state.get(name, ABSENT if name == RESULT else _ONE_PATH) for state in states]
        if is_same(*items):
            return
        # After `return`, nothing reads a function's variables.
        if not name.startswith("$"):
            items = [ABSENT if s[DONE] is True else i for i, s in zip(items, states, strict=True)]
        if all(item is ABSENT for item in items):
            variables[name] = _ONE_PATH
            return
        problem = next((i.otherwise for i in items if isinstance(i, Partial)), None)
        items = [i.item if isinstance(i, Partial) else i for i in items]
        try:
            for item in items:
                if isinstance(item, Unset):
                    raise TypeError(item.reason)
            shape = self.join(items)
        except TypeError as error:
            # Until the loop's turn ends, only the side that goes on reads it.
            problem, skips = Unset(str(error)), [state.get(SKIP) is True for state in states]
            items = [ABSENT if skip else item for item, skip in zip(items, skips, strict=True)]
            if name == RESULT or sum(skips) != 1 or any(isinstance(i, Unset) for i in items):
                variables[name] = problem
                return
            shape = self.join(items)
        self.carried.append((variables, name, shape, items, problem))


def branch(
    variables: Variables,
    condition: Operand,
    if_true: Callable[[], object],
    if_false: Callable[[], object],
) -> None:
    """Runs one of two steps, which change `variables` and what can be reached from them."""
    builder, test, trace = current(), check_scalar(condition), TRACE.get()
    trace.roots.append(variables)
    before = Snapshot()
    trace.roots.pop()
    regions, sides = [], []
    for step in (if_true, if_false):
        before.restore()
        with run_time_region() as region:
            step()
        regions.append(region)
        sides.append(Snapshot(before.containers))

    merge = _Merge(sides)
    for container in before.containers:
        if container is not variables:
            merge.add_container(container)
    for name in sides[0].read(variables) | sides[1].read(variables):
        merge.add_variable(variables, name)
    types = [name for entry in merge.carried for name in get_mlir_types(entry[2])]
    for i, (region, side) in enumerate(zip(regions, sides, strict=True)):
        with builder.inside(region):
            names = [
                n for _, _, shape, items, _ in merge.carried for n in flatten(shape, items[i], side)
            ]
            builder.emit(
                f"scf.yield {', '.join(names)} : {', '.join(types)}" if types else "scf.yield"
            )
    text = f"scf.if {test.ssa} -> ({', '.join(types)}) {{{regions[0]}}} else {{{regions[1]}}}"
    results = iter(builder.emit(text, len(types)))
    for container, key, shape, _, problem in merge.carried:
        item = rebuild(shape, results)
        container[key] = Partial(item, problem) if problem else item


def choose(condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """`if_true() if condition else if_false()`."""
    if not isinstance(condition, Value):
        return if_true() if condition else if_false()
    state: Variables = {}
    branch(
        state,
        condition,
        lambda: state.update({RESULT: if_true()}),
        lambda: state.update({RESULT: if_false()}),
    )
    if isinstance(state[RESULT], Unset):
        raise TypeError(f"the result {state[RESULT].reason}")
    return state[RESULT]
