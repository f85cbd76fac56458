"""Runs the files of Integration again, on a GPU."""

import os
import subprocess

here = os.path.dirname(os.path.abspath(__file__))
config.name = "gmem-gpu"
config.device = "cuda"
config.test_source_root = os.path.join(here, "..", "Integration")
lit_config.load_config(config, os.path.join(here, "..", "lit.cfg.py"))

probe = os.path.join(here, "..", "Support", "empty.mlir")
command = ["gmem-runner", "--device=cuda", probe]
result = subprocess.run(command, env=config.environment, capture_output=True, check=False)
config.unsupported = result.returncode != 0
