"""Configures lit. Parameters: build=DIR, llvm=DIR of FileCheck, full=1, sanitizer=TOOL."""

import importlib.util
import os
import shutil
import sys

import lit.formats

here = os.path.dirname(os.path.abspath(__file__))
source = os.path.dirname(here)
build = os.path.abspath(lit_config.params.get("build", os.path.join(source, "build")))
tools = lit_config.params.get("llvm", "/usr/lib/llvm-22/bin")
python = lit_config.params.get("python", sys.executable)

# The suite in GPU sets these before it loads this file.
device = getattr(config, "device", "emulator")
if config.test_source_root is None:
    config.name = "gmem"
    config.test_source_root = here
config.test_exec_root = os.path.join(build, "test", config.name)
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".py", ".test"]
config.excludes = ["lit.cfg.py", "Inputs", "Support"]

# Tools are found through variables of every kind, so tests keep them all.
config.environment = dict(os.environ)
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(build, "bin"), tools, os.environ["PATH"]]
)
config.environment["PYTHONPATH"] = os.pathsep.join(
    [os.path.join(here, "Support"), os.path.join(build, "python")]
)
config.environment["GMEM_TEST_DEVICE"] = device
config.environment["GMEM_TEST_FULL"] = lit_config.params.get("full", "")

# What a program that launches kernels runs under. Its standard output holds results.
wrapper = ""
if sanitizer := lit_config.params.get("sanitizer") if device == "cuda" else None:
    wrapper = f"compute-sanitizer --tool {sanitizer} --error-exitcode 1 --log-file /dev/stderr"
    config.available_features.add("compute-sanitizer")
    # PyTorch's pool would hide where a buffer ends.
    config.environment["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
config.environment["GMEM_TEST_WRAPPER"] = wrapper

config.substitutions += [
    ("%wrapper", wrapper),
    ("%gmem-run", f"{wrapper} gmem-runner --device={device}"),
    ("%emulate", "gmem-runner --device=emulator"),
    ("%python", f'"{python}"'),
    ("%mlir", f'"{lit_config.params.get("mlir", os.path.dirname(tools))}"'),
    ("%source", f'"{source}"'),
    ("%build", f'"{build}"'),
]
config.available_features.add(device)
if os.path.exists(os.path.join(build, "bin", "gmem-unit-tests")):
    config.available_features.add("unit-tests")
if importlib.util.find_spec("torch"):
    config.available_features.add("torch")
if shutil.which("nvcc"):
    config.available_features.add("nvcc")
# A bundle has the tools, but neither MLIR nor a C++ build.
# A sanitized build has no Python package, and other programs cannot load its libraries.
has_package = os.path.exists(os.path.join(build, "python", "gmem"))
if has_package:
    config.available_features.add("package")
if has_package and os.path.exists(os.path.join(build, "CMakeCache.txt")):
    config.available_features.add("build-tree")
if not has_package:
    config.available_features.add("sanitized")
# MLIR's libraries are not instrumented, and must be free to use what LLVM's inline
# allocators poison.
config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0:detect_stack_use_after_return=0"
