# The library gives an error, and leaves its host as it was. Each case has a process.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %python %s

import ctypes
import multiprocessing
import os
import resource
import signal
import struct
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.testing import assert_raises, assert_raises_regex

import gmem
from gmem import library

api = library.load()
KERNEL = "gpu.module @m { gpu.func @k(%p: i1, %n: index) kernel {\nBODY\ngpu.return } }"
EMPTY = KERNEL.replace("BODY", "")


def build(source=EMPTY, form="cubin"):
    return library.compile_source(source, f"format={form}")[0]


def launch_of(*words):
    return struct.pack(f"{9 + len(words)}q", *[1] * 6, 0, 0, len(words), *words)


def fails(result, message):
    assert not result and message in api.gmemGetLastError().decode(), api.gmemGetLastError()


def read_handlers():
    with open("/proc/self/status") as status:
        return [line for line in status if line.startswith(("SigBlk", "SigIgn", "SigCgt"))]


def test_signal_handlers_stay():
    before, image = read_handlers(), build(form="emulator")
    assert api.gmemEmulate(
        api.gmemKernelLoad(image, len(image), b"k", -1), launch_of(0, 0), None, 0, None
    )
    assert build() and read_handlers() == before


def test_children_are_ignored():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    assert build().startswith(b"\x7fELF")
    with assert_raises_regex(gmem.CompileError, "in `nonsense;`"):
        build(KERNEL.replace("BODY", 'llvm.inline_asm has_side_effects "nonsense;", "" : () -> ()'))


def count_ptxas_runs(source):
    """Compiles with a ptxas that takes notes. Gives the cubin, or None, and the number of runs."""
    with tempfile.TemporaryDirectory() as name:
        folder, real = Path(name), api.gmemFindPtxas().decode()
        (folder / "bin").mkdir()
        (folder / "tmp").mkdir()
        (folder / "bin/ptxas").write_text(f'#!/bin/sh\necho >> {name}/runs\nexec "{real}" "$@"\n')
        (folder / "bin/ptxas").chmod(0o755)
        (folder / "runs").touch()
        with mock.patch.dict(os.environ, GMEM_CUDA_PATH=name, TMPDIR=f"{name}/tmp"):
            try:
                cubin = build(source)
            except gmem.CompileError:
                cubin = None
        assert not any((folder / "tmp").iterdir())
        with assert_raises(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)
        return cubin, len((folder / "runs").read_text())


def test_a_ptxas_that_is_started_early_leaves_nothing_behind():
    for count in (1, 3000):
        body = 'llvm.inline_asm has_side_effects "pmevent 1;", "" : () -> ()\n' * count
        source = KERNEL.replace("BODY", body)
        plain = subprocess.check_output(["gmem-opt", "--emit=cubin"], input=source.encode())
        assert count_ptxas_runs(source) == (plain, 1)
    unknown = "llvm.func @f()\ngpu.func @k() kernel { llvm.call @f() : () -> ()\ngpu.return }"
    assert count_ptxas_runs(f"gpu.module @m {{ {unknown} }}")[0] is None


def test_a_fork_during_a_compile_does_not_stall_it():
    source = KERNEL.replace("BODY", "gpu.barrier\n" * 2000)
    reader, writer = os.pipe()
    with ThreadPoolExecutor(1) as pool:
        compiling = pool.submit(build, source)
        for _ in range(20):
            if not os.fork():
                os.close(writer)
                os.read(reader, 1)
                os._exit(0)
            time.sleep(0.005)
        try:
            assert compiling.result(timeout=30).startswith(b"\x7fELF")
        finally:
            os.close(writer)


def test_the_disk_is_full():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    # With room for no PTX, and with room for the PTX but not the cubin.
    for most, message in ((1000, "ptxas failed"), (100, "cannot write .* File too large")):
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
        with assert_raises_regex(gmem.CompileError, message):
            build()


def test_nesting_is_limited_on_a_small_stack():
    def nest(depth):
        aliases = "".join(f"!t{i + 1} = tuple<!t{i}>\n" for i in range(depth))
        apply = "%r = affine.apply affine_map<()[n] -> ({})>()[%n]"
        bodies = ["scf.if %p {\n" * depth + 'gpu.printf "deep"' + "}" * depth]
        bodies += [apply.format("-" * depth + "n"), apply.format("n" + " floordiv 3" * depth)]
        bodies.append("gpu.barrier {a = " + "[" * depth + "]" * depth + "}")
        return [*(KERNEL.replace("BODY", body) for body in bodies), f"!t0 = i1\n{aliases}{EMPTY}"]

    def check():
        for source in nest(1000):
            assert build(source, "ptx")
        for source in nest(100_000):
            with assert_raises_regex(gmem.CompileError, r":\d+:\d+: error: .* more than 1024 deep"):
                build(source)
            tool = subprocess.run("gmem-opt", input=source, capture_output=True, text=True)
            assert tool.returncode == 1 and "more than 1024 deep" in tool.stderr

    threading.stack_size(256 * 1024)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(check).result()


