"""The tables of a run."""

import re
import statistics
from collections.abc import Iterable, Iterator
from typing import Any

Results = dict[str, Any]

#: A cell is lost if gmem has less than this much of the other's speed.
LOST = 0.97
#: The workloads that are not whole kernels, by what they measure.
FAMILIES: dict[str, tuple[str, ...]] = {
    "tiles": ("tile", "block_tile"),
    "MLIR's own ops": ("upstream", "emitted"),
    "row functions": ("rows",),
}


def get_best(row: Results) -> float:
    """The peer that a cell is judged by. PyTorch is not bound to an emitted kernel's schedule."""
    return float(row["peers"].get("stock") or max(row["peers"].values()))


def get_ratio(row: Results) -> float:
    return float(row["gmem"]) / get_best(row)


def group_rows(rows: Iterable[Results]) -> dict[str, list[Results]]:
    groups: dict[str, list[Results]] = {}
    for row in rows:
        groups.setdefault(row["workload"], []).append(row)
    return groups


def _join(*fields: object) -> str:
    return f"| {' | '.join(map(str, fields))} |"


def _make_table(heads: str, lines: Iterable[str]) -> list[str]:
    names, body = heads.split("; "), list(lines)
    return [_join(*names), _join(*["---"] * len(names)), *body, ""] if body else []


def format_row(row: Results, ratio: float | None = None) -> str:
    times = row.get("microseconds")
    figures = (
        {name: f"{us:.2f} µs" for name, us in times.items()}
        if times
        else {name: f"{speed:.2f}" for name, speed in {"gmem": row["gmem"], **row["peers"]}.items()}
    )
    own = figures.pop("gmem") + (f" (limit {row['limit']:.2f})" if "limit" in row else "")
    figures |= dict.fromkeys(row.get("refused", ()), "refused")
    figures |= {name: "wrong" for name in row.get("wrong", ()) if name not in figures}
    peers = ", ".join(map(" ".join, figures.items()))
    share = f"{ratio or get_ratio(row):.2f}" if row["peers"] else ""
    return _join(row["workload"], row["case"], own, peers, share)


def _summarize(workload: str, rows: list[Results]) -> str:
    speeds = [row["gmem"] for row in rows if "microseconds" not in row]
    ratios = [get_ratio(row) for row in rows if row["peers"]]
    figures = [
        f"{function(numbers):.2f}" if numbers else ""
        for numbers in (ratios, speeds)
        for function in (statistics.geometric_mean, min)
    ]
    return _join(workload, len(rows), *figures)


def _summarize_examples(rows: list[Results]) -> Iterator[str]:
    """The examples have a workload each, and a few would sway a mean over all of them."""
    others = {"copy"}.union(*FAMILIES.values())
    if ratios := [get_ratio(r) for r in rows if r["peers"] and r["workload"] not in others]:
        yield (
            f"the examples' {len(ratios)} cells: {statistics.geometric_mean(ratios):.2f} times the"
            f" best peer in the mean, {statistics.median(ratios):.2f} in the median, and"
            f" {min(ratios):.2f} at worst"
        )


def _format_forced(row: Results) -> str:
    name = max(row["forced"], key=row["forced"].get)
    return _join(row["workload"], row["case"], name, f"{row['gmem'] / row['forced'][name]:.2f}")


def _format_profile(row: Results) -> str:
    profile = row["profile"]
    return _join(
        f"{row['workload']} {row['case']}",
        f"{row['gmem']:.2f}",
        profile["limit"],
        profile["traffic"],
        *profile["busy"].values(),
        profile["occupancy"],
    )


def _list_notes(results: Results) -> Iterator[str]:
    rows = results["rows"]
    yield from _summarize_examples(rows)
    for workload in ("upstream", "emitted"):
        slow = [r for r in rows if r["workload"] == workload and r["peers"] and get_best(r) < 0.6]
        if slow:
            mean = statistics.geometric_mean(map(get_ratio, slow))
            yield f"{workload}: {mean:.2f} times stock in the {len(slow)} cells where that is below 0.6"
    if odd := [r["gmem"] for r in rows if re.match(r"(elementwise|convert) .* odd", r["case"])]:
        yield (
            f"emitted elementwise kernels at odd row lengths: at worst {min(odd):.2f} of a copy;"
            f" {statistics.geometric_mean(odd):.2f} over all {len(odd)}"
        )
    if shares := [r["gmem"] / max(r["forced"].values()) for r in rows if "forced" in r]:
        near = sum(share >= LOST for share in shares)
        yield f"the compiler's choice is within 3% of the best forced one in {near} of {len(shares)} cells"
    for row in rows:
        for name in row.get("wrong", ()):
            yield f"{name} gave a wrong result in {row['workload']} {row['case']}"
    for name, figures in results.get("overhead", {}).items():
        yield f"{name}: " + ", ".join(f"{who} {n}" for who, n in figures.items())


def format_table(results: Results) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in results["versions"].items())
    rows, copy = results["rows"], results["copy_gb_per_s"]
    lines = [
        f"{results['device']}, seed {results.get('seed', 0)}; a copy moves {copy} GB/s; {versions}",
        "",
    ]
    heads = "workload; case; gmem; peers; gmem / best"
    lines += _make_table(heads, map(format_row, rows))
    lines += _make_table(
        "workload; cells; mean / best peer; worst / best peer; mean speed; lowest speed",
        (_summarize(*group) for group in group_rows(rows).items()),
    )
    # Here every peer counts, even PyTorch for an emitted kernel.
    shares = ((r, r["gmem"] / max(r["peers"].values())) for r in rows if r["peers"])
    lost = (format_row(row, share) for row, share in shares if share < LOST)
    lines += _make_table(heads.replace("case", "lost case"), lost)
    lines += _make_table(
        "workload; case; best forced choice; gmem / that",
        (
            _format_forced(r)
            for r in rows
            if r["gmem"] < LOST * max(r.get("forced", {0: 0}).values())
        ),
    )
    lines += _make_table(
        "cell; speed; limit; DRAM bytes / useful; DRAM %; L2 %; L1 %; issue %; occupancy %",
        (_format_profile(row) for row in rows if "profile" in row),
    )
    return "\n".join([*lines, *(f"- {note}" for note in _list_notes(results))])
