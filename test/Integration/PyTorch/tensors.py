# Tensors behave as PyTorch expects, in eager mode and under torch.compile.
# REQUIRES: package, torch
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t TORCHINDUCTOR_CACHE_DIR=%t %wrapper %python %s

import warnings
from typing import NamedTuple

import torch
from numpy.testing import assert_raises_regex
from torch._dynamo.testing import CompileCounterWithBackend
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx

import gmem
from harness import DEVICE

PLACE = "cuda" if DEVICE == "cuda" else "cpu"
warnings.filterwarnings("error", ".*autograd does not see")


def draw(*shape):
    return torch.randint(-9, 9, shape, device=PLACE).float()


@gmem.jit
def add_scaled(x, y, alpha, items: gmem.constexpr = 2):
    at = gmem.global_id() * items
    v, w = (gmem.load(a, at, items, valid=len(x) - at) for a in (x, y))
    gmem.store(v * alpha + w, y, at, valid=len(x) - at)


@gmem.rows
def center(x, weight, shift=0):
    return (x - x.max()) * weight + shift, x.argmax()


def model(x, weight, shift=0):
    return (x - x.amax(-1, keepdim=True)) * weight + shift, x.argmax(-1)


def test_only_written_tensors_get_a_new_version():
    x, y = draw(9), draw(9)
    for count in (1, 2, 3):
        add_scaled[1, 32](x, y, 2.0)
        assert (x._version, y._version) == (0, count)
    saved = x.requires_grad_().exp()
    with torch.no_grad():
        center(y, y, out=(saved, torch.tensor(0, device=PLACE)))
    with assert_raises_regex(RuntimeError, "modified by an inplace operation"):
        saved.sum().backward()
    with torch.inference_mode():
        add_scaled[1, 32](y, draw(9), 2.0)


def test_a_gradient_is_not_lost_silently():
    x, y = draw(9).requires_grad_(), draw(9)
    for call in (lambda: add_scaled[1, 32](x, y, 2.0), lambda: center(x, y)):
        for run in (call, call, torch.compile(call, fullgraph=True, backend="eager")):
            with torch.no_grad():
                run()
            with assert_raises_regex(Exception, "autograd does not see it"):
                run()


def test_tensors_without_storage_are_refused():
    y, freed = draw(9), draw(9)
    add_scaled[1, 32](freed, y, 2.0)
    freed.untyped_storage().resize_(0)
    with FakeTensorMode():
        fake = torch.empty(9, device=PLACE)
    for x, message in [
        (torch.empty(9, device="meta"), "is on the device 'meta'"),
        (y.to_sparse(), "is sparse"),
        (fake, "has no storage"),
        (freed, "has no storage"),
    ]:
        with assert_raises_regex(ValueError, f"'x' of add_scaled: {message}"):
            add_scaled[1, 32](x, y, 2.0)
    with assert_raises_regex(ValueError, "has no storage"):
        torch.vmap(center)(draw(3, 9), draw(3, 9))


def test_one_graph_serves_all_shapes():
    def function(x, weight, total, alpha):
        y, at = center(x + 1, weight, shift=alpha)
        add_scaled[gmem.cdiv(len(total), 128), 32](y[0], total, alpha, items=4)
        return y, at, total * 2

    counter = CompileCounterWithBackend("inductor")
    compiled = torch.compile(function, fullgraph=True, dynamic=True, backend=counter)
    for rows, n, alpha in ((3, 7, 2), (5, 301, 3), (70, 1025, 4)):
        x, weight, total = draw(rows, n), draw(n), draw(n)
        y, at = model(x + 1, weight, alpha)
        after = total + alpha * y[0]
        torch.testing.assert_close(compiled(x, weight, total, alpha), (y, at, after * 2))
        assert torch.equal(total, after)
    assert counter.frame_count == 1


class Options(NamedTuple):
    power: int


def test_constants_views_and_out_are_traced():
    @gmem.rows
    def convert(x, dtype, options, scale, negates):
        v = (x**options.power * scale).to(dtype)
        return -v if negates else v

    def function(x, power, scale):
        convert(x[:, 1:], gmem.float32, Options(power), scale, True, out=x[:, 1:])
        return convert(x, torch.int32, Options(1), 1.0, False)

    compiled = torch.compile(function, fullgraph=True)
    for power, scale in ((2, 0.5), (3, 2.0), (1, 3.0)):
        x = draw(4, 6)
        same = x.clone()
        assert torch.equal(compiled(x, power, scale), function(same, power, scale))
        assert torch.equal(x, same)


@gmem.jit
def chain(source, target):
    for i in range(len(source) - 1):
        target[i + 1] = source[i] + 1


@gmem.jit
def mark(a, b):
    a[0], b[1] = 5, 6


def test_views_and_clones_stay_what_they_are():
    def into_a_view(x):
        y = x * 2
        mark[1, 1](y[2:], y[5:])
        return y

    def twice_the_same(x):
        y = x * 2
        mark[1, 1](y, y)
        return y

    def read_as_written(x):
        y = x * 2
        chain[1, 1](y[1:], y[1:])
        return y

    def into_a_clone(x):
        y = x * 2
        z = y.clone()
        chain[1, 1](y, z)
        return z

    x = draw(8)
    for function in (into_a_view, twice_the_same, read_as_written, into_a_clone):
        compiled = torch.compile(function, fullgraph=True)
        assert torch.equal(compiled(x), function(x)), function.__name__

    compiled = torch.compile(lambda a, b: chain[1, 1](a, b), fullgraph=True, dynamic=True)
    for n in (5, 9):
        whole = draw(3, n)
        expected = whole.clone()
        for launch, matrix in ((compiled, whole), (chain[1, 1], expected)):
            launch(matrix[0], matrix[2])
            launch(x[:4], matrix[1])
        assert torch.equal(whole, expected)


def test_a_graph_notices_a_global():
    which, value = 0, 1

    @gmem.jit
    def put(a, b):
        (a, b)[which][0] = value

    compiled = torch.compile(lambda a, b: put[1, 1](a, b), fullgraph=True, backend="aot_eager")
    a, b = draw(2), draw(2)
    for value in (1, 2):
        compiled(a, b)
        assert a[0] == value
    which = 1
    with assert_raises_regex(RuntimeError, "no longer writes what it did"):
        compiled(a, b)


def test_other_observers_miss_no_call_silently():
    x = draw(9)
    for call in (lambda y: add_scaled[1, 32](x, y, 2.0), lambda y: center(y, x)):
        call(draw(9))
        with assert_raises_regex(RuntimeError, "out of their graph"):
            make_fx(call)(draw(9))
        with assert_raises_regex(RuntimeError, "out of their graph"):
            torch.jit.trace(call, draw(9))
        with forward_ad.dual_level(), assert_raises_regex(Warning, "autograd does not see it"):
            call(forward_ad.make_dual(draw(9), draw(9)))


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
