"""Runs kernels written as MLIR text on NumPy arrays, through gmem-runner.

A kernel's body may use its arrays by name, as 1-D memrefs, and these values:
%t, the thread's linear index in its block; %b, the block; %g, the thread's
index in the grid; %cN and %iN, the number N as an index and as an i32.
"""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np

DEVICE = os.environ.get("GMEM_TEST_DEVICE", "emulator")
FULL = bool(os.environ.get("GMEM_TEST_FULL"))

BYTES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "index": 8, "f16": 2, "bf16": 2}
BYTES |= {"f32": 4, "f64": 8, "f8E4M3FN": 1, "f8E5M2": 1}

HOST = """
llvm.func @read(i32, !llvm.ptr, i64) -> i64
llvm.func @write(i32, !llvm.ptr, i64) -> i64
func.func @transfer(%host: memref<?xi8>, %size: index, %out: i1) {
  %start = memref.extract_aligned_pointer_as_index %host : memref<?xi8> -> index
  %end = arith.addi %start, %size : index
  %file = arith.extui %out : i1 to i32
  %last = scf.while (%at = %start) : (index) -> index {
    %more = arith.cmpi ult, %at, %end : index
    scf.condition(%more) %at : index
  } do {
  ^bb0(%at: index):
    %rest = arith.subi %end, %at : index
    %n = arith.index_cast %rest : index to i64
    %address = arith.index_cast %at : index to i64
    %p = llvm.inttoptr %address : i64 to !llvm.ptr
    %done = scf.if %out -> i64 {
      %w = llvm.call @write(%file, %p, %n) : (i32, !llvm.ptr, i64) -> i64
      scf.yield %w : i64
    } else {
      %r = llvm.call @read(%file, %p, %n) : (i32, !llvm.ptr, i64) -> i64
      scf.yield %r : i64
    }
    %step = arith.index_cast %done : i64 to index
    %next = arith.addi %at, %step : index
    scf.yield %next : index
  }
  return
}
func.func @upload(%size: index) -> memref<?xi8> {
  %false = arith.constant false
  %host = memref.alloc(%size) : memref<?xi8>
  call @transfer(%host, %size, %false) : (memref<?xi8>, index, i1) -> ()
  %device = gpu.alloc(%size) : memref<?xi8>
  gpu.memcpy %device, %host : memref<?xi8>, memref<?xi8>
  memref.dealloc %host : memref<?xi8>
  return %device : memref<?xi8>
}
func.func @download(%device: memref<?xi8>, %size: index) {
  %true = arith.constant true
  %host = memref.alloc(%size) : memref<?xi8>
  gpu.memcpy %host, %device : memref<?xi8>, memref<?xi8>
  call @transfer(%host, %size, %true) : (memref<?xi8>, index, i1) -> ()
  memref.dealloc %host : memref<?xi8>
  gpu.dealloc %device : memref<?xi8>
  return
}
"""

IDS = """
%tx = gpu.thread_id x  %ty = gpu.thread_id y  %tz = gpu.thread_id z
%nx = gpu.block_dim x  %ny = gpu.block_dim y  %nz = gpu.block_dim z
%b = gpu.block_id x
"""
LINEAR_IDS = """
%t = affine.apply affine_map<()[x, y, z, m, n] -> (x + m * (y + n * z))>
    ()[%tx, %ty, %tz, %nx, %ny]
%g = affine.apply affine_map<()[t, b, l, m, n] -> (t + b * l * m * n)>
    ()[%t, %b, %nx, %ny, %nz]
"""


def random_bits(rng, element, *shape):
    """Random elements of an MLIR type, as unsigned integers of its size."""
    dtype = np.dtype(f"u{BYTES[element]}")
    return rng.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def vector(element, length):
    """A vector type, or the scalar if `length` is None."""
    return element if length is None else f"vector<{length}x{element}>"


def get(name, array, element, length=None):
    """Defines %name as the thread's own `length` elements of an array."""
    if length is None:
        return f"%{name} = memref.load %{array}[%g] : memref<?x{element}>\n"
    return (
        f"%{name}_at = arith.muli %g, %c{length} : index\n"
        f"%{name} = vector.load %{array}[%{name}_at]"
        f" : memref<?x{element}>, {vector(element, length)}\n"
    )


def get_flag(name, array, length=None):
    """The same for i1, which the array holds as i8."""
    return get(f"{name}_byte", array, "i8", length) + (
        f"%{name} = arith.trunci %{name}_byte : {vector('i8', length)} to {vector('i1', length)}\n"
    )


def put(name, array, element, length=None):
    """Stores %name as the thread's own elements of an array."""
    if length is None:
        return f"memref.store %{name}, %{array}[%g] : memref<?x{element}>\n"
    return (
        f"%{array}_to = arith.muli %g, %c{length} : index\n"
        f"vector.store %{name}, %{array}[%{array}_to]"
        f" : memref<?x{element}>, {vector(element, length)}\n"
    )


def define_constants(text):
    found = sorted(set(re.findall(r"%([ci])(-?\d+)\b", text)))
    types = {"c": "index", "i": "i32"}
    lines = [f"%{k}{n} = arith.constant {n} : {types[k]}\n" for k, n in found]
    return "".join(lines) + text


