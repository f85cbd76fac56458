# Upstream's subgroup ops keep their meaning, in partial warps and under divergence.
# RUN: %python %s

import itertools

import numpy as np

from harness import get, put, random_bits, run_cases

# Code round an op, and which threads run it. Loops run it last in turn t % 3 - 1.
PLACES = {
    "{}": lambda t: t >= 0,
    "%odd = arith.cmpi ne, %rest, %c0 : index  scf.if %odd {{ {} }}": lambda t: t % 3 > 0,
    """scf.for %turn = %c0 to %rest step %c1 {{
      %second = arith.cmpi eq, %turn, %c1 : index  scf.if %second {{ {} }} }}""": lambda t: (
        t % 3 > 1
    ),
    """%end = scf.while (%turn = %c0) : (index) -> index {{
      %more = arith.cmpi ult, %turn, %rest : index  scf.condition(%more) %turn : index
    }} do {{ ^bb0(%turn: index):  {}  scf.yield %c9 : index }}""": lambda t: t % 3 > 0,
}


def launch(program, values, body, threads):
    text = get("v", "values", "i64") + "%rest = arith.remui %t, %c3 : index\n" + body
    return program.launch(text, 1, threads, values=("i64", values))["values"]


def add_group(program, rng, place, threads, op):
    values, t = random_bits(rng, "i64", threads), np.arange(threads)
    size, stride = op if op != "broadcast" else (32, 1)
    text = f"gpu.subgroup_reduce add %v cluster(size = {size}, stride = {stride}) : (i64) -> i64"
    if op == "broadcast":
        text = "gpu.subgroup_broadcast %v, first_active_lane : i64"
    out = launch(
        program, values, place.format(f"%r = {text}\n{put('r', 'values', 'i64')}"), threads
    )
    cluster, active, expected = t & ~((size - 1) * stride), PLACES[place](t), values.copy()
    for thread in t[active]:
        group = values[active & (cluster == cluster[thread])]
        expected[thread] = group[0] if op == "broadcast" else group.sum()
    program.expect(f"{op} in {threads} threads", out, expected)


def add_shuffle(program, rng, mode, offset, width):
    values, lane = random_bits(rng, "i64", 32), np.arange(32)
    op = f"gpu.shuffle {mode} %v, %i{offset}, %i{width}"
    if mode == "rotate":
        op = f"gpu.rotate %v, {offset}, {width}"
    body = f"""%s, %ok = {op} : i64  %zero = arith.constant 0 : i64
      %r = arith.select %ok, %s, %zero : i64\n""" + put("r", "values", "i64")
    sources = {
        "idx": offset + 0 * lane,
        "up": lane - offset,
        "down": lane + offset,
        "xor": lane ^ offset,
    }
    source = sources.get(mode, (lane + offset) % width)
    ok = (lane < width) & (source >= 0) & (source < width)
    program.expect(op, launch(program, values, body, 32), np.where(ok, values[source % 32], 0))


def add_ids(program, rng):
    body = """%id = gpu.subgroup_id : index  %count = gpu.num_subgroups : index
      %size = gpu.subgroup_size : index
      %r = vector.from_elements %id, %count, %size : vector<3xindex>\n""" + put(
        "r", "ids", "index", 3
    )
    out = program.launch(body, 1, (5, 7, 2), ids=("index", np.zeros((70, 3), "i8")))
    program.expect("ids", out["ids"], [[t // 32, 3, 32] for t in range(70)])


def add_block(program, rng, threads, known_size, kind):
    """The lanes that have no warp's total must add nothing, not even to -0 or to a NaN."""
    element, values, model = {
        "add": ("f32", np.full(threads, -0.0, "f4"), lambda v: v[0]),
        "maxnumf": ("f32", np.full(threads, np.nan, "f4"), lambda v: v[0]),
        "minimumf": ("f32", rng.random(threads, "f4") + 1, np.min),
        "xor": ("i32", random_bits(rng, "i32", threads), np.bitwise_xor.reduce),
        "mul": ("i32", random_bits(rng, "i32", threads) | 1, lambda v: v.prod(dtype="u4")),
        "and": ("i32", np.where(np.arange(threads) % 99, 15, 6).astype("u4"), lambda v: 6),
    }[kind]
    body = f"""{get("v", "values", element)}
      %r = gpu.all_reduce {kind} %v uniform {{}} : ({element}) -> {element}
      {put("r", "values", element)}"""
    out = program.launch(body, 1, threads, known_size, values=(element, values))["values"]
    expected = np.full_like(values, model(values))
    if kind == "add":
        out, expected = out.view("u4"), expected.view("u4")
    program.expect(f"{kind} of {threads} threads", out, expected)


OPS = [(32, 1), (8, 1), (4, 2), (2, 16), "broadcast"]
run_cases(add_group, itertools.product(PLACES, [64, 45], OPS))
shuffles = itertools.product(["idx", "up", "down", "xor"], [0, 3, 16, 40], [32, 16, 11])
run_cases(add_shuffle, [*shuffles, ("rotate", 1, 32), ("rotate", 5, 8)])
run_cases(add_ids, [()])
kinds = ["add", "maxnumf", "minimumf", "xor", "mul", "and"]
run_cases(add_block, itertools.product([288, 300, 1024], [False, True], kinds))
