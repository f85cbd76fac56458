"""A whole row as one value, in a function of `gmem.rows`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

from .builder import current
from .conversions import as_condition, as_stored, cast, select
from .dtypes import DType, float32, float64, index, int64, uint64
from .promotion import promote
from .values import ROW, Operand, Value, emit, expect
from .vectors import count_from_start


class Row(Value):
    """All elements of one row. It has the operators of a `Value`, and `len`.

    `row[i]` gives one element, and `row[i] = item` changes one. `i` is a scalar, and counts from the
    end if it is negative. Outside the row it stops the emulator, and reads 0 on a GPU.

    A reduction gives a scalar. Of an empty row, `max` is the type's lowest value, which for floats
    is -inf, and `min` its highest. The other reductions are as in NumPy.
    """

    def __repr__(self) -> str:
        return f"row of {self.dtype.name}"

    @property
    def size(self) -> Value:
        """The number of elements, as `len` gives it. A plain Python helper must use this."""
        return Value(current().row_length, index, weak=True)

    @property
    def shape(self) -> tuple[Value]:
        return (self.size,)

    @property
    def positions(self) -> Row:
        """The row 0, 1, 2 and so on, as `index`."""
        return _as_row(emit("warp.row_position", index, ROW))

    def _combine(self, op: str, kind: str, dtype: DType) -> Value:
        self.dtype.check_computable()
        _check_outside_loops()
        text = f"warp.row_{op} {kind} {cast(self, dtype).typed}"
        return emit(text, dtype, ROW if op == "scan" else None)

    def _add(self, op: str) -> Value:
        if self.dtype.kind == "f":
            return self._combine(op, "add", promote(self.dtype, float32))
        return self._combine(op, "add", uint64 if self.dtype.kind == "u" else int64)

    def _round(self, wide: Value) -> Value:
        return cast(wide, self.dtype) if self.dtype.kind == "f" else wide

    def sum(self) -> Value:
        """The sum. That of 16-bit floats is taken in float32, and that of integers has 64 bits."""
        return self._round(self._add("reduce"))

    def cumsum(self) -> Row:
        """The running sums, taken as `sum` takes them."""
        return _as_row(self._round(self._add("scan")))

    def mean(self) -> Value:
        """The sum over the length. That of integers is a float64."""
        wide = self if self.dtype.kind == "f" else _as_row(self.to(float64))
        return wide._round(wide._add("reduce") / self.size)

    def dot(self, other: Operand) -> Value:
        """The sum of the products, in their type."""
        products = self * other
        return cast(products.sum(), products.dtype)

    def _extreme(self, name: str, for_floats: str = "numf") -> Value:
        suffix = {"i": "si", "f": for_floats}.get(self.dtype.kind, "ui")
        return self._combine("reduce", name + suffix, self.dtype)

    def max(self) -> Value:
        """The largest element. A NaN loses to a number."""
        return self._extreme("max")

    def min(self) -> Value:
        """The smallest element. A NaN loses to a number."""
        return self._extreme("min")

    def _find(self, best: Value) -> Value:
        is_best = (self == best) | (self != self) if self.dtype.kind == "f" else self == best
        found = select(is_best, self.positions, cast(-1, index).broadcast(ROW))
        return _as_row(found)._combine("reduce", "minui", index)

    def argmax(self) -> Value:
        """The position of the first largest element, or of the first NaN. It is -1 if there is none."""
        return self._find(self._extreme("max", "imumf"))

    def argmin(self) -> Value:
        """The same for the smallest element."""
        return self._find(self._extreme("min", "imumf"))

    def any(self) -> Value:
        """Whether any element is not zero."""
        return as_condition(self, ROW).max()

    def all(self) -> Value:
        """Whether no element is zero."""
        return as_condition(self, ROW).min()

    def _locate(self, position: Operand | slice) -> Value:
        # In rows of one element, nothing tells a scalar of each row from a row.
        if isinstance(position, Row) and current().has_single_rows:
            position = position[0]
        if isinstance(position, Row | slice):
            raise TypeError(
                "a row takes one position; slice the array before the call, or use gmem.where"
                " with .positions"
            )
        number = count_from_start(position, lambda: self.size)
        if current().checks:
            is_inside = (number >= 0) & (number < self.size)
            expect(
                is_inside,
                "element {0} is outside a row of {1}",
                cast(position, int64),
                cast(self.size, int64),
            )
        return number

    def __getitem__(self, position: Operand | slice) -> Value:
        _check_outside_loops()
        text = f"warp.row_element {self.ssa}[{self._locate(position).ssa}] : {self.type}"
        return emit(text, self.dtype)

    def __len__(self) -> NoReturn:
        raise TypeError(
            "a row's length is known only at run time, so it has no list of elements; use .size,"
            " or a method such as .sum(), .max() or .any()"
        )

    def reduce(self, combine: Callable[[Value, Value], Value]) -> NoReturn:
        raise TypeError("a row takes no function to combine by; use .sum(), .max() or .min()")

    def replace(self, position: Operand, item: Operand) -> Value:
        """This row with one element changed, as `row[i] = item` gives."""
        is_there = self.positions == self._locate(position)
        return select(is_there, as_stored(item, self.dtype, None).broadcast(ROW), self)


class Column(Value):
    """The scalar that an array with a last size of 1 has for each row."""

    def __getitem__(self, position: Operand | slice) -> Value:
        if not isinstance(position, int) or position not in (0, -1):
            raise IndexError("this array has one element for each row; write [0]")
        return self


def _check_outside_loops() -> None:
    if current().is_looping:
        raise TypeError(
            "a run-time loop cannot reduce, scan or index a row; do that before the loop, or loop"
            " over gmem.unroll of a gmem.constexpr"
        )


def _as_row(value: Value) -> Row:
    assert isinstance(value, Row)
    return value


Value.row_class = Row
