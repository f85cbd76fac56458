# mypy: ignore-errors
"""The peers in Triton, written as its tutorials would."""

import triton
import triton.language as tl


@triton.jit
def add(left, right, out, size, block: tl.constexpr):
    at = tl.program_id(0) * block + tl.arange(0, block)
    inside = at < size
    total = tl.load(left + at, mask=inside) + tl.load(right + at, mask=inside)
    tl.store(out + at, total, mask=inside)


@triton.jit
def softmax(matrix, out, columns, block: tl.constexpr):
    column = tl.arange(0, block)
    inside = column < columns
    start = tl.program_id(0).to(tl.int64) * columns
    row = tl.load(matrix + start + column, mask=inside, other=float("-inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    scale = 1 / tl.sum(powers)
    tl.store(out + start + column, powers * scale, mask=inside)


@triton.jit
def rmsnorm(matrix, weights, out, columns, block: tl.constexpr):
    column = tl.arange(0, block)
    inside = column < columns
    start = tl.program_id(0).to(tl.int64) * columns
    row = tl.load(matrix + start + column, mask=inside, other=0).to(tl.float32)
    weight = tl.load(weights + column, mask=inside).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row) / columns + 1e-6)
    tl.store(out + start + column, row * scale * weight, mask=inside)


@triton.jit
def gather(table, ids, out, rows, columns, height: tl.constexpr, block: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * height + tl.arange(0, height)[:, None]
    column = tl.arange(0, block)[None, :]
    inside = (row < rows) & (column < columns)
    picked = tl.load(ids + row, mask=row < rows, other=0)
    values = tl.load(table + picked * columns + column, mask=inside)
    tl.store(out + row * columns + column, values, mask=inside)
