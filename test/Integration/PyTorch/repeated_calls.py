# A call that the native launcher repeats gives what the first gave, and keeps all its checks.
# REQUIRES: package, torch
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s

import contextlib
import gc
import warnings
import weakref
from typing import NamedTuple
from unittest import mock

import torch
from numpy.testing import assert_raises_regex

import gmem
import pretend
from gmem.runtime import tensors
from gmem.runtime.function import Function
from harness import DEVICE

PLACE = "cuda" if DEVICE == "cuda" else "cpu"
OFFSET, TABLE = 0, [0]
if DEVICE != "cuda":
    pretend.start()
warnings.filterwarnings("error", ".*autograd does not see")


def draw(*shape, dtype=torch.float32):
    return torch.randint(1, 9, shape, device=PLACE).to(dtype)


@contextlib.contextmanager
def natively():
    """Fails if a call inside takes the general path."""
    with mock.patch.object(Function, "_describe", side_effect=AssertionError("not repeated")):
        yield


class Options(NamedTuple):
    op: str
    factor: float


def combine(x, y, alpha, negates=False, options=Options("add", 1.0)):  # noqa: B008
    row, i = gmem.block_id(), gmem.thread_id()
    if i < x.shape[1]:
        v = x[row, i] * alpha * options.factor + OFFSET + TABLE[0]
        v = -v if negates else v
        y[row, i] = y[row, i] + v if options.op == "add" else v


def check_combine(kernel, x, alpha=2, negates=False, options=Options("add", 1.0)):  # noqa: B008
    y = draw(*x.shape)
    v = (x * alpha * options.factor + OFFSET + TABLE[0]) * (-1 if negates else 1)
    expected = y + v if options.op == "add" else v
    kernel[len(x), 32](x, y, alpha, options=options, negates=negates)
    assert torch.equal(y, expected.float())


def center(x, weight, shift=0):
    return (x - x.max()) * weight + shift, x.sum()


def check_center(function, x, weight, shift=0, out=None):
    expected = (x - x.amax(-1, keepdim=True)) * weight + shift, x.sum(-1)
    torch.testing.assert_close(function(x, weight, shift=shift, out=out), expected, rtol=0, atol=0)


def test_sizes_strides_and_numbers_are_each_calls_own():
    kernel = gmem.jit(combine)
    check_combine(kernel, draw(2, 3))
    with natively():
        check_combine(kernel, draw(5, 31), -7, True)
        check_combine(kernel, draw(6, 9)[::2, 1:], 2**20)
        x, y = torch.nn.Parameter(draw(3, 4), requires_grad=False), torch.zeros(3, 4, device=PLACE)
        kernel[(3, 1), (32,), 0](x, y, 3)
        assert torch.equal(y, 3 * x)


def test_each_kind_of_call_has_its_own_code():
    kernel = gmem.jit(combine)
    for scope in (contextlib.nullcontext, natively):
        with scope():
            check_combine(kernel, draw(2, 3))
            check_combine(kernel, draw(2, 3), 0.5)
            check_combine(kernel, draw(3, 2).T)
            check_combine(kernel, draw(2, 3, dtype=torch.int32))
            check_combine(kernel, draw(2, 3), options=Options("".join(["s", "et"]), 1.0))
            check_combine(kernel, draw(2, 3), options=Options("add", float("4")))


def test_a_changed_global_is_noticed():
    global OFFSET
    kernel = gmem.jit(combine)
    for OFFSET, TABLE[0] in ((1, 0), (2, 0), (2, 5), (0, 0)):  # noqa: B007
        check_combine(kernel, draw(2, 3))
        with natively():
            check_combine(kernel, draw(2, 3))


