"""The native module, whose source is in python/launcher."""

from typing import Any

from .dependencies import Watched
from .launcher import Table
from .views import View

def pack(
    grid: tuple[int, int, int],
    threads: tuple[int, int, int],
    shared_bytes: int,
    stream: int,
    parameters: tuple[View | int, ...],
    /,
) -> bytes:
    """A `GMemLaunch` and its parameters."""

def find_key(
    table: Table, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any], /
) -> bytes | None:
    """The key of a call, if it can have one. `target` is its launch shape, or its `out`."""

def repeat(table: Table, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any], /) -> Any:
    """Makes a call that has a plan, and gives its results or True. Gives None for any other."""

def are_current(watched: Watched, /) -> bool:
    """Whether all that is watched is still what it was."""
