# How a configuration is chosen and kept. The driver is a stand-in, whose kernels run on the emulator.
# REQUIRES: build-tree
# RUN: rm -rf %t && mkdir %t && env GMEM_CACHE_DIR=%t %python %s %t

import contextlib
import io
import os
import sys
from unittest import mock

import numpy as np
from numpy.testing import assert_raises_regex, assert_warns

import gmem
import pretend
import stand_in
from gmem import Config
from gmem.runtime import timing, tuning
from stand_in import OnDevice

take_notes = stand_in.load(sys.argv[1])
pretend.start()
timing._FLUSH_BYTES = 64
SLOW, QUICK = Config(threads=32, turns=500), Config(threads=64, turns=1)


def count_up(y, step, turns: gmem.constexpr):
    i = gmem.global_id()
    if i < len(y):
        for _ in range(turns):
            gmem.load(y, i, order="volatile")
        y[i] = y[i] + step


def tune(*configs, key=("y",)):
    return gmem.autotune(configs, key=key)(gmem.jit(count_up))


def launch(kernel, length, step=2, dtype="i4", stream=None):
    """Checks a launch. Gives the configuration that it took, and whether it searched."""
    y, seen = np.arange(2 * length, dtype=dtype), []
    expected = y + np.tile([step, 0], length)
    take_notes()
    kernel[lambda c: seen.append(c) or gmem.cdiv(length, c.threads)](OnDevice(y[::2], stream), step)
    assert np.array_equal(y, expected)
    return seen[-1], "record 0" in take_notes()


def test_the_fastest_is_chosen_once_for_each_key():
    kernel = tune(SLOW, QUICK, SLOW)
    assert launch(kernel, 60) == (QUICK, True)
    assert launch(kernel, 70, step=3) == (QUICK, False)
    assert launch(kernel, 100) == launch(kernel, 60, dtype="f4") == (QUICK, True)
    assert kernel.choose(1, OnDevice(np.zeros(120, "i4")[::2]), 5) is QUICK


def test_a_number_in_the_key_counts_by_its_value():
    kernel = tune(QUICK, SLOW, key=["step"])
    assert [launch(kernel, 9, step)[1] for step in (1, 2, 1)] == [True, True, False]


def test_the_choice_is_kept_on_disk():
    assert launch(tune(SLOW, QUICK), 20) == (QUICK, True)
    assert launch(tune(SLOW, QUICK), 20) == (QUICK, False)
    assert launch(tune(QUICK, SLOW), 20) == (QUICK, True)


def test_host_arrays_and_captures_take_the_first():
    kernel, y = tune(SLOW, QUICK), np.zeros(3, "i4")
    kernel[1](y, 2)
    assert kernel.choose(1, y, 2) is SLOW and (y == 2).all()
    with mock.patch.dict(os.environ, DRIVER_CAPTURING="20"), assert_warns(UserWarning):
        assert launch(kernel, 3, stream=20)[0] is SLOW
    assert launch(kernel, 3) == (QUICK, True)


def test_a_configuration_that_fails_is_left_out():
    wrong = Config(threads=32, turns="many")
    with assert_warns(UserWarning):
        assert launch(tune(wrong, SLOW), 5)[0] is SLOW
    with assert_raises_regex(gmem.CompileError, "range"):
        launch(tune(wrong, wrong), 5)


def test_a_long_search_shows_its_progress():
    with (
        contextlib.redirect_stderr(io.StringIO()) as text,
        mock.patch.object(tuning, "_PATIENCE", 0),
    ):
        launch(tune(SLOW, QUICK), 1)
    assert "count_up: 1 of 2" in text.getvalue()
    assert "chose Config(threads=64, turns=1)" in text.getvalue()


def test_mistakes():
    y = np.zeros(3, "i4")
    for error, message, mistake in [
        (TypeError, "above @gmem.jit", lambda: gmem.autotune([QUICK])(count_up)),
        (TypeError, "write @gmem.autotune", lambda: gmem.autotune(gmem.jit(count_up))),
        (TypeError, "write @gmem.autotune", lambda: tune(QUICK, key="y")),
        (TypeError, "one gmem.Config or more", tune),
        (TypeError, "threads must be an integer", lambda: Config(threads=1.5)),
        (ValueError, "no parameter 'x'", lambda: tune(QUICK, key=["x"])),
        (ValueError, "no parameter 'items'", lambda: tune(Config(32, items=4))),
        (ValueError, "set different arguments", lambda: tune(QUICK, Config(32))),
        (ValueError, "cannot be in the key", lambda: tune(QUICK, key=["turns"])),
        (TypeError, "set by its configurations", lambda: tune(QUICK)[1](y, 2, turns=3)),
        (TypeError, r"as count_up\[blocks\]", lambda: tune(QUICK)(y, 2)),
        (ValueError, "must be positive", lambda: gmem.measure(print, 0)),
    ]:
        with assert_raises_regex(error, message):
            mistake()


def test_measure_compares_with_a_copy_of_as_many_bytes():
    # The work's three runs come first, and then the copy's.
    seconds = iter([4.0, 5.0, 9.0, 1.0, 2.0, 3.0])
    work, api = mock.Mock(), gmem.library.load()
    with (
        mock.patch.object(api, "gmemEventGetSeconds", lambda *_: next(seconds)),
        mock.patch.object(api, "gmemCopy", wraps=api.gmemCopy) as copy,
    ):
        assert gmem.measure(work, 1000, repeats=3) == (5, 2 / 5)
    assert work.call_count == 4 and copy.call_args.args[-1] == 500


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