def test_versions_and_gradients():
    kernel, x, y = gmem.jit(combine), draw(2, 3), draw(2, 3)
    kernel[2, 32](x, y, 2)
    x.requires_grad_()
    with natively(), torch.no_grad():
        kernel[2, 32](x, y, 2)
        with torch.inference_mode():
            kernel[2, 32](x, draw(2, 3), 2)
    assert (x._version, y._version) == (0, 2)
    with assert_raises_regex(UserWarning, "autograd does not see it"):
        kernel[2, 32](x, y, 2)


def test_mistakes_are_still_refused():
    def fill(y, value: gmem.int8):
        y[0] = value

    kernel, y, freed = gmem.jit(fill, index32=True), draw(4), draw(4)
    kernel[1, 1](y, 1)
    view = freed[2:]
    freed.untyped_storage().resize_(0)
    for error, message, args, kwargs in [
        (ValueError, "has no storage", (freed, 1), {}),
        (ValueError, "has no storage", (view, 1), {}),
        (ValueError, "is sparse", (y.to_sparse(), 1), {}),
        (ValueError, "on the device 'meta'", (y.to("meta"), 1), {}),
        (ValueError, "lazily negated", (torch._neg_view(y), 1), {}),
        (ValueError, "128 does not fit in int8", (y, 128), {}),
        (TypeError, "missing a required argument", (y,), {}),
        (TypeError, "too many positional", (y, 1, 2), {}),
        (TypeError, "multiple values", (y, 1), {"value": 2}),
        (TypeError, "unexpected keyword", (y, 1), {"other": 2}),
    ]:
        with assert_raises_regex(error, message):
            kernel[1, 1](*args, **kwargs)
    kernel[1, 1](y[:1].expand(2), 1)
    with assert_raises_regex(ValueError, "too much for index32"):
        kernel[1, 1](y[:1].expand(2**31), 1)
    for blocks in (-1, 2**31, 2**70):
        with assert_raises_regex(gmem.LaunchError, "cannot launch|a grid of"):
            kernel[blocks, 1](y, 1)
    kernel[0, 1](y, 5)
    assert y[0] == 1


def test_row_functions():
    function = gmem.rows(center)
    for scope, shift in ((contextlib.nullcontext, 1), (natively, -4)):
        with scope():
            check_center(function, draw(3, 7), draw(7), shift)
            check_center(function, draw(2, 7), draw(7), shift)
            check_center(function, draw(3, 9)[:, 2:], draw(7), shift)
            check_center(function, draw(4, 2, 7).transpose(0, 1), draw(4, 1), shift)
            check_center(function, draw(3, 7), draw(7), shift, out=(draw(3, 8)[:, 1:], draw(3)))


def test_a_row_function_with_a_workspace():
    @gmem.rows
    def total(x):
        return x.sum()

    for scope in (contextlib.nullcontext, natively):
        x = draw(1, 2**20 + 1)
        assert "workspace" in total.mlir(x)
        with scope():
            assert torch.equal(total(x), x.sum(-1))


def test_results_that_overlap_their_arguments():
    function, weight, total = gmem.rows(center), draw(7), draw(3)
    for _ in range(2):
        both = draw(8, 7)
        for start in (4, 0, 1):
            check_center(function, both[:3], weight, out=(both[start : start + 3], total))
        with assert_raises_regex(ValueError, "may overlap out"):
            function(both[:3], weight, out=(both[4:7], both[4, :3]))
    before = total._version
    with natively():
        check_center(function, both[:3], weight, out=(both[:3], total))
    assert total._version == before + 1


def test_a_kernel_with_plans_can_be_collected():
    kernel = gmem.jit(combine)
    check_combine(kernel, draw(2, 3))
    reference = weakref.ref(kernel)
    del kernel
    gc.collect()
    assert reference() is None


# The second round is as with a PyTorch that lacks DLPack's C exchange API.
hooks = tensors.get_hooks()
for own in (hooks, hooks._replace(exchange=None, note_written=tensors._note_each)):
    with mock.patch.object(tensors, "get_hooks", return_value=own):
        for name, test in list(globals().items()):
            if name.startswith("test_"):
                test()
