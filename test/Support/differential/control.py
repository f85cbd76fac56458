"""Regions and subgroup ops, and whole programs."""

import functools

import numpy as np

from . import compute
from .kernel import Kernel
from .memory import ACCESSES, Array
from .scalars import ELEMENTS, draw_kind

WARP = 32
#: What the subgroup ops of MLIR take.
MOVABLE = [t for t in ELEMENTS if t != "index"]


def draw_ops(k, count):
    for _ in range(count):
        groups = [compute.ARITH] * 4 + [compute.SHAPES] * 2 + [ACCESSES] * 5 + [SUBGROUP]
        group = k.pick(*groups, *[SUBGROUP] * 3 * bool(k.depth), *[REGIONS] * 2 * (k.depth < 2))
        op = k.pick(*group)
        result = op(k, k.pick(*k.arrays)) if group is ACCESSES else op(k)
        if result and result not in k.pool:
            k.pool.append(result)


def _draw_body(k, like, terminator, *arguments):
    """A region that yields a value like `like`. Returns its model, and that value."""
    with k.region() as run:
        first = len(k.pool)
        k.pool += arguments
        draw_ops(k, k.between(1, 2))
        result = like and compute.binary(
            k, arguments[-1] if arguments else k.take(like.element, like.shape)
        )
        k.observe_unused(first + len(arguments))
        k.do(terminator.format(f"{result:typed}" if like else ""))
    return run, result


def _choose(k, like, head, cases, tail="}"):
    """Each case is the text before its region, its terminator, and the threads that take it."""
    result = k.fresh(like.element, like.shape)
    k.do(f"{result.name} = {head}")
    bodies = []
    for before, terminator, takes in cases:
        k.do(before)
        bodies.append((*_draw_body(k, like, terminator), takes))

    def step(active):
        result.data = like.data.copy()
        for run, value, takes in bodies:
            taken = active & np.asarray(takes(), bool)
            run(taken)
            result.data[taken] = value.data[taken]

    k.do(tail, step)
    return result


def branch(k):
    """`scf.if`, `affine.if`, or a diamond of `cf` branches."""
    like, form = k.take_any(), k.between(0, 3)
    if form == 0:
        period = k.between(2, 5)
        head = f"affine.if affine_set<()[t] : (t mod {period} == 0)>()[%t] -> {like.type}"
        test, end = lambda: k.thread.data % period == 0, "affine.yield {}"
    else:
        condition = k.take("i1", None)
        head = f"scf.if {condition} -> ({like.type})"
        test, end = lambda: condition.data == 1, "scf.yield {}"
    texts = "{", "} else {"
    if form == 1:
        head = f"scf.execute_region -> {like.type} {{ cf.cond_br {condition}, ^yes, ^no"
        texts = "^yes:", "^no:"
    return _choose(k, like, head, [(texts[0], end, test), (texts[1], end, lambda: ~test())])


def switch(k):
    like, key = k.take_any(), k.draw_index(0, 3)
    cases = [("case 0 {", lambda: key.data == 0), ("} case 2 {", lambda: key.data == 2)]
    cases.append(("} default {", lambda: key.data % 2))
    cases = [(text, "scf.yield {}", takes) for text, takes in cases]
    return _choose(k, like, f"scf.index_switch {key} -> {like.type}", cases)


def scope(k):
    like, head = k.take_any(), k.pick("scf.execute_region", "memref.alloca_scope")
    end = "scf.yield {}" if "scf" in head else "memref.alloca_scope.return {}"
    return _choose(k, like, f"{head} -> ({like.type})", [("{", end, lambda: True)])


