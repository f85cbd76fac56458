"""Collects the MLIR text of the kernel that is being traced."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_PURE = re.compile(r"arith\.|memref\.(dim|subview)|warp\.order|gpu\.\w+_(id|dim)\b")
_NAME = re.compile(r"%\d+")
_current: ContextVar[Builder] = ContextVar("builder")


def quote(text: str) -> str:
    """An MLIR string literal."""
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in text.encode())
    return f'"{"".join(plain)}"'


class Region:
    """The ops of one block. Its values can be used only while it is open."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.is_open = False

    def check_open(self) -> None:
        if not self.is_open:
            raise ValueError(
                "a value is used outside the branch or loop that made it; only numbers,"
                " vectors, and tuples, lists and dictionaries of them can leave one"
            )

    def __str__(self) -> str:
        return "".join(f"\n{line}" for line in self.lines).replace("\n", "\n  ") + "\n"


class Builder:
    """One kernel's ops, with the Python line that each came from."""

    def __init__(self, threads: tuple[int, int, int] | None, checks: bool, index32: bool) -> None:
        self.threads, self.index32 = threads, index32
        #: The number of blocks in a cluster.
        self.cluster = 1
        #: Whether to add the checks that stop the emulator where Python would raise.
        self.checks = checks
        #: Whether the float ops now being added may be fused and approximated.
        self.is_fast = False
        #: The conditions under which the ops now being added count.
        self.guards: list[str] = []
        #: Whether the kernel has a float64 array, or asks for that type.
        self.has_float64 = False
        #: In a row function: the name of the rows' length, and whether that is 1.
        self.row_length, self.has_single_rows = "", False
        #: Whether the ops now being added are in a run-time loop.
        self.is_looping = False
        self.region = Region()
        self.globals: list[str] = []
        #: The names of the array parameters that the kernel stores to.
        self.written: set[str] = set()
        #: The statement being run.
        self.statement = ("<unknown>", 0, 0)
        self._count = 0
        #: The first value of each pure computation, and that of each value's own.
        self._computations: dict[str, str] = {}
        self._numbers: dict[str, str] = {}
        self._locations: dict[tuple[str, int, int], str] = {}

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Makes this the builder that values add their ops to."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    @contextmanager
    def inside(self, region: Region) -> Iterator[Region]:
        """Adds ops to `region` for a while."""
        outer, self.region, region.is_open = self.region, region, True
        try:
            yield region
        finally:
            self.region, region.is_open = outer, False

    @contextmanager
    def guarded(self, condition: str) -> Iterator[None]:
        """Adds ops whose results are used only if `condition` holds."""
        self.guards.append(condition)
        try:
            yield
        finally:
            self.guards.pop()

    @contextmanager
    def fastmath(self, is_fast: bool) -> Iterator[None]:
        """Adds float ops with or without the flags of fast math for a while."""
        outer, self.is_fast = self.is_fast, is_fast
        try:
            yield
        finally:
            self.is_fast = outer

    @contextmanager
    def looping(self) -> Iterator[None]:
        """Adds the ops of a run-time loop for a while."""
        outer, self.is_looping = self.is_looping, True
        try:
            yield
        finally:
            self.is_looping = outer

    def identify(self, name: str) -> str:
        """A key that values share if they are computed in the same way."""
        return self._numbers.get(name, name)

    def fresh(self) -> str:
        """A new SSA name."""
        self._count += 1
        return f"%{self._count}"

    def locate(self) -> str:
        """The location of the innermost line of the user's that is running."""
        place = self.statement
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_globals.get("__name__") != "gmem.compiler.tracer":
            if not frame.f_code.co_filename.startswith(_PACKAGE):
                place = (frame.f_code.co_filename, frame.f_lineno, place[2])
                break
            frame = frame.f_back
        if place not in self._locations:
            self._locations[place] = f"loc({quote(place[0])}:{place[1]}:{place[2] + 1})"
        return self._locations[place]

    def emit(self, text: str, results: int = 0) -> list[str]:
        """Adds an op, and returns the names of its results."""
        names = [self.fresh() for _ in range(results)]
        assigned = f"{', '.join(names)} = " if names else ""
        self.region.lines.append(f"{assigned}{text} {self.locate()}")
        if results == 1 and _PURE.match(text):
            computation = _NAME.sub(lambda name: self.identify(name[0]), text)
            self._numbers[names[0]] = self._computations.setdefault(computation, names[0])
        return names


def current() -> Builder:
    """The builder of the kernel that is being traced."""
    try:
        return _current.get()
    except LookupError:
        raise RuntimeError(
            "this can be called only inside a @gmem.jit kernel or a @gmem.rows function"
        ) from None


def is_tracing() -> bool:
    """Whether a kernel is being traced."""
    return _current.get(None) is not None
