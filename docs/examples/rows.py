"""Shares the rows of a matrix among threads, for the examples that work on rows."""

from typing import NamedTuple

import gmem
from gmem import warp

MOST_THREADS = 512


def fit_items(x, lane_bytes):
    """The items a lane that cut a row of `x` into the fewest tiles, all about as full.

    The ends of a misaligned tile cost the most, so tiles should be long.
    """
    runs = gmem.cdiv(max(x.shape[1], 1) * x.itemsize, 16 * warp.SIZE)
    return gmem.cdiv(runs, gmem.cdiv(runs, lane_bytes // 16)) * 16 // x.itemsize


class Team(NamedTuple):
    """The threads that hold one row: part of a warp, a warp, or a whole block."""

    threads: int
    #: The elements that each holds at a time.
    items: int

    @classmethod
    def for_rows(cls, x, lane_bytes, spare_bytes=0):
        """A team whose threads hold `lane_bytes` each, and `spare_bytes` more if that holds a row."""
        run = 16 // x.itemsize
        runs, each = gmem.cdiv(max(x.shape[1], 1), run), lane_bytes // 16
        if each < gmem.cdiv(runs, MOST_THREADS) <= each + spare_bytes // 16:
            each = gmem.cdiv(runs, MOST_THREADS)
        needed = min(gmem.cdiv(runs, each), MOST_THREADS)
        # Part of a warp is a power of two of lanes, and a block is whole warps.
        step = min(max(1 << (needed - 1).bit_length(), 8), warp.SIZE)
        threads = gmem.cdiv(needed, step) * step
        return cls(threads, run * min(each, gmem.cdiv(runs, threads)))

    @property
    def width(self):
        return min(self.threads, warp.SIZE)

    @property
    def span(self):
        """The number of elements that it holds at a time."""
        return self.threads * self.items

    def launch_shape(self, rows):
        threads = self.threads if self.threads > warp.SIZE else 128
        return gmem.cdiv(rows * self.threads, threads), threads

    def row(self):
        return gmem.global_id() // self.threads

    def reduce(self, value, op):
        if self.threads > warp.SIZE:
            return gmem.block_reduce(value, op)
        return warp.reduce(value, op, width=self.width)


class Piece:
    """A logical warp's tile of a row, in the order that suits the matrix `lead`."""

    def __init__(self, team, lead, row, first=0):
        self.row = row
        self.start = first + gmem.thread_id() % team.threads // team.width * team.width * team.items
        self.valid = gmem.where(row < lead.shape[0], lead.shape[1] - self.start, 0)
        self.order = warp.order(lead, (row, self.start), team.items, width=team.width)

    def load(self, x, row=None, **options):
        at = (self.row if row is None else row, self.start)[-x.ndim :]
        return warp.load(x, at, layout=self.order, valid=self.valid, **options)

    def store(self, value, out):
        at = (self.row, self.start)
        warp.store(value.to(out.dtype), out, at, layout=self.order, valid=self.valid)