class Program:
    """Several launches, compiled and run together."""

    def __init__(self, chip=None, flags=()):
        # The tests' own reads and writes stay upstream's, unless raising is asked for.
        self.flags = [*(flags or ["--raise=false"]), *([f"--chip={chip}"] if chip else [])]
        self.kernels, self.hosts, self.arrays, self.checks = [], [], [], []

    def launch(self, body, blocks, threads, known_size=False, **arrays):
        """Adds a kernel. Each array is (MLIR element type, NumPy array).

        A third entry, if true, gives its memref the array's own static shape.
        Returns copies of the arrays by name, which `run` fills with the results.
        """
        name = f"k{len(self.kernels)}"
        shape = [*np.atleast_1d(threads), 1, 1][:3]
        copies = {key: np.array(array[1], order="C") for key, array in arrays.items()}
        types = {
            key: f"memref<{'x'.join(map(str, [*(data.shape if any(shaped) else '?'), element]))}>"
            for key, (element, data, *shaped) in arrays.items()
        }
        typed = ", ".join(f"%{key}: {spelled}" for key, spelled in types.items())
        size = f"attributes {{known_block_size = array<i32: {', '.join(map(str, shape))}>}}"
        ids = IDS + LINEAR_IDS * bool(re.search(r"%[tg]\b", body))
        self.kernels.append(
            f"gpu.func @{name}({typed}) kernel {size if known_size else ''} {{\n"
            f"{ids}{define_constants(body)}\ngpu.return\n}}\n"
        )
        before, after = "", ""
        for key, (element, *_) in arrays.items():
            data = copies[key]
            assert data.itemsize == BYTES[element], key
            size = f"%c{data.size}" * ("?" in types[key])
            before += (
                f"%{key}_raw = call @upload(%c{data.nbytes}) : (index) -> memref<?xi8>\n"
                f"%{key} = memref.view %{key}_raw[%c0][{size}] : memref<?xi8> to {types[key]}\n"
            )
            after += f"call @download(%{key}_raw, %c{data.nbytes}) : (memref<?xi8>, index) -> ()\n"
        launch = (
            f"gpu.launch_func @kernels::@{name} blocks in (%c{blocks}, %c1, %c1)"
            f" threads in ({', '.join(f'%c{n}' for n in shape)}) args({typed})\n"
        )
        host = define_constants(before + launch + after)
        self.hosts.append(f"func.func @run_{name}() {{\n{host}return\n}}\n")
        self.arrays += copies.values()
        return copies

    def expect(self, what, actual, expected, where=True):
        """After `run`, `actual` must equal `expected` at the places `where`."""
        self.checks.append((what, actual, expected, where))

    def text(self):
        calls = "".join(f"call @run_k{i}() : () -> ()\n" for i in range(len(self.hosts)))
        return (
            "module attributes {gpu.container_module} {\n"
            f"gpu.module @kernels {{\n{''.join(self.kernels)}}}\n"
            f"{HOST}{''.join(self.hosts)}func.func @main() {{\n{calls}return\n}}\n}}\n"
        )

    def run(self):
        """Runs the launches, and returns the number of expectations met."""
        source = os.memfd_create("program")
        with open(source, "w") as file:
            file.write(self.text())
            file.flush()
            wrapper = os.environ.get("GMEM_TEST_WRAPPER", "").split()
            path = f"/proc/{os.getpid()}/fd/{source}"
            result = subprocess.run(
                [*wrapper, "gmem-runner", f"--device={DEVICE}", *self.flags, path],
                input=b"".join(array.tobytes() for array in self.arrays),
                capture_output=True,
                check=False,
            )
        assert result.returncode == 0, self.explain(result)
        rest = memoryview(result.stdout)
        for array in self.arrays:
            array.flat = np.frombuffer(rest[: array.nbytes], array.dtype)
            rest = rest[array.nbytes :]
        for what, actual, expected, where in self.checks:
            wanted = np.reshape(expected, actual.shape)
            same = (actual == wanted) | ((actual != actual) & (wanted != wanted))
            wrong = np.argwhere(~same & where)
            assert not len(wrong), (
                f"{what}: {len(wrong)} wrong, first at {wrong[0]}:"
                f" {actual[tuple(wrong[0])]} is not {wanted[tuple(wrong[0])]}"
            )
        return len(self.checks)

    def explain(self, result):
        message = result.stderr.decode(errors="replace")[:4000]
        place = re.search(r"/fd/\d+:(\d+):\d+: error", message)
        line = self.text().splitlines()[int(place[1]) - 1] if place else ""
        return f"exit status {result.returncode}: {message}\n{line}"


def run_all(programs):
    """Runs programs side by side, and fails if they check nothing."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        count = sum(pool.map(Program.run, programs))
    assert count > 0
    print(f"{count} results are right on {DEVICE}")


def sample(cases, count, seed=0):
    """All cases in a full run, and otherwise a seeded choice of them."""
    cases = list(cases)
    if FULL or count >= len(cases):
        return cases
    picks = np.random.default_rng(seed).choice(len(cases), count, replace=False)
    return [cases[i] for i in sorted(picks)]


def run_cases(add, cases, chip=None, flags=(), batch=40):
    """Calls add(program, rng, *case) for each case, and runs the programs."""
    cases = list(cases)

    def build(start):
        program = Program(chip, flags)
        rng = np.random.default_rng(start)
        for case in cases[start : start + batch]:
            add(program, rng, *case)
        return program

    run_all(map(build, range(0, len(cases), batch)))


def other_chips(*names):
    """Chips whose code only the emulator can run."""
    return names if DEVICE == "emulator" else ()


class Only:
    """An array that speaks one protocol."""

    def __init__(self, array, *names):
        self.kept = array
        for name in names:
            setattr(self, name, getattr(array, name))
