"""The command line of gmem-bench."""

import argparse
import json
import re
import sys
import time
from pathlib import Path
from typing import Any

from . import chart, fitting, host, peers, report

#: The seed of the published figures.
SEED = 31


def require_gpu() -> dict[str, str | None]:
    """The versions of the peers."""
    try:
        import torch
        import triton
    except ImportError as error:
        sys.exit(
            f"error: {error}. These benchmarks need a GPU, and torch, triton and matplotlib in"
            f" {sys.executable}; --host runs those that need none"
        )
    if not torch.cuda.is_available():
        sys.exit("error: no usable GPU; --host runs the benchmarks that need none")
    return {
        "torch": torch.__version__,
        "triton": triton.__version__,
        "cub": peers.get_cub_version(),
    }


def run_on_gpu(options: argparse.Namespace) -> dict[str, Any]:
    versions = require_gpu()
    import torch

    from . import catalog, overhead, timing, workers

    cells = catalog.list_cells(options.seed, options.filter)
    wants_overhead = re.search(options.filter, "overhead")
    if not cells and not wants_overhead:
        sys.exit(f"error: no cell matches '{options.filter}'")
    if any(cell.workload in peers.PREPARED for cell in cells):
        peers.prepare(options.seed)
    roof = timing.measure_copy()
    results: dict[str, Any] = {
        "device": torch.cuda.get_device_name(),
        "seed": options.seed,
        "copy_gb_per_s": round(roof / 1e9),
        "versions": versions,
        "rows": [],
    }
    job = workers.Job(options.seed, options.filter, not options.alone, options.forced, options.fit)
    for number, row in enumerate(workers.measure_cells(job, roof), 1):
        results.setdefault("errors" if isinstance(row, str) else "rows", []).append(row)
        line = row if isinstance(row, str) else report.format_row(row)
        print(f"[{number}/{len(cells)}] {line}", file=sys.stderr, flush=True)
        save(results, options.json)
    if wants_overhead:
        results["overhead"] = overhead.measure()
    return results


def add_profiles(results: dict[str, Any], pattern: str, count: int) -> None:
    require_gpu()
    from . import profiling

    rows = {f"{row['workload']} {row['case']}": row for row in results["rows"]}
    names = [n for n, row in rows.items() if re.search(pattern, n) and "microseconds" not in row]
    names.sort(key=lambda name: rows[name]["gmem"])
    for name, profile in profiling.profile(results["seed"], names[:count]).items():
        rows[name]["profile"] = profile


def save(results: dict[str, Any], path: Path | None) -> None:
    if path:
        draft = path.with_name(f"{path.name}.draft")
        draft.write_text(json.dumps(results, indent=1) + "\n")
        draft.replace(path)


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
    parser.add_argument(
        "--read", type=argparse.FileType(), help="show an earlier run's JSON instead of measuring"
    )
    parser.add_argument(
        "--host", action="store_true", help="measure the emulator and the compiler instead"
    )
    parser.add_argument(
        "--prepare", action="store_true", help="only compile the peers that need nvcc or mlir-opt"
    )
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument(
        "--forced", action="store_true", help="also time each strategy and mapping, forced"
    )
    parser.add_argument(
        "--profile", type=int, metavar="N", help="run the N slowest cells under Nsight Compute"
    )
    parser.add_argument("--fit", action="store_true", help="fit the cost models to this GPU")
    parser.add_argument("--once", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fit:
        options.alone, options.filter = True, options.filter or fitting.CELLS
    try:
        re.compile(options.filter)
    except re.error as error:
        parser.error(f"bad filter: {error}")
    if options.prepare:
        peers.prepare(options.seed)
        return 0
    if options.once:
        from . import profiling

        profiling.run_once(options.seed, options.filter)
        return 0

    start = time.monotonic()
    if options.host:
        results = host.measure(options.filter)
    else:
        results = json.load(options.read) if options.read else run_on_gpu(options)
        if options.profile:
            save(results, options.json)
            add_profiles(results, options.filter, options.profile)
        print(report.format_table(results))
        if options.fit:
            print(*fitting.describe(results["rows"]), sep="\n")
    save(results, options.json)
    picture = options.chart or (options.json and options.json.with_suffix(".svg"))
    if picture and any(row["peers"] for row in results.get("rows", ())):
        chart.draw(results, picture)
    print(f"took {time.monotonic() - start:.0f} s", file=sys.stderr)
    for line in results.get("errors", []):
        print(line, file=sys.stderr)
    return "errors" in results
