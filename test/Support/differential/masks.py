"""Every form of mask."""

import math
import operator

import numpy as np

from .kernel import names, spell_type
from .scalars import compare, signed, wrap


def box(k, shape, bounds):
    """`vector.create_mask`: on where each position is below its dimension's bound."""

    def model(*sizes):
        inside = (p < signed("index", n) for p, n in zip(np.indices(shape), sizes, strict=True))
        return np.all(list(inside), 0).astype(int)

    text = f"vector.create_mask {names(bounds)} : {spell_type('i1', shape)}"
    return k.in_each_thread(text, "i1", shape, model, *bounds)


def combine(k, a, b, op="andi"):
    function = {"andi": operator.and_, "ori": operator.or_, "xori": operator.xor}[op]
    return k.apply(f"arith.{op} {a}, {b:typed}", "i1", a.shape, function, a, b)


def spread(k, value, shape):
    text = f"vector.broadcast {value:typed} to {spell_type(value.element, shape)}"
    return k.in_each_thread(
        text, value.element, shape, lambda x: np.broadcast_to(np.array(x, object), shape), value
    )


def _constant_box(k, shape):
    sizes = [k.between(1, n) for n in shape] if k.maybe(0.9) else [0] * len(shape)
    data = np.zeros(shape, int)
    data[tuple(map(slice, sizes))] = 1
    return k.known(f"vector.constant_mask {sizes} : {spell_type('i1', shape)}", "i1", shape, data)


def _comparison(k, shape):
    """`first + 0, 1, 2 ...` against a bound, with values for which the sum may wrap."""
    t = k.pick("index", "i64", "i32", "i32", "i8")
    steps = k.constant(t, np.arange(math.prod(shape)).reshape(shape), shape)
    if t == "index" and len(shape) == 1:
        steps = k.known(f"vector.step : {steps.type}", t, shape, steps.data)
    first, bound = (spread(k, k.take(t, None), shape) for _ in range(2))
    if t == "index" and k.maybe():
        first, bound = (spread(k, k.draw_index(-2, n), shape) for n in (4, shape[-1] + 3))
    text = f"arith.addi {first}, {steps:typed}"
    sums = k.apply(text, t, shape, lambda a, b: wrap(t, a + b), first, steps)
    a, b = (sums, bound) if k.maybe() else (bound, sums)
    predicate = k.pick("slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge", "ne")
    text = f"arith.cmpi {predicate}, {a}, {b:typed}"
    return k.apply(text, "i1", shape, lambda x, y: compare(t, predicate, x, y), a, b)


def draw_mask(k, shape, depth=0):
    form = k.between(0, 7 if depth < 2 else 5)
    if form < 2:
        return box(k, shape, [k.draw_index(-1, n + 1) for n in shape])
    if form == 2:
        return _constant_box(k, shape)
    if form == 3:
        return k.take("i1", shape)
    if form == 4:
        return spread(k, k.take("i1", shape[-1:] if len(shape) > 1 and k.maybe() else None), shape)
    if form == 5:
        return _comparison(k, shape)
    a, b = (draw_mask(k, shape, depth + 1) for _ in range(2))
    return combine(k, a, b, k.pick("andi", "andi", "ori", "xori"))
