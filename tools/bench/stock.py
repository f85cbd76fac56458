"""Runs stock MLIR: `mlir-opt`, with no part of gmem."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from . import ROOT

#: The passes that run a transform script, and then remove it.
TRANSFORM = ["--transform-interpreter", "--test-transform-dialect-erase-schedule"]

#: What the NVVM pipeline cannot lower by itself, in rounds of upstream's patterns.
_PATTERNS = [
    ["lower_masked_transfers", "transfer_permutation_patterns"],
    ['lower_multi_reduction lowering_strategy = "innerparallel"'],
    ["cast_away_vector_leading_one_dim"],
    ["lower_transpose", "lower_broadcast"],
    ["transfer_to_scf full_unroll = true", "lower_masks", "lower_shape_cast"],
]


def find_program(program: str, *places: str) -> str:
    found = shutil.which(program, path=os.pathsep.join([*places, os.environ["PATH"]]))
    return found or sys.exit(f"error: a peer needs {program}, which is not on the path")


def spell_transform(body: str) -> str:
    """A script of the transform dialect, in which `%root` is the module."""
    return f"""module attributes {{transform.with_named_sequence}} {{
      transform.named_sequence @__transform_main(%root: !transform.any_op) {{
        {body}
        transform.yield
      }}
    }}"""


def run_passes(source: str, passes: list[str]) -> str:
    ptxas = find_program("ptxas", "/usr/local/cuda/bin", str(ROOT / "build/cuda/bin"))
    return subprocess.run(
        [find_program("mlir-opt", "/usr/lib/llvm-22/bin", str(ROOT / "build/conda/bin")), *passes],
        input=source,
        env={**os.environ, "CUDA_ROOT": str(Path(ptxas).parents[1])},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


def compile_kernels(source: str, chip: str) -> bytes:
    """The cubin of a `gpu.module`."""
    script = """%m = transform.structured.match ops{["gpu.func"]} in %root
        : (!transform.any_op) -> !transform.any_op\n"""
    for names in _PATTERNS:
        patterns = "\n".join(f"transform.apply_patterns.vector.{name}" for name in names)
        script += f"transform.apply_patterns to %m {{ {patterns} }} : !transform.any_op\n"
    passes = [*TRANSFORM, "--canonicalize", "--cse", "--convert-vector-to-scf=full-unroll"]
    passes += ["--expand-strided-metadata", "--lower-affine"]
    passes += [f"--convert-{step}" for step in ("scf-to-cf", "gpu-to-nvvm", "vector-to-llvm")]
    options = f"cubin-chip={chip} cubin-features=+ptx88 cubin-format=bin opt-level=3"
    passes += ["--convert-ub-to-llvm", f"--gpu-lower-to-nvvm-pipeline={options}"]
    [escaped] = re.findall(r'bin = "(.*)">', run_passes(source + spell_transform(script), passes))
    return re.sub(
        rb"\\(\\|..)",
        lambda m: m[1] if m[1] == b"\\" else bytes.fromhex(m[1].decode()),
        escaped.encode(),
    )
