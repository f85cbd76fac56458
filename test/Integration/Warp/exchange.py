# Exchanges between the layouts and to ranks, and tiles stored back in place.
# RUN: %python %s

import itertools

import numpy as np

from harness import get, put, random_bits, run_cases, sample

THREADS = 64


def places(layout, width, items):
    lane, item = np.ogrid[:width, :items]
    return lane * items + item if layout == "blocked" else item * width + lane


def add_exchange(program, rng, element, items, width, to, how):
    tiles, size = THREADS // width, width * items
    source = places("striped" if to == "blocked" else "blocked", width, items)
    ranks = np.broadcast_to(source, (tiles, width, items)).astype(np.int32)
    clause, forced = "", f", strategy = #warp.strategy<{how}>"
    if how == "ranks":
        ranks = np.int32([rng.permutation(size) for _ in range(tiles)])
        ranks[ranks == size - 1] = rng.choice([-1, size, 2**31 - 1], tiles)
        clause, forced = f"ranks %k : vector<{items}xi32>", ""
    values = random_bits(rng, element, tiles, width, items)
    body = get("v", "values", element, items) + get("k", "ranks", "i32", items)
    body += f"""%r = warp.exchange %v {clause} to {to} {{width = {width}{forced}}}
        : vector<{items}x{element}>\n""" + put("r", "values", element, items)
    out = program.launch(body, 1, THREADS, True, values=(element, values), ranks=("i32", ranks))
    order = np.argsort(ranks.reshape(tiles, size).astype(np.uint32), axis=1)
    tile = np.take_along_axis(values.reshape(tiles, size), order, axis=1)
    target = places(to, width, items)
    program.expect(
        f"{how} to {to}, {width} x {items} x {element}",
        out["values"],
        tile[:, target],
        where=(target != size - 1) | (how != "ranks"),
    )


def add_in_place(program, rng, load, load_strategy, store, store_strategy):
    types = ": memref<?xi16>, vector<5xi16>"
    x = random_bits(rng, "i16", 161)
    out = program.launch(
        f"""
        %v = warp.load {load} %x[%c1] {{strategy = #warp.strategy<{load_strategy}>}} {types}
        warp.store {store} %v, %x[%c1] {{strategy = #warp.strategy<{store_strategy}>}} {types}
        """,
        1,
        32,
        x=("i16", x),
    )
    x[1 + places(store, 32, 5)] = x[1 + places(load, 32, 5)]
    program.expect(f"in place, {load_strategy} to {store_strategy}", out["x"], x)


def add_wide_after_narrow(program, rng, narrow, wide):
    """Some logical warps skip the narrow exchange, and come to the wide one first."""
    kind, strategy = "vector<4xi32>", "strategy = #warp.strategy<transpose>"
    body = f"""{get("v", "values", "i32", 4)}
        %group = arith.andi %t, %c{narrow} : index
        %is_odd = arith.cmpi ne, %group, %c0 : index
        %u = scf.if %is_odd -> {kind} {{
          %w = warp.exchange %v to blocked {{width = {narrow}, {strategy}}} : {kind}
          scf.yield %w : {kind}
        }} else {{
          scf.yield %v : {kind}
        }}
        %r = warp.exchange %u to blocked {{width = {wide}, {strategy}}} : {kind}
        {put("r", "values", "i32", 4)}"""
    values = random_bits(rng, "i32", THREADS, 4)
    out = program.launch(body, 1, THREADS, True, values=("i32", values))
    groups = values.reshape(-1, narrow, 4)
    groups[1::2] = groups[1::2].swapaxes(1, 2).reshape(-1, narrow, 4)
    expected = values.reshape(-1, wide, 4).swapaxes(1, 2)
    program.expect(f"width {wide} after {narrow}", out["values"], expected)


LAYOUTS = ["blocked", "striped"]
STRATEGIES = ["direct", "vectorized", "transpose", "shuffle"]
exchanges = itertools.product(
    ["i8", "f16", "i32", "f64"],
    [1, 2, 3, 4, 6, 7, 8, 12, 40],
    [1, 2, 4, 8, 16, 32],
    LAYOUTS,
    ["shuffle", "transpose", "ranks"],
)
run_cases(add_exchange, sample(exchanges, 160))
run_cases(add_in_place, itertools.product(LAYOUTS, STRATEGIES, LAYOUTS, STRATEGIES))
run_cases(add_wide_after_narrow, itertools.combinations([2, 4, 8, 16, 32], 2))
