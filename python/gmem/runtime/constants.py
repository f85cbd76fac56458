"""Tells apart constants that are equal but may give different code, such as 1 and 1.0."""

from __future__ import annotations

import numbers
import struct
from collections.abc import Hashable
from typing import Any

from ..compiler.state import get_slots
from ..language.dtypes import DType, is_numpy_scalar

#: Types whose equal values cannot be told apart.
_EXACT = frozenset((bool, int, str, bytes, type(None), DType))


class Held:
    """Carries a constant along in a key, without counting in it."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Held)

    def __hash__(self) -> int:
        return 0


def is_plain(value: Any) -> bool:
    """Whether `freeze` gives the same for as long as the value lives."""
    kind: Any = type(value)
    if isinstance(value, tuple):
        return all(map(is_plain, value))
    return kind in _EXACT or kind is float or kind.__eq__ is object.__eq__


def freeze(value: Any, outer: tuple[int, ...] = ()) -> object:
    """A key that covers the type and the bits of a value, and of all its parts."""
    kind: Any = type(value)
    if kind in _EXACT:
        return kind, value
    if id(value) in outer:
        return None
    if is_numpy_scalar(value):
        return kind, value.tobytes()
    if isinstance(value, float | complex):
        return kind, struct.pack("dd", value.real, value.imag)
    if isinstance(value, numbers.Number):
        return kind, value
    outer += (id(value),)
    if isinstance(value, tuple | list | frozenset | set | dict):
        parts = value.items() if isinstance(value, dict) else value
        return kind, tuple([freeze(part, outer) for part in parts])
    if not isinstance(value, Hashable):
        return kind, id(value)
    # `Dependencies` watches an object that is equal to no other.
    if kind.__eq__ is object.__eq__ or isinstance(value, type):
        return kind, value
    slots = [getattr(value, name, None) for name in get_slots(value)]
    return kind, value, freeze((slots, getattr(value, "__dict__", None)), outer)
