"""Ways to make vectors, and what their methods do.

```python
@gmem.jit
def odd_squares(y):
    i = gmem.arange(4)
    gmem.store(gmem.where(i % 2 == 1, i * i, gmem.zeros(4, gmem.int32)), y, 0)


y = np.ones(4, np.int32)
odd_squares[1, 1](y)
assert y.tolist() == [0, 1, 0, 9]
```
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterable
from contextlib import nullcontext

from . import dtypes
from .builder import current
from .choices import for_each_case, has_choice
from .conversions import (
    as_condition,
    as_index,
    as_stored,
    cast,
    fit,
    get_shape,
    get_type,
    retag,
    select,
    to,
    unify,
)
from .dtypes import DTypeLike, bool_, int32, int64, uint64
from .promotion import Type, result_type
from .values import Operand, Value, emit, expect, fold_test, rule, spell


def where(condition: Operand, a: Operand, b: Operand) -> Value:
    """`a` where the condition holds and `b` elsewhere, element by element."""
    if has_choice(a, b):
        return for_each_case(functools.partial(where, condition), a, b)
    dtype = result_type(get_type(a), get_type(b)).dtype
    length, layout = get_shape(condition, a, b)
    test = as_condition(condition, get_shape(condition)[0])
    sides = []
    # A Python int has to fit only where it is picked.
    for is_picked, operand in ((test, a), (~test if current().checks else test, b)):
        checks = current().checks
        with current().guarded(fold_test(is_picked, "max").bits) if checks else nullcontext():
            sides.append(fit(operand, dtype).broadcast(length))
    return retag(select(test, *sides), False, layout)


def vector(items: Iterable[Operand]) -> Value:
    """A vector of scalars, or of the elements of several vectors in turn. It has no layout."""
    flat = [e for i in items for e in (i if isinstance(i, Value) and i.length else [i])]
    if not flat:
        raise ValueError("a vector needs at least one element")
    dtype = result_type(*map(get_type, flat)).dtype
    names = ", ".join(fit(element, dtype).ssa for element in flat)
    return emit(f"vector.from_elements {names} : {spell(dtype, len(flat))}", dtype, len(flat))


def full(length: int, value: Operand, dtype: DTypeLike) -> Value:
    """A vector of `length` copies of a scalar."""
    return to(value, dtype).broadcast(operator.index(length))


def zeros(length: int, dtype: DTypeLike) -> Value:
    """A vector of zeros."""
    return full(length, 0, dtype)


def arange(length: int, dtype: DTypeLike = dtypes.index) -> Value:
    """The vector 0, 1, and so on below `length`."""
    return vector(to(number, dtype) for number in range(length))


def count_from_start(position: Operand, size: Callable[[], Operand]) -> Value:
    """A subscript as a position. A negative one counts from the end."""
    if has_choice(position):
        return for_each_case(lambda case: count_from_start(case, size), position)
    own = get_type(position)
    if own.dtype is bool_ and not own.weak:
        raise TypeError("a NumPy bool is not an index; convert it with .to(gmem.int32)")
    number = as_index(position)
    if own.dtype.kind != "i" or (isinstance(position, int) and position >= 0):
        return number
    return select(number < 0, number + as_index(size()), number)


def _spell_position(value: Value, position: Operand) -> str:
    if isinstance(position, Value):
        number = count_from_start(position, value.__len__)
        if current().checks:
            message = f"the element is outside a vector of {len(value)}"
            expect(cast(number, uint64) < len(value), message)
        return number.ssa
    fixed = operator.index(position)  # type: ignore[arg-type]
    if not -len(value) <= fixed < len(value):
        raise IndexError(f"element {fixed} is outside a vector of {len(value)}")
    return str(fixed % len(value))


@rule("item")
def _get_item(value: Value, position: Operand | slice) -> Value:
    if isinstance(position, slice):
        picks = list(range(len(value))[position])
        if not picks:
            raise IndexError("a slice of a vector cannot be empty")
        text = f"vector.shuffle {value.ssa}, {value.ssa} {picks} : {value.type}, {value.type}"
        return retag(emit(text, value.dtype, len(picks)), False, value.layout)
    types = f"{value.dtype.mlir} from {spell(value.dtype, len(value))}"
    at = _spell_position(value, position)
    return emit(f"vector.extract {value.ssa}[{at}] : {types}", value.dtype)


@rule("replace")
def _replace(value: Value, position: Operand, item: Operand) -> Value:
    new = as_stored(item, value.dtype, None)
    types = f"{new.type} into {spell(value.dtype, len(value))}"
    at = _spell_position(value, position)
    return value.like(f"vector.insert {new.ssa}, {value.ssa}[{at}] : {types}")


def _accumulate(value: Value, work: Callable[[Value], Value]) -> Value:
    """`work` on a value in the type of NumPy's sums."""
    if value.dtype.kind == "f" or value.dtype.bits == 64:
        return work(value)
    wide = uint64 if value.dtype.kind == "u" else int64
    if value.dtype is bool_:
        return cast(work(cast(value, int32)), wide)
    # No vector is long enough for a sum of 16-bit elements to pass 32 bits.
    result = cast(work(cast(value, wide if value.dtype.bits == 32 else int32)), wide)
    result.low_bits = work(value)
    return result


@rule("sum")
def _sum(value: Value) -> Value:
    return _accumulate(value, lambda items: items.reduce(operator.add))


@rule("cumsum")
def _cumsum(value: Value) -> Value:
    return _accumulate(
        value, lambda items: retag(vector(itertools.accumulate(items)), False, items.layout)
    )


@rule("dot")
def _dot(value: Value, other: Operand) -> Value:
    a, b = unify(Type(result_type(get_type(value), get_type(other)).dtype), value, other)
    if a.dtype.kind != "f" or not a.length:
        return (a * b).reduce(operator.add)
    total = a[0] * b[0]
    for x, y in list(zip(a, b, strict=True))[1:]:
        total = total.like(f"math.fma {x.ssa}, {y.ssa}, {total.typed}")
    return total
