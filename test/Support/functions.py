"""Draws small Python functions that are also kernels, and arguments for them.

Variables whose names start with `i` hold integers, so that most bitwise operators are valid.
"""

import linecache
import math

import numpy as np
from hypothesis import strategies as st

INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]
FLOATS = ["f2", "f4", "f8"]
REALS = [0.0, -0.0, 0.1, 1.0, -1.5, 2.5, 7.0, 300.0, 1e-7, 65504.0, 2.0**53, math.inf, math.nan]
LENGTH, RESULTS = 4, 5


class Writer:
    def __init__(self, rng):
        self.rng, self.lines, self.count = rng, [], 0
        self.integers, self.numbers, self.has_helper = ["i0", "i1"], ["v0", "v1"], False

    def pick(self, *choices):
        return choices[self.rng.randrange(len(choices))]

    def fill(self, depth, *templates):
        """One of the templates, with an integer for each I, a number for N and a test for T."""
        draw = {"I": self.integer, "N": self.number, "T": self.test}
        return "".join(draw[c](depth - 1) if c in draw else c for c in self.pick(*templates))

    def integer(self, depth):
        if depth <= 0 or self.pick(False, False, False, True):
            element = (
                f"{self.pick('a', 'b')}[{self.pick(0, 1, 2, 3, -1, -3, 'n % 4', 'n % 4 - 4')}]"
            )
            constant = str(self.pick(0, 1, 2, 3, 5, 8, 100, 127))
            return self.pick(element, element, constant, "n", "len(a)", *self.integers)
        # fmt: off
        return self.fill(
            depth, "(I + I)", "(I - I)", "(I * I)", "(I // I)", "(I % I)", "(I & I)", "(I | I)",
            "(I ^ I)", "(I << I % 9)", "(I >> I % 70)", "(-I)", "(~I)", "abs(I)", "(I ** (I % 4))",
            "min(I, I)", "max(I, I, I)", "(I if T else I)", "(I or I)", "(I and I)", "int(I)",
            "int(N % 100)", "(I + T)", "len(a[I % 9 - 4:])", "len(b[n:I % 7])", "a[1:][I % 3]",
            "sum([I, I])", "divmod(I, 7)[1]", "gmem.cdiv(I, 4)", "np.int32(I)", "np.uint8(I & 127)",
        )
        # fmt: on

    def number(self, depth):
        if depth <= 0 or self.pick(False, False, False, True):
            constant = repr(self.pick(0.0, 0.1, 0.5, -2.5, 3.0))
            element = f"x[{self.pick(0, 1, 2, 3)}]"
            return self.pick(element, element, constant, "t", self.integer(0), *self.numbers)
        # fmt: off
        return self.fill(
            depth, "I", "(N + N)", "(N - N)", "(N * N)", "(N / N)", "(N // N)", "(N % N)", "(-N)",
            "abs(N)", "(N ** 1)", "min(N, N)", "max(N, N)", "max(N, N, key=abs)", "float(N)",
            "(N if T else N)", "(N or N)", "np.float32(N)", "[N, N][-1]", "round(N % 50)",
            "sum(w * 2 for w in (N, N))", *["helper(N, I)"] * 2 * self.has_helper,
        )
        # fmt: on

    def test(self, depth):
        if depth <= 0:
            return self.pick("flag", f"(n {self.pick('<', '>', '==')} 2)", "(a[0] < b[1])")
        # fmt: off
        return self.fill(
            depth, "(N < N)", "(N <= N)", "(N == N)", "(N != N)", "(I > I)", "(I >= -I)",
            "(N < I <= N)", "(not N)", "(T and T)", "(T or T)", "(T ^ T)", "bool(N)",
            "(I in (1, 2, I))", "any([T, N])", "all(w > 0 for w in (N, I))", "(N > 0.5)",
        )
        # fmt: on

    def write(self, indent, text):
        self.lines.append("    " * indent + text)

    def block(self, indent, depth, exits):
        for _ in range(self.pick(1, 1, 2, 3)):
            self.statement(indent, depth, exits)
        if indent > 1 and self.pick(False, False, True):
            self.write(indent, f"if {self.test(1)}:")
            self.write(indent + 1, self.fill(2, *exits))

    def statement(self, indent, depth, exits):
        self.count += 1
        kind = self.pick(
            "set", "set", "item", *["if", "if", "for", "unrolled", "while"] * (depth > 0)
        )
        if kind == "set":
            i, v, sign = self.pick("i0", "i1"), self.pick("v0", "v1"), self.pick("", "", "+", "*")
            self.write(indent, self.fill(3, f"{i} {sign}= I", f"{v} {sign}= N", "v0, v1 = v1, N"))
        elif kind == "item":
            self.write(indent, self.fill(3, "pair[0] += N", "alias[1] = N", "v1 = pair[1]"))
        elif kind == "if":
            self.write(indent, f"if {self.test(2)}:")
            self.block(indent + 1, depth - 1, exits)
            if self.pick(False, True):
                self.write(indent, self.fill(2, "else:", "elif N:"))
                self.block(indent + 1, depth - 1, exits)
        else:
            name = f"k{self.count}"
            if kind == "while":
                self.write(indent, f"{name} = 0")
                self.write(
                    indent, self.fill(2, f"while {name} < 3 and T:", f"while {name} < n % 4:")
                )
                self.write(indent + 1, f"{name} += 1")
            elif kind == "for":
                bounds = self.fill(1, "n % 5", "len(x)", "3, n % 3 - 2, -2", "int(I % 4), 4")
                self.write(indent, f"for {name} in range({bounds}):")
            else:
                self.write(indent, self.fill(1, f"for {name} in (I, I):"))
            self.integers.append(name)
            self.block(indent + 1, depth - 1, [*exits, "break", "continue"])
            self.integers.pop()

    def start(self, *first):
        self.write(1, "i0, i1, v0, v1 = {}, {}, {}, {}".format(*first))
        self.write(1, "alias = pair = [0, v0]")


