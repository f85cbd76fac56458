"""Branches and loops that are decided at run time, over a dictionary of variables."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .builder import Region, current
from .dtypes import DType, index
from .values import Operand, Value, as_condition, as_index, coerce, common_type, emit, spell, where

Variables = dict[str, Any]
Step = Callable[[Variables], None]

#: True once the rest of a block is to be skipped, as after `return`.
SKIP = "$skip"


@dataclass(frozen=True)
class Unset:
    """A variable that cannot be read, and why."""

    reason: str


class Range:
    """What `range` means in a kernel. A `for` statement over it is not unrolled."""

    def __init__(self, *bounds: Operand) -> None:
        if not 1 <= len(bounds) <= 3:
            raise TypeError(f"range takes 1 to 3 arguments, not {len(bounds)}")
        self.start, self.stop, self.step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.start, self.stop, self.step))

    def ascending(self) -> tuple[Value, Value, Value, Operand]:
        """Bounds and a positive step, and the sign that turns their values into ours."""
        if not isinstance(self.step, Value) and operator.index(self.step) == 0:
            raise ValueError("the step of a range must not be zero")
        is_down = self.step < 0
        sign = where(is_down, -1, 1) if isinstance(is_down, Value) else -1 if is_down else 1
        start, stop, step = (as_index(n) * sign for n in (self.start, self.stop, self.step))
        return start, stop, step, sign


@dataclass(frozen=True)
class _Slot:
    """The type of a value that flows out of a region."""

    dtype: DType
    length: int | None
    weak: bool

    def __str__(self) -> str:
        return spell(self.dtype, self.length)

    def hold(self, name: str) -> Value:
        return Value(name, self.dtype, self.length, self.weak)


def _is_number(item: object) -> bool:
    return isinstance(item, Value | int | float)


def _join(a: Any, b: Any) -> Any:
    """The slots, nested as the values are, that hold either of two."""
    if _is_number(a) and _is_number(b):
        return _Slot(*common_type(a, b))
    if isinstance(a, tuple | list) and type(a) is type(b) and len(a) == len(b):
        return type(a)(map(_join, a, b))
    raise TypeError(f"is {a!r} on one path and {b!r} on another")


def _slots(shape: Any) -> list[_Slot]:
    return [shape] if isinstance(shape, _Slot) else [s for part in shape for s in _slots(part)]


def _flatten(shape: Any, item: Any) -> list[Value]:
    if not isinstance(shape, _Slot):
        parts = [None] * len(shape) if item is None else item
        return [v for pair in zip(shape, parts, strict=True) for v in _flatten(*pair)]
    if item is None:
        return [emit(f"ub.poison : {shape}", shape.dtype, shape.length)]
    return [coerce(item, shape.dtype, shape.length, shape.weak)]


def _rebuild(shape: Any, names: Iterator[str]) -> Any:
    if isinstance(shape, _Slot):
        return shape.hold(next(names))
    return type(shape)([_rebuild(part, names) for part in shape])


class _Carried:
    """The variables that flow out of a region."""

    def __init__(self, shapes: dict[str, Any]) -> None:
        self.shapes = shapes
        self.count = len(_slots(shapes.values()))
        self.types = ", ".join(map(str, _slots(shapes.values())))

    def read(self, variables: Variables) -> list[str]:
        flat = (_flatten(shape, variables.get(name)) for name, shape in self.shapes.items())
        return [f"{value}" for values in flat for value in values]

    def spell(self, variables: Variables) -> str:
        return f" {', '.join(self.read(variables))} : {self.types}" if self.count else ""

    def bind(self, variables: Variables, names: list[str]) -> None:
        rest = iter(names)
        variables.update({name: _rebuild(shape, rest) for name, shape in self.shapes.items()})


def _is_same(a: Any, b: Any) -> bool:
    # The two zeros are equal, but not the same.
    return a is b or (isinstance(a, int | float | str) and repr(a) == repr(b))


def branch(variables: Variables, condition: Operand, if_true: Step, if_false: Step) -> None:
    """Runs one of two steps, and gives each variable its value from that one."""
    builder, test = current(), as_condition(condition)
    regions, states = (Region(), Region()), (dict(variables), dict(variables))
    for region, state, step in zip(regions, states, (if_true, if_false), strict=True):
        with builder.inside(region):
            step(state)

    shapes = {}
    for name in states[0] | states[1]:
        known = [s for s in states if not isinstance(s.get(name, Unset("")), Unset)]
        # A path that leaves the block needs no value for what comes after.
        if not known or any(
            s[SKIP] is not True and name != "$result"
            for s in states
            if not any(s is k for k in known)
        ):
            variables[name] = Unset("is set on only one path of an `if`")
            continue
        a, b = known[0][name], known[-1][name]
        if _is_same(a, b) and (len(known) == 2 or not isinstance(a, Value | tuple | list)):
            variables[name] = a
            continue
        try:
            shapes[name] = _join(a, b)
        except TypeError as error:
            variables[name] = Unset(str(error))
    carried = _Carried(shapes)
    for region, state in zip(regions, states, strict=True):
        with builder.inside(region):
            live = {name: item for name, item in state.items() if not isinstance(item, Unset)}
            builder.emit(f"scf.yield{carried.spell(live)}")
    text = f"scf.if {test} -> ({carried.types}) {{{regions[0]}}} else {{{regions[1]}}}"
    carried.bind(variables, builder.emit(text, carried.count))


def _trace_loop(
    variables: Variables, assigned: set[str], turn: Step
) -> tuple[_Carried, list[str], Region]:
    """Traces a turn until its variables' types settle, as 0 may become a float."""
    builder = current()
    shapes = {}
    for name in sorted(assigned & variables.keys()):
        if not isinstance(variables[name], Unset):
            try:
                shapes[name] = _join(variables[name], variables[name])
            except TypeError:
                raise TypeError(
                    f"'{name}' changes in a loop, so it must be a number or a vector"
                ) from None
    while True:
        carried, state = _Carried(shapes), dict(variables)
        names = [builder.fresh() for _ in range(carried.count)]
        declared = len(builder.globals)
        with builder.inside(Region()) as body:
            carried.bind(state, names)
            before = dict(state)
            turn(state)
            for name in shapes:
                if isinstance(state[name], Unset):
                    raise TypeError(f"'{name}' {state[name].reason}")
            shapes = {name: _join(before[name], state[name]) for name in shapes}
            if shapes == carried.shapes:
                builder.emit(f"scf.yield{carried.spell(state)}")
                for name in assigned - shapes.keys():
                    variables[name] = Unset("is set only inside a loop; give it a value before")
                return carried, names, body
        del builder.globals[declared:]


