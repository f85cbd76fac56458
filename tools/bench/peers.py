"""Compiles the peers that need nvcc or mlir-opt, ahead of time so they can travel."""

import functools
import os
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import ROOT, emitted_cases, linalg, stock, tile_cases, upstream_cases, upstream_kernels

OUTPUT = ROOT / "build/bench"
#: The workloads that have such peers.
PREPARED = ("tile", "block_tile", "upstream", "emitted", "scatter_add", "scan", "histogram")
CHIP = os.environ.get("GMEM_BENCH_CHIP", "sm_90")


@dataclass(frozen=True)
class Compiled:
    """A kernel after stock MLIR's pipeline."""

    cubin: bytes
    #: The kernel itself, if stock MLIR's passes made that too.
    kernel: linalg.Kernel | None = None


def _find_cub() -> Path:
    """The toolkit's own CUB may be older and slower than the one that pip has."""
    found = [*ROOT.glob("build/venv/lib/*/site-packages/nvidia/cu13/include/cccl")]
    return (
        found[0] if found else sys.exit("error: run `build/venv/bin/pip install nvidia-cuda-cccl`")
    )


def _compile_cuda(name: str, target: Path, *flags: str) -> None:
    nvcc = stock.find_program("nvcc", "/usr/local/cuda/bin")
    source = Path(__file__).with_name(name)
    command = [nvcc, "-O3", "-std=c++17", f"-arch={CHIP}", *flags]
    command += ["-cubin"] if target.suffix == ".cubin" else ["-shared", "-Xcompiler=-fPIC"]
    subprocess.run([*command, source, "-o", target], check=True)


def _note_cub_version() -> None:
    text = (_find_cub() / "cub/version.cuh").read_text()
    number = int(re.findall(r"define CUB_VERSION (\d+)", text)[0])
    (OUTPUT / "cub.version").write_text(f"{number // 100000}.{number // 100 % 1000}.{number % 100}")


def _compile_stock(case: emitted_cases.Case | upstream_cases.Case) -> tuple[str, Compiled]:
    if isinstance(case, upstream_cases.Case):
        source = upstream_kernels.spell_module(case.shape)
        return f"upstream {case.name}", Compiled(stock.compile_kernels(source, CHIP))
    kernel = linalg.emit(case.op, case.how)
    cubin = stock.compile_kernels(kernel.source, CHIP)
    return f"emitted {case.get_name()}", Compiled(cubin, kernel)


def _build_stock(target: Path, seed: int) -> None:
    cases: list[emitted_cases.Case | upstream_cases.Case] = [*upstream_cases.list_fixed_cases()]
    cases += [*upstream_cases.draw_cases(seed), *emitted_cases.draw_cases(seed)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        target.write_bytes(pickle.dumps(dict(pool.map(_compile_stock, cases))))


def _get_stock_path(seed: int) -> Path:
    return OUTPUT / f"stock.{CHIP}.seed{seed}"


def prepare(seed: int) -> None:
    """Compiles what is not there yet."""
    get_stock(seed)
    get_probe_cubin()
    for is_warp in (True, False):
        get_cub_tiles(seed, is_warp)
    get_cub_library()


@functools.cache
def get_stock(seed: int) -> dict[str, Compiled]:
    """The cells of `seed` by name. Only where they were prepared is mlir-opt needed."""
    target = _get_stock_path(seed)
    if not target.exists():
        OUTPUT.mkdir(parents=True, exist_ok=True)
        print(f"compiling the peers of seed {seed}; `tools/dev bundle --seed {seed}` packs them")
        _build_stock(target, seed)
    compiled: dict[str, Compiled] = pickle.loads(target.read_bytes())
    return compiled


def get_cub_tiles(seed: int, is_warp: bool) -> bytes:
    """CUB's kernels for the tiles of `seed`."""
    name = "cub_tiles" if is_warp else "cub_blocks"
    target = OUTPUT / f"{name}.{CHIP}.seed{seed}.cubin"
    if not target.exists():
        OUTPUT.mkdir(parents=True, exist_ok=True)
        cases = (tile_cases.list_warp_cases if is_warp else tile_cases.list_block_cases)(seed)
        shapes = target.with_suffix(".h")
        shapes.write_text(f"#define SHAPES {' '.join(sorted({c.spell() for c in cases}))}\n")
        _compile_cuda(f"{name}.cu", target, f"-I{_find_cub()}", f"--pre-include={shapes}")
        _note_cub_version()
    return target.read_bytes()


def get_cub_library() -> Path:
    """CUB's algorithms for a whole array, as a shared library."""
    target = OUTPUT / f"cub_device.{CHIP}.so"
    if not target.exists():
        OUTPUT.mkdir(parents=True, exist_ok=True)
        _compile_cuda("cub_device.cu", target, f"-I{_find_cub()}")
    return target


def get_probe_cubin() -> bytes | None:
    """The scatter-add that is written by hand, if the chip has its instruction."""
    if int(re.findall(r"\d+", CHIP)[0]) < 90:
        return None
    target = OUTPUT / f"probe.{CHIP}.cubin"
    if not target.exists():
        OUTPUT.mkdir(parents=True, exist_ok=True)
        _compile_cuda("scatter_probe.cu", target)
    return target.read_bytes()


def get_cub_version() -> str | None:
    path = OUTPUT / "cub.version"
    return path.read_text() if path.exists() else None
