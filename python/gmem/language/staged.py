"""A copy to shared memory that is under way."""

from __future__ import annotations

from typing import NamedTuple, NoReturn

from .arrays import SHARED, Array, cast_memref
from .builder import current
from .dtypes import DType, bool_


class StagedType(NamedTuple):
    size: int
    dtype: DType

    @property
    def element(self) -> str:
        return "i8" if self.dtype is bool_ else self.dtype.mlir

    @property
    def mlir(self) -> str:
        return f"!warp.staged<{self.size}, {self.element}>"

    def __str__(self) -> str:
        return f"a staged copy of {self.size} {self.dtype.name}"


class Staged:
    """What `block.stage` gives. It may be handed from one turn of a loop to the next."""

    __slots__ = ("name", "region", "type")

    def __init__(self, name: str, type_: StagedType) -> None:
        self.name, self.type, self.region = name, type_, current().region

    def __repr__(self) -> str:
        return str(self.type)

    def __getitem__(self, key: object) -> NoReturn:
        raise TypeError("a staged copy has no elements yet; index what its wait() gives")

    def wait(self) -> Array:
        """Waits for the copy, and gives it as a shared array of as many elements as it has.

        Every thread of the block must call it, and it is a barrier.
        """
        self.region.check_open()
        (view,) = current().emit(f"warp.wait {self.name} : {self.type.mlir}", 1)
        array = Array("", self.type.dtype, 1, True, "staged", is_shared=True)
        return cast_memref(view, f"memref<?x{self.type.element}, {SHARED}>", array)