def for_loop(
    variables: Variables,
    assigned: set[str],
    bounds: Range,
    turn: Callable[[Variables, Value], None],
) -> None:
    """Runs `turn` for each number of a range. `assigned` is all that it may set."""
    builder = current()
    start, stop, step, sign = bounds.ascending()
    counter = builder.fresh()
    carried, names, body = _trace_loop(
        variables, assigned, lambda state: turn(state, Value(counter, index) * sign)
    )
    first = ", ".join(map(" = ".join, zip(names, carried.read(variables), strict=True)))
    arguments = f" iter_args({first}) -> ({carried.types})" if names else ""
    text = f"scf.for {counter} = {start} to {stop} step {step}{arguments} {{{body}}}"
    carried.bind(variables, builder.emit(text, carried.count))


def while_loop(
    variables: Variables, assigned: set[str], test: Callable[[Variables], Operand], turn: Step
) -> None:
    """Runs `turn` as long as `test` holds."""
    builder = current()
    carried, names, body = _trace_loop(variables, assigned, turn)
    tested = [builder.fresh() for _ in names]
    with builder.inside(Region()) as head:
        state = dict(variables)
        carried.bind(state, tested)
        builder.emit(f"scf.condition({as_condition(test(state))}){carried.spell(state)}")
    first = ", ".join(map(" = ".join, zip(tested, carried.read(variables), strict=True)))
    slots = _slots(carried.shapes.values())
    arguments = ", ".join(f"{name}: {slot}" for name, slot in zip(names, slots, strict=True))
    text = (
        f"scf.while ({first}) : ({carried.types}) -> ({carried.types})"
        f" {{{head}}} do {{\n^bb0({arguments}):{body}}}"
    )
    carried.bind(variables, builder.emit(text, carried.count))
