"""Picks the stream of a launch, and keeps it in order with the streams of its arrays."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import NamedTuple

from . import library, tensors

#: The other number that the legacy default stream has, beside 0.
LEGACY = 1


def find_current_device() -> int:
    """The current GPU of the first framework that is in use."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and torch.cuda.is_initialized():
        return int(torch.cuda.current_device())
    return int(cupy.cuda.Device().id) if cupy else 0


def find_current(device: int) -> list[int]:
    """The current stream of each framework that is in use. A default one comes last."""
    torch, cupy, found = sys.modules.get("torch"), sys.modules.get("cupy"), []
    if torch and torch.cuda.is_initialized():
        found.append(tensors.get_stream(device))
    if cupy:
        found.append(cupy.cuda.get_current_stream(device).ptr)
    return sorted(found, key=lambda stream: stream <= LEGACY) or [0]


class Route(NamedTuple):
    """Where a launch is queued."""

    device: int
    stream: int
    #: The streams that it waits for, and that then wait for it.
    others: list[int]
    is_captured: bool

    @contextlib.contextmanager
    def joined(self) -> Iterator[None]:
        """What is queued inside comes after the work so far on the others, and before their next."""
        for other in self.others:
            self._order(other, self.stream)
        yield
        for other in self.others:
            self._order(self.stream, other)

    def _order(self, producer: int, waiter: int) -> None:
        if not library.load().gmemOrderStreams(self.device, producer, waiter):
            library.raise_last_error()

    def wait(self) -> None:
        """Returns once the work so far is done, unless that is only being captured."""
        if not (self.is_captured or library.load().gmemWaitForStream(self.device, self.stream)):
            library.raise_last_error()


class Streams:
    """The streams that the arrays of a launch are used on."""

    __slots__ = ("_named", "has_foreign", "has_unnamed")

    def __init__(self) -> None:
        self._named: list[int] = []
        #: Whether an array names no stream, and so may be in use on any current one.
        self.has_unnamed = False
        #: Whether an array is not PyTorch's.
        self.has_foreign = False

    def add(self, stream: int) -> None:
        """Notes the stream that an array names."""
        self._named.append(stream)

    def find_route(self, device: int) -> Route:
        """The first stream takes the launch, unless one is being captured."""
        current = find_current(device) if self.has_foreign or self.has_unnamed else []
        own = self._named + current * self.has_unnamed
        own = list(dict.fromkeys(0 if stream == LEGACY else stream for stream in own)) or [0]

        def get_capturing(streams: list[int]) -> list[int]:
            return [s for s in streams if s > LEGACY and library.load().gmemIsCapturing(device, s)]

        # A graph cannot wait for a stream outside it, and one that waited would join the capture.
        captured = get_capturing(own) or get_capturing(current)[:1]
        first, *others = captured or own
        return Route(device, first, others, bool(captured))
