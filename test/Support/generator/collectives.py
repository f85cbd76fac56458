"""Shuffles, reductions, scans, exchanges and votes, in warp's ops and in upstream's."""

import functools

import numpy as np

from .kernel import THREADS, Step, T, spell_group

FLOATS = ("f16", "bf16", "f32", "f64")


def signed(function):
    return lambda a, b: function(a.view(f"i{a.itemsize}"), b.view(f"i{b.itemsize}")).view(a.dtype)


KINDS = {"add": np.add, "mul": np.multiply, "xor": np.bitwise_xor, "and": np.bitwise_and}
KINDS |= {"or": np.bitwise_or, "minui": np.minimum, "maxui": np.maximum}
KINDS |= {"minsi": signed(np.minimum), "maxsi": signed(np.maximum)}
FLOAT_KINDS = {"add": np.add, "maxnumf": np.maximum, "minimumf": np.minimum}


class Combination:
    """A kind, and values for it. Floats are small whole numbers, so their order is no matter."""

    def __init__(self, k, v):
        self.k, self.is_float = k, k.element in FLOATS and k.maybe()
        kinds = FLOAT_KINDS if self.is_float else KINDS
        self.kind = k.pick(*kinds)
        self.function, self.value, self.type = kinds[self.kind], v, k.bits
        self.element = k.element if self.is_float else k.integer
        if self.is_float:
            small = k.emit(f"arith.andi {v}, {k.constant([3] * k.items, k.integer)} : {k.bits}")
            self.value, self.type = k.emit(f"arith.uitofp {small} : {k.bits} to {k.type}"), k.type

    def as_bits(self, result):
        k = self.k
        return k.emit(f"arith.fptoui {result} : {k.type} to {k.bits}") if self.is_float else result

    def combine(self, values, threads):
        return functools.reduce(self.function, (values & 3 if self.is_float else values)[threads])


def step(k, v, result, model):
    """`model(state, values, active, t)` gives the result in an active thread."""

    def run(state, values, active):
        given = values.copy()
        for t in T[active]:
            given[t] = model(state, values, active, t)
        return 3 * values + given

    return Step(k.mix(v, result), run)


def spread(k, scalar, bits):
    """An integer in every item."""
    own = k.resize(scalar, bits, 8 * k.bytes)
    return k.emit(f"vector.broadcast {own} : {k.integer} to {k.bits}")


def draw_shuffle(k, v):
    mode, width = k.pick("idx", "up", "down", "xor"), k.width(32, 1, 2, 8, 16)
    n = k.number(1, 0, width - 1 if mode == "xor" else 40)
    operands = f"{k.as_elements(v)}, {k.cast(n.name, 'index', 'i32')}"
    moved, ok = k.emit(f"warp.shuffle {mode} {operands} {{width = {width}}} : {k.type}", 2)
    result = k.emit(f"arith.addi {k.as_bits(moved)}, {spread(k, ok, 1)} : {k.bits}")

    def model(state, values, active, t):
        lane, by = t % width, n.get(state)[t] % 32
        source = {"idx": by % width, "up": lane - by, "down": lane + by, "xor": lane ^ by}[mode]
        return values[t - lane + source] + 1 if 0 <= source < width else values[t]

    return step(k, v, result, model)


def draw_reduction(k, v):
    c, width = Combination(k, v), k.width(32, 1, 2, 4, 8, 16, THREADS, THREADS)
    form = k.pick("reduce", "inclusive", "exclusive", "total")
    cut = k.pick(None, "valid", "head", "tail")
    kind, region, clauses = c.kind, "", ""
    if k.pick(False, False, True):
        # Associative, but it does not commute.
        side = k.between(0, 1)
        kind, c.function = "", lambda *pair: pair[side]
        pair = k.fresh(), k.fresh()
        arguments = ", ".join(f"{name}: {c.type}" for name in pair)
        region = f"{{ ^bb0({arguments}): warp.yield {pair[side]} : {c.type} }}"
    has_init = form == "exclusive" or (form == "inclusive" and k.maybe())
    clauses += f" init {c.value}" * has_init
    if cut:
        bound = k.number(width, 1, width + 1) if cut == "valid" else k.condition(1)
        clauses += f" {cut} {bound.name}"
    rest = f"{kind} {c.value}{clauses} {{{spell_group(width)}}} : {c.type} {region}"
    if form == "reduce":
        result = k.emit(f"warp.reduce {rest}")
    else:
        mode = "exclusive" if form == "exclusive" else "inclusive"
        result = k.emit(f"warp.scan {mode} {rest}", 2)[form == "total"]

    def model(state, values, active, t):
        lanes = t - t % width + np.arange(width)
        if cut == "valid":
            lanes = lanes[: bound.get(state)[t]]
        elif cut:
            flags = bound.get(state)[lanes]
            segments = flags.cumsum() - flags * (cut == "tail")
            lanes = lanes[segments == segments[t % width]]
        if form in ("inclusive", "exclusive"):
            lanes = lanes[lanes < t + (form == "inclusive")]
        return c.combine(values, [t] * has_init + list(lanes))

    return step(k, v, c.as_bits(result), model)


