"""The chart of a run: speed against the length of a row, and each cell against its best peer."""

import itertools
import re
import sys
from pathlib import Path
from typing import Any

from .report import FAMILIES, Results, get_best, group_rows

_COLORS = {"gmem": "#0072b2", "torch": "#999999", "compile": "#e69f00"}
_COLORS |= {"triton": "#009e73", "quack": "#cc79a7"}
#: The workloads of each panel. The last has all others.
_PANELS = FAMILIES | {"whole kernels": ()}


def _draw_lengths(axes: Any, rows: list[Results], function: str, element: str) -> None:
    lines: dict[str, list[tuple[int, float]]] = {}
    for row in rows:
        if found := re.fullmatch(rf"{function} {element} (\d+)", row["case"]):
            for name, speed in {"gmem": row["gmem"], **row["peers"]}.items():
                lines.setdefault(name, []).append((int(found[1]), speed))
    for name, points in lines.items():
        # quack takes too few of the lengths for a line.
        style = {
            "color": _COLORS[name],
            "linewidth": 1.8 if name == "gmem" else 0.7 * (name != "quack"),
        }
        axes.plot(*zip(*sorted(points), strict=True), ".-", label=name, **style)
    axes.set(title=f"{function} in {element}", xlabel="row length", xscale="log", ylim=(0, 1.2))


def draw(results: Results, path: Path) -> None:
    try:
        from matplotlib import rcParams
        from matplotlib.figure import Figure
    except ImportError:
        sys.exit("error: the chart needs matplotlib")
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gmem", "font.size": 8})
    groups = group_rows(r for r in results["rows"] if r["peers"] and "microseconds" not in r)
    figure = Figure(figsize=(11, 5.8), layout="constrained")
    upper, lower = figure.subplots(2, len(_PANELS))
    curves = itertools.product(("softmax", "rmsnorm"), ("bf16", "f32"))
    for axes, curve in zip(upper, curves, strict=True):
        _draw_lengths(axes, groups.get("rows", []), *curve)
    if labels := {n: h for a in upper for h, n in zip(*a.get_legend_handles_labels(), strict=True)}:
        figure.legend(labels.values(), labels, loc="outside right upper")
    for axes, (name, workloads) in zip(lower, _PANELS.items(), strict=True):
        rows = [row for workload in workloads or list(groups) for row in groups.pop(workload, ())]
        axes.axline((0, 0), slope=1, color="#888888", linewidth=0.5)
        axes.plot(
            [*map(get_best, rows)], [row["gmem"] for row in rows], ".", color=_COLORS["gmem"], ms=3
        )
        axes.set(title=name, xlabel="best peer", ylabel="gmem", xlim=(0, 1.2), ylim=(0, 1.2))
    figure.suptitle(
        f"Fractions of a copy on an {results['device']}, seed {results['seed']}. "
        "Each dot is a cell. Above a diagonal, gmem is faster."
    )
    figure.savefig(
        path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None
    )
