# The Python language, and the examples, on host arrays or on PyTorch's.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %wrapper %python %s %source

import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np

import gmem
from gmem import warp
from harness import DEVICE, Only

sys.path.append(f"{sys.argv[1]}/docs/examples")
from add import add
from byte_copy import copy
from gather import gather
from predicated_load import load_half
from rmsnorm import rmsnorm
from softmax import softmax

rng = np.random.default_rng(0)
if DEVICE == "cuda":
    import cupy
    import torch

    # A pool would hide from compute-sanitizer where a buffer ends.
    cupy.cuda.set_allocator(None)


def run(launch, *arrays):
    """Calls `launch` on the device's copies, each one element off, and returns the last."""
    placed = []
    for array in arrays:
        padded = np.concatenate([array.ravel()[:1], array.ravel()])
        if DEVICE == "cuda":
            padded = (
                torch.from_numpy(padded.view("u1")).cuda().view(getattr(torch, array.dtype.name))
            )
        placed.append(padded[1:].reshape(array.shape))
    launch(*placed)
    if DEVICE == "cuda":
        return placed[-1].view(torch.uint8).cpu().numpy().view(arrays[-1].dtype)
    return placed[-1]


def same(actual, expected):
    np.testing.assert_array_equal(actual, expected)


def test_examples():
    for n in (1, 197, 1024, 4095, 20001):
        x = rng.normal(size=(5, n)).astype(ml_dtypes.bfloat16)
        wide, out, ids = x.astype("f8"), np.zeros_like(x), rng.integers(0, 5, 5)
        same(run(add, x[0], x[1], out[0]), x[0] + x[1])
        same(run(copy, x[0], out[0]), x[0])
        same(run(gather, x, ids, out), x[ids])
        powers = np.exp(wide)
        np.testing.assert_allclose(
            run(softmax, x, out).astype("f8"), powers / powers.sum(1, keepdims=True), 2**-7
        )
        norm = np.sqrt((wide**2).mean(1, keepdims=True) + 1e-6)
        for weights in (x[0], x[0].astype("f4"), x[0].astype("f8")):
            np.testing.assert_allclose(
                run(rmsnorm, x, weights, out).astype("f8"), wide / norm * wide[0], 2**-6
            )
        same(run(gather, x.astype("f4"), ids, out), x[ids])
    x = np.arange(250, dtype="f4")
    same(run(lambda a, b: load_half[1, 32](a, b, 8), x, x), x * (x < 128))


def test_softmax_of_masked_and_huge_rows():
    for n in (197, 20001):
        x = np.repeat(np.float32([[np.finfo("f4").min], [-1e12], [3e4], [3e38]]), n, 1)
        x[:, 0] = -np.inf
        expected = (x > -np.inf) / (n - 1)
        np.testing.assert_allclose(run(softmax, x, np.zeros_like(x)), expected, 1e-5)


def scalar_work(n):
    if n < -20:
        return 0
    steps, seen = 0, 0
    for i in range(n, -3, -2):
        if i % 5 == 3:
            continue
        if i > 0 and not 4 < i < 30 and seen:
            break
        seen += i // 3 - i % -4
    for k in (1, 2, 3):
        if n == k:
            break
        seen += k
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return max(abs(seen), 2) * 1000 + steps


def test_control_flow_is_pythons():
    helper = gmem.jit(scalar_work)

    @gmem.jit
    def kernel(out):
        i = gmem.global_id()
        if i >= len(out):
            return
        out[i] = helper(i - 25)

    same(run(kernel[3, 32], np.zeros(90, "i8")), [scalar_work(n - 25) for n in range(90)])


def test_vectors_casts_and_numbers():
    @gmem.jit
    def kernel(x, alpha, out):
        v = gmem.load(x, 0, 8).to(gmem.float16)
        total = 0
        for _ in range(3):
            total += v * alpha
        total[1] = 9
        bits = v.bitcast(gmem.uint8)[1::2].to(gmem.float16)
        gmem.store(gmem.vector([total, bits, gmem.where(v > 2, v, -1)]), out, 0)

    x = np.arange(8).astype(ml_dtypes.float8_e4m3fn)
    v = x.astype("f2")
    total = np.where(v == 1, 9, 1.5 * v)
    expected = [*total, *v.view("u1")[1::2], *np.where(v > 2, v, -1)]
    same(run(lambda a, b: kernel[1, 1](a, 0.5, b), x, np.zeros(24, "f2")), expected)


def test_comparisons_with_python_integers_are_exact():
    @gmem.jit
    def kernel(x, n, out):
        i = gmem.thread_id()
        v = x[i]
        tests = [v < 200, v == 255, v > -200, v < n, v == n, v & 0x80 != 0]
        gmem.store(gmem.vector(tests).to(gmem.int16), out, (i, 0))

    for dtype in ("i1", "u1"):
        x = np.arange(256).astype(dtype)
        expected = [[v < 200, v == 255, True, True, False, v & 0x80 != 0] for v in x.tolist()]
        same(run(lambda a, b: kernel[1, 256](a, 300, b), x, np.zeros((256, 6), "i2")), expected)


