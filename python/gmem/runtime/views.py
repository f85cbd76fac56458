"""The shapes and strides of the arrays of a call."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple


class View(NamedTuple):
    """Where an array's elements lie. Strides count elements."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int

    def get_steps(self) -> list[tuple[int, int]]:
        """The stride in bytes and the size of each dimension that has several elements."""
        dims = zip(self.strides, self.shape, strict=True)
        return [(stride * self.itemsize, size) for stride, size in dims if size > 1]

    def get_span(self, modulus: int = 0) -> tuple[int, int]:
        """The lowest address and the bytes from it, less the steps that `modulus` divides."""
        reach = [step * (n - 1) for step, n in self.get_steps() if not modulus or step % modulus]
        return self.address + sum(r for r in reach if r < 0), sum(map(abs, reach)) + self.itemsize

    def may_repeat(self) -> bool:
        """Whether two of its elements may be one."""
        inner = self.itemsize
        for step, size in sorted((abs(step), size) for step, size in self.get_steps()):
            if step < inner:
                return 0 not in self.shape
            inner += step * (size - 1)
        return False

    def is_same(self, other: View) -> bool:
        """Whether both have the very same elements, in the same order."""
        own, theirs = ((v.address, v.itemsize, v.get_steps()) for v in (self, other))
        return own == theirs

    def may_overlap(self, other: View) -> bool:
        """Whether they may share a byte. Views that take turns in one buffer do not."""
        (first, size), (second, other_size) = self.get_span(), other.get_span()
        if 0 in self.shape + other.shape or not -other_size < second - first < size:
            return False
        for modulus in {abs(step) for step, _ in self.get_steps() + other.get_steps() if step}:
            (first, size), (second, other_size) = self.get_span(modulus), other.get_span(modulus)
            if size <= (second - first) % modulus <= modulus - other_size:
                return False
        return True


def broadcast(shapes: Sequence[tuple[int, ...]]) -> tuple[int, ...] | None:
    """The shape that NumPy would give them all, if there is one."""
    columns = itertools.zip_longest(*map(reversed, shapes), fillvalue=1)
    sizes = [set(column) - {1} or {1} for column in columns]
    return tuple(min(own) for own in sizes[::-1]) if all(len(own) == 1 for own in sizes) else None


def merge_dimensions(
    sizes: Sequence[int], strides: Sequence[Sequence[int]]
) -> tuple[list[int], list[list[int]]]:
    """Joins the neighbouring dimensions that are as one in every array, and keeps the rank.

    `strides` has a list for each dimension, with the stride of each array.
    """
    merged: list[tuple[int, list[int]]] = []
    for size, own in zip(sizes[::-1], strides[::-1], strict=True):
        if size == 1:
            continue
        if merged and list(own) == [merged[0][0] * stride for stride in merged[0][1]]:
            merged[0] = merged[0][0] * size, merged[0][1]
        else:
            merged.insert(0, (size, list(own)))
    merged[:0] = [(1, [0] * len(strides[0]))] * (len(sizes) - len(merged))
    return [size for size, _ in merged], [own for _, own in merged]
