"""Shares the rows of a matrix among threads, for the examples that work on rows."""

from dataclasses import dataclass

import gmem
from gmem import warp


@dataclass(frozen=True)
class Team:
    """The threads that hold one row: part of a warp, a warp, or a whole block."""

    threads: int
    #: Each lane holds `tiles` tiles of `items` elements at a time.
    items: int
    tiles: int

    @classmethod
    def for_rows(cls, x, most_tiles):
        items = 16 // x.itemsize
        chunks = gmem.cdiv(max(x.shape[1], 1), items)
        threads = min(1 << (gmem.cdiv(chunks, most_tiles) - 1).bit_length(), 512)
        threads = max(threads, 8)
        return cls(threads, items, min(most_tiles, gmem.cdiv(chunks, threads)))

    @property
    def width(self):
        return min(self.threads, warp.SIZE)

    @property
    def span(self):
        """The number of elements that it holds at a time."""
        return self.threads * self.items * self.tiles

    def launch_shape(self, rows):
        threads = self.threads if self.threads > warp.SIZE else 128
        return gmem.cdiv(rows * self.threads, threads), threads

    def row(self):
        return gmem.global_id() // self.threads

    def starts(self, first=0):
        """The column at which each of this logical warp's tiles starts."""
        mine = gmem.thread_id() % self.threads // self.width
        size = self.width * self.items
        return [first + (mine * self.tiles + t) * size for t in range(self.tiles)]

    def load(self, row, start, **options):
        n = row.shape[0]
        return warp.load(row, start, self.items, valid=n - start, width=self.width, **options)

    def store(self, value, row, start):
        n = row.shape[0]
        warp.store(value.to(row.dtype), row, start, valid=n - start, width=self.width)

    def reduce(self, value, op):
        if self.threads > warp.SIZE:
            return gmem.block_reduce(value, op)
        return warp.reduce(value, op, width=self.width)
