"""Loads and stores of every kind, in gmem's ops and in upstream's."""

import copy

import numpy as np

from atomics import INTEGER_KINDS, combine
from harness import vector

from .kernel import SLOT, THREADS, Step, T

HINTS = ["", "cache(cs)", "l1(no_allocate)", "l2(evict_last)", "policy(%policy)"]
HINTS += ["order(volatile)", "order(relaxed) scope(gpu)"]


class Place:
    """A random way to name an element in the slots of each `width` threads."""

    def __init__(self, k, array, width, alignment):
        unit, pitch = max(1, alignment // k.bytes), width * SLOT
        self.skew = k.number(width, 0, 39 // unit, unit)
        group = k.index("divui", "%t", f"%c{width}")
        row = k.index("muli", group, f"%c{pitch}")
        self.indices = k.index("addi", row, self.skew.name)
        self.base, self.type = f"%{array}", f"memref<?x{k.element}>"
        view = k.pick("none", "subview", "rows", "expanded", "pointer")
        shift = k.number(width, 0, (32 if view in ("subview", "rows") else 0) // unit, unit)
        self.get = lambda state: T // width * pitch + self.skew.get(state) + shift.get(state)
        rows, source, whole = THREADS // width, self.base, self.type
        if view == "subview":
            self.type = f"memref<?x{k.element}, strided<[1], offset: ?>>"
            size = k.index("subi", f"%c{THREADS * SLOT}", shift.name)
            text = f"memref.subview {source}[{shift.name}] [{size}] [1] : {whole} to"
        elif view == "rows":
            self.type = f"memref<{rows}x?x{k.element}, strided<[?, 1], offset: ?>>"
            size = k.index("subi", f"%c{pitch}", shift.name)
            text = (
                f"memref.reinterpret_cast {source} to offset: [{shift.name}],"
                f" sizes: [{rows}, {size}], strides: [%c{pitch}, 1] : {whole} to"
            )
        elif view == "expanded":
            self.type = f"memref<?x{pitch}x{k.element}>"
            shape = f"output_shape [%c{rows}, {pitch}]"
            text = f"memref.expand_shape {source} [[0, 1]] {shape} : {whole} into"
        elif view == "pointer":
            start = k.emit(f"memref.extract_aligned_pointer_as_index {source} : {whole} -> index")
            pointer = k.emit(f"llvm.inttoptr {k.cast(start, 'index', 'i64')} : i64 to !llvm.ptr<1>")
            text = f"gmem.view {pointer}[%c{THREADS * SLOT}] : !llvm.ptr<1> to"
        if view != "none":
            self.base = k.emit(f"{text} {self.type}")
        if view in ("rows", "expanded"):
            self.indices = f"{group}, {self.skew.name}"

    def advance(self, k, distance):
        """The place a constant distance further on."""
        other, (rows, comma, last) = copy.copy(self), self.indices.rpartition(",")
        other.indices = rows + comma + k.index("addi", last, f"%c{distance}")
        other.get = lambda state: self.get(state) + distance
        return other

    def __str__(self):
        return f"{self.base}[{self.indices}]"


class Access:
    """One access. Each `draw_` method emits the op, and returns what a load gives."""

    def __init__(self, k, v, array, is_store):
        self.k, self.v, self.array, self.is_store = k, v, array, is_store
        self.data = k.as_elements(v)
        #: Each item's distance from the place, and the tests that it must pass.
        self.distance, self.guards = lambda state: np.arange(k.items), []
        self.keeps = False

    def locate(self, width, alignment=1):
        k, is_store = self.k, self.is_store
        if self.array == "y":
            if any(max(w, width) > 1 and (stores or is_store) for w, stores in k.unsynced):
                k.sync()
            k.unsynced.add((width, is_store))
        self.place = Place(k, self.array, width, alignment)
        return self.place

    def draw_mask(self, length):
        """A mask that depends on the data, is a constant, or is a prefix."""
        k, flags, item = self.k, vector("i1", length), np.arange(length)
        form = k.pick("data", "constant", "create", "slt", "sle", "ult")
        if form == "data":
            odd = k.emit(f"arith.trunci {self.v} : {k.bits} to {k.flags}")
            name = k.emit(f"vector.shuffle {odd}, {odd} {item.tolist()} : {k.flags}, {k.flags}")
        elif form == "constant":
            bits = k.between(0, 2**length - 1) >> item & 1
            name = k.constant(bits, "i1")
        else:
            n, indices = k.number(1, -2, length + 2), vector("index", length)
            if form == "create":
                name = k.emit(f"vector.create_mask {n.name} : {flags}")
            else:
                steps = k.emit(f"vector.step : {indices}")
                bound = k.emit(f"vector.broadcast {n.name} : index to {indices}")
                name = k.emit(f"arith.cmpi {form}, {steps}, {bound} : {indices}")

        def passes(state, values):
            if form in ("data", "constant"):
                return (values[:, :length] & 1 if form == "data" else bits + 0 * T[:, None]) != 0
            count = n.get(state)[:, None]
            return (item < count + (form == "sle")) | ((count < 0) & (form == "ult"))

        self.guards.append(lambda *given: passes(*given).repeat(k.items // length, 1))
        return name

    def draw_guards(self, width, length, rank, may_mask=True):
        """`rank(state)` is what `valid` is compared with."""
        k, text = self.k, ""
        if k.maybe():
            on = k.condition(width)
            self.guards.append(lambda state, values: on.get(state)[:, None])
            text += f" if {on.name}"
        if k.maybe():
            n = k.number(width, -2, width * length + 2)
            self.guards.append(lambda state, values: rank(state) < n.get(state)[:, None])
            text += f" valid {n.name}"
        if may_mask and k.pick(False, False, True):
            text += f" mask {self.draw_mask(length)}"
        self.keeps = not self.is_store and k.maybe()
        return text

    def finish(self, ops, operands, attributes, types, data, prefix=""):
        """Emits the load or the store of `ops`, with hints."""
        k = self.k
        own = ["order(release) scope(cta)", "cache(wt)"] if self.is_store else ["prefetch(256)"]
        hint = k.pick("", *HINTS, *own, *["read_only"] * (self.array == "x"))
        rest = f"{hint} {{{', '.join(attributes)}}} : {self.place.type}, {types}"
        if self.is_store:
            return k.emit(f"{ops[1]} {prefix} {data}, {self.place} {operands} {rest}", 0)
        fill = f"else {data}" * self.keeps
        return k.emit(f"{ops[0]} {prefix} {self.place} {operands} {fill} {rest}")

    def draw_alignment(self, width):
        alignment = self.k.pick(0, 0, 0, 4, 8, 16, 32)
        self.locate(width, alignment)
        return [f"alignment = {alignment}"] * (alignment > 0 and self.k.maybe())

    def draw_plain(self):
        return self.draw_here(self.draw_alignment(1))

    def draw_here(self, attributes):
        guards = self.draw_guards(1, self.k.items, self.distance)
        return self.finish(("gmem.load", "gmem.store"), guards, attributes, self.k.type, self.data)

    def draw_tile(self):
        k, items = self.k, self.k.items
        layout, width = k.pick("blocked", "striped", "rotated"), k.width(32, 1, 2, 4, 8, 16)
        attributes = [*self.draw_alignment(width), f"width = {width}"]
        lane, item, shift, strategy = (T % width)[:, None], np.arange(items), "", None
        fixed = item * width + lane if layout == "striped" else lane * items + item
        self.distance = lambda state: fixed
        if layout == "rotated":
            run, skew, place = (
                np.gcd(items, k.pick(16 // k.bytes, 16, 2)),
                self.place.skew,
                self.place,
            )
            is_picked = k.maybe()
            shift = k.emit(f"warp.order {place} : {place.type}") if is_picked else skew.name
            shift, attributes = f"by {shift}", [*attributes, f"run = {run}"]

            def rotate(state):
                first = -place.get(state) % (16 // k.bytes) if is_picked else skew.get(state)
                ring = (item // run * width + lane) * run + item % run
                return (first[:, None] % run + ring) % (width * items)

            self.distance = rotate
        elif strategy := k.pick(None, None, "direct", "vectorized", "transpose", "shuffle"):
            attributes.append(f"strategy = #warp.strategy<{strategy}>")
        may_mask = layout != "rotated" and strategy not in ("transpose", "shuffle")
        guards = shift + self.draw_guards(width, items, self.distance, may_mask)
        ops = ("warp.load", "warp.store")
        return self.finish(ops, guards, attributes, k.type, self.data, layout)

    def draw_offsets(self, count, run, kind, scale=1, is_distinct=False):
        """Runs that lie in order, backwards or all over the place, and may overlap."""
        k = self.k
        spots = [np.arange(count) * run, np.arange(count)[::-1] * run]
        if not is_distinct:
            spots.append(np.arange(count) * k.between(0, 9) % (24 - run + 1))
        starts = spots[k.between(0, len(spots) - 1)]
        self.distance = lambda state: (starts[:, None] + np.arange(run)).ravel()
        offsets, types = k.constant(starts * scale, kind), vector(kind, count)
        if k.maybe():
            zero = k.emit("memref.load %zeros[%c0] : memref<?xindex>")
            zeros = k.emit(f"vector.broadcast {k.cast(zero, 'index', kind)} : {kind} to {types}")
            offsets = k.emit(f"arith.addi {offsets}, {zeros} : {types}")
        return offsets, types

    def draw_indexed(self):
        k = self.k
        self.locate(1)
        run = k.pick(*(r for r in (1, 2, 3, 4, 8) if k.items % r == 0))
        count, in_bytes, kind = k.items // run, k.maybe(), k.pick("i32", "i64", "index")
        offsets, types = self.draw_offsets(count, run, kind, k.bytes if in_bytes else 1)
        operands = f"offsets {offsets}{' unsigned' * k.maybe()}{' bytes' * in_bytes}"
        operands += self.draw_guards(1, count, lambda state: np.arange(k.items) // run)
        rows = f"vector<{count}x{run}x{k.element}>"
        data = k.emit(f"vector.shape_cast {self.data} : {k.type} to {rows}")
        loaded = self.finish(
            ("gmem.gather", "gmem.scatter"), operands, [], f"{types}, {rows}", data
        )
        return loaded and k.emit(f"vector.shape_cast {loaded} : {rows} to {k.type}")

    def draw_upstream(self):
        k, data, place = self.k, self.data, self.locate(1)
        kind = k.pick("masked", "transfer", "indexed", "whole")
        if kind == "whole":
            load, store = f"load {place}", f"store {data}, {place}"
            load, store = (f"{op} : {place.type}, {k.type}" for op in (load, store))
        elif kind == "transfer":
            mask = f", {self.draw_mask(k.items)}" if k.maybe() else ""
            load = f"transfer_read {place}, %padding{mask} : {place.type}, {k.type}"
            store = f"transfer_write {data}, {place}{mask} : {k.type}, {place.type}"
        else:
            ops, offsets, types = ("maskedload", "maskedstore"), "", place.type
            if kind == "indexed":
                name, own = self.draw_offsets(k.items, 1, k.pick("i32", "index"), 1, self.is_store)
                ops, offsets, types = ("gather", "scatter"), f"[{name}]", f"{types}, {own}"
            rest = f"{place}{offsets}, {self.draw_mask(k.items)}, {data} : {types}, {k.flags}"
            load, store = f"{ops[0]} {rest}, {k.type} into {k.type}", f"{ops[1]} {rest}, {k.type}"
            self.keeps = True
        return k.emit(f"vector.{store}", 0) if self.is_store else k.emit(f"vector.{load}")

    def run(self, state, values, active):
        loaded = self.move(state, values, active)
        return values if self.is_store else 3 * values + loaded

    def find_wanted(self, state, values, active):
        positions = self.place.get(state)[:, None] + self.distance(state)
        wanted = active[:, None] & np.ones_like(positions, bool)
        for guard in self.guards:
            wanted &= guard(state, values)
        return positions, wanted

    def move(self, state, values, active):
        (positions, wanted), memory = self.find_wanted(state, values, active), state[self.array]
        if not self.is_store:
            return np.where(wanted, memory[positions], values * self.keeps)
        for position, value in zip(positions[wanted], values[wanted], strict=True):
            memory[position] = value
        return None


def draw_access(k, v, is_store):
    access = Access(k, v, "y" if is_store else k.pick("x", "x", "y"), is_store)
    kind = k.pick("plain", "tile", "tile", "indexed", "upstream")
    loaded = getattr(access, f"draw_{kind}")()
    return Step(v if is_store else k.mix(v, k.as_bits(loaded)), access.run)


class Update(Access):
    """An atomic. Floats are only assigned, which keeps the payloads of their NaNs."""

    def __init__(self, k, v):
        super().__init__(k, v, "y", True)
        self.kind = "assign" if "f" in k.element else k.pick(*INTEGER_KINDS)
        self.is_used = k.maybe()

    def finish(self, ops, operands, attributes, types, data, prefix=""):
        k = self.k
        order = k.pick("", "", "order(acquire)", "order(release) scope(cta)")
        own = ", ".join(attributes).replace("transpose", "shuffle")
        op = f"{ops[0][:4]}.atomic {self.kind} {prefix}"
        return k.emit(
            f"{op} {data}, {self.place} {operands} {order} {{{own}}} : {self.place.type}, {types}"
        )

    def run(self, state, values, active):
        positions, wanted = self.find_wanted(state, values, active)
        old = state["y"][positions] * wanted
        state["y"][positions[wanted]] = combine(self.kind, self.k.integer, old, values)[wanted]
        return 3 * values + old if self.is_used else values


def draw_update(k, v):
    update = Update(k, v)
    old = update.draw_tile() if k.maybe() else update.draw_plain()
    if k.pick(False, False, True):
        k.emit("gmem.fence scope(cta)", 0)
    return Step(k.mix(v, k.as_bits(old)) if update.is_used else v, update.run)


def draw_burst(k, v):
    """Loads and stores a constant apart, which the compiler may group if they do not overlap."""
    place, accesses, loads = Access(k, v, "y", True).locate(1), [], []
    for _ in range(k.between(2, 5)):
        access = Access(k, v, "y", k.maybe())
        access.place = place.advance(k, min(k.pick(0, 1, 4, 8, 16), 24 - k.items))
        accesses.append(access)
        loads.append(access.draw_here([]))
    for loaded in filter(None, loads):
        v = k.mix(v, k.as_bits(loaded))

    def run(state, values, active):
        for loaded in [access.move(state, values, active) for access in accesses]:
            values = values if loaded is None else 3 * values + loaded
        return values

    return Step(v, run)


def draw_in_place(k, v):
    """A tile that is stored back where it was loaded from, with no `warp.sync` between."""
    k.sync()
    width = k.width(32, 1, 4, 16)
    place, n = Place(k, "y", width, 1), k.number(width, 0, width * k.items)
    layouts = [k.pick("blocked", "striped") for _ in range(2)]
    rest = f"{place} valid {n.name} {{width = {width}}} : {place.type}, {k.type}"
    result = k.mix(v, k.as_bits(k.emit(f"warp.load {layouts[0]} {rest}")))
    k.emit(f"warp.store {layouts[1]} {k.as_elements(result)}, {rest}", 0)
    k.unsynced.add((width, True))
    lane, item = (T % width)[:, None], np.arange(k.items)
    source, target = (
        item * width + lane if layout == "striped" else lane * k.items + item for layout in layouts
    )

    def run(state, values, active):
        start, count = place.get(state)[:, None], n.get(state)[:, None]
        values = 3 * values + state["y"][start + source] * (source < count)
        wanted = (target < count) & active[:, None]
        state["y"][(start + target)[wanted]] = values[wanted]
        return values

    return Step(result, run)
