"""One thread's accesses to global memory: the ops of the gmem dialect.

Each takes these keywords, which are those of the op.

Guards: `when` switches the whole access, `valid` keeps that many elements from
the start, and `mask` has a bool for each. A load's other elements are `fill`.

Hints: `cache` ("ca", "cg", "cs", "lu", "cv", "wb", "wt"), `read_only`, `l1` and
`l2` ("evict_first" and so on), `policy`, `prefetch` (64, 128 or 256), `order`
("volatile", "relaxed", "acquire", "release") and `scope` ("cta", "cluster",
"gpu", "sys"). `alignment` is a promise in bytes.
"""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

from .arrays import Array
from .builder import current
from .dtypes import int32, int64
from .values import Operand, Value, as_condition, as_index, convert, emit, spell

_PRIORITIES = ("evict_normal", "evict_unchanged", "evict_first", "evict_last", "no_allocate")
_CHOICES = {
    "cache": ("ca", "cg", "cs", "lu", "cv", "wb", "wt"),
    "l1": _PRIORITIES,
    "l2": _PRIORITIES,
    "prefetch": (64, 128, 256),
    "order": ("volatile", "relaxed", "acquire", "release"),
    "scope": ("cta", "cluster", "gpu", "sys"),
}


class Form(NamedTuple):
    """What tells one load or store op from another."""

    op: str
    operands: str = ""
    attributes: str = ""


def choose(what: str, given: object, choices: tuple[object, ...]) -> object:
    """`given`, which must be one of `choices`."""
    if isinstance(given, Value) or given not in choices:
        raise ValueError(f"{what} must be one of {', '.join(map(repr, choices))}, not {given!r}")
    return given


def spell_options(
    array: Array, length: int | None, options: dict[str, Any], attributes: str = ""
) -> str:
    """The guards, hints and attributes of an access whose mask has `length` bits."""
    given = {key: value for key, value in options.items() if value is not None}
    words = []
    if "when" in given:
        words.append(f"if {as_condition(given.pop('when'))}")
    if "valid" in given:
        words.append(f"valid {as_index(given.pop('valid'))}")
    if "mask" in given:
        words.append(f"mask {as_condition(given.pop('mask'), length)}")
    if "else" in given:
        words.append(f"else {given.pop('else')}")
    if given.pop("read_only", False):
        words.append("read_only")
    if "policy" in given:
        words.append(f"policy({convert(given.pop('policy'), int64, None)})")
    if "alignment" in given:
        attributes += f"{attributes and ', '}alignment = {operator.index(given.pop('alignment'))}"
    for key, value in given.items():
        if key not in _CHOICES:
            known = ["when", "valid", "mask", "read_only", "policy", "alignment", *_CHOICES]
            raise TypeError(f"unknown keyword '{key}'; the options are {', '.join(known)}")
        words.append(f"{key}({choose(key, value, _CHOICES[key])})")
    return " ".join([*words, f"{{{attributes}}} :", array.type])


def _check(array: Array, needs_unit_stride: bool) -> None:
    if not isinstance(array, Array):
        raise TypeError(f"expected an array, not {array!r}")
    if array.is_shared:
        raise TypeError("guards, hints and tiles are for global memory, not a shared array")
    if needs_unit_stride and not array.unit_stride:
        raise ValueError(
            f"the {array!r} needs a stride of 1 in its last dimension here; pass a contiguous array"
        )


def emit_load(
    form: Form,
    array: Array,
    at: Any,
    items: int | None,
    fill: Operand,
    options: dict[str, Any],
) -> Value:
    """A `gmem.load` or a tile load."""
    length = None if items is None else operator.index(items)
    _check(array, form.op != "gmem.load" or (length or 1) > 1)
    if fill is not None:
        options["else"] = convert(fill, array.dtype, length).to(array.stored)
    rest = spell_options(array, length, options, form.attributes)
    text = f"{form.op} {array.at(at)}{form.operands} {rest}, {spell(array.stored, length)}"
    return emit(text, array.stored, length).to(array.dtype)


def _as_stored(value: Operand, array: Array) -> Value:
    current().written.add(array.owner)
    return convert(value, array.dtype, getattr(value, "length", None)).to(array.stored)


def emit_store(form: Form, value: Operand, array: Array, at: Any, options: dict[str, Any]) -> None:
    """A `gmem.store` or a tile store."""
    _check(array, form.op != "gmem.store" or (getattr(value, "length", None) or 1) > 1)
    stored = _as_stored(value, array)
    rest = spell_options(array, stored.length, options, form.attributes)
    current().emit(f"{form.op} {stored}, {array.at(at)}{form.operands} {rest}, {stored.type}")


def load(
    array: Array, at: Any, items: int | None = None, *, fill: Operand = None, **options: Any
) -> Value:
    """The element at an index or tuple of them, or a vector of `items` from there."""
    if isinstance(array, Array) and array.is_shared and not options:
        return array.read(at, items)
    return emit_load(Form("gmem.load"), array, at, items, fill, options)


