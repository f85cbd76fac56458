"""Finds or installs what the build needs, and builds."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from . import BUILD, ROOT, VENV, run, say

CONDA = BUILD / "conda"
DEBIAN_MLIR = [
    "libmlir-22-dev",
    "mlir-22-tools",
    "llvm-22-dev",
    "llvm-22-tools",
    "clang-22",
    "lld-22",
    "ccache",
]
#: Each package, by a header that shows it is there.
DEBIAN_LIBRARIES = {
    "libboost-context-dev": "lib/*/cmake/boost_context*",
    "libgtest-dev": "include/gtest/gtest.h",
    "libzstd-dev": "include/zstd.h",
    "zlib1g-dev": "include/zlib.h",
}
CONDA_PACKAGES = [
    "mlir=22.1",
    "llvmdev=22.1",
    "libboost-devel",
    "gtest",
    "zstd-static",
    "zlib",
    "cxx-compiler",
]
PYTHON_PACKAGES = ["numpy", "ml_dtypes", "hypothesis", "lit", "ninja", "cmake>=3.20"]
TOOLKIT_PACKAGES = ["nvidia-cuda-nvcc==13.0.*", "nvidia-nvvm==13.0.*"]


def install_with_apt(packages: list[str]) -> bool:
    """Installs system packages, and says whether the system has them."""
    if not shutil.which("apt-get") or (os.geteuid() and not shutil.which("sudo")):
        return False
    say(f"installing {' '.join(packages)} with apt")
    apt = [
        *(["sudo"] if os.geteuid() else []),
        "env",
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        "-qq",
    ]
    subprocess.run([*apt, "update"], check=False)
    command = [*apt, "install", "-y", "--no-install-recommends", *packages]
    return subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode == 0


def install_with_pip(packages: list[str]) -> None:
    """Installs into build/venv, once."""
    if not (VENV / "bin/pip").exists():
        command = [sys.executable, "-m", "venv", str(VENV)]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            install_with_apt(["python3-venv"])
            run(*command)
    record = VENV / "installed.txt"
    done = record.read_text().split() if record.exists() else []
    if missing := [package for package in packages if package not in done]:
        say(f"installing {' '.join(missing)} into build/venv")
        run(VENV / "bin/pip", "install", *missing, quiet=True)
        record.write_text("\n".join(done + missing))


def find_mlir() -> Path | None:
    """The prefix of an MLIR 22."""
    prefixes = [Path(os.environ["MLIR_DIR"]).parents[2]] if "MLIR_DIR" in os.environ else []
    prefixes += [CONDA, Path("/usr/lib/llvm-22")]
    if tool := shutil.which("mlir-tblgen"):
        prefixes.append(Path(tool).resolve().parents[1])
    for prefix in prefixes:
        config = prefix / "lib/cmake/mlir/MLIRConfig.cmake"
        if (
            config.exists()
            and (prefix / "bin/mlir-tblgen").exists()
            and re.search(r"LLVM_VERSION 22\.", config.read_text())
        ):
            return prefix
    return None


def create_conda_environment(folder: Path, packages: list[str]) -> None:
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if not conda:
        sys.exit(
            f"error: this system lacks {packages[0]}. Install it or micromamba, and run this again."
        )
    say(f"installing {' '.join(packages)} from conda-forge into {folder.relative_to(ROOT)}")
    options = ["-y", "-p", str(folder), "--override-channels", "-c", "conda-forge"]
    run(conda, "create", *options, *packages, quiet=True)


def set_up_mlir() -> Path:
    if not find_mlir() and not install_with_apt([*DEBIAN_MLIR, *DEBIAN_LIBRARIES]):
        create_conda_environment(CONDA, CONDA_PACKAGES)
    prefix = find_mlir() or sys.exit(
        "error: MLIR 22 was installed, but cannot be found; set MLIR_DIR"
    )
    missing = [p for p, mark in DEBIAN_LIBRARIES.items() if not any(Path("/usr").glob(mark))]
    if prefix == Path("/usr/lib/llvm-22") and not (prefix / "bin/FileCheck").exists():
        missing.append("llvm-22-tools")
    if missing and prefix != CONDA:
        install_with_apt(missing)
    return prefix


def get_site_packages() -> Path:
    return next(VENV.glob("lib/python*/site-packages"))


def set_up_toolkit() -> None:
    """ptxas and libdevice: a CUDA 13 toolkit's, or else NVIDIA's Python packages."""
    ptxas = shutil.which("ptxas") or shutil.which("/usr/local/cuda/bin/ptxas")
    version = subprocess.getoutput(f"'{ptxas}' --version") if ptxas else ""
    if "GMEM_CUDA_PATH" in os.environ or re.search(r"release 1[3-9]\.", version):
        return
    install_with_pip(TOOLKIT_PACKAGES)
    if not (BUILD / "cuda").exists():
        (BUILD / "cuda").symlink_to(get_site_packages() / "nvidia/cu13")


def get_mlir_flags(prefix: Path) -> list[str]:
    """What CMake needs to build against the MLIR in `prefix`."""
    flags = [f"-DMLIR_DIR={prefix}/lib/cmake/mlir"]
    if prefix == CONDA:
        flags += [f"-DCMAKE_PREFIX_PATH={CONDA}", "-DBoost_USE_STATIC_LIBS=OFF"]
        flags += [f"-DCMAKE_C_COMPILER={CONDA}/bin/cc", f"-DCMAKE_CXX_COMPILER={CONDA}/bin/c++"]
    return flags


def configure(prefix: Path, directory: Path, *options: str) -> None:
    flags = [*get_mlir_flags(prefix), f"-DPython3_EXECUTABLE={VENV}/bin/python", *options]
    if prefix != CONDA and (prefix / "bin/clang++").exists() and "CXX" not in os.environ:
        flags += [
            f"-DCMAKE_C_COMPILER={prefix}/bin/clang",
            f"-DCMAKE_CXX_COMPILER={prefix}/bin/clang++",
        ]
        if (prefix / "bin/ld.lld").exists():
            flags += [
                f"-DCMAKE_{kind}_LINKER_FLAGS=-fuse-ld=lld" for kind in ("EXE", "SHARED", "MODULE")
            ]
    if shutil.which("ccache"):
        flags.append("-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
    # A tree that is already configured keeps its compiler and its generator.
    fresh = not (directory / "CMakeCache.txt").exists()
    run(
        "cmake",
        "-S",
        ROOT,
        "-B",
        directory,
        *(["-G", "Ninja", *flags] if fresh else options),
        quiet=True,
    )


def build(directory: Path = BUILD, *options: str) -> Path:
    """Installs what is missing and builds every part. Returns MLIR's prefix."""
    prefix = set_up_mlir()
    install_with_pip(PYTHON_PACKAGES)
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        install_with_apt([f"python{sysconfig.get_python_version()}-dev"])
    set_up_toolkit()
    os.environ["PATH"] = os.pathsep.join([str(VENV / "bin"), os.environ["PATH"]])
    (get_site_packages() / "gmem.pth").write_text(f"{BUILD / 'python'}\n")
    say(f"building in {directory.relative_to(ROOT)}/ with the MLIR in {prefix}")
    configure(prefix, directory, *options)
    run("cmake", "--build", directory, "--parallel", str(len(os.sched_getaffinity(0))))
    return prefix


def find_filecheck(prefix: Path) -> Path:
    found = [
        path for path in (prefix / "bin", prefix / "libexec/llvm") if (path / "FileCheck").exists()
    ]
    return found[0] if found else sys.exit(f"error: there is no FileCheck in {prefix}")
