# What only a GPU's frameworks have: managed memory, streams and graphs.
# REQUIRES: package, cuda
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s %source

import os
import struct
import sys

import cupy
import numpy as np
import torch

import gmem
from gmem import library
from harness import Only

sys.path.append(f"{sys.argv[1]}/docs/examples")
from add import add

VALUE = 0


@gmem.jit
def fill(out, turns):
    total = gmem.int32(VALUE)
    for _ in range(turns):
        total += gmem.load(out, 1, order="volatile")
    out[0] = total


def test_managed_and_empty_arrays():
    @gmem.jit
    def double(x, out):
        out[gmem.thread_id()] = 2 * x[gmem.thread_id()]

    x = cupy.ndarray(21, "f4", cupy.cuda.malloc_managed(84))
    x[:], out = 1, cupy.zeros(21, "f4")
    double[1, 21](Only(x, "__dlpack__", "__dlpack_device__"), out)
    double[0, 21](Only(cupy.zeros(0, "f4"), "__cuda_array_interface__"), out)
    assert (out == 2).all()


def test_streams_and_graphs():
    x, out = torch.ones(1 << 20, device="cuda"), torch.zeros(1 << 20, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for value in (3, 4):
            torch.cuda._sleep(10**8)
            x.fill_(value)
            add(x, cupy.asarray(x), out) if value == 3 else add(x, x, out)
            assert (out == 2 * value).all()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        add(x, x, out)
    x.fill_(5)
    graph.replay()
    assert (out == 10).all()
    with np.testing.assert_raises_regex(
        ValueError, "on the host, but an earlier array is on GPU 0"
    ):
        add(x, x.cpu(), out)


def test_too_few_parameters_are_refused():
    api, source = (
        library.load(),
        "gpu.module @m { gpu.func @k(%a: i32, %b: i64) kernel { gpu.return } }",
    )
    for form in ("cubin", "ptx"):
        image = library.compile_source(source, f"chip={library.get_chip(0)} format={form}")[0]
        kernel = api.gmemKernelLoad(image, len(image), b"k", 0)
        launches = [struct.pack("11q", 1, 1, 1, 1, 1, 1, 0, 0, count, 0, 0) for count in (1, 2)]
        assert [api.gmemLaunch(kernel, launch) for launch in launches] == [False, True]
        api.gmemKernelUnload(kernel)


def test_a_replaced_kernel_still_ends_and_still_replays():
    global VALUE
    # Under compute-sanitizer, a capture does not survive a kernel's being replaced during it.
    if os.environ.get("GMEM_TEST_WRAPPER"):
        return
    outs = torch.zeros((4, 2), dtype=torch.int32, device="cuda")
    VALUE = 1
    fill[1, 1](outs[0], 10**6)
    graph = torch.cuda.CUDAGraph()
    VALUE = 2
    fill[1, 1](outs[1], 0)
    with torch.cuda.graph(graph):
        VALUE = 3
        fill[1, 1](outs[2], 0)
    VALUE = 4
    fill[1, 1](outs[3], 0)
    graph.replay()
    assert outs[:, 0].tolist() == [1, 2, 3, 4]


def test_index32_is_checked_at_each_launch():
    small = torch.zeros(2, dtype=torch.int32, device="cuda")
    kernel = gmem.jit(index32=True)(fill.__wrapped__)
    kernel[1, 1](small[:1].expand(2), 0)
    with np.testing.assert_raises_regex(ValueError, "too much for index32"):
        kernel[1, 1](small[:1].expand(2**31), 0)


def test_a_launch_with_too_few_parameters():
    api, text = library.load(), "gpu.module @m { gpu.func @k(%n: index) kernel { gpu.return } }"
    image = library.compile_source(text, library.get_device_options(0, None))[0]
    kernel = api.gmemKernelLoad(image, len(image), b"k", 0)
    assert not api.gmemLaunch(kernel, struct.pack("9q", *[1] * 6, 0, 0, 0))
    assert b"takes 1 parameters" in api.gmemGetLastError()


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
