# Tile loads and stores against a model of the two layouts.
# RUN: %python %s

import itertools

import numpy as np

from harness import (
    BYTES,
    get,
    get_flag,
    other_chips,
    put,
    random_bits,
    run_cases,
    sample,
    vector,
)

LAYOUTS = ["blocked", "striped"]
STRATEGIES = [None, "direct", "vectorized", "transpose", "shuffle"]
# CUB's load modifiers, each with a hint that a store can have.
MODIFIERS = {
    "": "",
    "cache(ca)": "cache(wb)",
    "cache(cg)": "cache(cg)",
    "cache(cs)": "cache(cs)",
    "cache(cv)": "cache(wt)",
    "read_only": "l1(evict_first)",
    "order(volatile)": "order(volatile)",
}


def add(program, rng, element, items, width, layout, strategy, hint, guards, known=None):
    """Two logical warps a block, each with a base and a count of its own.

    `known` is an offset that the compiler can prove. No items means a scalar.
    """
    length = items or 1
    size = width * length
    line = 32 // BYTES[element]
    slot = -(-(size + 3 * line + 4) // line) * line
    offsets = [*range(5), *rng.integers(5, max(line, 6), 3)]
    counts = [*rng.integers(0, size + 1, 30), -1, 0, size, size + 1]
    pairs = itertools.product(offsets if known is None else [known], counts)
    offset, count = rng.permutation(list(pairs))[: None if guards else 68].T
    tiles = len(offset)
    on = rng.random(tiles) < 0.8
    mask = rng.random((tiles, width, length)) < 0.7

    lane, item = np.ogrid[:width, :length]
    place = lane * length + item if layout == "blocked" else item * width + lane
    place = np.broadcast_to(place, (tiles, width, length))
    forced = f", strategy = #warp.strategy<{strategy}>" if strategy else ""
    clauses = ""
    if layout == "rotated":
        # The order suits the load. The store starts `skew` elements later.
        run = np.gcd(length, 16 // BYTES[element])
        shift = (-offset % run)[:, None, None]
        place = (shift + (item // run * width + lane) * run + item % run) % size
        forced, clauses = f", run = {run}", "by %order"
    skew = rng.integers(3) if layout == "rotated" else 0
    position = (np.arange(tiles) * slot + line + offset)[:, None, None] + place
    wanted = np.ones(position.shape, bool)
    if "if" in guards:
        wanted &= on[:, None, None]
        clauses += " if %on"
    if "valid" in guards:
        wanted &= place < count[:, None, None]
        clauses += " valid %n"
    if "mask" in guards:
        wanted &= mask
        clauses += " mask %m"

    memref = f"memref<?x{element}>"
    rest = f"{{width = {width}{forced}}} : {memref}, {vector(element, items)}"
    body = get("n", "counts", "index") + get("offset", "offsets", "index")
    body += get_flag("on", "ons") + get_flag("m", "masks", items)
    body += get("v", "values", element, items)
    body += f"%one = memref.load %values[%c0] : {memref}\n"
    body += f"%same = vector.broadcast %one : {element} to {vector(element, length)}\n"
    fill = {"else": "%v", "same": "%same" if items else "%one"}.get(guards[-4:])
    body += f"""
      %tile = arith.divui %g, %c{width} : index
      %slot = arith.muli %tile, %c{slot} : index
      %start = arith.addi %slot, %c{line} : index
      %at = arith.addi %start, {"%offset" if known is None else f"%c{known}"} : index
      %xs = memref.assume_alignment %x, {1 if known is None else 32} : {memref}
      %ys = memref.assume_alignment %y, {1 if known is None else 32} : {memref}
      %order = warp.order %xs[%at] : {memref}
      %to = arith.addi %at, %c{skew} : index
      %r = warp.load {layout} %xs[%at] {clauses}
          {f"else {fill}" if fill else ""} {hint} {rest}
      warp.store {layout} %v, %ys[%to] {clauses} {MODIFIERS[hint]} {rest}
    """ + put("r", "loaded", element, items)

    x, y = random_bits(rng, element, 2, tiles * slot)
    values, loaded = random_bits(rng, element, 2, tiles, width, length)
    out = program.launch(
        body,
        tiles // 2,
        2 * width,
        known_size=True,
        x=(element, x),
        y=(element, y),
        values=(element, values),
        loaded=(element, loaded),
        counts=("index", count.repeat(width)),
        offsets=("index", offset.repeat(width)),
        ons=("i8", on.repeat(width)),
        masks=("i8", mask),
    )
    what = f"{layout} {width} x {items} x {element} {strategy} {hint} {guards} {known}"
    fill = {"else": values, "same": values.flat[0]}.get(guards[-4:], 0)
    program.expect(f"load {what}", out["loaded"], np.where(wanted, x[position], fill))
    y[position[wanted] + skew] = values[wanted]
    program.expect(f"store {what}", out["y"], y)


TYPES = ["i8", "i16", "i32", "i64"]
matrix = itertools.product(
    TYPES, [1, 4, 7], [4, 16, 32], LAYOUTS, STRATEGIES, MODIFIERS, ["", "valid else"]
)


def unusual(count):
    """Seeded picks from a space too large to run whole."""
    rng = np.random.default_rng(count)
    axes = [
        list(BYTES),
        [None, 2, 3, 5, 6, 8, 9, 12, 16, 17, 24, 32, 33],
        [1, 2, 4, 8, 16, 32],
        [*LAYOUTS, "rotated"],
        STRATEGIES,
        [""],
        ["", "if", "if else", "valid", "if valid else", "valid same", "mask", "valid mask else"],
        [None, None, 0, 1, 3, 4],
    ]
    while count:
        case = [axis[rng.integers(len(axis))] for axis in axes]
        moves_others = case[3] == "rotated" or case[4] in ("transpose", "shuffle")
        if "mask" in case[6] and (not case[1] or moves_others):
            continue
        count -= 1
        yield case


# Runs of two bytes, of which a register holds two.
halves = [("i8", 6, 16, "rotated", None, "", guards) for guards in ("", "valid same")]
run_cases(add, sample(matrix, 240) + sample(unusual(1500), 240) + halves)
for chip in other_chips("sm_100"):
    run_cases(add, sample(unusual(300), 40), chip)
