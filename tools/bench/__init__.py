"""The workloads of gmem-bench."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

#: The size of each input.
BYTES = 512 << 20
