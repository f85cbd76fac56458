"""The command line of gmem-bench."""

import argparse
import json
import re
import sys
import time
from pathlib import Path
from typing import Any

import gmem

from . import host, peers, report

#: The seed of the published figures.
SEED = 7


def run_on_gpu(pattern: str, seed: int) -> dict[str, Any]:
    try:
        import torch
        import triton
    except ImportError as error:
        sys.exit(f"error: {error}; install torch and triton, or use --host")
    if not torch.cuda.is_available():
        sys.exit("error: no usable GPU; --host runs the benchmarks that need none")
    from . import (
        block_layers,
        copying,
        emitted,
        kernels,
        layers,
        overhead,
        row_layers,
        tiles,
        timing,
        upstream,
    )

    cells = [*copying.cells(), *tiles.cells(seed), *kernels.cells(), *layers.cells(seed)]
    cells += [*block_layers.cells(seed), *upstream.cells(seed), *emitted.cells(seed)]
    cells += row_layers.cells(seed)
    cells = [c for c in cells if re.search(pattern, f"{c.workload} {c.case}")]
    wants_overhead = re.search(pattern, "overhead")
    if not cells and not wants_overhead:
        sys.exit(f"error: no cell matches '{pattern}'")
    torch.manual_seed(seed)
    roof = timing.measure_copy()
    results: dict[str, Any] = {
        "device": torch.cuda.get_device_name(),
        "seed": seed,
        "copy_gb_per_s": round(roof / 1e9),
        "versions": {
            "torch": torch.__version__,
            "triton": triton.__version__,
            "cub": peers.get_cub_version(),
        },
        "rows": [],
    }
    for number, cell in enumerate(cells, 1):
        try:
            results["rows"].append(timing.measure(cell, roof))
            line = report.format_row(results["rows"][-1])
        except (timing.WrongResultError, gmem.Error) as error:
            line = f"error: {cell.workload} {cell.case}: {error}"
            results.setdefault("errors", []).append(line)
        print(f"[{number}/{len(cells)}] {line}", file=sys.stderr, flush=True)
    if wants_overhead:
        results["overhead"] = overhead.measure()
    return results


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Runs gmem beside its peers, and checks each result first."
    )
    parser.add_argument(
        "filter", nargs="?", default="", help="a regular expression for 'workload case'"
    )
    parser.add_argument("--seed", type=int, default=SEED, help="draws the cases and the data")
    parser.add_argument("--json", type=Path, help="write the figures here")
    parser.add_argument(
        "--chart", type=Path, help="draw the chart here; by default beside the JSON"
    )
    parser.add_argument("--read", type=Path, help="show an earlier run's JSON instead of measuring")
    parser.add_argument(
        "--host", action="store_true", help="measure the emulator and the compiler instead"
    )
    parser.add_argument(
        "--prepare", action="store_true", help="only compile the peers that need nvcc or mlir-opt"
    )
    options = parser.parse_args()
    try:
        re.compile(options.filter)
    except re.error as error:
        parser.error(f"bad filter: {error}")
    if options.prepare:
        peers.prepare(options.seed)
        return 0

    start = time.monotonic()
    if options.host:
        results = host.measure(options.filter)
    else:
        results = (
            json.loads(options.read.read_text())
            if options.read
            else run_on_gpu(options.filter, options.seed)
        )
        print(report.format_table(results))
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n")
    chart = options.chart or (options.json and options.json.with_suffix(".svg"))
    if chart and results.get("rows"):
        report.draw_chart(results, chart)
    print(f"took {time.monotonic() - start:.0f} s", file=sys.stderr)
    for line in results.get("errors", []):
        print(line, file=sys.stderr)
    return "errors" in results
