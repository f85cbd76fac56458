# Random row functions, on views of any pitch and offset, by every kind of mapping.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s 60 0

import importlib.util
import math
import random
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import numpy as np

import forcing
import gmem
from generator import rows
from placing import check_all, run

START = "import gmem as g\n\n\ndef to(value, dtype):\n    return dtype(value)\n\n\n"


def define(source):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "drawn.py")
        path.write_text(START + source)
        spec = importlib.util.spec_from_file_location("drawn", path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return gmem.rows(module.function)


def check_arrays(function, drawn, draw, n):
    leading = draw.choice([(1,), (3,), (2, 3), (max(1, min(3000 // n, 300)),)])
    numbers = np.random.default_rng(draw.getrandbits(32))
    shapes = {"full": (*leading, n), "weight": (n,), "column": (*leading, 1)}
    shapes = [shapes[role] for role in drawn.roles]
    shapes += [(*leading, n if is_row else 1) for is_row, _ in drawn.results]
    dtypes = drawn.dtypes + [dtype for _, dtype in drawn.results]
    # Each array is a view that leaves out the first elements of each row of its buffer.
    is_pitched = draw.random() < 0.4
    gaps = [draw.choice([0, 1, 16]) * is_pitched for _ in shapes]
    buffers = [
        numbers.integers(0, 100, (*shape[:-1], gap + shape[-1])).astype(dtype)
        for shape, gap, dtype in zip(shapes, gaps, dtypes, strict=True)
    ]
    count, k = len(drawn.roles), draw.randint(0, 50)
    targets = list(range(count, len(buffers)))
    if drawn.results[0] == (True, dtypes[0]) and draw.random() < 0.5:
        targets[0] = 0

    def cut(arrays):
        views = [array[..., gap:] for array, gap in zip(arrays, gaps, strict=True)]
        pairs = zip(targets, drawn.results, strict=True)
        return views[:count], [views[i] if r[0] else views[i][..., 0] for i, r in pairs]

    def launch(*arrays):
        inputs, out = cut(arrays)
        function(*inputs, k, out=out)

    expected = [buffer.copy() for buffer in buffers]
    inputs, out = cut(expected)
    for view, result in zip(out, rows.run_model(drawn.source, inputs, k), strict=True):
        view[...] = result
    actual = run(launch, *buffers, offset=draw.choice([0, 0, 1, 3]))
    for one, other in zip(actual, expected, strict=True):
        assert np.array_equal(one, other), (leading, n, gaps, targets)
    return inputs


def check(seed):
    draw = random.Random(seed)
    drawn = rows.draw(draw)
    sizes = [d for d, role in zip(drawn.dtypes, drawn.roles, strict=True) if role == "full"]
    sizes += [dtype for is_row, dtype in drawn.results if is_row]
    run_length = 16 // max(np.dtype(dtype).itemsize for dtype in sizes)
    mapping, longest = rows.draw_mapping(draw, run_length, drawn.is_elementwise)
    longest = max(longest, 2)
    shortest = draw.choice([2, longest // 2 + 1])
    lengths = [longest, draw.randint(shortest, longest), max(longest & -run_length, shortest)]
    # Rows have two elements or more, so that a column differs from them.
    is_forced = draw.random() < 0.8 and "lanes = 1, items = 1," not in mapping
    if not is_forced:
        mapping, lengths = "picked", [round(math.exp(draw.uniform(0, 9.5)))]
    try:
        function = define(drawn.source)
        with forcing.mapping(mapping, shortest, longest) if is_forced else nullcontext():
            for n in lengths:
                inputs = check_arrays(function, drawn, draw, n)
            if seed % 4 == 0:
                assert function.resources(*inputs, 0).registers
    except Exception as error:
        raise AssertionError(f"{mapping} {drawn.roles} {drawn.dtypes}\n{drawn.source}") from error


if __name__ == "__main__":
    count, first = map(int, sys.argv[1:])
    check_all((check, seed) for seed in range(first, first + count))
