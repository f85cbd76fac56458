"""arith ops, and vector ops that stay in registers. Each function adds one to a kernel."""

import functools
import math
import operator

import numpy as np

from . import scalars
from .kernel import spell_type
from .masks import draw_mask, spread
from .scalars import BITS, ELEMENTS, FLOAT_OPS, FLOATS, INTEGER_OPS, INTEGERS, signed, wrap

VECTORS = (1, 2, 3)


def binary(k, a=None):
    a = a or k.take_any()
    b, t = k.take(a.element, a.shape), a.element
    op, model = k.pick(*(FLOAT_OPS if t in FLOATS else INTEGER_OPS).items())
    return k.apply(f"arith.{op} {a}, {b:typed}", t, a.shape, functools.partial(model, t), a, b)


def high_product(k):
    a = k.take_any([t for t in INTEGERS if t not in ("i1", "index")])
    b, t, sign = k.take(a.element, a.shape), a.element, k.pick("s", "u")
    read = functools.partial(signed, t) if sign == "s" else int
    text = f"arith.mul{sign}i_extended {a}, {b:typed}"
    high = k.apply(text, t, a.shape, lambda x, y: wrap(t, read(x) * read(y) >> BITS[t]), a, b)
    k.lines[-1] = k.lines[-1].replace(high.name, f"{high.name}_low, {high.name}", 1)
    return high


def negate(k):
    a = k.take_any([*FLOATS])
    return k.apply(f"arith.negf {a:typed}", a.element, a.shape, operator.neg, a)


def compare(k):
    a = k.take_any()
    b, t = k.take(a.element, a.shape), a.element
    orders = ["lt", "le", "gt", "ge"]
    op, predicates = "cmpi", ["eq", "ne", *(sign + name for sign in "su" for name in orders)]
    if t in FLOATS:
        op, predicates = "cmpf", [nan + name for nan in "ou" for name in [*orders, "eq", "ne"]]
        predicates += ["ord", "uno"]
    predicate = k.pick(*predicates)
    model = functools.partial(scalars.compare, t, predicate)
    return k.apply(f"arith.{op} {predicate}, {a}, {b:typed}", "i1", a.shape, model, a, b)


def _select(k, condition, a, b):
    text = f"arith.select {condition}, {a}, {b} : {condition.type}, {a.type}"
    model = lambda c, x, y: np.where(c, np.array(x, object), np.array(y, object)).tolist()  # noqa: E731
    return k.in_each_thread(text, a.element, a.shape, model, condition, a, b)


def select(k):
    a = k.take_any()
    return _select(k, k.take("i1", k.pick(a.shape, None)), a, k.take(a.element, a.shape))


def _convert(k, a, target):
    found = scalars.draw_cast(k.rng, a.element, target)
    if not found:
        return a
    text = f"arith.{found[0]} {a:typed} to {spell_type(target, a.shape)}"
    return k.apply(text, target, a.shape, found[1], a)


def cast(k):
    """A conversion, and often the one back."""
    a = k.take_any()
    b = _convert(k, a, k.pick(*ELEMENTS))
    return _convert(k, b, a.element) if k.maybe(0.4) else b


def bits_of_float(k):
    """The bits of a NaN are not defined, so it is replaced first."""
    a = k.take_any([*FLOATS])
    t, integer = a.element, f"i{scalars.width(a.element)}"
    is_number = k.apply(f"arith.cmpf ord, {a}, {a:typed}", "i1", a.shape, lambda x: int(x == x), a)
    a = _select(k, is_number, a, k.constant(t, np.ones(a.shape or ()), a.shape))
    text = f"arith.bitcast {a:typed} to {spell_type(integer, a.shape)}"
    return k.apply(text, integer, a.shape, functools.partial(scalars.to_bits, t), a)


