"""Runs cells in several processes, as compiling the peers takes far longer than timing them.

In each round, all processes prepare and check a cell at once. They then time theirs in turn, while
the others stand still.
"""

import multiprocessing
import os
import sys
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import torch

from . import fitting
from .catalog import list_cells
from .timing import Trial

#: What one process may take of the GPU's memory.
_BYTES_EACH = 9 << 30
_CLEARING_SECONDS = 0.1
_trials: list[Trial] = []


class Job(NamedTuple):
    seed: int
    pattern: str
    with_peers: bool
    with_forced: bool
    fits: bool


def _prepare(job: Job, number: int) -> None:
    _trials.clear()
    torch.compiler.reset()
    torch.manual_seed(job.seed)
    cell = list_cells(job.seed, job.pattern)[number]
    try:
        _trials.append(Trial(cell, job.with_peers, job.with_forced))
        for change in fitting.list_changes(cell.workload) if job.fits else ():
            _trials[0].add_change(change, fitting.apply(change))
        torch.cuda.synchronize()
    except torch.OutOfMemoryError:
        torch.cuda.empty_cache()
        raise
    # The driver clears freed memory in the background, which would slow a timed kernel.
    if torch.cuda.memory_reserved() > _BYTES_EACH:
        torch.cuda.empty_cache()
        time.sleep(_CLEARING_SECONDS)


def _measure(roof: float) -> dict[str, Any]:
    return _trials[0].measure(roof)


def _start() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def measure_cells(job: Job, roof: float) -> Iterator[dict[str, Any] | str]:
    """Gives a row of the results for each cell, or else says what went wrong."""
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    cells = list_cells(job.seed, job.pattern)
    torch.cuda.empty_cache()
    count = min(len(os.sched_getaffinity(0)) - 1, torch.cuda.mem_get_info()[0] // _BYTES_EACH)
    workers = [_start() for _ in range(max(min(count, len(cells)), 1))]
    left, crowded = deque(range(len(cells))), deque[int]()
    while left or crowded:
        # A cell that has run out of memory beside the others gets a round of its own.
        is_alone = not left
        numbers = [crowded.pop()] if is_alone else [left.popleft() for _ in workers if left]
        futures = [w.submit(_prepare, job, n) for w, n in zip(workers, numbers, strict=False)]
        for slot, error in enumerate([future.exception() for future in futures]):
            if isinstance(error, torch.OutOfMemoryError) and not is_alone:
                print(f"{cells[numbers[slot]].case} waits for more memory", file=sys.stderr)
                crowded.append(numbers[slot])
                continue
            if not error:
                timed = workers[slot].submit(_measure, roof)
                if not (error := timed.exception()):
                    yield timed.result()
                    continue
            cell = cells[numbers[slot]]
            yield f"error: {cell.workload} {cell.case}: {type(error).__name__}: {error}"
            # A fault on the GPU spoils its process.
            workers[slot].shutdown()
            workers[slot] = _start()
    for worker in workers:
        worker.shutdown(wait=False)
