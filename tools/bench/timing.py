"""Checks and times the contenders of one cell."""

import itertools
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from . import BYTES

DTYPES = {"i8": torch.int8, "i32": torch.int32, "f32": torch.float32}
DTYPES |= {"f16": torch.float16, "bf16": torch.bfloat16}
Run = Callable[[], Any]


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


def time_median(run: Run, repeats: int = 21) -> float:
    """Seconds. The launches queue up, so the host's own time is not counted."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(repeats + 1)]
    for _ in range(3):
        run()
    events[0].record()
    for event in events[1:]:
        run()
        event.record()
    torch.cuda.synchronize()
    return float(statistics.median(a.elapsed_time(b) for a, b in itertools.pairwise(events)) / 1e3)


def time_in_graph(run: Run, launches: int = 50) -> float:
    """Seconds for each launch in a CUDA graph of several."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(launches):
            run()
    return time_median(graph.replay) / launches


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


def measure(cell: Cell, roof: float) -> dict[str, Any]:
    """A row of the results: each contender at its best, as a fraction of `roof`."""
    contest, seconds = cell.prepare(), {}
    for name, runs in contest.runs.items():
        if not all(is_right(contest, run) for run in runs):
            raise WrongResultError(f"{name} gives a wrong result")
        if runs:
            seconds[name] = min(map(time_in_graph if contest.is_small else time_median, runs))
    digits = 6 if contest.is_small else 3
    speeds = {name: round(contest.useful_bytes / s / roof, digits) for name, s in seconds.items()}
    row = {
        "workload": cell.workload,
        "case": cell.case,
        "gmem": speeds.pop("gmem"),
        "peers": speeds,
    }
    if refused := [name for name in contest.runs if name not in seconds]:
        row["refused"] = refused
    if contest.is_small:
        row["microseconds"] = {name: round(s * 1e6, 2) for name, s in seconds.items()}
    return row
