# Which device and stream a launch goes to, and what it waits for. The driver is a stand-in.
# REQUIRES: build-tree
# RUN: rm -rf %t && mkdir %t && env GMEM_CACHE_DIR=%t %python %s %t

import os
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
from numpy.testing import assert_raises_regex

import gmem
import stand_in
from stand_in import OnDevice

take_notes = stand_in.load(sys.argv[1])


@gmem.jit
def copy(x, y):
    y[0] = x[0]


def launch(x, y):
    take_notes()
    copy[1, 1](x, y)
    return ", ".join(take_notes())


def on(stream):
    return OnDevice(np.ones(4), stream)


class Packed:
    """An array on the GPU that speaks only DLPack, and notes the stream that it is asked for."""

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream=None, **options):
        self.stream = stream
        return np.ones(4).__dlpack__(**options)


def current(stream):
    """As if CuPy were in use, with this current stream."""
    cuda = SimpleNamespace(get_current_stream=lambda _: SimpleNamespace(ptr=stream))
    return mock.patch.dict(sys.modules, cupy=SimpleNamespace(cuda=cuda))


def capturing(stream):
    return mock.patch.dict(os.environ, DRIVER_CAPTURING=str(stream))


def pinned(array):
    start = array.ctypes.data
    limits = {"DRIVER_PINNED_START": str(start), "DRIVER_PINNED_END": str(start + array.nbytes)}
    return mock.patch.dict(os.environ, limits)


def test_two_streams_meet_before_and_after():
    assert launch(on(10), on(10)) == "launch 10"
    assert launch(on(10), on(20)) == "record 20, wait 10, launch 10, record 10, wait 20"


def test_the_legacy_stream_has_two_numbers():
    assert launch(on(1), on(None)) == "launch 0"


def test_an_array_with_no_stream_takes_the_current_one():
    array = Packed()
    assert launch(array, on(None)) == "launch 0" and array.stream == 1
    with current(30):
        assert launch(array, on(None)) == "launch 30" and array.stream == 30
        assert launch(on(10), on(10)) == "launch 10"
        assert launch(array, on(10)) == "record 30, wait 10, launch 10, record 10, wait 30"


def test_a_capture_takes_the_launch_and_waits_for_nothing():
    array = Packed()
    with capturing(20):
        assert launch(on(1), on(20)) == "launch 20"
        assert launch(on(20), array) == "launch 20" and array.stream == -1
    with current(30), capturing(30):
        assert launch(on(1), on(10)) == "launch 30"
        assert launch(array, on(None)) == "launch 30" and array.stream == -1


def test_pinned_arrays_go_where_the_others_are():
    both = np.float64([7, 0])
    x, y = both[:1], both[1:]
    with pinned(both):
        assert launch(x, y) == "launch 0, synchronize 0" and y == 0
        assert launch(x, on(1)) == "launch 0, synchronize 0"
        with current(30), capturing(30):
            assert launch(x, y) == "launch 30"
        pageable = np.zeros(1)
        assert launch(x, pageable) == "" and pageable == 7
        assert copy.report(1, 1, x, y) and y == 7
    with pinned(x):
        assert launch(both, both) == ""


def test_what_is_refused():
    @gmem.rows
    def double(x):
        return 2 * x

    class Image:
        def __init__(self):
            self.__array_interface__ = {"typestr": "|u1", "shape": (2,), "data": b"ab"}

    x = np.ones(4)
    with assert_raises_regex(
        ValueError, "'y' of copy: is on GPU 0, but an earlier array is on the"
    ):
        launch(x, on(1))
    with assert_raises_regex(TypeError, "'x' of copy: gives a buffer and not an address"):
        launch(Image(), x)
    with pinned(x), assert_raises_regex(TypeError, "cannot allocate a pinned ndarray"):
        double(x)


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
