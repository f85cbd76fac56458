"""Compiles the peers that need nvcc or mlir-opt, ahead of time so they can travel."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from . import ROOT, upstream_kernels

OUTPUT = ROOT / "build/bench"
CHIP = os.environ.get("GMEM_BENCH_CHIP", "sm_90")


def _find(program: str, *places: str) -> str:
    found = shutil.which(program, path=os.pathsep.join([*places, os.environ["PATH"]]))
    return found or sys.exit(f"error: a peer needs {program}, which is not on the path")


def _find_cub() -> Path:
    """The toolkit's own CUB may be older and slower than the one that pip has."""
    found = [*ROOT.glob("build/venv/lib/*/site-packages/nvidia/cu13/include/cccl")]
    return (
        found[0] if found else sys.exit("error: run `build/venv/bin/pip install nvidia-cuda-cccl`")
    )


def _build_cub(target: Path) -> None:
    headers = _find_cub()
    source = Path(__file__).with_name("cub_tiles.cu")
    nvcc = _find("nvcc", "/usr/local/cuda/bin")
    subprocess.run(
        [
            nvcc,
            "-O3",
            "-std=c++17",
            f"-arch={CHIP}",
            "-cubin",
            f"-I{headers}",
            source,
            "-o",
            target,
        ],
        check=True,
    )
    number = int(
        re.findall(r"define CUB_VERSION (\d+)", (headers / "cub/version.cuh").read_text())[0]
    )
    (OUTPUT / "cub.version").write_text(f"{number // 100000}.{number // 100 % 1000}.{number % 100}")


def _build_stock(target: Path) -> None:
    toolkit = Path(_find("ptxas", "/usr/local/cuda/bin", str(ROOT / "build/cuda/bin"))).parents[1]
    pipeline = f"cubin-chip={CHIP} cubin-features=+ptx88 cubin-format=bin opt-level=3"
    # By itself the pipeline leaves the masks of transfers unconverted.
    first = ["vector-to-scf", "scf-to-cf", "gpu-to-nvvm", "vector-to-llvm"]
    text = subprocess.run(
        [
            _find("mlir-opt", "/usr/lib/llvm-22/bin", str(ROOT / "build/conda/bin")),
            *(f"--convert-{step}" for step in first),
            f"--gpu-lower-to-nvvm-pipeline={pipeline}",
        ],
        input=upstream_kernels.make_module().encode(),
        env={**os.environ, "CUDA_ROOT": str(toolkit)},
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    escaped = re.findall(rb'bin = "(.*)">', text)[0]
    target.write_bytes(
        re.sub(
            rb"\\(\\|..)",
            lambda m: m[1] if m[1] == b"\\" else bytes.fromhex(m[1].decode()),
            escaped,
        )
    )


_BUILDERS = {"cub": _build_cub, "stock": _build_stock}


def prepare() -> None:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    for name, build in _BUILDERS.items():
        build(OUTPUT / f"{name}.{CHIP}.cubin")


def get_cubin(name: str) -> bytes:
    target = OUTPUT / f"{name}.{CHIP}.cubin"
    if not target.exists():
        OUTPUT.mkdir(parents=True, exist_ok=True)
        _BUILDERS[name](target)
    return target.read_bytes()


def get_cub_version() -> str | None:
    path = OUTPUT / "cub.version"
    return path.read_text() if path.exists() else None
