"""The values, arrays and text of one kernel.

Drawing an op adds a line of MLIR and a step of the model. A step takes the mask of
the threads that run it. It reads and sets `Value.data`, which has the value of
every thread: an array of Python numbers whose first axis is the thread.
"""

import contextlib
import math
import random
from dataclasses import dataclass, field

import numpy as np

from .scalars import ELEMENTS, draw_element, dtype, spell_element, wrap

#: The elements before and after each array, which nothing may change.
GUARD = 64


def spell_type(element, shape):
    """A shape of None is a scalar, and () a vector with no dimension."""
    return element if shape is None else f"vector<{''.join(f'{n}x' for n in shape)}{element}>"


def each(function, *arrays):
    return np.frompyfunc(function, len(arrays), 1)(*arrays)


@dataclass(eq=False)
class Value:
    name: str
    element: str
    shape: tuple | None
    data: np.ndarray | None = None
    is_used: bool = False

    @property
    def type(self):
        return spell_type(self.element, self.shape)

    def __format__(self, spec):
        self.is_used = True
        return f"{self.name} : {self.type}" if spec == "typed" else self.name


def names(values):
    return ", ".join(f"{value}" for value in values)


@dataclass(eq=False)
class Buffer:
    """A memref argument: a strided view of `initial`, which has guards at both ends."""

    name: str
    type: str
    element: str
    offset: int
    sizes: list
    strides: list
    initial: np.ndarray
    #: What the model has made of it.
    data: np.ndarray = field(init=False)

    def __post_init__(self):
        self.data = self.initial.copy()

    def locate(self, position):
        assert all(0 <= i < n for i, n in zip(position, self.sizes, strict=True)), position
        return GUARD + self.offset + sum(map(math.prod, zip(position, self.strides, strict=True)))

    def encode(self, data):
        return np.array(data.tolist(), dtype(self.element))


