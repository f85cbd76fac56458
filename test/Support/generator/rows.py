"""Writes row functions at random, and picks arrays and a mapping for each.

All arithmetic is on integers, or on floats that stay small whole numbers. So no order of a sum
changes a result, and NumPy on one row at a time is the model.
"""

from types import SimpleNamespace

import numpy as np

INTEGERS = ["int8", "uint8", "int16", "int32", "uint32", "int64"]
FLOATS = ["float16", "float32", "float64"]


class Row(np.ndarray):
    """A row as NumPy has it."""

    @property
    def positions(self):
        return np.arange(len(self)).view(Row)


def to(value, dtype):
    return np.asarray(value).astype(dtype).view(Row) if np.ndim(value) else dtype(value)


MODEL = SimpleNamespace(
    **{name: getattr(np, name) for name in (*INTEGERS, *FLOATS, "maximum")},
    where=lambda test, a, b: np.where(test, a, b).view(Row),
)


class Writer:
    """`rows` and `scalars` are the names of int32 values."""

    def __init__(self, random, roles, is_elementwise):
        self.random, self.lines, self.rows, self.scalars = random, [], [], ["to(k, g.int32)"]
        for i, role in enumerate(roles):
            self.define(role != "column", f"a{i}[0]" if role == "column" else f"a{i}")
        steps = [self.combine, self.combine, self.choose]
        if not is_elementwise:
            steps += [
                self.reduce,
                self.reduce,
                self.scan,
                self.pick,
                self.place,
                self.branch,
                self.loop,
            ]
        for _ in range(random.randint(1, 6)):
            random.choice(steps)()

    def define(self, is_row, text):
        name = f"v{len(self.lines)}"
        self.lines.append(f"{name} = to({text}, g.int32)")
        (self.rows if is_row else self.scalars).append(name)

    def row(self):
        return self.random.choice(self.rows + self.rows[-1:] * 2)

    def scalar(self):
        return self.random.choice(self.scalars + self.scalars[-1:] * 2)

    def either(self):
        return self.random.choice([self.row, self.scalar])()

    def typed_row(self):
        dtype = self.random.choice(INTEGERS + FLOATS[1:])
        return f"to({self.row()} % 7 - 3 * {dtype[0] != 'u'}, g.{dtype})"

    def combine(self):
        operator = self.random.choice(["+", "-", "*", "^", "//", "%"])
        other = f"({self.either()} & 31 | 1)" if operator in "//%" else self.either()
        self.define(True, f"{self.row()} {operator} {other}")

    def choose(self):
        self.define(True, f"g.where({self.row()} > {self.either()}, {self.row()}, {self.either()})")

    def reduce(self):
        method = self.random.choice(["sum", "sum", "max", "min", "argmax", "argmin", "any", "all"])
        self.define(False, f"{self.typed_row()}.{method}()")

    def scan(self):
        self.define(True, f"{self.typed_row()}.cumsum()")

    def pick(self):
        position = self.random.choice(["0", "-1", f"int({self.scalar()}) % len(a0)"])
        self.define(False, f"{self.typed_row()}[{position}]")

    def place(self):
        self.define(True, f"{self.row()} + a0.positions - len(a0)")

    def branch(self):
        taken = f"{self.row()} - {self.row()}.max()"
        self.define(True, f"{taken} if {self.scalar()} & 1 else {self.row()}")

    def loop(self):
        """It carries a row and a scalar together."""
        row, scalar = self.row(), self.scalar()
        self.lines += [f"r, s = {row}, {scalar}", f"for _ in range(int({self.scalar()}) & 3):"]
        self.lines += ["    r, s = r * 3 + s, s * 5 + 1", "if s & 2:", "    r, s = -r, s + r.min()"]
        self.define(True, "r")
        self.define(False, "s")

    def result(self, is_row, dtype):
        value = self.row() if is_row else self.scalar()
        return f"to({value} & 127, g.{dtype})" if dtype in FLOATS else f"to({value}, g.{dtype})"


def draw_mapping(random, run, is_elementwise):
    """The text of a mapping, and the longest row to try it on."""
    kind = random.choice(["staged", "registers", "registers", "shared", "passes", "split"])
    threads, runs = random.choice([64, 96, 128]), random.randint(1, 3)
    lanes, items, rows, blocks = threads, runs * run, 1, random.choice([1, 1, 2, 3, 16])
    if kind == "staged":
        lanes, items, blocks = random.choice([1, 2, 4, 8]), random.randint(1, 9), 1
        rows, longest = random.choice([32, 96 if lanes * items < 8 else 32]), min(lanes * items, 32)
    elif kind == "registers" and random.random() < 0.6:
        lanes, blocks = random.choice([1, 2, 8, 32]), 1
        rows, longest = threads // lanes, lanes * items
    else:
        blocks = random.choice([0, 3]) if kind == "split" and is_elementwise else blocks
        # A shared row that fits in its items has no loop.
        fits = kind == "registers" or (kind == "shared" and random.random() < 0.5)
        longest = lanes * items * blocks if fits else 1500 * min(blocks or 3, 3)
    fields = f"threads = {threads}, lanes = {lanes}, items = {items}, rows = {rows}"
    ahead = random.choice([0, 1, 2, 40])
    return f"#warp.mapping<{kind}, {fields}, blocks = {blocks}, ahead = {ahead}>", longest


def draw(random):
    """A function, the roles and types of its arrays, and those of its results."""
    is_elementwise = random.random() < 0.2
    roles = ["full", *random.choices(["full", "weight", "column"], k=random.randint(0, 2))]
    writer = Writer(random, roles, is_elementwise)
    dtypes = random.choices(INTEGERS + FLOATS, k=len(roles))
    results = [
        (is_elementwise or random.random() < 0.7, random.choice(INTEGERS + FLOATS + dtypes[:1] * 9))
        for _ in range(random.randint(1, 2))
    ]
    lines = [*writer.lines, f"return {', '.join(writer.result(*r) for r in results)},"]
    names = "".join(f"a{i}, " for i in range(len(roles)))
    source = f"def function({names}k):\n" + "".join(f"    {line}\n" for line in lines)
    return SimpleNamespace(
        source=source, roles=roles, dtypes=dtypes, results=results, is_elementwise=is_elementwise
    )


def run_model(source, arrays, k):
    """Each result, from the function run on one row after another."""
    scope = {"g": MODEL, "to": to}
    exec(source, scope)
    leading = arrays[0].shape[:-1]
    arrays = [np.broadcast_to(a, leading + a.shape[-1:]) for a in arrays]
    with np.errstate(all="ignore"):
        rows = [
            scope["function"](*(a[at].view(Row) for a in arrays), k) for at in np.ndindex(leading)
        ]
    return [np.reshape(own, leading + np.shape(own[0])) for own in zip(*rows, strict=True)]
