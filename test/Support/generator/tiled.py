"""Draws kernels as a tiling compiler writes them, and models each in plain Python.

A kernel computes `out = 3 * x + w`, or adds that to `out`, over two loops `i` and `j`. All three
are views of one array, so they may have any strides, and may overlap.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from harness import BYTES, random_bits

ROOM = 4096


@dataclass
class View:
    name: str
    #: The loop that each dimension runs along.
    axes: str
    offset: int
    strides: list
    #: Which of the strides its type states.
    known: list

    def locate(self, at):
        return self.offset + sum(at[a] * s for a, s in zip(self.axes, self.strides, strict=True))


class Tiled:
    def __init__(self, rng):
        self.rng, self.numbers, self.count = rng, [], itertools.count()
        self.element = self.pick("i8", "i8", "i16", "i16", "i32", "i64")
        self.tile = {"i": self.pick(1, 1, 2, 3, 4), "j": self.pick(1, 2, 3, 4, 4, 8, 8, 12, 16, 32)}
        self.size = {"i": self.pick(1, 3, 8, 9), "j": int(rng.integers(1, 150))}
        if self.maybe(0.2):
            self.tile = {"i": self.pick(2, 4, 8), "j": self.pick(2, 3)}
            self.size = {"i": int(rng.integers(1, 300)), "j": self.tile["j"]}
        elif self.maybe(0.2):
            self.size["j"] = self.tile["j"] * int(rng.integers(1, 5))
        self.is_static = self.maybe(0.4)
        self.x = self.draw_view("x", self.pick("ij", "ij", "ij", "ji"), 0)
        self.w = self.draw_view("w", self.pick("ij", "j", "j", "i"), ROOM)
        self.out = self.draw_view("out", self.pick("ij", "ij", "ij", "i", "j"), 2 * ROOM)
        self.adds = len(self.out.axes) == 1 or self.maybe(0.15)
        self.style = self.pick("loops", "loops", "ifs", "scalars", "masks", "masks", "rows", "rows")
        self.order = self.pick("ij", "ij", "ji")
        self.draw_mapping()
        self.scalars = list(itertools.product(*(range(self.tile[a]) for a in self.order)))
        if self.style == "scalars" and self.maybe():
            rng.shuffle(self.scalars)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def maybe(self, chance=0.5):
        return self.rng.random() < chance

    def draw_view(self, name, axes, start):
        step = self.pick(1, 1, 1, 1, 1, 1, 2, -1)
        strides = [step]
        if len(axes) == 2:
            strides.insert(0, abs(step) * self.size[axes[1]] + self.pick(0, 0, 0, 1, 3))
        offset = start + 320 + self.pick(0, 0, int(self.rng.integers(16)))
        known = [self.is_static or self.maybe(0.3) for _ in axes]
        known[-1] |= self.maybe()
        return View(name, axes, offset, strides, known)

    def draw_mapping(self):
        """Who takes each loop's tiles: the blocks, the threads, or each thread in turn."""
        along = self.pick("j", "j", "j", "i") if self.size["j"] > self.size["i"] else "i"
        self.mapping = dict.fromkeys("ij", self.pick("blocks", "serial")) | {along: "threads"}
        self.mapping |= {axis: "serial" for axis in "ij" if axis not in self.out.axes}
        overlap = self.pick(None, None, None, "same", "any")
        if overlap == "same" and self.out.axes == self.x.axes:
            self.out.offset, self.out.strides = self.x.offset, self.x.strides
        elif overlap == "any":
            # One thread, so that any overlap has a defined result.
            self.out.offset = self.pick(self.x, self.w).offset + int(self.rng.integers(-9, 10))
            self.mapping = dict.fromkeys("ij", "serial")
        tiles = {how: -(-self.size[a] // self.tile[a]) for a, how in self.mapping.items()}
        self.blocks = tiles.get("blocks", 1)
        self.threads = self.pick(5, 32, 40, 64) if "threads" in tiles else 1
        self.loops = (
            "ji" if self.mapping["i"] == "serial" and self.mapping["j"] != "serial" else "ij"
        )

    # The text.

    def fresh(self):
        return f"%v{next(self.count)}"

    def number(self, value, is_known):
        """A constant, or a value that the kernel reads and the compiler cannot know."""
        if is_known:
            return str(value)
        self.numbers.append(value)
        return f"%n{len(self.numbers) - 1}"

    def spell_type(self, view, is_tile=False):
        sizes = [self.size[a] if self.is_static and not is_tile else "?" for a in view.axes]
        strides = [s if k else "?" for s, k in zip(view.strides, view.known, strict=True)]
        layout = f"strided<[{', '.join(map(str, strides))}], offset: ?>"
        return f"memref<{'x'.join(map(str, sizes))}x{self.element}, {layout}>"

    def spell_view(self, view):
        sizes = ", ".join(self.number(self.size[a], self.is_static) for a in view.axes)
        strides = ", ".join(map(self.number, view.strides, view.known))
        return f"""%{view.name} = memref.reinterpret_cast %all to
            offset: [{self.number(view.offset, False)}], sizes: [{sizes}], strides: [{strides}]
            : memref<?x{self.element}> to {self.spell_type(view)}\n"""

    def spell_subview(self, view):
        starts, sizes = (", ".join(f"%{k}_{a}" for a in view.axes) for k in ("start", "count"))
        return f"""%{view.name}_tile = memref.subview %{view.name}[{starts}] [{sizes}]
            [{", ".join("1" * len(view.axes))}]
            : {self.spell_type(view)} to {self.spell_type(view, True)}\n"""

    def spell_update(self, read, write, type):
        """`read` and `write` give the text of an access to a view."""
        x, w, old, three, product, total, result = (self.fresh() for _ in range(7))
        text = f"""{x} = {read(self.x)}
            {w} = {read(self.w)}
            {three} = arith.constant {"dense<3>" if "vector" in type else 3} : {type}
            {product} = arith.muli {x}, {three} : {type}
            {total} = arith.addi {product}, {w} : {type}\n"""
        if not self.adds:
            return text + write(total)
        return f"""{text}{old} = {read(self.out)}
            {result} = arith.addi {old}, {total} : {type}
            {write(result)}"""

    def spell_element(self, at):
        def place(view):
            indices = ", ".join(at[a] for a in view.axes)
            return f"%{view.name}_tile[{indices}] : {self.spell_type(view, True)}"

        return self.spell_update(
            lambda view: f"memref.load {place(view)}",
            lambda value: f"memref.store {value}, {place(self.out)}\n",
            self.element,
        )

    def spell_checked(self, at):
        a, b, both = self.fresh(), self.fresh(), self.fresh()
        return f"""{a} = arith.cmpi slt, {at["i"]}, %count_i : index
            {b} = arith.cmpi slt, {at["j"]}, %count_j : index
            {both} = arith.andi {a}, {b} : i1
            scf.if {both} {{ {self.spell_element(at)} }}\n"""

    def spell_transfers(self, shape, starts, is_masked):
        """One vector for the tile. Where `out` lacks an axis, the tile has size 1 along it."""
        type = f"vector<{'x'.join(str(shape[a]) for a in shape)}x{self.element}>"
        masks = []

        def transfer(view, own, head, types):
            name, mask = self.fresh(), "x".join(str(shape[a]) for a in view.axes if a in own)
            results = ", ".join(a if a in view.axes else "0" for a in own)
            options = f"permutation_map = affine_map<({', '.join(view.axes)}) -> ({results})>"
            bounds = ", ".join(str(is_masked or a not in view.axes).lower() for a in own)
            indices = ", ".join(starts[a] for a in view.axes)
            if is_masked:
                counts = ", ".join(f"%count_{a}" for a in view.axes)
                masks.append(f"{name} = vector.create_mask {counts} : vector<{mask}xi1>\n")
            head = head.replace("PLACE", f"%{view.name}_tile[{indices}]") + f", {name}" * is_masked
            types = types.replace("VIEW", self.spell_type(view, True))
            return f"{head} {{{options}, in_bounds = [{bounds}]}} : {types}\n"

        def write(value):
            own = [a for a in shape if a in self.out.axes]
            kept, name = (
                f"vector<{'x'.join(str(shape[a]) for a in own)}x{self.element}>",
                self.fresh(),
            )
            return f"{name} = vector.shape_cast {value} : {type} to {kept}\n" + transfer(
                self.out, own, f"vector.transfer_write {name}, PLACE", f"{kept}, VIEW"
            )

        text = self.spell_update(
            lambda view: transfer(view, shape, "vector.transfer_read PLACE, %pad", f"VIEW, {type}"),
            write,
            type,
        )
        return "".join(masks) + text

    def get_style(self):
        """A vector cannot sum along an axis, so such a tile is taken in smaller parts."""
        sums = [a for a in "ij" if a not in self.out.axes and self.tile[a] > 1]
        if self.style == "masks" and not sums:
            return "masks"
        if self.style in ("masks", "rows"):
            return "rows" if "j" in self.out.axes else "loops"
        return self.style

    def spell_tile(self):
        style, at = self.get_style(), {a: f"%{a}" for a in "ij"}
        if style == "masks":
            return self.spell_transfers(self.tile, dict.fromkeys("ij", "%c0"), True)
        if style == "rows":
            row = self.spell_transfers({"j": self.tile["j"]}, {"i": "%i", "j": "%c0"}, False)
            return f"scf.for %i = %c0 to %count_i step %c1 {{ {row} }}"
        if style == "scalars":
            places = (
                dict(zip(self.order, (f"%c{n}" for n in p), strict=True)) for p in self.scalars
            )
            return "".join(map(self.spell_checked, places))
        text = self.spell_element(at) if style == "loops" else self.spell_checked(at)
        for a in self.order[::-1]:
            end = f"%count_{a}" if style == "loops" else f"%c{self.tile[a]}"
            text = f"scf.for %{a} = %c0 to {end} step %c1 {{ {text} }}"
        return text

    def spell(self):
        views = self.x, self.w, self.out
        text = "".join(map(self.spell_subview, views)) + self.spell_tile()
        for a in self.loops[::-1]:
            tile, how = self.tile[a], self.mapping[a]
            size = f"%c{self.size[a]}" if self.is_static else self.number(self.size[a], False)
            text = f"""%count_{a} = affine.min affine_map<()[s, n] -> (n - s, {tile})>
                ()[%start_{a}, {size}]\n{text}"""
            rank = {"blocks": "%b", "threads": "%tx", "serial": "%c0"}[how]
            step = tile * (self.threads if how == "threads" else 1)
            first = f"arith.muli {rank}, %c{tile} : index"
            if how == "blocks" or (step >= self.size[a] and self.maybe(0.7)):
                text = f"""%start_{a} = {first}
                    %inside_{a} = arith.cmpi slt, %start_{a}, {size} : index
                    scf.if %inside_{a} {{ {text} }}"""
            else:
                text = f"""%first_{a} = {first}
                    scf.for %start_{a} = %first_{a} to {size} step %c{step} {{ {text} }}"""
        text = f"{''.join(map(self.spell_view, views))}%pad = arith.constant 5 : {self.element}\n{text}"
        reads = (
            f"%n{i} = memref.load %numbers[%c{i}] : memref<?xindex>\n"
            for i in range(len(self.numbers))
        )
        return "".join(reads) + text

    # The model.

    def list_steps(self):
        """Each step reads at all of its places, and then writes at them."""
        style = self.get_style()
        for corner in itertools.product(
            *(range(0, self.size[a], self.tile[a]) for a in self.loops)
        ):
            start = dict(zip(self.loops, corner, strict=True))
            places = [
                {a: start[a] + n for a, n in zip(self.order, own, strict=True)}
                for own in self.scalars
            ]
            places = [at for at in places if all(at[a] < self.size[a] for a in "ij")]
            if style == "masks":
                yield places
            elif style == "rows":
                for i in sorted({at["i"] for at in places}):
                    yield [at for at in places if at["i"] == i]
            else:
                yield from ([at] for at in places)

    def run_model(self, data):
        data = data.copy()
        for step in self.list_steps():
            x, w, out = ([v.locate(at) for at in step] for v in (self.x, self.w, self.out))
            data[out] = 3 * data[x] + data[w] + (data[out] if self.adds else 0)
        return data

    def add_to(self, program, name):
        text, data = self.spell(), random_bits(self.rng, self.element, 3 * ROOM)
        assert data.itemsize == BYTES[self.element]
        numbers = ("index", np.array(self.numbers, "i8"))
        arrays = {"all": (self.element, data), "numbers": numbers}
        result = program.launch(text, self.blocks, self.threads, self.maybe(), **arrays)
        program.expect(name, result["all"], self.run_model(data))
        return text
