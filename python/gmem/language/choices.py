"""Scalars whose type depends on the path that a thread has taken.

In Python, `(x[0] if p else 200) + 100` wraps as a byte if `p` holds, and is 300 if
not. So a `Choice` keeps a value for each type, and an operator is applied to each:

    condition   p        not p
    case        uint8    Python int
    + 100       uint8    Python int

Where all cases would be converted to one type anyway, as in `total += x[i]` after
`total = 0`, only the promoted value is used, and the compiler drops the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from .builder import current
from .conversions import (
    as_value,
    cast,
    cast_cases,
    constant,
    fit,
    get_shape,
    get_type,
    retag,
    select,
)
from .dtypes import bool_, float32, float64
from .promotion import Type, result_type
from .values import Choice, Operand, Value


def get_types(operand: Operand) -> list[Type]:
    """The types that an operand may have."""
    cases = [case for _, case in operand.cases] if isinstance(operand, Choice) else [operand]
    return [get_type(case) for case in cases]


def settle(types: Iterable[Type], is_vector: bool) -> tuple[Type, ...]:
    """The types that are kept apart where paths with these meet."""
    kept = set(types)
    if is_vector:
        return (Type(result_type(*kept).dtype),)
    # A Python float would bring float64 instructions into a kernel that has none.
    if kept & {Type(float32), Type(float64)} and not current().has_float64:
        kept.discard(Type(float64, True))
    return tuple(sorted(kept, key=lambda t: (t.dtype.name, t.weak)))


def _select_number(test: Value, a: Value, b: Value) -> Value:
    """Like `select`, but keeps track of Python ints that have overflowed."""
    result = select(test, a, b)
    if a.is_whole is not None or b.is_whole is not None:
        result.is_whole = select(test, get_is_whole(a), get_is_whole(b))
    return result


def get_is_whole(operand: Operand) -> Value:
    """Whether 64 bits hold all of an operand."""
    known = operand.is_whole if isinstance(operand, Value) else None
    return constant(True, bool_) if known is None else known


def split(operand: Operand, types: Sequence[Type]) -> list[tuple[Value, Value]]:
    """For each of the settled `types`: whether the operand has it, and its value if so."""
    own = operand.cases if isinstance(operand, Choice) else [(constant(True, bool_), operand)]
    return _group(own, types)


def _group(
    cases: Iterable[tuple[Value, Operand]], types: Sequence[Type]
) -> list[tuple[Value, Value]]:
    groups: dict[Type, tuple[Value, Value]] = {}
    for condition, case in cases:
        type_, value = get_type(case), as_value(case)
        if type_ not in types:
            type_ = Type(float64 if Type(float64) in types else float32)
            value = cast(value, type_.dtype)
        if type_ in groups:
            earlier, other = groups[type_]
            condition, value = condition | earlier, _select_number(condition, value, other)
        groups[type_] = condition, value
    return [
        groups.get(t) or (constant(False, bool_), retag(constant(0, t.dtype), t.weak))
        for t in types
    ]


def merge(cases: Sequence[tuple[Value, Operand]]) -> Value:
    """The operand whose condition holds. Exactly one does."""
    length, layout = get_shape(*(case for _, case in cases))
    types = settle((t for _, case in cases for t in get_types(case)), length is not None)
    joined = result_type(*types)
    if length:
        result = fit(cases[0][1], joined.dtype).broadcast(length)
        for condition, case in cases[1:]:
            result = select(condition, fit(case, joined.dtype).broadcast(length), result)
        return retag(result, False, layout)
    flat: list[tuple[Value, Operand]] = []
    for condition, case in cases:
        inner = case.cases if isinstance(case, Choice) else []
        flat += [(condition & own, value) for own, value in inner] or [(condition, case)]
    groups = _group(flat, types)
    if len(groups) == 1:
        return groups[0][1]
    return Choice(cast_cases(groups, joined.dtype), joined, groups)


def has_choice(*operands: Operand) -> bool:
    return any(isinstance(operand, Choice) for operand in operands)


def for_each_case(function: Callable[..., Operand], *operands: Operand) -> Value:
    """Calls `function` with each case of the first `Choice` in its place."""
    position, choice = next((i, o) for i, o in enumerate(operands) if isinstance(o, Choice))
    results = []
    for condition, case in choice.cases:
        with current().guarded(condition.bits):
            arguments = (*operands[:position], case, *operands[position + 1 :])
            results.append((condition, function(*arguments)))
    return merge(results)
