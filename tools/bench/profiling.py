"""Runs gmem's kernels of some cells under Nsight Compute, and names what limits each."""

import csv
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch

from . import ROOT, stock
from .catalog import list_cells
from .timing import Trial

#: How busy each unit is, in percent of its peak.
UNITS = {
    "DRAM": "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
    "L2": "lts__throughput.avg.pct_of_peak_sustained_elapsed",
    "L1": "l1tex__throughput.avg.pct_of_peak_sustained_elapsed",
    "issue": "sm__throughput.avg.pct_of_peak_sustained_elapsed",
}
FIGURES = {
    "read": "dram__bytes_read.sum",
    "written": "dram__bytes_write.sum",
    "nanoseconds": "gpu__time_duration.sum",
    "occupancy": "sm__warps_active.avg.pct_of_peak_sustained_active",
    "registers": "launch__registers_per_thread",
    "instructions": "smsp__inst_executed.sum",
}
_STALL = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"
_REASONS = "long_scoreboard short_scoreboard barrier lg_throttle mio_throttle math_pipe_throttle"
STALLS = {reason: _STALL.format(reason) for reason in _REASONS.split()}
#: A unit that is this busy is the limit. If none is, threads wait for each other or for memory.
BUSY = 70


def run_once(seed: int, pattern: str) -> None:
    """Launches gmem's fastest configuration of each cell, in a range that has its number."""
    for number, cell in enumerate(list_cells(seed, pattern)):
        trial = Trial(cell, with_peers=False)
        run = min(trial.runs["gmem"], key=trial.time)
        print(f"useful {number} {trial.contest.useful_bytes}", flush=True)
        torch.cuda.profiler.start()
        with torch.cuda.nvtx.range(f"cell{number}"):
            run()
        torch.cuda.synchronize()
        torch.cuda.profiler.stop()


def _describe(launch: dict[str, str], useful: float) -> dict[str, Any]:
    def read(metrics: dict[str, str]) -> dict[str, float]:
        return {name: float(launch[key].replace(",", "")) for name, key in metrics.items()}

    busy, figures, stalls = read(UNITS), read(FIGURES), read(STALLS)
    busiest = max(busy, key=busy.__getitem__)
    return {
        "limit": busiest if busy[busiest] >= BUSY else "latency",
        "busy": {unit: round(share) for unit, share in busy.items()},
        "traffic": round((figures["read"] + figures["written"]) / useful, 2),
        "instructions_per_byte": round(32 * figures["instructions"] / useful, 2),
        "occupancy": round(figures["occupancy"]),
        "registers": round(figures["registers"]),
        "stalls": {reason: round(cycles, 1) for reason, cycles in stalls.items()},
    }


def profile(seed: int, names: list[str]) -> dict[str, dict[str, Any]]:
    """The profile of the longest launch of each cell, by the cell's name."""
    pattern = f"^({'|'.join(map(re.escape, names))})$"
    metrics = ",".join((UNITS | FIGURES | STALLS).values())
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        command: list[str | os.PathLike[str]] = [stock.find_program("ncu", "/usr/local/cuda/bin")]
        command += ["--clock-control=none", "--profile-from-start=off", "--nvtx", "--csv"]
        command += ["--page=raw", "--print-units=base", f"--metrics={metrics}", f"--log-file={log}"]
        command += [sys.executable, ROOT / "tools/gmem-bench", "--once", f"--seed={seed}", pattern]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        lines = log.read_text().splitlines()
    if done.returncode:
        raise RuntimeError("\n".join(["Nsight Compute failed:", *lines[-5:]]))
    useful = dict(re.findall(r"^useful (\d+) (\S+)", done.stdout, re.MULTILINE))
    # The second line has the units.
    launches = [*csv.DictReader(line for line in lines if line.startswith('"'))][1:]
    launches.sort(key=lambda launch: float(launch[FIGURES["nanoseconds"]].replace(",", "")))
    cells, profiles = list_cells(seed, pattern), {}
    for launch in launches:
        [number, *_] = re.findall(r"\bcell(\d+)", " ".join(launch.values()))
        cell = cells[int(number)]
        profiles[f"{cell.workload} {cell.case}"] = _describe(launch, float(useful[number]))
    return profiles