def loop(k):
    """A loop whose number of turns differs from thread to thread."""
    start, form = k.take_any(), k.pick("for", "for", "while", "affine", "parallel", "forall")
    turns, one = k.draw_index(0, 3), k.index(1)
    result, carried = (k.fresh(start.element, start.shape) for _ in range(2))
    i, t = k.fresh("index"), start.type
    end, tail = "scf.yield {}", "}"
    if form == "for":
        head = (
            f"scf.for {i} = %zero to {turns} step {one} iter_args({carried} = {start}) -> ({t}) {{"
        )
    elif form == "affine":
        turns = k.known(f"arith.remui %t, {k.index(3):typed}", "index", None, k.thread.data % 3)
        bound = "affine_map<()[t] -> (t mod 3)>()[%t]"
        head = f"affine.for {i} = 0 to {bound} iter_args({carried} = {start}) -> ({t}) {{"
        end = "affine.yield {}"
    elif form == "while":
        head = (
            f"scf.while ({i}_now = %zero, {carried}_now = {start}) : (index, {t}) -> (index, {t}) {{"
            f" {i}_more = arith.cmpi ult, {i}_now, {turns:typed}"
            f" scf.condition({i}_more) {i}_now, {carried}_now : index, {t}"
            f" }} do {{ ^bb0({i:typed}, {carried:typed}):"
            f" {i}_next = arith.addi {i}, {one:typed}"
        )
        end = f"scf.yield {i}_next, {{}}"
    else:
        # The turns of a parallel loop may run in any order, so it has one at most.
        turns, result, end = k.draw_index(0, 1), None, "{}"
        head = f"scf.parallel ({i}) = (%zero) to ({turns}) step ({one}) {{"
        head = head if form == "parallel" else f"scf.forall ({i}) in ({turns}) {{"
    assigned = f"{result.name}_count, " * (form == "while") + f"{result.name} = " if result else ""
    k.do(assigned + head)
    run, yielded = _draw_body(k, result, end, i, *[carried] * bool(result))
    if form == "while":
        k.lines[-1] = k.lines[-1].replace(" : ", " : index, ")

    def step(active):
        carried.data = start.data.copy()
        for turn in range(max(turns.data)):
            going = active & (turns.data > turn)
            i.data = np.full(k.threads, turn, object)
            run(going)
            if result:
                carried.data = np.where(going, yielded.data.T, carried.data.T).T
        if result:
            result.data = carried.data

    k.do(tail, step)
    return result


def _among(k, text, value, is_peer, function):
    """An op that gives each thread `function` of the values of its active peers, in order."""

    def model(active):
        result = value.data.copy()
        for t in np.flatnonzero(active):
            result[t] = function([value.data[u] for u in np.flatnonzero(active) if is_peer(t, u)])
        return result

    return k.emit(text, value.element, value.shape, model)


def _draw_reducer(k, element):
    kind, function = draw_kind(k.rng, element)
    return kind, functools.partial(functools.reduce, np.frompyfunc(function, 2, 1))


def subgroup_reduce(k):
    value = k.take_any(MOVABLE, (0, 0, 1))
    kind, function = _draw_reducer(k, value.element)
    size, stride = k.pick((WARP, 1), (WARP, 1), (8, 1), (2, 1), (4, 2), (2, 16))
    cluster = f"cluster(size = {size}, stride = {stride})" * (size < WARP)
    uniform = "uniform" * (not k.depth and k.maybe())
    text = (
        f"gpu.subgroup_reduce {kind} {value} {uniform} {cluster} : ({value.type}) -> {value.type}"
    )
    return _among(k, text, value, lambda t, u: (t ^ u) & ~((size - 1) * stride) == 0, function)


def subgroup_broadcast(k):
    value = k.take_any(MOVABLE, (0, 1))
    text = f"gpu.subgroup_broadcast {value}, first_active_lane : {value.type}"
    return _among(k, text, value, lambda t, u: t // WARP == u // WARP, lambda values: values[0])


def all_reduce(k):
    if k.depth:
        return subgroup_reduce(k)
    value = k.take_any(MOVABLE, (0,))
    kind, function = _draw_reducer(k, value.element)
    text = f"gpu.all_reduce {kind} {value} {{}} : ({value.type}) -> {value.type}"
    return _among(k, text, value, lambda t, u: True, function)


def shuffle(k):
    """Among the first lanes, all of which must run it. Other lanes keep their value."""
    if k.depth or k.threads > WARP:
        return subgroup_broadcast(k)
    value, mode = k.take_any(MOVABLE, (0, 1)), k.pick("idx", "up", "down", "xor")
    offset, width = k.between(0, k.threads), k.between(1, k.threads)
    lanes = np.arange(k.threads)
    sources = {"idx": offset + 0 * lanes, "up": lanes - offset, "down": lanes + offset}
    source = sources.get(mode, lanes ^ offset)
    source = np.where((lanes < width) & (source >= 0) & (source < width), source, lanes)
    operands = f"{value}, {k.constant('i32', offset)}, {k.constant('i32', width)}"
    moved = k.fresh(value.element, value.shape)
    k.do(f"{moved}, {moved}_ok = gpu.shuffle {mode} {operands} : {value.type}")
    text = f"arith.select {moved}_ok, {moved}, {value:typed}"
    return k.emit(text, value.element, value.shape, lambda _: value.data[source])


REGIONS = [branch, branch, branch, switch, scope, loop, loop, loop]
SUBGROUP = [subgroup_reduce, subgroup_reduce, subgroup_broadcast, all_reduce, shuffle]


def draw_program(seed):
    """The kernel of a seed, with its model run, and its text."""
    k = Kernel(seed)
    k.arrays = [Array(k) for _ in range(k.between(1, 2))]
    draw_ops(k, k.between(2, 5))
    return k, k.finish()
