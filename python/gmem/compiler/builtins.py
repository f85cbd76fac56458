"""What Python's built-in functions mean in a kernel. Any that is not listed is refused."""

from __future__ import annotations

import builtins
import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..language import dtypes
from ..language.arithmetic import maximum, minimum, to_float, to_int
from ..language.arrays import Array
from ..language.builder import current, quote
from ..language.choices import get_types, has_choice, merge
from ..language.conversions import (
    as_condition,
    as_value,
    cast,
    fit,
    get_shape,
    get_type,
    is_operand,
    name_dtype,
    retag,
)
from ..language.dtypes import float64, int64, uint64
from ..language.rows import Row
from ..language.values import Value
from .branches import check_scalar, choose
from .loops import Range
from .state import TRACE

#: These are right as they are: on a run-time value they use its operators, or raise.
_AS_THEY_ARE = (
    "Ellipsis NotImplemented abs ascii bin bool bytearray bytes callable chr complex dict divmod"
    " enumerate filter float format frozenset getattr hasattr hash hex int issubclass iter list map"
    " object oct ord pow repr reversed round set slice sorted str sum tuple type zip"
)


def _is_known(item: object) -> bool:
    if isinstance(item, tuple | list | dict):
        return all(map(_is_known, item.values() if isinstance(item, dict) else item))
    return not isinstance(item, Value | Array)


def known(item: Any) -> Any:
    """An object that is to become text, or whose Python type is asked for."""
    if not _is_known(item):
        raise TypeError(
            "this is known only at run time, so it has no text or Python type;"
            ' write print("name", value), or use .dtype'
        )
    return item


def truth(item: Any) -> Any:
    """`bool(item)`."""
    return retag(check_scalar(item), True) if isinstance(item, Value) else bool(item)


def negate(item: Any) -> Any:
    """`not item`."""
    if not isinstance(item, Value):
        return not item
    return retag(~as_condition(item, item.length), True, item.layout)


def is_identical(a: Any, b: Any) -> Any:
    """`a is b`."""
    for value, other in ((a, b), (b, a)):
        if not isinstance(value, Value) or not is_operand(other):
            continue
        if isinstance(other, bool) and get_types(value) == [get_type(other)]:
            return value == other
        raise TypeError("`is` cannot compare numbers that are known only at run time; use ==")
    return a is b


def contains(item: Any, items: Any) -> Any:
    """`item in items`."""
    if isinstance(items, Value | Range | range | tuple | list | set | frozenset | dict) and not (
        _is_known(item) and (isinstance(items, dict) or _is_known(items))
    ):
        return _any(item == other for other in items)
    return item in items


def _any(items: Iterable[Any], wanted: bool = True) -> Any:
    """Whether an item's truth is `wanted`. Those after the first such are not evaluated."""
    if isinstance(items, Value | tuple | list):
        tests = [truth(item) if wanted else negate(item) for item in items]
        return functools.reduce(operator.or_, tests, False)
    rest: Iterator[Any] = iter(items)
    for item in rest:
        test = truth(item) if wanted else negate(item)
        if isinstance(test, Value):
            return choose(test, lambda: True, lambda: _any(rest, wanted))
        if test:
            return True
    return False


def _pick(test: Any, a: Any, b: Any) -> Any:
    if isinstance(test, Value) and is_operand(a) and is_operand(b):
        return merge([(negate(test), b), (check_scalar(test), a)])
    return choose(test, lambda: a, lambda: b)


def _extreme(builtin: Any, wins: Any, elementwise: Callable[[Any, Any], Value]) -> Any:
    def combine(best: Any, item: Any) -> Any:
        if not isinstance(best, Value) and not isinstance(item, Value):
            return builtin(best, item)
        if get_shape(best, item)[0]:
            return elementwise(best, item)
        own = get_type(best)
        if own == get_type(item) and own.dtype.kind != "f" and not has_choice(best, item):
            return retag(elementwise(as_value(best), as_value(item)), own.weak)
        if own.dtype.kind == get_type(item).dtype.kind == "f" and not has_choice(best, item):
            # The compiler knows a maximum by its selecting the very values that it compares.
            best, item = as_value(best), as_value(item)
        return _pick(wins(item, best), item, best)

    def function(*items: Any, key: Any = None, **default: Any) -> Any:
        operands = list(items[0] if len(items) == 1 else items)
        if not operands or default.keys() - {"default"}:
            return builtin(operands, **default)
        if key is None:
            return functools.reduce(combine, operands)
        best, best_key = operands[0], key(operands[0])
        for item in operands[1:]:
            test = wins(item_key := key(item), best_key)
            best, best_key = _pick(test, item, best), _pick(test, item_key, best_key)
        return best

    return function


