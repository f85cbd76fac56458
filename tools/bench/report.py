"""The table and the chart of a run."""

import statistics
import sys
from pathlib import Path
from typing import Any

Results = dict[str, Any]

#: Workloads that are judged together, and the speed below which a peer is slow.
GROUPS = {
    "tiles": (("tile",), 0.8),
    "whole kernels": (("add", "softmax", "rmsnorm", "gather"), 0.8),
    "byte and f16 copies": (("copy",), 0.8),
    "upstream kernels": (("upstream",), 0.6),
}


def get_best(row: Results) -> float:
    return float(max(row["peers"].values()))


def format_table(results: Results) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in results["versions"].items())
    lines = [f"{results['device']}; a copy moves {results['copy_gb_per_s']} GB/s; {versions}", ""]
    lines += ["| workload | case | gmem | peers | gmem / best |", "| --- " * 5 + "|"]
    for row in results["rows"]:
        peers = ", ".join(f"{name} {speed:.2f}" for name, speed in row["peers"].items())
        ratio = row["gmem"] / get_best(row)
        lines.append(
            f"| {row['workload']} | {row['case']} | {row['gmem']:.2f} | {peers} | {ratio:.2f} |"
        )
    lines.append("")
    for name, (workloads, slow) in GROUPS.items():
        rows = [row for row in results["rows"] if row["workload"] in workloads]
        if not rows:
            continue
        line = (
            f"- {name}: at worst {min(r['gmem'] / get_best(r) for r in rows):.3f} of the best peer"
        )
        if gains := [r["gmem"] / get_best(r) for r in rows if get_best(r) < slow]:
            line += f"; {statistics.geometric_mean(gains):.2f}x in the {len(gains)} cells where it is below {slow}"
        lines.append(line)
    for name, figures in results.get("overhead", {}).items():
        lines.append(f"- softmax {name}: " + ", ".join(f"{who} {n}" for who, n in figures.items()))
    return "\n".join(lines)


def draw_chart(results: Results, path: Path) -> None:
    try:
        from matplotlib import rcParams
        from matplotlib.figure import Figure
    except ImportError:
        sys.exit("error: the chart needs matplotlib")
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gmem", "font.size": 8})
    groups = {
        name: [r for r in results["rows"] if r["workload"] in kinds]
        for name, (kinds, _) in GROUPS.items()
    }
    groups = {name: rows for name, rows in groups.items() if rows}
    figure = Figure(figsize=(3.3 * len(groups), 5.5), layout="constrained")
    for axes, (name, rows) in zip(
        figure.subplots(1, len(groups), squeeze=False)[0], groups.items(), strict=True
    ):
        labels = [
            f"{r['workload']} {r['case']}" if name == "whole kernels" else r["case"] for r in rows
        ]
        ours, theirs = [r["gmem"] for r in rows], [get_best(r) for r in rows]
        axes.hlines(labels, theirs, ours, color="#cccccc")
        axes.plot(theirs, labels, "o", color="#888888", label="best peer")
        axes.plot(ours, labels, "o", color="#0072b2", label="gmem")
        axes.axvline(1, color="black", linewidth=0.5)
        axes.set(title=name, xlim=(0, 1.15), ylim=(len(rows), -1))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    figure.supxlabel(f"Speed as a fraction of a device-to-device copy, on an {results['device']}")
    figure.savefig(
        path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None
    )