@st.composite
def draw_case(draw):
    """The source of `function` and its `helper`, and a few sets of arguments."""
    rng = draw(st.randoms(use_true_random=False))
    w = Writer(rng)
    w.write(0, "def helper(a, b, x, n, t, flag, v0, i0):")
    w.start("i0", "a[0]", "v0", "0.0")
    w.block(1, 1, ["return N"])
    w.write(1, f"return {w.number(1)}")
    w.write(0, "def function(out, a, b, x, n, t, flag):")
    w.start(w.pick("0", "a[1]"), w.pick("n", "b[0]"), w.pick("0", "x[0]"), w.pick("0.0", "t"))
    w.has_helper = True
    w.block(1, 2, ["return"])
    for i, name in enumerate(["i0", "i1", "v0", "v1", "pair[0] + pair[1]"]):
        w.write(1, f"out[{i}] = {name}")
    source = "\n".join(w.lines).replace("helper(", "helper(a, b, x, n, t, flag, ")
    source = source.replace("a, b, x, n, t, flag, ", "", 1) + "\n"

    def draw_array(dtype):
        if dtype[0] == "f":
            return np.array([w.pick(*REALS) for _ in range(LENGTH)]).astype(dtype)
        low, high = (0, 1) if dtype == "?" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        edges = [0, 1, 2, 3, 7, 100, max(low, -1), max(low, -5), low, high, high // 2 + 1]
        return np.array([w.pick(*edges) for _ in range(LENGTH)], dtype)

    # Unsigned types meet signed ones less often than the others, as NumPy refuses much there.
    first = w.pick(*INTEGERS)
    dtypes = first, w.pick(first, *INTEGERS[:7]), w.pick(*FLOATS)
    with np.errstate(all="ignore"):
        return source, [
            (
                *map(draw_array, dtypes),
                w.pick(0, 1, 2, 3, 5, 6, -1, -7, 100, 300, 2**31, 2**40 + 1),
                w.pick(*REALS),
                w.pick(False, True),
            )
            for _ in range(3)
        ]


def define(source, **scope):
    """The names that some source defines. Its lines are known as a notebook cell's are."""
    name = f"<cell-{len(linecache.cache)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    exec(compile(source, name, "exec"), scope)
    return scope