class Kernel:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.threads = self.pick(1, 2, 3, 5, 8, 8, 20, 32, 33, 40)
        self.lines, self.steps, self.buffers, self.arrays = [], [], [], []
        #: The values in scope, and how many regions are open.
        self.pool, self.depth = [], 0
        self.count = 0
        self.thread = Value("%t", "index", None, np.arange(self.threads).astype(object))

    def pick(self, *choices):
        return self.rng.choice(choices)

    def maybe(self, chance=0.5):
        return self.rng.random() < chance

    def between(self, low, high):
        return self.rng.randint(low, high)

    def fresh(self, element, shape=None):
        self.count += 1
        return Value(f"%v{self.count}", element, shape)

    def do(self, text, step=None):
        self.lines.append("  " * self.depth + text)
        if step:
            self.steps.append(step)

    def emit(self, text, element, shape, model):
        """Adds an op whose result is `model(active)`."""
        value = self.fresh(element, shape)

        def step(active):
            value.data = np.asarray(model(active), object)
            assert value.data.shape == (self.threads, *(shape or ())), (text, value.data.shape)

        self.do(f"{value.name} = {text}", step)
        return value

    def apply(self, text, element, shape, function, *operands):
        """Adds an op that works element by element."""
        return self.emit(
            text, element, shape, lambda _: each(function, *(v.data for v in operands))
        )

    def in_each_thread(self, text, element, shape, function, *operands):
        """Adds an op whose result in a thread is `function` of that thread's operands."""
        threads = range(self.threads)
        return self.emit(
            text,
            element,
            shape,
            lambda _: [function(*(v.data[t] for v in operands)) for t in threads],
        )

    def known(self, text, element, shape, data):
        """Adds an op whose result is known already, so that later draws can look at it."""
        data = np.broadcast_to(np.asarray(data, object), (self.threads, *(shape or ())))
        value = self.emit(text, element, shape, lambda _: data)
        value.data = data
        return value

    def constant(self, element, data, shape=None):
        data = np.asarray(data, object)
        text = str(np.asarray(each(lambda x: spell_element(element, x), data)).tolist())
        text = text.replace("'", "") if shape is None else f"dense<{text}>".replace("'", "")
        typed = "" if (element, shape) == ("i1", None) else f" : {spell_type(element, shape)}"
        return self.known(f"arith.constant {text}{typed}", element, shape, data)

    def index(self, number):
        return self.constant("index", wrap("index", number))

    def draw_elements(self, element, *shape):
        flat = [draw_element(self.rng, element) for _ in range(math.prod(shape))]
        return np.array(flat, object).reshape(shape)

    def add_buffer(self, element, memref, offset, sizes, strides, contents):
        guard = np.array([draw_element(self.rng, element)] * GUARD, object)
        initial = np.concatenate([guard, contents, guard])
        name = f"%m{len(self.buffers)}"
        self.buffers.append(Buffer(name, memref, element, offset, sizes, strides, initial))
        return self.buffers[-1]

    def add_table(self, element, data):
        """An argument with a row for each thread."""
        length = data[0].size if data.ndim > 1 else 1
        sizes, memref = [self.threads, length], f"memref<?x{length}x{element}>"
        return self.add_buffer(element, memref, 0, sizes, [length, 1], data.ravel())

    def given(self, element, shape, data):
        """A value that the compiler cannot know: each thread loads its own."""
        table = self.add_table(element, np.asarray(data, object))
        at = f"{table.name}[%t, %zero] : {table.type}"
        if shape is None:
            return self.known(f"memref.load {at}", element, None, data)
        flat = spell_type(element, (math.prod(shape),))
        row = self.fresh(element)
        self.do(f"{row.name} = vector.load {at}, {flat}")
        text = f"vector.shape_cast {row} : {flat} to {spell_type(element, shape)}"
        return self.known(text, element, shape, data)

    def draw_index(self, low, high):
        """An index from `low` to `high`, whose value in each thread is known."""
        form = self.between(0, 2)
        if form == 0:
            return self.index(self.between(low, high))
        if form == 1:
            numbers = [wrap("index", self.between(low, high)) for _ in range(self.threads)]
            return self.given("index", None, numbers)
        count = high - low + 1
        text = f"affine.apply affine_map<()[t] -> (t mod {count} + {low})>()[%t]"
        return self.known(text, "index", None, (self.thread.data % count + low) % 2**64)

    def draw_shape(self, low=1, high=3):
        rank = self.between(low, high)
        most = {1: (1, 2, 3, 4, 4, 5, 7, 8, 16), 2: (1, 2, 2, 3, 4), 3: (1, 2, 2, 3)}
        return tuple(self.rng.choice(most[rank]) for _ in range(rank))

    def take(self, element, shape):
        """A value of this type: an earlier result, a constant, or one from memory."""
        earlier = [v for v in self.pool if (v.element, v.shape) == (element, shape)]
        if earlier and self.maybe(0.7):
            return self.pick(*earlier[-2:])
        if self.maybe(0.25):
            return self.constant(element, self.draw_elements(element, *(shape or ())), shape)
        return self.given(element, shape, self.draw_elements(element, self.threads, *(shape or ())))

    def take_any(self, elements=ELEMENTS, ranks=(0, 1, 2, 3)):
        """A value of one of these element types and ranks, where 0 is a scalar."""
        earlier = [
            v
            for v in self.pool
            if v.element in elements and v.shape != () and len(v.shape or ()) in ranks
        ]
        if earlier and self.maybe(0.75):
            return self.pick(*earlier[-3:])
        rank = self.pick(*ranks)
        return self.take(self.pick(*elements), self.draw_shape(rank, rank) if rank else None)

    def observe(self, value):
        """Stores a value where the test will see it."""
        count = math.prod(value.shape or ())
        table = self.add_table(
            value.element, self.draw_elements(value.element, self.threads, count)
        )

        def step(active):
            rows = table.data[GUARD:-GUARD].reshape(self.threads, count)
            rows[active] = value.data.reshape(self.threads, count)[active]

        at = f"{table.name}[%t, %zero] : {table.type}"
        if value.shape is None:
            return self.do(f"memref.store {value}, {at}", step)
        row = self.fresh(value.element, (count,))
        verb = "shape_cast" if value.shape else "broadcast"
        self.do(f"{row.name} = vector.{verb} {value:typed} to {row.type}")
        return self.do(f"vector.store {row}, {at}, {row.type}", step)

    def observe_unused(self, first=0):
        for value in self.pool[first:]:
            if not value.is_used:
                self.observe(value)

    @contextlib.contextmanager
    def region(self):
        """Draws the ops of a region. Gives the function that runs their steps."""
        outer, size, steps = self.steps, len(self.pool), []
        self.steps = steps
        self.depth += 1
        yield lambda active: [step(active) for step in steps]
        self.depth -= 1
        self.steps = outer
        del self.pool[size:]

    def finish(self):
        """Runs the model, and returns the kernel's text."""
        self.observe_unused()
        for array in self.arrays:
            array.finish(self)
        for step in self.steps:
            step(np.ones(self.threads, bool))
        arguments = ", ".join(f"{buffer.name}: {buffer.type}" for buffer in self.buffers)
        size = f"attributes {{known_block_size = array<i32: {self.threads}, 1, 1>}}"
        head = f"gpu.module @m {{ gpu.func @k({arguments}) kernel {size * self.maybe()} {{"
        start = ["%t = gpu.thread_id x", "%zero = arith.constant 0 : index"]
        return "\n".join([head, *start, *self.lines, "gpu.return } }\n"])
