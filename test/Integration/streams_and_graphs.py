# Each kind of array is used in the order of its stream, and can be captured in a CUDA graph.
# REQUIRES: package, cuda
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s

import importlib.util
import os

import cupy
import cupyx
import numpy as np
import torch

import gmem
from harness import Only

N = 1000
#: Each gives the memory of a tensor as another kind of array.
KINDS = {
    "PyTorch": lambda tensor: tensor,
    "CuPy": cupy.asarray,
    "PyTorch's DLPack": lambda tensor: Only(tensor, "__dlpack__", "__dlpack_device__"),
    "CuPy's DLPack": lambda tensor: Only(cupy.asarray(tensor), "__dlpack__", "__dlpack_device__"),
    "PyTorch's interface": lambda tensor: Only(tensor, "__cuda_array_interface__"),
    "CuPy's interface": lambda tensor: Only(cupy.asarray(tensor), "__cuda_array_interface__"),
}


@gmem.jit
def accumulate(x, y):
    i = gmem.global_id()
    if i < len(x):
        y[i] = y[i] + x[i]


@gmem.rows
def double(x):
    return 2 * x


def make_pair():
    x, y = torch.ones(N, device="cuda"), torch.zeros(N, device="cuda")
    torch.cuda.synchronize()
    return x, y


def test_pytorch_captures_every_kind():
    for name, convert in KINDS.items():
        x, y = make_pair()
        z = torch.zeros_like(y)
        arrays, graph = [convert(tensor) for tensor in (x, y, z)], torch.cuda.CUDAGraph()
        accumulate[8, 128](*arrays[:2])
        double(arrays[1], out=arrays[2])
        with torch.cuda.graph(graph):
            accumulate[8, 128](*arrays[:2])
            accumulate[8, 128](x, arrays[1])
            double(arrays[1], out=arrays[2])
        torch.cuda.synchronize()
        assert (y == 1).all(), f"{name}: a captured launch ran"
        x.fill_(5)
        graph.replay()
        assert (y == 11).all() and (z == 22).all(), name


def test_a_chain_of_row_functions_keeps_its_order():
    """Each launch starts while the one before is still ending, and needs what that stores."""

    @gmem.rows
    def step(x, ones):
        return x.min() + ones

    for shape in ((1, 4096), (3, 100001), (70000, 33), (2, 300001)):
        x, y = torch.zeros(2, *shape, device="cuda")
        ones, graph = x.new_ones(shape[1]), torch.cuda.CUDAGraph()

        def run(x=x, y=y, ones=ones):
            for _ in range(50):
                step(x, ones, out=y)
                step(y, ones, out=x)
                x.add_(1)

        run()
        assert (x == 150).all(), shape
        # Under compute-sanitizer PyTorch has no pool, and so cannot capture a workspace.
        if shape[1] > 2**18 and os.environ.get("GMEM_TEST_WRAPPER"):
            continue
        with torch.cuda.graph(graph):
            run()
        graph.replay()
        assert (x == 300).all(), shape


def test_cupy_captures_the_other_kinds():
    for name, convert in list(KINDS.items())[1:]:
        x, y = make_pair()
        arrays, stream = (convert(x), convert(y)), cupy.cuda.Stream(non_blocking=True)
        accumulate[8, 128](*arrays)
        torch.cuda.synchronize()
        with stream:
            stream.begin_capture()
            accumulate[8, 128](*arrays)
            graph = stream.end_capture()
        for _ in range(2):
            graph.launch(stream)
        stream.synchronize()
        assert (y == 3).all(), name


def test_an_array_with_no_stream_follows_the_current_one():
    for name in ("PyTorch", "PyTorch's DLPack", "PyTorch's interface"):
        x, y = make_pair()
        arrays = KINDS[name](x), KINDS[name](y)
        accumulate[8, 128](*arrays)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(10**8)
            x.fill_(5)
            accumulate[8, 128](*arrays)
            assert (y == 6).all(), name


def test_pinned_and_managed_arrays_run_on_the_gpu():
    @gmem.inline_ptx("mov.u32 $0, 7;")
    def seven_on_a_gpu():
        return gmem.int32(9)

    @gmem.jit
    def find_place(y):
        y[0] = seven_on_a_gpu()

    managed = cupy.cuda.malloc_managed(4)
    described = {"typestr": "<i4", "shape": (1,), "data": (managed.ptr, False), "version": 3}
    in_numpy = np.asarray(type("Managed", (), {"__array_interface__": described})())
    pinned = torch.zeros(1, dtype=torch.int32).pin_memory()
    for array in (pinned, pinned, cupyx.zeros_pinned(1, "i4"), in_numpy):
        array[0] = 0
        find_place[1, 1](array)
        assert array[0] == 7
    pageable = np.zeros(1, "i4")
    find_place[1, 1](pageable)
    assert pageable[0] == 9

    x, y = torch.ones(N).pin_memory(), make_pair()[1]
    accumulate[8, 128](x, y)
    assert (y == 1).all() and double(x).is_pinned() and (double(x) == 2).all()


def test_jax_arrays_are_read_and_captured():
    # compute-sanitizer reports the calls by which JAX probes the driver.
    if not importlib.util.find_spec("jax") or os.environ.get("GMEM_TEST_WRAPPER"):
        return
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    if jax.default_backend() != "gpu":
        return
    x, y, graph = jax.device_put(np.full(N, 3, "f4")), make_pair()[1], torch.cuda.CUDAGraph()
    accumulate[8, 128](x, y)
    x.block_until_ready()
    with torch.cuda.graph(graph):
        accumulate[8, 128](x, y)
    graph.replay()
    assert (y == 6).all()


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
