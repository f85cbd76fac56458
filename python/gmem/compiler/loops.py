"""Loops whose turns are counted at run time."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

from ..language.builder import Region, current
from ..language.conversions import as_index, retag
from ..language.dtypes import index
from ..language.values import Operand, Value, expect
from ..language.vectors import where
from .branches import check_scalar, run_time_region
from .shapes import ABSENT, Same, Shape, flatten, get_mlir_types, is_same, join, open_all, rebuild
from .state import RESULT, Snapshot, Unset, Variables, get_keys, have_same_items

_INSIDE = Unset("is set only inside a loop; give it a value before")
_ITERATOR = Unset("is an iterator, which a run-time loop would use up; make it a list")


class Range:
    """What `range` means in a kernel. A `for` statement over it is not unrolled."""

    def __init__(self, *bounds: Any) -> None:
        if not 1 <= len(bounds) <= 3:
            raise TypeError(f"range takes 1 to 3 arguments, not {len(bounds)}")
        self.start, self.stop, self.step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]

    def fix(self) -> range:
        """The range, whose bounds must be constants."""
        if any(isinstance(n, Value) for n in (self.start, self.stop, self.step)):
            raise TypeError(
                "a range with a run-time bound can only be looped over directly, by a `for`"
                " statement; use a negative step or a counter, or make the bound a gmem.constexpr"
            )
        return range(self.start, self.stop, self.step)

    def is_short(self) -> bool:
        """Whether it has a constant number of turns, and at most 32."""
        bounds = (self.start, self.stop, self.step)
        return not any(isinstance(n, Value) for n in bounds) and len(self.fix()) <= 32

    def __iter__(self) -> Iterator[int]:
        return iter(self.fix())

    def __len__(self) -> int:
        return len(self.fix())

    def __getitem__(self, key: Any) -> Any:
        return self.fix()[key]

    def __eq__(self, other: object) -> bool:
        return self.fix() == (other.fix() if isinstance(other, Range) else other)

    def ascending(self) -> tuple[Value, Value, Value, Operand]:
        """Bounds and a positive step, and the sign that turns their values into ours."""
        message = "the step of a range must not be zero"
        sign: Operand
        if isinstance(self.step, Value):
            if current().checks:
                expect(self.step != 0, message)
            sign = where(self.step < 0, -1, 1)
        elif operator.index(self.step) == 0:
            raise ValueError(message)
        else:
            sign = -1 if self.step < 0 else 1
        start, stop, step = (as_index(n) * sign for n in (self.start, self.stop, self.step))
        return start, stop, step, sign


class _Carried:
    """The variables and items that flow from one turn to the next."""

    def __init__(self, variables: Variables, assigned: set[str]) -> None:
        self.variables, self.before = variables, Snapshot()
        self.shapes: dict[tuple[int, Any], tuple[Any, Shape]] = {}
        #: The variables that a turn leaves in a state that the next cannot read.
        self.lost: dict[str, Unset] = {}
        for name in sorted(assigned):
            item = variables.get(name, _INSIDE)
            if isinstance(item, Unset):
                self.lost[name] = _INSIDE
            else:
                self.shapes[id(variables), name] = variables, open_all(Same(item, self.before))

    @property
    def types(self) -> list[str]:
        return [name for _, shape in self.shapes.values() for name in get_mlir_types(shape)]

    def read(self) -> list[str]:
        """The values that are carried, as they are now."""
        now, names = Snapshot([]), []
        for (_, key), (container, shape) in self.shapes.items():
            item = container.get(key, ABSENT) if container is self.variables else container[key]
            names += flatten(shape, item, now)
        return names

    def spell(self) -> str:
        return f" {', '.join(self.read())} : {', '.join(self.types)}" if self.types else ""

    def bind(self, names: list[str], is_inside: bool = True) -> None:
        """Goes back to the state before the loop, with these values for what is carried."""
        self.before.restore()
        rest = iter(names)
        for (_, key), (container, shape) in self.shapes.items():
            container[key] = rebuild(shape, rest)
        self.variables.update(self.lost)
        if is_inside:
            used_up = [name for name, item in self.variables.items() if isinstance(item, Iterator)]
            self.variables.update(dict.fromkeys(used_up, _ITERATOR))

    def _widen(self, container: Any, key: Any, now: Snapshot) -> None:
        cell, item = (id(container), key), container[key]
        if cell in self.shapes:
            shape = self.shapes[cell][1]
        else:
            first = item if key == RESULT else self.before.read(container)[key]
            shape = open_all(Same(first, now if key == RESULT else self.before))
        try:
            if isinstance(item, Unset):
                raise TypeError(item.reason)
            self.shapes[cell] = container, join(shape, Same(item, now))
        except TypeError as error:
            if container is not self.variables or key == RESULT:
                raise TypeError(f"what this loop changes or returns {error}") from None
            del self.shapes[cell]
            self.lost[key] = Unset(f"changes in a loop, and {error}")

    def widen(self) -> bool:
        """Makes room for what a turn has left, and says whether any was needed."""
        old, now = dict(self.shapes), Snapshot([])
        for container in self.before.containers:
            was = self.before.read(container)
            if container is self.variables:
                keys = [key for key in container if (id(container), key) in old or key == RESULT]
            elif have_same_items(container, was):
                continue
            elif isinstance(container, set) or get_keys(container) != get_keys(was):
                raise TypeError(
                    "a run-time loop cannot add items to a list, dictionary or set from outside"
                    " it, or remove any; loop with gmem.unroll"
                )
            else:
                keys = [key for key in get_keys(was) if not is_same(was[key], container[key])]
            for key in keys:
                self._widen(container, key, now)
        return [entry[1] for entry in old.values()] != [entry[1] for entry in self.shapes.values()]

    def trace(self, turn: Callable[[], None]) -> tuple[list[str], Region]:
        """Traces a turn until the types settle, as 0 may become a float."""
        builder = current()
        while True:
            names, declared = [builder.fresh() for _ in self.types], len(builder.globals)
            with builder.looping(), run_time_region() as body:
                self.bind(names)
                turn()
                if not self.widen():
                    builder.emit(f"scf.yield{self.spell()}")
                    self.before.restore()
                    return names, body
            del builder.globals[declared:]


def for_loop(
    variables: Variables, assigned: set[str], bounds: Range, turn: Callable[[Value], None]
) -> None:
    """Runs `turn` for each number of a range. `assigned` is all the variables that it may set."""
    builder = current()
    start, stop, step, sign = bounds.ascending()
    counter, carried = builder.fresh(), _Carried(variables, assigned)
    names, body = carried.trace(lambda: turn(retag(Value(counter, index) * sign, True)))
    first = ", ".join(map(" = ".join, zip(names, carried.read(), strict=True)))
    arguments = f" iter_args({first}) -> ({', '.join(carried.types)})" if names else ""
    text = f"scf.for {counter} = {start.ssa} to {stop.ssa} step {step.ssa}{arguments} {{{body}}}"
    carried.bind(builder.emit(text, len(names)), is_inside=False)


def while_loop(
    variables: Variables, assigned: set[str], test: Callable[[], Operand], turn: Callable[[], None]
) -> None:
    """Runs `turn` as long as `test` holds."""
    builder, carried = current(), _Carried(variables, assigned)
    names, body = carried.trace(turn)
    tested, types = [builder.fresh() for _ in names], ", ".join(carried.types)
    first = ", ".join(map(" = ".join, zip(tested, carried.read(), strict=True)))
    with builder.looping(), run_time_region() as head:
        carried.bind(tested)
        condition = check_scalar(test())
        if carried.widen():
            raise TypeError("the test of a `while` cannot change a list or a dictionary")
        builder.emit(f"scf.condition({condition.ssa}){carried.spell()}")
    arguments = ", ".join(map(": ".join, zip(names, carried.types, strict=True)))
    text = (
        f"scf.while ({first}) : ({types}) -> ({types}) {{{head}}} do {{\n^bb0({arguments}):{body}}}"
    )
    carried.bind(builder.emit(text, len(names)), is_inside=False)
