"""The table and the chart of a run."""

import itertools
import re
import statistics
import sys
from pathlib import Path
from typing import Any

Results = dict[str, Any]

#: Workloads that are judged together, and the speed below which a peer is slow.
GROUPS = {
    "tiles": (("tile",), 0.8),
    "block tiles": (("block_tile",), 0.8),
    "whole kernels": (("add", "softmax", "rmsnorm", "gather"), 0.8),
    "layers of language models": (
        (
            "quant_fp8",
            "quant_int8",
            "swiglu",
            "dropout",
            "gemv_int4",
            "moe_unpermute",
            "scatter_add",
        ),
        0.8,
    ),
    "kernels of blocks": (
        (
            "transpose",
            "scan",
            "layernorm_bwd",
            "add_rmsnorm",
            "cross_entropy",
            "rope",
            "image",
            "histogram",
        ),
        0.8,
    ),
    "row functions": (("rows",), 0.8),
    "byte and f16 copies": (("copy",), 0.8),
    "upstream kernels": (("upstream",), 0.6),
    "emitted kernels": (("emitted",), 0.6),
}


def get_best(row: Results) -> float:
    """The peer that a cell is judged by. PyTorch runs another kernel than the emitted one."""
    return float(row["peers"].get("stock") or max(row["peers"].values()))


def format_row(row: Results) -> str:
    times = row.get("microseconds")
    figures = (
        {name: f"{us:.1f} µs" for name, us in times.items()}
        if times
        else {name: f"{speed:.2f}" for name, speed in {"gmem": row["gmem"], **row["peers"]}.items()}
    )
    own = figures.pop("gmem")
    figures |= dict.fromkeys(row.get("refused", ()), "refused")
    peers = ", ".join(map(" ".join, figures.items()))
    ratio = row["gmem"] / get_best(row)
    return f"| {row['workload']} | {row['case']} | {own} | {peers} | {ratio:.2f} |"


def format_table(results: Results) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in results["versions"].items())
    lines = [
        f"{results['device']}, seed {results.get('seed', 0)}; a copy moves {results['copy_gb_per_s']} GB/s; {versions}",
        "",
    ]
    lines += ["| workload | case | gmem | peers | gmem / best |", "| --- " * 5 + "|"]
    lines += [*map(format_row, results["rows"]), ""]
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
    kinds = r"(elementwise|convert) .* odd"
    if odd := [r["gmem"] for r in results["rows"] if re.match(kinds, r["case"])]:
        lines.append(
            f"- emitted elementwise kernels at odd row lengths: at worst {min(odd):.2f} of a copy;"
            f" {statistics.geometric_mean(odd):.2f} over all {len(odd)}"
        )
    for name, figures in results.get("overhead", {}).items():
        lines.append(f"- softmax {name}: " + ", ".join(f"{who} {n}" for who, n in figures.items()))
    return "\n".join(lines)


def draw_lengths(axes: Any, rows: list[Results], function: str, element: str) -> None:
    """Speed against the length of a row, with a line for each contender."""
    lines: dict[str, list[tuple[int, float]]] = {}
    for row in rows:
        if found := re.fullmatch(rf"{function} {element} (\d+)", row["case"]):
            for name, speed in {"gmem": row["gmem"], **row["peers"]}.items():
                lines.setdefault(name, []).append((int(found[1]), speed))
    for name, points in lines.items():
        axes.plot(
            *zip(*sorted(points), strict=True), ".-", label=name, linewidth=0.5 + (name == "gmem")
        )
    axes.set(title=f"{function} in {element}", xlabel="row length", xscale="log", ylim=(0, 1.2))
    if lines:
        axes.legend()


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
    curves = list(itertools.product(("softmax", "rmsnorm"), ("bf16", "f32")))
    curves *= "row functions" in groups
    across = min(len(groups) + len(curves), 4)
    down = -(-(len(groups) + len(curves)) // across)
    figure = Figure(figsize=(3 * across, 3 * down + 0.3), layout="constrained")
    for number, curve in enumerate(curves, 1):
        draw_lengths(figure.add_subplot(down, across, number), groups["row functions"], *curve)
    for number, (name, rows) in enumerate(groups.items(), len(curves) + 1):
        axes = figure.add_subplot(down, across, number)
        axes.axline((0, 0), slope=1, color="#888888", linewidth=0.5)
        axes.plot([get_best(r) for r in rows], [r["gmem"] for r in rows], ".", color="#0072b2")
        axes.set(title=name, xlabel="best peer", ylabel="gmem", xlim=(0, 1.2), ylim=(0, 1.2))
    figure.suptitle(
        f"Each dot is a cell, in fractions of a copy on an {results['device']}. "
        "Above a diagonal, gmem is faster."
    )
    figure.savefig(
        path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None
    )
