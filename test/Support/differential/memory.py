"""Loads, stores, transfers, gathers and atomics. Each function adds one to a kernel.

Each thread has a part of each array to itself, so no result depends on a race.
"""

import math

import numpy as np

from .kernel import GUARD, names, spell_type
from .masks import box, combine, draw_mask
from .scalars import ELEMENTS, FLOAT_OPS, FLOATS, INTEGER_OPS, signed, smallest_normal, wrap

SPACES = {"global": "", "shared": ", #gpu.address_space<workgroup>", "private": ""}


def _spell_memref(element, sizes, strides, offset, space=""):
    shape = "".join(f"{n}x" for n in sizes)
    layout = f"strided<[{', '.join(map(str, strides))}], offset: {offset}>"
    return f"memref<{shape}{element}, {layout}{space}>"


class Array:
    """A memref with `sizes` for each thread. `lead` are the indices that come before those."""

    def __init__(self, k):
        self.element = element = k.pick(*ELEMENTS)
        self.space = k.pick(*["global"] * 6, "shared", "private")
        rank = k.between(1, 3)
        self.sizes = [k.between(1, {1: 20, 2: 6, 3: 3}[rank]) for _ in range(rank)]
        is_dense = k.maybe(0.3)
        # From the innermost dimension in memory outwards, with gaps, and perhaps backwards.
        order = (
            list(range(rank))[::-1]
            if is_dense or k.maybe(0.85)
            else k.rng.sample(range(rank), rank)
        )
        strides, span = [0] * rank, 1 if is_dense else k.pick(1, 1, 1, 1, 2, 3)
        for dim in order:
            strides[dim] = span
            span = span * self.sizes[dim] + (0 if is_dense else k.pick(0, 0, 1, 3))
        offset = 0 if is_dense else k.between(0, 3)
        contents = k.draw_elements(element, offset + span * k.threads)
        if not is_dense and k.maybe(0.15):
            dim = k.between(0, rank - 1)
            offset += strides[dim] * (self.sizes[dim] - 1)
            strides[dim] *= -1
        self.has_unit_stride = strides[-1] == 1 and (is_dense or k.maybe(0.9))

        def hide(numbers):
            return ["?" if k.maybe() or n < 0 else n for n in numbers]

        sizes, steps = [k.threads, *self.sizes], [span, *strides]
        shown = hide(sizes), [*hide(steps[:-1]), 1 if self.has_unit_stride else "?"]
        self.type = _spell_memref(element, *shown, *hide([offset]))
        self.buffer = k.add_buffer(element, self.type, offset, sizes, steps, contents)
        self.name, self.lead = self.buffer.name, ["%t"]
        if self.space != "global":
            self._copy_in(k, len(contents), offset, sizes, steps)
        elif is_dense:
            self.type = self.buffer.type = f"memref<{''.join(f'{n}x' for n in shown[0])}{element}>"
        elif k.maybe():
            self._take_own_part(k, *shown)

    def _take_own_part(self, k, sizes, strides):
        given = [
            k.index(n) if shown == "?" else n
            for n, shown in zip(self.sizes, sizes[1:], strict=True)
        ]
        own = _spell_memref(self.element, sizes[1:], strides[1:], "?")
        rank = len(self.sizes)
        where = f"[%t{', 0' * rank}] [1, {names(given)}] {[1] * (rank + 1)}"
        k.do(f"{self.name}_own = memref.subview {self.name}{where} : {self.type} to {own}")
        self.name, self.type, self.lead = f"{self.name}_own", own, []

    def _copy_in(self, k, count, offset, sizes, strides):
        """Makes the accesses go to a copy in shared or private memory."""
        space, name = SPACES[self.space], self.name
        flat = f"memref<{count}x{self.element}{space}>"
        self.type = _spell_memref(self.element, sizes, strides, offset, space)
        self.has_unit_stride, self.name = strides[-1] == 1, f"{name}_copy"
        k.do(f"{name}_flat = memref.{'alloc' if space else 'alloca'}() : {flat}")
        k.do(
            f"{self.name} = memref.reinterpret_cast {name}_flat to offset: [{offset}],"
            f" sizes: {sizes}, strides: {strides} : {flat} to {self.type}"
        )
        self._copy(k, self.buffer, self)

    def _copy(self, k, source, target):
        loops = [f"%i{d}" for d in range(len(self.sizes))]
        at = f"[%t, {', '.join(loops)}]"
        k.do(
            "".join(
                f"affine.for {i} = 0 to {n} {{ " for i, n in zip(loops, self.sizes, strict=True)
            )
            + f"%e = memref.load {source.name}{at} : {source.type}"
            + f"  memref.store %e, {target.name}{at} : {target.type}"
            + " }" * len(loops)
        )

    def finish(self, k):
        if self.space != "global":
            self._copy(k, self, self.buffer)

    def at(self, indices):
        return f"{self.name}[{', '.join([*self.lead, names(indices)])}]"

    def locate(self, thread, position):
        place = self.buffer.locate((thread, *position))
        assert GUARD <= place < len(self.buffer.data) - GUARD
        return place


