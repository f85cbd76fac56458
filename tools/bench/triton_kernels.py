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


@triton.jit
def locate(rows, columns, first, height: tl.constexpr, block: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * height + tl.arange(0, height)[:, None]
    column = first + tl.arange(0, block)[None, :]
    return row * columns + column, column, (row < rows) & (column < columns)


@triton.jit
def start(early: tl.constexpr):
    """In a programmatic dependent launch: 1 waits, and 2 also lets the next launch start."""
    if early > 0:
        tl.extra.cuda.gdc_wait()
    if early > 1:
        tl.extra.cuda.gdc_launch_dependents()


@triton.jit
def softmax_tiled(
    matrix, out, rows, columns, height: tl.constexpr, block: tl.constexpr, early: tl.constexpr
):
    start(early)
    at, _, inside = locate(rows, columns, 0, height, block)
    tile = tl.load(matrix + at, mask=inside, other=float("-inf")).to(tl.float32)
    powers = tl.exp(tile - tl.max(tile, 1)[:, None])
    tl.store(out + at, powers * (1 / tl.sum(powers, 1))[:, None], mask=inside)


@triton.jit
def softmax_looped(
    matrix, out, rows, columns, height: tl.constexpr, block: tl.constexpr, early: tl.constexpr
):
    start(early)
    top = tl.full((height, 1), float("-inf"), tl.float32)
    total = tl.zeros((height, 1), tl.float32)
    for first in range(0, columns, block):
        at, _, inside = locate(rows, columns, first, height, block)
        tile = tl.load(matrix + at, mask=inside, other=float("-inf")).to(tl.float32)
        higher = tl.maximum(top, tl.max(tile, 1)[:, None])
        total = total * tl.exp(top - higher) + tl.sum(tl.exp(tile - higher), 1)[:, None]
        top = higher
    for first in range(0, columns, block):
        at, _, inside = locate(rows, columns, first, height, block)
        tile = tl.load(matrix + at, mask=inside).to(tl.float32)
        tl.store(out + at, tl.exp(tile - top) * (1 / total), mask=inside)


@triton.jit
def rmsnorm_tiled(
    matrix,
    weights,
    out,
    rows,
    columns,
    height: tl.constexpr,
    block: tl.constexpr,
    early: tl.constexpr,
):
    start(early)
    at, column, inside = locate(rows, columns, 0, height, block)
    tile = tl.load(matrix + at, mask=inside, other=0).to(tl.float32)
    weight = tl.load(weights + column, mask=column < columns).to(tl.float32)
    scale = tl.rsqrt(tl.sum(tile * tile, 1) / columns + 1e-6)[:, None]
    tl.store(out + at, tile * scale * weight, mask=inside)


@triton.jit
def rmsnorm_looped(
    matrix,
    weights,
    out,
    rows,
    columns,
    height: tl.constexpr,
    block: tl.constexpr,
    early: tl.constexpr,
):
    start(early)
    squares = tl.zeros((height, block), tl.float32)
    for first in range(0, columns, block):
        at, _, inside = locate(rows, columns, first, height, block)
        tile = tl.load(matrix + at, mask=inside, other=0).to(tl.float32)
        squares += tile * tile
    scale = tl.rsqrt(tl.sum(squares, 1) / columns + 1e-6)[:, None]
    for first in range(0, columns, block):
        at, column, inside = locate(rows, columns, first, height, block)
        tile = tl.load(matrix + at, mask=inside).to(tl.float32)
        weight = tl.load(weights + column, mask=column < columns).to(tl.float32)
        tl.store(out + at, tile * scale * weight, mask=inside)