def regroup_bits(k):
    a = k.take_any(["i1", "i8", "i16", "i32", "i64"], VECTORS)
    old, total = BITS[a.element], BITS[a.element] * a.shape[-1]
    new = k.pick(
        *(n for n in (1, 8, 16, 32, 64) if total % n == 0 and (total // n <= 16 or n == old))
    )
    shape = (*a.shape[:-1], total // new)

    def model(x):
        whole = sum(int(n) << old * i for i, n in enumerate(x.ravel()))
        parts = [whole >> new * i & 2**new - 1 for i in range(math.prod(shape))]
        return np.array(parts, object).reshape(shape)

    text = f"vector.bitcast {a:typed} to {spell_type(f'i{new}', shape)}"
    return k.in_each_thread(text, f"i{new}", shape, model, a)


def broadcast(k):
    a = k.take_any(ranks=(0, 1, 2))
    stretched = tuple(k.between(1, 3) if n == 1 else n for n in a.shape or ())
    return spread(k, a, (k.between(1, 3), *stretched))


def transpose(k):
    a = k.take_any(ranks=(2, 3))
    order = k.rng.sample(range(len(a.shape)), len(a.shape))
    shape = tuple(a.shape[d] for d in order)
    text = f"vector.transpose {a}, {order} : {a.type} to {spell_type(a.element, shape)}"
    return k.in_each_thread(text, a.element, shape, lambda x: x.transpose(order), a)


def reshape(k):
    a = k.take_any(ranks=VECTORS)
    count = math.prod(a.shape)
    rows = k.pick(*(n for n in range(1, count + 1) if count % n == 0))
    shape = k.pick((count,), (rows, count // rows), (rows, 1, count // rows))
    text = f"vector.shape_cast {a:typed} to {spell_type(a.element, shape)}"
    return k.in_each_thread(text, a.element, shape, lambda x: x.reshape(shape), a)


def _draw_position(k, a):
    """A position in some first dimensions: its text, its run-time part, and its meaning."""
    fixed = [k.between(0, n - 1) for n in a.shape[: k.between(1, len(a.shape))]]
    if len(fixed) < len(a.shape) or k.maybe():
        return str(fixed), k.thread, lambda _: tuple(fixed)
    # gmem defines a position outside the vector as the last.
    last = k.draw_index(-1, a.shape[-1])
    text = f"[{', '.join([*map(str, fixed[:-1]), f'{last}'])}]"
    return text, last, lambda i: (*fixed[:-1], min(i, a.shape[-1] - 1))


def extract(k):
    a = k.take_any(ranks=VECTORS)
    text, last, locate = _draw_position(k, a)
    shape = a.shape[len(locate(0)) :] or None
    text = f"vector.extract {a}{text} : {spell_type(a.element, shape)} from {a.type}"
    return k.in_each_thread(text, a.element, shape, lambda x, i: x[locate(i)], a, last)


def _replaced(whole, where, part):
    whole = whole.copy()
    whole[where] = part
    return whole


def insert(k):
    a = k.take_any(ranks=VECTORS)
    text, last, locate = _draw_position(k, a)
    part = k.take(a.element, a.shape[len(locate(0)) :] or None)
    text = f"vector.insert {part}, {a}{text} : {part.type} into {a.type}"
    return k.in_each_thread(
        text, a.element, a.shape, lambda x, y, i: _replaced(x, locate(i), y), a, part, last
    )


def strided_slice(k):
    a = k.take_any(ranks=VECTORS)
    starts = [k.between(0, n - 1) for n in a.shape]
    shape = tuple(k.between(1, n - start) for n, start in zip(a.shape, starts, strict=True))
    where = tuple(slice(start, start + n) for start, n in zip(starts, shape, strict=True))
    places = f"offsets = {starts}, strides = {[1] * len(shape)}"
    if k.maybe():
        text = f"vector.extract_strided_slice {a} {{{places}, sizes = {list(shape)}}}"
        text += f" : {a.type} to {spell_type(a.element, shape)}"
        return k.in_each_thread(text, a.element, shape, lambda x: x[where], a)
    part = k.take(a.element, shape)
    text = f"vector.insert_strided_slice {part}, {a} {{{places}}} : {part.type} into {a.type}"
    return k.in_each_thread(text, a.element, a.shape, lambda x, y: _replaced(x, where, y), a, part)


def shuffle(k):
    a = k.take_any(ranks=VECTORS)
    b = k.take(a.element, a.shape)
    picks = [k.between(0, 2 * a.shape[0] - 1) for _ in range(k.between(1, 4))]
    text = f"vector.shuffle {a}, {b} {picks} : {a.type}, {b.type}"
    shape = (len(picks), *a.shape[1:])
    return k.in_each_thread(text, a.element, shape, lambda *xs: np.concatenate(xs)[picks], a, b)


def reduce(k):
    """`vector.reduction` or `multi_reduction`, perhaps inside `vector.mask`."""
    a = k.take_any(ranks=VECTORS)
    t, rank = a.element, len(a.shape)
    kind, function = scalars.draw_kind(k.rng, t)
    dims = sorted(k.rng.sample(range(rank), k.between(1, rank)))
    shape = tuple(n for d, n in enumerate(a.shape) if d not in dims) or None
    start = k.take(t, shape)
    text = f"vector.multi_reduction <{kind}>, {a}, {start} {dims} : {a.type} to {start.type}"
    if rank == 1 and k.maybe(0.7):
        text = f"vector.reduction <{kind}>, {a}, {start} : {a.type} into {t}"
    mask = draw_mask(k, a.shape) if k.maybe() else None
    if mask:
        text = f"vector.mask {mask} {{ {text} }} : {mask.type} -> {start.type}"

    def model(x, first, on=None):
        result = np.array(first, object)
        for at in np.ndindex(a.shape):
            kept = tuple(i for d, i in enumerate(at) if d not in dims)
            if on is None or on[at]:
                result[kept] = function(result[kept], x[at])
        return result.tolist()

    return k.in_each_thread(text, t, shape, model, a, start, *[mask] * bool(mask))


ARITH = [binary] * 6 + [cast] * 4 + [compare, select, high_product, negate, bits_of_float]
SHAPES = [broadcast, transpose, reshape, extract, insert, strided_slice, shuffle, regroup_bits]
SHAPES += [reduce] * 2