def _is_instance(item: Any, kinds: Any) -> bool:
    if not isinstance(item, Value | Array):
        return isinstance(item, (range, Range) if kinds is Range else kinds)
    if isinstance(item, kinds):
        return True
    if "numpy" in repr(kinds) or "numbers" in repr(kinds) or has_choice(item):  # type: ignore[arg-type]
        raise TypeError("isinstance cannot tell this of a run-time value; test its .dtype")
    if isinstance(item, Array) or item.length or not (item.weak or item.dtype is float64):
        return False
    return issubclass({"b": bool, "f": float}.get(item.dtype.kind, int), kinds)


def _next(*arguments: Any) -> Any:
    if TRACE.get().depth:
        raise TypeError("`next` cannot be used in a run-time branch or loop; index a list")
    return next(*arguments)


def _print(*items: object, sep: str | None = None, end: str | None = None) -> None:
    texts, values = [], []
    for item in items:
        if not isinstance(item, Value):
            texts.append(str(known(item)).replace("%", "%%"))
            continue
        spec = "%g" if item.dtype.kind == "f" else "%llu" if item.dtype is uint64 else "%lld"
        wide = cast(item, float64 if item.dtype.kind == "f" else int64)
        length = None if isinstance(item, Row) else item.length
        values += list(wide) if length else [wide]
        texts.append(f"[{', '.join([spec] * length)}]" if length else spec)
    sep, end = (
        s.replace("%", "%%") for s in (" " if sep is None else sep, "\n" if end is None else end)
    )
    names = "".join(f", {value.ssa}" for value in values)
    types = f" : {', '.join(value.type for value in values)}" if values else ""
    current().emit(f"gpu.printf {quote(sep.join(texts) + end)}{names}{types}")


BUILTINS: dict[str, Any] = {
    **{name: getattr(builtins, name) for name in _AS_THEY_ARE.split()},
    "all": lambda items: negate(_any(items, wanted=False)),
    "any": lambda items: _any(items),
    "isinstance": _is_instance,
    "len": lambda x: x.shape[0] if isinstance(x, Array | Row) else len(x),
    "max": _extreme(max, operator.gt, maximum),
    "min": _extreme(min, operator.lt, minimum),
    "next": _next,
    "print": _print,
    "range": Range,
}
_CONVERSIONS: dict[object, Callable[[Value], Value]] = {
    int: to_int,
    float: to_float,
    bool: lambda value: retag(as_condition(value, value.length), True, value.layout),
}


def _call_ufunc(function: Any, *arguments: Any, **keywords: Any) -> Any:
    if not _is_known(arguments):
        raise TypeError(
            f"NumPy's {function.__name__} cannot take a run-time value; use an operator, or a"
            " function such as gmem.sqrt"
        )
    return function(*arguments, **keywords)


def get_callee(function: Any) -> Any:
    """What calling `function` means. Types keep their identity, and so differ only when called."""
    if function is repr or function is ascii or function is format or function is str:
        return lambda *arguments, **keywords: function(*known(arguments), **keywords)
    if function is type:
        return lambda item: type(item) if not isinstance(item, Value | Array) else known(item)
    if type(function).__name__ == "ufunc":
        return functools.partial(_call_ufunc, function)
    if not isinstance(function, type):
        return function
    convert = _CONVERSIONS.get(function)
    if function.__module__ in ("numpy", "ml_dtypes") and dtypes.is_name(function):

        def convert(value: Value) -> Value:
            return fit(value, name_dtype(function))

    def call(*arguments: Any, **keywords: Any) -> Any:
        if convert and len(arguments) == 1 and isinstance(arguments[0], Value) and not keywords:
            return convert(arguments[0])
        return function(*arguments, **keywords)

    return call if convert else function
