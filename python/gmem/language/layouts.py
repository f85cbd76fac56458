"""Where in its tile each of a lane's items lies."""

from __future__ import annotations

from typing import NamedTuple


class Layout(NamedTuple):
    """Vectors of one length line up if their layouts are equal."""

    name: str
    #: What else decides the positions, such as the width.
    details: tuple[object, ...] = ()

    @property
    def is_order(self) -> bool:
        return self.name == "a warp.order"


class Layout2D(Layout):
    """That of a block's 2-D tile. Its details are "blocked" or "striped", and the shape."""


def get_layout(name: str, items: int | None, width: int) -> Layout | None:
    """The layout "blocked" or "striped", or none where the two are the same."""
    if (items or 1) == 1 or width == 1:
        return None
    return Layout(name, (width,) if name == "striped" else ())


def match_layouts(*layouts: Layout | None) -> Layout | None:
    """The one layout that all have. A vector with none goes with any."""
    first, *others = dict.fromkeys(filter(None, layouts)) or [None]
    if first and others and (other := others[0]):
        second = "another" if other.name == first.name else other.name
        if first.name == other.name == "striped":
            first = Layout(f"striped over {first.details[0]} threads")
            second = f"striped over {other.details[0]}"
        advice = "the same `layout` and `width`, or use warp.exchange"
        if isinstance(first, Layout2D) or isinstance(other, Layout2D):
            advice = "the same `shape` and `layout`"
        raise TypeError(
            f"these tiles' items are at different positions: one layout is {first.name}, and one"
            f" is {second}; give both accesses {advice}"
        )
    return first
