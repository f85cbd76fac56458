"""The workloads of gmem-bench."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