def _start(indices, thread):
    return [signed("index", index.data[thread]) for index in indices]


def _read(k, text, array, shape, indices, find, fill=None):
    """`find(thread, start, at)` gives the position of a vector's element, or None if it is off."""

    def model(active):
        result = np.zeros((k.threads, *(shape or ())), object)
        result += 0.0 if array.element in FLOATS else 0
        for t in np.flatnonzero(active):
            for at in np.ndindex(shape or ()):
                position = find(t, _start(indices, t), at)
                result[(t, *at)] = (
                    fill.data[(t, *at) if fill.shape else t]
                    if position is None
                    else array.buffer.data[array.locate(t, position)]
                )
        return result

    return k.emit(text, array.element, shape, model)


def _write(k, text, array, value, indices, find):
    def step(active):
        for t in np.flatnonzero(active):
            for at in np.ndindex(value.shape or ()):
                if (position := find(t, _start(indices, t), at)) is not None:
                    array.buffer.data[array.locate(t, position)] = value.data[(t, *at)]

    k.do(text, step)


def _moved(start, dims, distances):
    position = list(start)
    for dim, distance in zip(dims, distances, strict=True):
        if dim is not None:
            position[dim] += distance
    return position


def _draw_window(k, array, dims, may_overrun):
    """The length of a vector along each of `dims`, and indices at which it starts."""
    most = {0: 1, 1: 16, 2: 4, 3: 3}[len(dims)]
    lengths = {
        d: k.between(1, most if d in may_overrun else min(most, array.sizes[d])) for d in dims
    }
    indices = [
        k.draw_index(0, n + 1 if d in may_overrun else n - lengths.get(d, 1))
        for d, n in enumerate(array.sizes)
    ]
    return lengths, indices


def _cover(k, array, dims, shape, indices):
    """The mask that is on just where a vector along `dims` lies inside the array."""
    rooms = []
    for d in dims:
        size, index = k.index(array.sizes[d]), indices[d]
        text = f"arith.subi {size}, {index:typed}"
        rooms.append(k.apply(text, "index", None, lambda a, b: wrap("index", a - b), size, index))
    return box(k, shape, rooms)