def store(value: Operand, array: Array, at: Any, **options: Any) -> None:
    """Stores a scalar, or a vector's elements one after another."""
    if isinstance(array, Array) and array.is_shared and not options:
        array.write(at, convert(value, array.dtype, getattr(value, "length", None)))
    else:
        emit_store(Form("gmem.store"), value, array, at, options)


class _Runs:
    """The runs of `run` elements that start at a vector of offsets."""

    def __init__(self, array: Array, at: Any, offsets: Value, run: int, in_bytes: bool) -> None:
        _check(array, True)
        if not isinstance(offsets, Value) or offsets.dtype.kind not in "iu":
            raise TypeError(f"offsets must be a vector of integers, not {offsets!r}")
        flags = " unsigned" * (offsets.dtype.kind == "u") + " bytes" * in_bytes
        self.offsets = offsets.to(int32) if offsets.dtype.bits < 32 else offsets
        self.count, self.length = len(offsets), len(offsets) * operator.index(run)
        start = array.at((0,) * array.ndim if at is None else at)
        self.address = f"{start} offsets {self.offsets}{flags}"
        self.flat = spell(array.stored, self.length)
        self.rows = f"vector<{self.count}x{run}x{array.stored.mlir}>"
        self.types = f"{self.offsets.type}, {self.rows}"

    def to_rows(self, value: Value) -> str:
        flat = value.broadcast(self.length)
        return current().emit(f"vector.shape_cast {flat:typed} to {self.rows}", 1)[0]


def gather(
    array: Array,
    offsets: Value,
    at: Any = None,
    *,
    run: int = 1,
    in_bytes: bool = False,
    fill: Operand = None,
    **options: Any,
) -> Value:
    """`run` elements from each offset from `at`, in one vector. Guards select offsets."""
    runs = _Runs(array, at, offsets, run, in_bytes)
    if fill is not None:
        options["else"] = runs.to_rows(convert(fill, array.dtype, runs.length).to(array.stored))
    rest = spell_options(array, runs.count, options)
    (rows,) = current().emit(f"gmem.gather {runs.address} {rest}, {runs.types}", 1)
    text = f"vector.shape_cast {rows} : {runs.rows} to {runs.flat}"
    return emit(text, array.stored, runs.length).to(array.dtype)


def scatter(
    value: Operand,
    array: Array,
    offsets: Value,
    at: Any = None,
    *,
    run: int = 1,
    in_bytes: bool = False,
    **options: Any,
) -> None:
    """The store that matches `gather`."""
    runs = _Runs(array, at, offsets, run, in_bytes)
    rows = runs.to_rows(_as_stored(value, array))
    rest = spell_options(array, runs.count, options)
    current().emit(f"gmem.scatter {rows}, {runs.address} {rest}, {runs.types}")


def prefetch(
    array: Array,
    at: Any,
    items: int = 1,
    *,
    level: str = "L2",
    offsets: Value | None = None,
    in_bytes: bool = False,
    **options: Any,
) -> None:
    """Brings `items` elements, at `at` or at each offset from it, into "L1" or "L2"."""
    _check(array, items > 1)
    address, count, types = array.at(at), items, spell(array.stored, items)
    if offsets is not None:
        runs = _Runs(array, at, offsets, items, in_bytes)
        address, count, types = runs.address, runs.count, runs.types
    for key in options.keys() - {"when", "valid", "mask", "l2", "alignment"}:
        raise TypeError(f"a prefetch takes no '{key}'")
    rest = spell_options(array, count, options)
    current().emit(
        f"gmem.prefetch {choose('level', level, ('L1', 'L2'))} {address} {rest}, {types}"
    )


def policy(primary: str, secondary: str | None = None, fraction: float = 1.0) -> Value:
    """An L2 policy: `primary` for a fraction of accesses, and `secondary` for the rest."""
    rest = f" else {choose('secondary', secondary, _PRIORITIES)}" if secondary else ""
    first = choose("primary", primary, _PRIORITIES)
    return emit(f"gmem.policy {first}{rest} {{fraction = {float(fraction):.9e} : f32}}", int64)


def atomic(kind: str, array: Array, at: Any, value: Operand) -> Value:
    """Combines a scalar into an element by "add", "min", "max", "and", "or" or "assign".

    Returns what the element held before.
    """
    new = convert(value, array.dtype, None)
    choose("kind", kind, ("add", "min", "max", "and", "or", "assign"))
    if new.dtype.kind == "f":
        suffix = {"add": "f", "min": "numf", "max": "numf"}.get(kind, "")
    else:
        sign = "s" if new.dtype.kind == "i" else "u"
        suffix = {"min": sign, "max": sign, "assign": ""}.get(kind, "i")
    current().written.add(array.owner)
    types = f"({new.type}, {array.type}) -> {new.type}"
    return new.like(f"memref.atomic_rmw {kind}{suffix} {new}, {array.at(at)} : {types}")
