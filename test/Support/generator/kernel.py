"""What all steps share: the types, fresh names, and random index arithmetic."""

import collections

import numpy as np
from hypothesis import strategies as st

from harness import BYTES, vector

THREADS = 64
#: The elements of %x and of %y that belong to each thread.
SLOT = 96
T = np.arange(THREADS)
#: What %table holds, which the compiler cannot know.
TABLE = np.random.default_rng(0).integers(0, 1000, THREADS)

#: `run(state, values, active)` gives the new values. Those of inactive threads are ignored.
Step = collections.namedtuple("Step", "result run")
#: An index in MLIR, and `get(state)`, which gives it for each thread.
Number = collections.namedtuple("Number", "name get")


def spell_group(width):
    return f"width = {width}" if width < THREADS else f"warp.group = #warp.group<threads = {width}>"


class Kernel:
    def __init__(self, draw):
        self.draw, self.lines, self.count = draw, [], 0
        self.element = self.pick(*BYTES)
        self.items = self.pick(4, 1, 2, 3, 6, 7, 8, 12, 16, 24)
        self.bytes = BYTES[self.element]
        self.integer = f"i{8 * self.bytes}"
        self.type, self.bits = (vector(t, self.items) for t in (self.element, self.integer))
        self.flags = vector("i1", self.items)
        #: Groups of this many threads run the current block together.
        self.together = THREADS
        #: The counters of the loops round the current block.
        self.counters = []
        #: The width and direction of each access to %y since the last `warp.sync`.
        self.unsynced = set()

    def pick(self, *choices):
        return self.draw(st.sampled_from(choices))

    def between(self, low, high):
        return self.draw(st.integers(low, high))

    def maybe(self):
        return self.draw(st.booleans())

    def width(self, *choices):
        return self.pick(*(w for w in choices if w <= self.together))

    def fresh(self):
        self.count += 1
        return f"%n{self.count}"

    def emit(self, text, results=1):
        names = [self.fresh() for _ in range(results)]
        self.lines.append(f"{', '.join(names)}{' = ' * bool(names)}{text}\n")
        return names[0] if results == 1 else names

    def constant(self, numbers, element):
        kind = vector(element, len(numbers))
        return self.emit(f"arith.constant dense<{[int(n) for n in numbers]}> : {kind}")

    def cast(self, value, source, target):
        op = "index_cast" if "index" in source + target else "bitcast"
        return (
            value if source == target else self.emit(f"arith.{op} {value} : {source} to {target}")
        )

    def as_elements(self, v):
        return self.cast(v, self.bits, self.type)

    def as_bits(self, value):
        return self.cast(value, self.type, self.bits)

    def resize(self, value, bits, target):
        """Cuts an integer of `bits` bits to `target` bits, or extends it with zeros."""
        op = "extui" if target > bits else "trunci"
        return value if target == bits else self.emit(f"arith.{op} {value} : i{bits} to i{target}")

    def mix(self, v, other):
        """3v + other, so that an earlier mistake is not lost."""
        thrice = self.emit(
            f"arith.muli {v}, {self.constant([3] * self.items, self.integer)} : {self.bits}"
        )
        return self.emit(f"arith.addi {thrice}, {other} : {self.bits}")

    def sync(self):
        if self.unsynced:
            self.emit(f"warp.sync {{width = {min(self.together, 32)}}}", 0)
        self.unsynced = set()

    def index(self, op, a, b):
        return self.emit(f"arith.{op} {a}, {b} : index")

    def number(self, width, low, high, unit=1):
        """`unit` times a number from `low` to `high`, the same in each `width` threads."""
        form = self.pick("constant", "affine", "arith", "narrow", "table")
        if form == "constant":
            constant = self.between(low, high) * unit
            return Number(f"%c{constant}", lambda state: np.full(THREADS, constant))
        factor, scale = self.between(1, 9), self.pick(1, 2, 4, 8)
        span, seed = (high - low) // scale + 1, self.index("divui", "%t", f"%c{width}")
        if form == "table":
            seed = self.emit(f"memref.load %table[{seed}] : memref<?xindex>")
        counter = self.pick(None, *self.counters)
        if counter:
            seed = self.index("addi", seed, counter)
        if form == "affine":
            formula = f"(((s * {factor} - 35) mod {span}) * {scale} + {low}) * {unit}"
            name = self.emit(f"affine.apply affine_map<()[s] -> ({formula})>()[{seed}]")
        else:
            kind, c = ("i32", "%i") if form == "narrow" else ("index", "%c")
            name = self.cast(seed, "index", kind)
            shift = scale.bit_length() - 1
            steps = [("muli", factor), ("addi", 35 * span - 35), ("remui", span), ("shli", shift)]
            for op, operand in [*steps, ("subi", -low), ("muli", unit)]:
                name = self.emit(f"arith.{op} {name}, {c}{operand} : {kind}")
            name = self.cast(name, kind, "index")

        def get(state):
            start = (TABLE[T // width] if form == "table" else T // width) + state.get(counter, 0)
            return ((start * factor - 35) % span * scale + low) * unit

        return Number(name, get)

    def condition(self, width):
        number = self.number(width, 0, 3)
        name = self.emit(f"arith.cmpi ne, {number.name}, %c1 : index")
        return Number(name, lambda state: number.get(state) != 1)
