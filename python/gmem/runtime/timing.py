"""Times work on a GPU, with no framework's help."""

from __future__ import annotations

import contextlib
import operator
import statistics
from collections.abc import Callable
from typing import NamedTuple

from . import library, streams
from .streams import Route

#: A copy of this many bytes leaves nothing else in any GPU's L2 cache.
_FLUSH_BYTES = 2**27
#: The most that the copy which work is compared with moves. Larger ones are no quicker a byte.
_MOST_COPIED = 2**30
#: The flushes that are queued first, so that the GPU is not left waiting for the host.
_HEAD_START = 8


class Timing(NamedTuple):
    """The median time of some work on a GPU, and its speed beside a copy that moves as many bytes."""

    seconds: float
    fraction_of_copy: float


class Timer(contextlib.ExitStack):
    """Times what is queued on a stream. Its memory is freed at the end of its `with`."""

    def __init__(self, route: Route) -> None:
        super().__init__()
        self._device, self._stream, self._flushed = route.device, route.stream, 0

    def allocate(self, size: int) -> int:
        """The address of new memory."""
        api = library.load()
        address: int = api.gmemAllocate(self._device, size) or library.raise_last_error()
        self.callback(api.gmemFree, self._device, address)
        self.callback(api.gmemWaitForStream, self._device, self._stream)
        return address

    def copy(self, target: int, source: int, size: int) -> None:
        """Queues a copy."""
        if not library.load().gmemCopy(self._device, self._stream, target, source, size):
            library.raise_last_error()

    def _flush(self) -> None:
        self._flushed = self._flushed or self.allocate(2 * _FLUSH_BYTES)
        self.copy(self._flushed, self._flushed + _FLUSH_BYTES, _FLUSH_BYTES)

    def _record(self) -> int:
        api = library.load()
        event: int = api.gmemEventRecord(self._device, self._stream) or library.raise_last_error()
        self.callback(api.gmemEventDestroy, self._device, event)
        return event

    def time(
        self, work: Callable[[], object], repeats: int, prepare: Callable[[], None] = lambda: None
    ) -> float:
        """The median seconds of `work`, from a cold cache. It runs once more first, untimed."""
        prepare()
        work()
        for _ in range(_HEAD_START):
            self._flush()
        spans = []
        for _ in range(repeats):
            prepare()
            self._flush()
            start = self._record()
            work()
            spans.append((start, self._record()))
        times: list[float] = [library.load().gmemEventGetSeconds(self._device, *s) for s in spans]
        return statistics.median(times) if min(times) >= 0 else library.raise_last_error()


def measure(
    work: Callable[[], object], moved_bytes: int, device: int | None = None, repeats: int = 21
) -> Timing:
    """Times a function that queues work on a GPU's [current stream](../python.md#streams-and-graphs).

    `moved_bytes` is what the work has to read and write in all. The function is called `repeats`
    times from a cold cache, and once before that. The host's time is left out, as long as the
    host keeps ahead of the GPU. `device` is by default the current one of PyTorch or CuPy.
    """
    if operator.index(moved_bytes) < 1 or operator.index(repeats) < 1:
        raise ValueError(f"moved_bytes and repeats must be positive: {moved_bytes}, {repeats}")
    device = streams.find_current_device() if device is None else device
    library.get_chip(device)
    current = streams.Streams()
    current.has_unnamed = True
    route, size = current.find_route(device), (min(moved_bytes, _MOST_COPIED) + 1) // 2
    if route.is_captured:
        raise ValueError("work cannot be timed while a CUDA graph is being captured")
    with Timer(route) as timer:
        seconds = timer.time(work, repeats)
        target, source = timer.allocate(size), timer.allocate(size)
        copying = timer.time(lambda: timer.copy(target, source, size), repeats)
    return Timing(seconds, copying / seconds * moved_bytes / (2 * size) if seconds else 0.0)