def mixed_work(x, i, n, t):
    total = 0
    for k in range(i % 4):
        total += min(x[k - i], n) * t
    power = np.int32(x[i]) ** (i % 5)
    return total // 0.3 + power + (x[i] / 4 if x[i] > 0.5 * i else -float(x[i] < 0))


def test_numbers_are_numpys():
    helper = gmem.jit(mixed_work)

    @gmem.jit
    def kernel(x, n, t, out):
        i = gmem.thread_id()
        out[i] = helper(x, i, n, t)

    for dtype in ("i1", "u2"):
        x = rng.integers(-100, 100, 32).astype(dtype)
        with np.errstate(all="ignore"):
            expected = [mixed_work(x, i, 70, 0.1) for i in range(32)]
        same(run(lambda a, b: kernel[1, 32](a, 70, 0.1, b), x, np.zeros(32)), expected)


def test_a_branch_keeps_the_sign_of_zero():
    @gmem.jit
    def kernel(out):
        i = gmem.thread_id()
        out[i] = -0.0 if i else 0.0

    same(np.signbit(run(kernel[1, 2], np.ones(2, "f4"))), [False, True])


def test_shared_memory_and_collectives():
    @gmem.jit
    def kernel(x, out):
        t = gmem.thread_id()
        fixed, given = gmem.shared((2, 32), gmem.int32), gmem.dynamic_shared(64, gmem.int32)
        fixed[warp.id(), warp.lane_id()] = v = x[t]
        given[63 - t] = v
        gmem.barrier()
        gmem.prefetch(x, 0, 64, l2="evict_last")
        picks = gmem.vector([t, 0]).to(gmem.int32)
        order = warp.order(x, 1, 4, width=8)
        rotated = warp.load(x, 1, layout=order)
        rows = [
            fixed[1 - warp.id()][warp.lane_id()] + given[t],
            gmem.block_reduce(v, "max") + warp.reduce(v, lambda a, b: b),
            warp.scan(v, exclusive=True, init=5) + warp.shuffle(v, 1, "xor"),
            gmem.popcount(warp.ballot(v > 40)).to(gmem.int32) + warp.vote(v == 3),
            gmem.gather(x, picks, policy=gmem.policy("evict_first"), cache="cg").sum(),
            abs(rotated - order.positions() - 1).sum(),
        ]
        for row in gmem.unroll(6):
            out[row, t] = rows[row]
        gmem.atomic("add", out, (6, 0), 2)

    t = np.arange(64, dtype="i4")
    before = t.reshape(2, 32).cumsum(1).ravel() - t
    expected = [
        (t ^ 32) + 63 - t,
        63 + (t | 31),
        before + 5 + (t ^ 1),
        np.where(t < 32, 1, 23),
        t,
        0 * t,
        128 * (t == 0),
    ]
    same(run(kernel[1, 64, 256], t, np.zeros((7, 64), "i4")), expected)


@gmem.jit
def transpose(x, out, scale):
    out[gmem.block_id(), gmem.thread_id()] = x[gmem.thread_id(), gmem.block_id()] * scale


def test_strides_and_protocols():
    xp = cupy if DEVICE == "cuda" else np
    x = xp.arange(60, dtype="f4").reshape(6, 10)[1::2, 3:]
    interface = "__cuda_array_interface__" if DEVICE == "cuda" else "__array_interface__"
    for given in (x, Only(x, "__dlpack__", "__dlpack_device__"), Only(x, interface)):
        out = xp.zeros((7, 3), "f4")
        transpose[7, 3](given, out, scale=2)
        assert (out == 2 * x.T).all()


def test_threads_and_repeats():
    def work(n):
        x = np.arange(3 * n, dtype="f4").reshape(3, n)
        same(run(lambda a, b: transpose[n, 3](a, b, n + 0.5), x, x.T.copy()), x.T * (n + 0.5))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(2, 30)))


def test_repeats_with_other_grids_and_parameters():
    @gmem.jit
    def count(out):
        gmem.atomic("add", out, 0, 1)

    def launch(out):
        given = torch.nn.Parameter(out, requires_grad=False) if DEVICE == "cuda" else out
        for blocks in (2, (3,), (2, 2), (2, 3, 4), (5, 0), [1, 2]):
            count[blocks, 1](given)
        for blocks in ((), (1, 1, 1, 1), 1.5):
            np.testing.assert_raises(TypeError, count[blocks, 1], given)

    same(run(launch, np.zeros(1, "i4")), [35])


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