def transfer(k, array):
    is_read, rank = k.maybe(), len(array.sizes)
    # The memref's dimension for each of the vector's, or None to broadcast.
    along = k.rng.sample(range(rank), k.between(0 if k.maybe(0.1) else 1, rank))
    if k.maybe(0.3):
        along = list(range(rank - len(along), rank))
    while is_read and len(along) < 3 and k.maybe(0.15):
        along.insert(k.between(0, len(along)), None)
    dims = sorted(d for d in along if d is not None)
    clipped = {d for d in dims if k.maybe()}
    # A mask may also be what keeps a dimension in bounds.
    is_covered = dims and k.maybe(0.25)
    lengths, indices = _draw_window(k, array, dims, dims if is_covered else clipped)
    shape = tuple(k.between(1, 3) if d is None else lengths[d] for d in along)
    # A mask has the memref's order of dimensions, and none that is broadcast.
    mask_shape = tuple(lengths[d] for d in dims) or (1,)
    masks = [_cover(k, array, dims, mask_shape, indices)] if is_covered else []
    while along and len(masks) < 2 and k.maybe():
        masks.append(draw_mask(k, mask_shape))
    k.rng.shuffle(masks)
    is_wrapped = len(masks) == 2 or (len(masks) == 1 and k.maybe(0.3))
    own = f", {masks[0]}" if len(masks) > is_wrapped else ""

    def find(t, start, at):
        bit = tuple(at[along.index(d)] for d in dims) or (0,)
        position = _moved(start, along, at)
        is_inside = all(position[d] < array.sizes[d] for d in clipped)
        return position if is_inside and all(mask.data[(t, *bit)] for mask in masks) else None

    variables = ", ".join(f"d{d}" for d in range(len(array.lead) + rank))
    results = ", ".join("0" if d is None else f"d{d + len(array.lead)}" for d in along)
    flags = ", ".join(str(d not in clipped).lower() for d in along)
    rest = f"{own} {{permutation_map = affine_map<({variables}) -> ({results})>, in_bounds = [{flags}]}}"
    vector = spell_type(array.element, shape)
    wrapper = f"vector.mask {masks[-1]} {{{{ {{}} }}}} : {masks[-1].type}" if is_wrapped else "{}"
    if is_read:
        fill = k.take(array.element, None)
        text = f"vector.transfer_read {array.at(indices)}, {fill}{rest} : {array.type}, {vector}"
        text = wrapper.format(text) + f" -> {vector}" * is_wrapped
        return _read(k, text, array, shape, indices, find, fill)
    value = k.take(array.element, shape)
    text = f"vector.transfer_write {value}, {array.at(indices)}{rest} : {vector}, {array.type}"
    return _write(k, wrapper.format(text), array, value, indices, find)


def plain(k, array):
    """`vector.load` and `store`, or those of `memref`."""
    rank = len(array.sizes)
    dims = range(rank - k.between(0, rank) * array.has_unit_stride, rank)
    lengths, indices = _draw_window(k, array, dims, ())
    shape = tuple(lengths.values()) or None
    dialect, types = "vector", f"{array.type}, {spell_type(array.element, shape)}"
    if not shape:
        dialect, types = "memref", array.type
    rest = f"{array.at(indices)} {'{nontemporal = true}' * k.maybe(0.2)} : {types}"

    def find(t, start, at):
        return _moved(start, dims, at)

    if k.maybe():
        return _read(k, f"{dialect}.load {rest}", array, shape, indices, find)
    value = k.take(array.element, shape)
    return _write(k, f"{dialect}.store {value}, {rest}", array, value, indices, find)


def _finish_masked(k, array, ops, indices, mask, find, offsets=None):
    value = k.take(array.element, mask.shape)
    where = array.at(indices) + (f" [{offsets}]" if offsets else "")
    types = ", ".join(v.type for v in (array, offsets, mask, value) if v)
    rest = f"{where}, {mask}, {value} : {types}"

    def find_if_on(t, start, at):
        return find(t, start, at) if mask.data[(t, *at)] else None

    if k.maybe():
        text = f"vector.{ops[0]} {rest} into {value.type}"
        return _read(k, text, array, mask.shape, indices, find_if_on, value)
    return _write(k, f"vector.{ops[1]} {rest}", array, value, indices, find_if_on)


def masked(k, array):
    rank = len(array.sizes)
    dims = range(rank - k.pick(1, k.between(1, rank)), rank)
    is_covered = k.maybe()
    lengths, indices = _draw_window(k, array, dims, dims if is_covered else ())
    shape = tuple(lengths.values())
    mask = _cover(k, array, dims, shape, indices) if is_covered else draw_mask(k, shape)
    if is_covered and k.maybe():
        mask = combine(k, mask, draw_mask(k, shape))
    ops = "maskedload", "maskedstore"
    return _finish_masked(
        k, array, ops, indices, mask, lambda t, start, at: _moved(start, dims, at)
    )


