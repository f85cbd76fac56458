"""The 2-D tiles of a block."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import NamedTuple

from .access import check_array
from .arrays import Array, Position
from .builder import current
from .conversions import as_condition, as_count, cast, get_shape, retag
from .dtypes import bool_, uint8
from .groups import get_group
from .layouts import Layout, Layout2D, match_layouts
from .options import Options, choose, spell_options
from .values import Operand, Value, emit, rule, spell
from .warp import LayoutName, Strategy


class Tile2D(NamedTuple):
    """A shape, and how its elements are dealt out."""

    name: str
    rows: int
    columns: int

    @staticmethod
    def of(value: object) -> Tile2D | None:
        """The tile of which `value` is a thread's items, if it is."""
        if not isinstance(value, Value) or not isinstance(value.layout, Layout2D):
            return None
        tile = Tile2D._make(value.layout.details)
        return tile if value.length == tile.items else None

    @staticmethod
    def make(name: object, shape: Sequence[int]) -> Tile2D:
        if not isinstance(shape, Sequence) or len(shape) != 2:
            raise TypeError(f"a shape is a number of rows and one of columns, not {shape!r}")
        return Tile2D(str(choose("layout", name, LayoutName)), *map(operator.index, shape))

    @property
    def items(self) -> int:
        items, rest = divmod(self.rows * self.columns, get_group())
        if rest or min(self.rows, self.columns) < 1:
            raise ValueError(
                f"a tile of {self.rows} x {self.columns} cannot be dealt out evenly to"
                f" {get_group()} threads"
            )
        return items

    @property
    def layout(self) -> Layout:
        return Layout2D(f"{self.name} {self.rows} x {self.columns}", tuple(self))

    @property
    def text(self) -> str:
        return f"[{self.rows}, {self.columns}]"


def _spell_access(
    tile: Tile2D, array: Array, at: Position, strategy: Strategy | None, options: Options
) -> str:
    check_array(array, True, may_be_shared=True)
    if array.ndim < 2:
        raise ValueError(f"a 2-D tile needs an array of two dimensions or more, not the {array!r}")
    rest = dict(options)
    counts = rest.pop("valid", (None, None))
    if not isinstance(counts, Sequence) or len(counts) != 2:
        raise TypeError("`valid` of a 2-D tile is a number of rows and one of columns")
    words = [array.at(at), tile.text]
    if "when" in rest:
        words.append(f"if {as_condition(rest.pop('when')).ssa}")
    for name, count in zip(("rows", "columns"), counts, strict=True):
        if count is not None:
            words.append(f"{name} {as_count(count).ssa}")
    match_layouts(tile.layout, get_shape(rest.get("mask"), rest.get("fill"))[1])
    fill = array.as_element(rest["fill"], tile.items).ssa if "fill" in rest else ""
    forced = strategy and f"strategy = #warp.strategy<{choose('strategy', strategy, Strategy)}>"
    words.append(spell_options(rest, tile.items, fill, forced or ""))
    return f"{' '.join(words)} : {array.type}, {spell(array.stored, tile.items)}"


def load_2d(
    tile: Tile2D, array: Array, at: Position, strategy: Strategy | None, options: Options
) -> Value:
    text = f"warp.load_2d {tile.name} {_spell_access(tile, array, at, strategy, options)}"
    return retag(cast(emit(text, array.stored, tile.items), array.dtype), False, tile.layout)


def store_2d(
    tile: Tile2D,
    value: Operand,
    array: Array,
    at: Position,
    strategy: Strategy | None,
    options: Options,
) -> None:
    access = _spell_access(tile, array, at, strategy, options)
    stored = array.as_element(value, tile.items)
    current().written.add(array.owner)
    current().emit(f"warp.store_2d {tile.name} {stored.ssa}, {access}")


@rule("transpose")
def _transpose(value: Value) -> Value:
    tile = Tile2D.of(value)
    if not tile:
        raise TypeError(
            f"only a 2-D tile has a transpose, as block.load(shape=) gives, not {value!r}"
        )
    moved = cast(value, uint8) if value.dtype is bool_ else value
    moved = moved.like(f"warp.transpose {tile.name} {moved.ssa} {tile.text} : {moved.type}")
    return retag(cast(moved, value.dtype), False, Tile2D(tile.name, tile.columns, tile.rows).layout)