def test_null_pointers():
    image = build(form="emulator")
    kernel, launch = api.gmemKernelLoad(image, len(image), b"k", -1), launch_of(0, 0)
    fails(api.gmemKernelLoad(None, 9, b"k", -1), "the image is null")
    fails(api.gmemKernelLoad(image, len(image), None, -1), "name is null")
    fails(api.gmemEmulate(None, launch, None, 0, None), "the kernel is null")
    fails(api.gmemEmulate(kernel, None, None, 0, None), "the launch is null")
    fails(api.gmemEmulate(kernel, launch, None, 1, None), "regions is null")
    fails(api.gmemEmulate(kernel, launch, struct.pack("2q", 0, 8), 1, None), "region is null")
    fails(api.gmemLaunch(None, launch), "the kernel is null")
    fails(api.gmemEmulationAdvance(None) + 1, "the emulation is null")
    assert not api.gmemResultSucceeded(None) and not api.gmemResultGetOutput(None, None)
    assert not api.gmemResultGetNumKernels(None) and not api.gmemKernelGetName(None, 0)
    assert b"null" in api.gmemResultGetDiagnostics(api.gmemCompile(None, 9, None, None))


def test_launches_that_do_not_suit_the_kernel():
    image = build(form="emulator")
    fails(api.gmemKernelLoad(image, len(image), b"other", -1), "no kernel named 'other'")
    kernel = api.gmemKernelLoad(image, len(image), b"k", -1)
    fails(
        api.gmemEmulate(kernel, launch_of(0), None, 0, None), "2 parameters, but the launch has 1"
    )
    image = build(EMPTY.replace("index", "vector<4xi32>"), "emulator")
    kernel = api.gmemKernelLoad(image, len(image), b"k", -1)
    fails(api.gmemEmulate(kernel, launch_of(0, 0), None, 0, None), "a parameter of 16 bytes")


def test_cut_images():
    for form, device, first, step in (("emulator", -1, 0, 1), ("cubin", 0, 4, 7)):
        image = build(form=form)
        for size in [*range(first, len(image), step), len(image) - 1]:
            cut = ctypes.create_string_buffer(image[:size], size or 1)
            fails(api.gmemKernelLoad(cut, size, b"k", device), "cut short")


def test_replaced_kernels_are_unloaded():
    unloaded, unload, value = [], api.gmemKernelUnload, 0
    api.gmemKernelUnload = lambda handle: (unloaded.append(handle), unload(handle))

    @gmem.jit
    def kernel(y):
        y[0] = value

    y = np.zeros(1, "i4")
    for value in range(4):
        kernel[1, 1](y)
        assert y[0] == len(unloaded) == value


@gmem.jit
def spin(y, n):
    for _ in range(n):
        y[0] = y[0] * 3 + 1


def test_ctrl_c_ends_a_long_loop_or_a_large_grid():
    y = np.zeros(1, "i4")
    spin[1, 1](y, 1)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for blocks, turns in ((1, 2**62), (2**31 - 1, 0)):
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        assert_raises(KeyboardInterrupt, spin[blocks, 1], y, turns)
    y[0] = 0
    spin[1, 1](y, 2)
    assert y[0] == 4


def test_one_kernel_waits_for_itself_in_another_thread():
    @gmem.jit
    def meet(flags, own):
        gmem.store(1, flags, own, order="release", scope="sys")
        while gmem.load(flags, 1 - own, order="acquire", scope="sys") == 0:
            pass

    flags = np.ones(2, "i4")
    meet[1, 1](flags, 0)
    flags[:] = 0
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(meet[1, 1], flags, 0)
        while not flags[0]:
            time.sleep(0.01)
        meet[1, 1](flags, 1)
        first.result()


def test_index32_refuses_a_large_array_at_the_launch():
    large = np.lib.stride_tricks.as_strided(np.zeros(1, "i4"), [2**31], [0])
    with assert_raises_regex(ValueError, "'y' of spin: spans 2147483648 elements"):
        gmem.jit(index32=True)(spin.__wrapped__)[1, 1](large, 0)


def run(test):
    test()
    # Not 0, which a library that exits might give.
    os._exit(77)


for name, test in list(globals().items()):
    if name.startswith("test_"):
        process = multiprocessing.get_context("fork").Process(target=run, args=[test], daemon=True)
        process.start()
        process.join(300)
        assert process.exitcode == 77, (name, process.exitcode)
