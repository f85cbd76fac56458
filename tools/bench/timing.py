"""Checks and times the contenders of one cell."""

import contextlib
import functools
import itertools
import math
import os
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from unittest import mock

import torch

import gmem

from . import BYTES

DTYPES = {"i8": torch.int8, "i32": torch.int32, "f32": torch.float32}
DTYPES |= {"f16": torch.float16, "bf16": torch.bfloat16}
Run = Callable[[], Any]
#: How long the GPU waits for the host to get ahead of it.
_HEAD_START_CYCLES = 10**6
#: Over ten times what any cell's bytes take to copy.
_SLOW_SECONDS = 0.006
_GRAPH_LAUNCHES, _SPARE_GRAPHS = 50, 16


class WrongResultError(Exception):
    pass


@dataclass
class Contest:
    """Each contender's configurations, which all return the same thing, or write it to `output`.

    One with no configuration has refused the case.
    """

    useful_bytes: float
    output: torch.Tensor
    expected: torch.Tensor
    runs: dict[str, Sequence[Run]]
    #: The relative error allowed, or zero for identical bits.
    tolerance: float = 0
    #: The absolute error allowed beside it.
    floor: float = 1e-30
    #: What `output` holds before each checked run.
    blank: float = 77
    #: Keeps alive the tensors that the runs know only by address.
    inputs: Sequence[torch.Tensor] = ()
    #: Judges a result, in place of the comparison with `expected`.
    accepts: Callable[[Any], bool] | None = None
    #: Whether a launch takes the host longer than the GPU, so that it is timed in a CUDA graph.
    is_small: bool = False
    #: What memory must move in whole sectors, if that is known to be more than is useful.
    least_bytes: float = 0
    #: Gives gmem's kernel with each strategy or mapping forced. Some may be refused.
    forced: Callable[[], dict[str, Run]] = dict
    #: Gives gmem's kernel anew, to be compiled with the tuning of its first run.
    remake: Callable[[], Run] | None = None


@dataclass
class Cell:
    workload: str
    case: str
    prepare: Callable[[], Contest]


def make_random(count: int, dtype: torch.dtype, offset: int = 0) -> torch.Tensor:
    """Random elements that start `offset` elements past an aligned address."""
    if dtype.is_floating_point:
        return torch.randn(count + offset, dtype=dtype, device="cuda")[offset:]
    size = (count + offset) * dtype.itemsize
    return torch.randint(256, (size,), dtype=torch.uint8, device="cuda").view(dtype)[offset:]


def _time_launches(run: Run, repeats: int) -> float:
    """The launches queue up, so the host's own time is not counted."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(repeats + 1)]
    torch.cuda._sleep(_HEAD_START_CYCLES)
    run()
    events[0].record()
    for event in events[1:]:
        run()
        event.record()
    torch.cuda.synchronize()
    return float(statistics.median(a.elapsed_time(b) for a, b in itertools.pairwise(events)) / 1e3)


def time_median(run: Run, repeats: int = 11) -> float:
    """Seconds. A very slow launch is timed only once."""
    first = _time_launches(run, 1)
    return first if first > _SLOW_SECONDS else _time_launches(run, repeats)


def capture(run: Run) -> Run:
    """Gives a CUDA graph of several launches."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(_GRAPH_LAUNCHES):
            run()
    replay: Run = graph.replay
    return replay


def measure_copy() -> float:
    """The bytes a second, read and written, of a device-to-device copy."""
    source = make_random(2 * BYTES, torch.uint8)
    target = torch.empty_like(source)
    return 4 * BYTES / time_median(lambda: target.copy_(source), 101)


def is_right(contest: Contest, run: Run) -> bool:
    contest.output.fill_(contest.blank)
    result = run()
    actual: Any = result if isinstance(result, torch.Tensor | tuple) else contest.output
    if contest.accepts:
        return contest.accepts(actual)
    if not contest.tolerance:
        return bool(torch.equal(actual, contest.expected))
    return bool(torch.allclose(actual, contest.expected, contest.tolerance, contest.floor))


class Trial:
    """A cell whose contenders have been compiled and checked, and can now be timed."""

    def __init__(self, cell: Cell, with_peers: bool = True, with_forced: bool = False) -> None:
        self.cell, self.contest = cell, cell.prepare()
        self.runs = {n: r for n, r in self.contest.runs.items() if with_peers or n == "gmem"}
        #: The peers that failed the check in some configuration, which is then not timed.
        self.wrong: list[str] = []
        for name, runs in self.runs.items():
            self.runs[name] = [run for run in runs if is_right(self.contest, run)]
            if len(self.runs[name]) < len(runs):
                self.wrong.append(name)
        if "gmem" in self.wrong:
            raise WrongResultError("gmem gives a wrong result")
        self._capture = functools.cache(capture)
        self.forced: dict[str, Run] = {}
        self.changed: dict[str, Run] = {}
        for name, run in self.contest.forced().items() if with_forced else ():
            with contextlib.suppress(gmem.CompileError):
                if not is_right(self.contest, run):
                    raise WrongResultError(f"gmem gives a wrong result with {name}")
                self.forced[name] = run

    def add_change(self, name: str, tuning: str) -> None:
        """Adds gmem's kernel as it is compiled with another GMEM_TUNING."""
        if not self.contest.remake:
            return
        self.changed[name] = self.contest.remake()
        with mock.patch.dict(os.environ, GMEM_TUNING=tuning):
            if not is_right(self.contest, self.changed[name]):
                raise WrongResultError(f"gmem gives a wrong result with {name}")

    def time(self, run: Run) -> float:
        if not self.contest.is_small:
            return time_median(run)
        return time_median(self._capture(run)) / _GRAPH_LAUNCHES

    def measure(self, roof: float) -> dict[str, Any]:
        """A row of the results: each contender at its best, as a fraction of `roof`."""
        contest = self.contest

        def get_speed(seconds: float) -> float:
            return round(contest.useful_bytes / seconds / roof, 6 if contest.is_small else 3)

        # The first few graphs that are captured replay more quickly, so no contender gets those.
        own = self.runs["gmem"][0]
        self._spares = [capture(own) for _ in range(_SPARE_GRAPHS * contest.is_small)]
        for replay in self._spares:
            time_median(replay)
        # The contenders take two turns, so that a passing disturbance decides no cell.
        seconds = {name: math.inf for name, runs in self.runs.items() if runs}
        for turn, name in itertools.product(range(2), reversed(seconds)):
            if not turn or seconds[name] < _SLOW_SECONDS:
                seconds[name] = min(seconds[name], *map(self.time, self.runs[name]))
        row = {
            "workload": self.cell.workload,
            "case": self.cell.case,
            "gmem": get_speed(seconds["gmem"]),
            "peers": {name: get_speed(s) for name, s in seconds.items() if name != "gmem"},
        }
        if refused := [name for name in self.runs if name not in (*seconds, *self.wrong)]:
            row["refused"] = refused
        if self.wrong:
            row["wrong"] = self.wrong
        if contest.is_small:
            row["microseconds"] = {name: round(s * 1e6, 2) for name, s in seconds.items()}
        if contest.least_bytes > contest.useful_bytes * 1.005:
            row["limit"] = round(contest.useful_bytes / contest.least_bytes, 3)
        for key, runs in (("forced", self.forced), ("changed", self.changed)):
            if runs:
                row[key] = {name: get_speed(self.time(run)) for name, run in runs.items()}
        return row
