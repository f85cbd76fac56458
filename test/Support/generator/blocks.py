"""The tiles of the whole block: in one dimension, staged, and in two."""

import numpy as np

from .kernel import SLOT, THREADS, Step, spell_group

SHARED = "#gpu.address_space<workgroup>"


def deal(tile, layout):
    """Each thread's items."""
    return tile.reshape(THREADS, -1) if layout == "blocked" else tile.reshape(-1, THREADS).T


def spell_tile(k, base, valid, memref):
    strategy = k.pick("", "direct", "vectorized", "shuffle", "transpose")
    forced = f", strategy = #warp.strategy<{strategy}>" * bool(strategy)
    return f"{base} valid {valid.name} {{{spell_group(THREADS)}{forced}}} : {memref}, {k.type}"


def draw_tile(k, v):
    """Loads a tile of %y, and stores another in its place, perhaps in another layout."""
    size, layouts = THREADS * k.items, [k.pick("blocked", "striped") for _ in range(2)]
    start, valid = k.number(THREADS, 0, 39), k.number(THREADS, size // 2, size + 2)
    load, store = (
        spell_tile(k, f"%y[{start.name}]", valid, f"memref<?x{k.element}>") for _ in layouts
    )
    k.emit("gpu.barrier", 0)
    loaded = k.emit(f"warp.load {layouts[0]} {load}")
    k.emit(f"warp.store {layouts[1]} {k.as_elements(v)}, {store}", 0)
    k.emit("gpu.barrier", 0)

    def run(state, values, active):
        if not active.any():
            return values
        span = state["y"][start.get(state)[0] :][: min(valid.get(state)[0], size)]
        old = np.pad(span, (0, size - len(span)))
        span[:] = (values if layouts[1] == "blocked" else values.T).ravel()[: len(span)]
        return 3 * values + deal(old, layouts[0])

    return Step(k.mix(v, k.as_bits(loaded)), run)


def draw_stage(k, v):
    size, layout = THREADS * k.items, k.pick("blocked", "striped")
    start, valid = k.number(THREADS, 0, 39), k.number(THREADS, -1, size + 2)
    staged = f"!warp.staged<{size}, {k.element}>"
    copy = k.emit(
        f"warp.stage %x[{start.name}] valid {valid.name} : memref<?x{k.element}> -> {staged}"
    )
    view = k.emit(f"warp.wait {copy} : {staged}")
    tile = spell_tile(k, f"{view}[%c0]", valid, f"memref<?x{k.element}, {SHARED}>")

    def run(state, values, active):
        span = state["x"][start.get(state)[0] :][: np.clip(valid.get(state)[0], 0, size)]
        return 3 * values + deal(np.pad(span, (0, size - len(span))), layout)

    return Step(k.mix(v, k.as_bits(k.emit(f"warp.load {layout} {tile}"))), run)


def draw_matrix(k, v):
    """Loads a 2-D tile of %x, and transposes it."""
    rows, layout = k.pick(8, 2, 32), k.pick("blocked", "striped")
    columns = THREADS * k.items // rows
    pitch = k.number(THREADS, columns + 3, min(columns + 12, THREADS * SLOT // rows))
    counts = [k.number(THREADS, n // 2, n + 1) for n in (rows, columns)]
    memref = f"memref<{rows}x?x{k.element}, strided<[?, 1]>>"
    matrix = k.emit(
        f"memref.reinterpret_cast %x to offset: [0], sizes: [{rows}, {pitch.name}],"
        f" strides: [{pitch.name}, 1] : memref<?x{k.element}> to {memref}"
    )
    shape, guards = f"[{rows}, {columns}]", f"rows {counts[0].name} columns {counts[1].name}"
    tile = k.emit(f"warp.load_2d {layout} {matrix}[%c0, %c3] {shape} {guards} : {memref}, {k.type}")
    # A scalar that may differ between threads makes the layout matter.
    own = k.number(k.pick(THREADS, 1), 0, 9)
    scalar = k.resize(k.cast(own.name, "index", "i64"), 64, 8 * k.bytes)
    added = k.emit(f"vector.broadcast {scalar} : {k.integer} to {k.bits}")
    tile = k.emit(f"arith.addi {k.as_bits(tile)}, {added} : {k.bits}")
    turned = k.emit(f"warp.transpose {layout} {tile} {shape} : {k.bits}")

    def run(state, values, active):
        whole = (
            state["x"][: rows * pitch.get(state)[0]].reshape(rows, -1)[:, 3 : 3 + columns].copy()
        )
        whole[counts[0].get(state)[0] :] = whole[:, counts[1].get(state)[0] :] = 0
        spread = np.repeat(own.get(state)[:, None], k.items, 1).astype(whole.dtype)
        whole += (spread if layout == "blocked" else spread.T).reshape(whole.shape)
        return 3 * values + deal(whole.T.ravel(), layout)

    return Step(k.mix(v, turned), run)


def draw_for_block(k, v):
    return k.pick(draw_tile, draw_stage, draw_matrix)(k, v)
