"""The guards and hints of an access, as MLIR."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any, Literal, TypeVar, get_args

from .conversions import as_condition, as_count, get_type
from .dtypes import int64
from .values import Value

Cache = Literal["ca", "cg", "cs", "lu", "cv", "wb", "wt"]
Priority = Literal["evict_normal", "evict_unchanged", "evict_first", "evict_last", "no_allocate"]
Prefetch = Literal[64, 128, 256]
Ordering = Literal["volatile", "relaxed", "acquire", "release"]
AtomicOrdering = Literal["relaxed", "acquire", "release", "acq_rel"]
FenceOrdering = Literal["acquire", "release", "acq_rel", "seq_cst"]
Scope = Literal["cta", "cluster", "gpu", "sys"]

_HINTS = {
    "cache": Cache,
    "l1": Priority,
    "l2": Priority,
    "prefetch": Prefetch,
    "order": Ordering,
    "scope": Scope,
}
_NAMES = ("when", "valid", "mask", "fill", "alignment", "read_only", "policy", *_HINTS)
_Choice = TypeVar("_Choice")

#: The guards and hints that were given, by name.
Options = dict[str, Any]


def pick_options(parameters: Mapping[str, object]) -> Options:
    """Those of a function's `parameters` that are guards or hints, and were given."""
    given = {name: parameters[name] for name in _NAMES if parameters.get(name) is not None}
    if not given.get("read_only"):
        given.pop("read_only", None)
    return given


def choose(what: str, given: _Choice, choices: object) -> _Choice:
    """`given`, which must be one of the `Literal` type `choices`."""
    if isinstance(given, Value) or given not in get_args(choices):
        names = ", ".join(map(repr, get_args(choices)))
        raise ValueError(f"{what} must be one of {names}, not {given!r}")
    return given


def spell_options(
    given: Options,
    length: int | None,
    fill: str = "",
    attributes: str = "",
    orders: object = Ordering,
) -> str:
    """The guards, hints and attributes of an access whose mask has `length` bits."""
    words = []
    if "when" in given:
        words.append(f"if {as_condition(given['when']).ssa}")
    if "valid" in given:
        words.append(f"valid {as_count(given['valid']).ssa}")
    if "mask" in given:
        words.append(f"mask {as_condition(given['mask'], length).ssa}")
    if fill:
        words.append(f"else {fill}")
    if "read_only" in given:
        words.append("read_only")
    if "policy" in given:
        own = get_type(given["policy"]).dtype
        if (own.kind, own.bits) != ("i", 64):
            raise TypeError(f"a policy comes from gmem.policy, and is not a {own.name}")
        words.append(f"policy({int64(given['policy']).ssa})")
    if "alignment" in given:
        attributes += f"{attributes and ', '}alignment = {operator.index(given['alignment'])}"
    hints = {**_HINTS, "order": orders}
    words += [f"{k}({choose(k, given[k], kind)})" for k, kind in hints.items() if k in given]
    return " ".join([*words, f"{{{attributes}}}"])