def packed(k, array):
    last = len(array.sizes) - 1
    lengths, indices = _draw_window(k, array, [last], ())
    mask = draw_mask(k, (lengths[last],))

    def find(t, start, at):
        return _moved(start, [last], [sum(mask.data[t, : at[0]])])

    return _finish_masked(k, array, ("expandload", "compressstore"), indices, mask, find)


def indexed(k, array):
    """A gather or scatter with different offsets. Those that are switched off lead anywhere."""
    last, size = len(array.sizes) - 1, array.sizes[-1]
    indices = [k.draw_index(0, n - 1) for n in array.sizes]
    shape, t = k.draw_shape(1, 2), k.pick("index", "i64", "i32", "i16", "i8")
    count = math.prod(shape)
    reach = range(-size - count, size + count)
    if k.maybe(0.3):
        first = k.between(-2, 2)
        rows = [list(range(first, first + count))] * k.threads
    else:
        rows = [sorted(k.rng.sample(reach, count), key=abs) for _ in range(k.threads)]
    numbers = np.array(rows, object).reshape(k.threads, *shape)
    bits = numbers % 2 ** (64 if t == "index" else int(t[1:]))
    offsets = k.constant(t, bits[0], shape) if rows[0] is rows[-1] else k.given(t, shape, bits)
    places = (numbers.T + indices[last].data).T
    mask = k.given("i1", shape, ((places >= 0) & (places < size)).astype(int))
    if k.maybe():
        mask = combine(k, mask, draw_mask(k, shape))

    def find(thread, start, at):
        return _moved(start, [last], [numbers[(thread, *at)]])

    return _finish_masked(k, array, ("gather", "scatter"), indices, mask, find, offsets)


INTEGER_ATOMICS = {kind: kind for kind in ("addi", "andi", "ori", "xori", "muli")}
INTEGER_ATOMICS |= {kind: kind + "i" for kind in ("maxs", "maxu", "mins", "minu")}
FLOAT_ATOMICS = ("addf", "mulf", "maxnumf", "minnumf", "maximumf", "minimumf")


def atomic(k, array):
    t = array.element
    if t in ("i1", "i4", "i24", "index") or array.space == "private":
        return plain(k, array)
    kinds = dict(zip(FLOAT_ATOMICS, FLOAT_ATOMICS, strict=True)) if t in FLOATS else INTEGER_ATOMICS
    kind = k.pick("assign", *kinds)
    function = {**FLOAT_OPS, **INTEGER_OPS}.get(kinds.get(kind), lambda t, old, new: new)
    indices, value = [k.draw_index(0, n - 1) for n in array.sizes], k.take(t, None)
    text = f"memref.atomic_rmw {kind} {value}, {array.at(indices)} : ({t}, {array.type}) -> {t}"
    is_generic = k.maybe(0.3)
    if is_generic:
        body = f"memref.atomic_yield {value:typed}"
        if kind in kinds:
            body = f"%new = arith.{kinds[kind]} %now, {value:typed} memref.atomic_yield %new : {t}"
        text = f"memref.generic_atomic_rmw {array.at(indices)} : {array.type} {{ ^bb0(%now: {t}): {body} }}"
    old = _read(k, text, array, None, indices, lambda thread, start, at: start)

    def flush(x):
        """PTX's `atom.add.f32` has no subnormals in global memory."""
        flushes = (kind, t, array.space) == ("addf", "f32", "global") and not is_generic
        return math.copysign(0, x) if flushes and abs(x) < smallest_normal(t) else x

    def update(active):
        for thread in np.flatnonzero(active):
            new = function(t, flush(old.data[thread]), flush(value.data[thread]))
            array.buffer.data[array.locate(thread, _start(indices, thread))] = flush(new)

    k.steps.append(update)
    return old


ACCESSES = [transfer] * 6 + [plain, plain, masked, masked, packed, indexed, indexed, atomic, atomic]