def draw_exchange(k, v):
    width, to, items = k.width(32, 1, 2, 8, THREADS), k.pick("blocked", "striped"), k.items
    how = k.pick("", "transpose", "ranks", *["shuffle"] * (width < THREADS))
    ranks, item = "", np.arange(items)
    strategy = f", strategy = #warp.strategy<{how}>" * (how in ("transpose", "shuffle"))
    if how == "ranks":
        lane = k.cast(k.index("remui", "%t", f"%c{width}"), "index", "i32")
        kind = f"vector<{items}xi32>"
        lanes = k.emit(f"vector.broadcast {lane} : i32 to {kind}")
        ends = k.constant(width * (items - item) - 1, "i32")
        ranks = f"ranks {k.emit(f'arith.subi {ends}, {lanes} : {kind}')} : {kind}"
    attributes = f"{{{spell_group(width)}{strategy}}}"
    result = k.emit(f"warp.exchange {k.as_elements(v)} {ranks} to {to} {attributes} : {k.type}")

    def model(state, values, active, t):
        group = values[t - t % width :][:width]
        tile = group.ravel() if to == "striped" and not ranks else group.T.ravel()
        tile = tile[::-1] if ranks else tile
        return tile[item * width + t % width if to == "striped" else t % width * items + item]

    return step(k, v, k.as_bits(result), model)


def draw_vote(k, v):
    width, form = k.width(32, 1, 4, 8), k.pick("ballot", "any", "all", "uniform", "match")
    n, rest = k.number(1, 0, 3), f"{{width = {width}}}"
    flag = k.emit(f"arith.cmpi ne, {n.name}, %c0 : index")
    ops = {"ballot": f"ballot {flag} {rest}", "match": f"match any {n.name} {rest} : index"}
    result = k.emit(f"warp.{ops.get(form, f'vote {form} {flag} {rest}')}")

    def model(state, values, active, t):
        group = n.get(state)[t - t % width :][:width]
        votes = {"any": group.any(), "all": group.all(), "uniform": group.all() == group.any()}
        bits = group == group[t % width] if form == "match" else group != 0
        return np.array(votes.get(form, bits @ 2 ** np.arange(width))).astype(values.dtype)

    return step(k, v, spread(k, result, 32 if form in ops else 1), model)


def draw_subgroup_reduce(k, v):
    """Upstream's takes whichever lanes are active."""
    c, size = Combination(k, v), k.pick(32, 2, 4, 8)
    stride = k.pick(*(s for s in (1, 2, 4) if s * size <= 32))
    cluster = f"cluster(size = {size}, stride = {stride})" * (size < 32)
    uniform = "uniform" * (k.together >= 32 and k.maybe())
    types = f"({c.type}) -> {c.type}"
    result = k.emit(f"gpu.subgroup_reduce {c.kind} {c.value} {uniform} {cluster} : {types}")

    def model(state, values, active, t):
        near = (T // (size * stride) == t // (size * stride)) & (T % stride == t % stride)
        return c.combine(values, T[near & active])

    return step(k, v, c.as_bits(result), model)


def draw_broadcast(k, v):
    result = k.emit(f"gpu.subgroup_broadcast {k.as_elements(v)}, first_active_lane : {k.type}")

    def model(state, values, active, t):
        return values[T[active & (t // 32 == T // 32)][0]]

    return step(k, v, k.as_bits(result), model)


def draw_gpu_shuffle(k, v):
    mode, n = k.pick("idx", "up", "down", "xor"), k.number(1, 0, 33)
    operands = f"{k.as_elements(v)}, {k.cast(n.name, 'index', 'i32')}, %i32"
    moved, ok = k.emit(f"gpu.shuffle {mode} {operands} : {k.type}", 2)
    result = k.emit(f"arith.select {ok}, {k.as_bits(moved)}, {v} : {k.bits}")

    def model(state, values, active, t):
        lane, by = t % 32, n.get(state)[t]
        source = {"idx": by, "up": lane - by, "down": lane + by, "xor": lane ^ by}[mode]
        return values[t - lane + source if 0 <= source < 32 else t]

    return step(k, v, result, model)


def draw_all_reduce(k, v):
    c = Combination(k, v)
    first = k.emit(f"vector.extract {c.value}[0] : {c.element} from {c.type}")
    total = k.emit(f"gpu.all_reduce {c.kind} {first} uniform {{}} : ({c.element}) -> {c.element}")
    result = k.emit(f"vector.broadcast {total} : {c.element} to {c.type}")
    return step(k, v, c.as_bits(result), lambda state, values, active, t: c.combine(values, T)[0])


def draw_collective(k, v):
    kinds = [draw_shuffle, draw_reduction, draw_reduction, draw_exchange, draw_vote]
    kinds += [draw_subgroup_reduce, draw_broadcast]
    kinds += [draw_gpu_shuffle] * (k.together >= 32 and k.element != "index")
    kinds += [draw_all_reduce] * (k.together == THREADS)
    return k.pick(*kinds)(k, v)
