"""Matches the arrays of one call of a row function, and lays them out for its kernel."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..compiler.rows import Result
from .arguments import ADDERS, Arguments
from .frameworks import find_framework
from .library import EMULATOR
from .views import View, broadcast, merge_dimensions


class RowCall:
    """The arguments of a call. Its results are added once the function has been traced."""

    def __init__(
        self, symbol: str, names: Sequence[str], values: Sequence[Any], given: Arguments
    ) -> None:
        self._symbol, self.values, self.given = symbol, values, given
        self._names = [f"argument '{name}'" for name in names]
        self._views = given.get_views()
        shapes = [view.shape for view in self._views.values()]
        shape = broadcast(shapes)
        if shape is None:
            listed = (f"{self._names[i]} {view.shape}" for i, view in self._views.items())
            raise ValueError(
                f"{symbol}: these shapes do not broadcast: {', '.join(listed)};"
                " give a scalar for each row as c[..., None]"
            )
        if not shape:
            raise TypeError(f"{symbol} needs an array with at least one dimension")
        self.shape, self.rows, self.length = shape, math.prod(shape[:-1]), shape[-1]
        pinned = {} if given.device == EMULATOR else given.pinned
        unpinned = [i for i in self._views if i not in pinned]
        #: The array beside which results are allocated, and whether they must be pinned.
        self.first, self.is_pinned = values[next(iter(unpinned or self._views))], not unpinned
        #: The positions of the arguments that a result would overwrite before they are read.
        self.overwritten: set[int] = set()
        #: The rank in the kernel, which has a dimension for the rows even if there is one.
        self.rank = max(len(shape), 2)
        #: What the code depends on. That of an array is as `RowModule` describes.
        self.kinds = [
            (*kind[:2], *self._classify(i)) if i in self._views else kind
            for i, kind in enumerate(given.kinds)
        ]
        self._results: Sequence[Result] = ()

    def _refuse(self, position: int, problem: str) -> ValueError:
        return ValueError(f"{self._names[position]} of {self._symbol}: {problem}")

    def _check_rows(self, position: int) -> None:
        if self._views[position].strides[-1] != 1 and self.length > 1 and self.rows:
            raise self._refuse(
                position,
                "its last axis is not contiguous; use a copy from .contiguous() or"
                " ascontiguousarray, or move a contiguous axis last",
            )

    def _classify(self, position: int) -> tuple[int, bool]:
        """An input's rank in the kernel, and whether it has rows."""
        shape = self._views[position].shape
        if type(self.values[position]).__name__ == "MaskedArray":
            raise self._refuse(position, "is masked; pass its .filled(), or its mask beside it")
        is_row = bool(shape) and shape[-1] == self.length
        if is_row:
            self._check_rows(position)
        is_common = math.prod(shape[:-1]) == 1 and (len(shape) < len(self.shape) or self.rows > 1)
        return (int(is_row) if is_common else self.rank), is_row

    def get_shape(self, result: Result) -> tuple[int, ...]:
        """The shape of a result's array."""
        return self.shape if result.is_row else self.shape[:-1]

    def add_results(self, results: Sequence[Result], arrays: Sequence[Any], are_new: bool) -> None:
        """Takes in the arrays that get the results."""
        self._results, given = results, self.given
        for number, array in enumerate(arrays):
            self._names.append(f"out[{number}]" if len(arrays) > 1 else "out")
            try:
                ADDERS[type(array)](given, array)
                if given.kinds[-1][0] != "array":
                    raise TypeError(f"is a {type(array).__name__}, not an array")
            except (BufferError, TypeError, ValueError) as error:
                raise type(error)(f"{self._names[-1]} of {self._symbol}: {error}") from None
        self._views = given.get_views()
        for position, result in enumerate(results, len(self.kinds)):
            dtype, shape = given.kinds[position][1], self._views[position].shape
            if are_new and dtype is not result.dtype:
                raise TypeError(
                    f"{self._symbol} returns {result.dtype.name}, but its arrays' framework gives"
                    f" {dtype.name} for that; convert the result with .to({dtype})"
                )
            if dtype is not result.dtype or shape != self.get_shape(result):
                wanted = f"{result.dtype.name} {self.get_shape(result)}"
                raise self._refuse(position, f"is {dtype.name} {shape}, but the result is {wanted}")
            if not are_new:
                self._check_target(position, result)

    def _check_target(self, position: int, result: Result) -> None:
        view = self._views[position]
        if position in self.given.read_only:
            raise self._refuse(position, "is read-only")
        if result.is_row:
            self._check_rows(position)
        if view.may_repeat():
            raise self._refuse(position, "has elements that overlap each other")
        for other, theirs in self._views.items():
            if other >= position or not view.may_overlap(theirs):
                continue
            if other >= len(self.kinds):
                raise self._refuse(position, f"may overlap {self._names[other]}")
            if not (result.is_row and theirs.shape == view.shape and view.is_same(theirs)):
                self.overwritten.add(other)

    def copy_overwritten(self) -> tuple[Any, ...]:
        """The arguments, with copies of those that a result would overwrite too soon."""
        values = list(self.values)
        for i in self.overwritten:
            framework = find_framework(
                values[i], i in self.given.pinned and self.given.device != EMULATOR
            )
            if not framework or not framework.copy:
                raise self._refuse(i, "may overlap a result, other than in place; pass a copy")
            values[i] = framework.copy(values[i])
        return tuple(values)

    def get_parameters(self) -> list[View | int]:
        """The parameters of the kernel, other than its workspace."""
        # The last size and stride of each array that has the leading dimensions.
        ends: dict[int, tuple[int, ...]] = {
            i: (self.length if kind[3] else 1,)
            for i, kind in enumerate(self.kinds)
            if kind[0] == "array" and kind[2] == self.rank
        }
        for i, result in enumerate(self._results, len(self.kinds)):
            ends[i] = (self.length,) * result.is_row
        leading = []
        for i, end in ends.items():
            _, shape, strides, _ = self._views[i]
            own = [0 if size == 1 else stride for size, stride in zip(shape, strides, strict=True)]
            leading.append(([0] * self.rank + own[: len(own) - len(end)])[1 - self.rank :])
        sizes, merged = merge_dimensions(self.shape[:-1] or (1,), list(zip(*leading, strict=True)))
        strides_of = dict(zip(ends, zip(*merged, strict=True), strict=True))

        parameters = dict(self.given.parameters)
        for i, (address, _, _, itemsize) in self._views.items():
            if i in ends:
                shape, strides = (*sizes, *ends[i]), (*strides_of[i], *(1,) * len(ends[i]))
            else:
                shape, strides = ((self.length,), (1,)) if self.kinds[i][3] else ((), ())
            parameters[i] = View(address, shape, strides, itemsize)
        return list(parameters.values())
