# The folders of lib depend on each other in one direction, and only passes' folders have passes.
# REQUIRES: build-tree
# RUN: %python %s %source

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
order = re.findall(r"add_subdirectory\((\w+)\)", (root / "lib/CMakeLists.txt").read_text())
assert sorted(order) == sorted(p.name for p in (root / "lib").iterdir() if p.is_dir())
listed = re.findall(r"^\| `lib/(\w+)", (root / "docs/contributing.md").read_text(), re.M)
assert list(dict.fromkeys(listed)) == order, "docs/contributing.md lists other folders"


def get_rank(path):
    """A dialect's transforms come after the analyses, and `warp` after `gmem`."""
    parts = Path(path).parts
    if parts[0] != "Dialect":
        return order.index(parts[0]), 0
    is_warp = parts[1] == "Warp"
    return (
        (order.index("Analysis"), 1 + is_warp)
        if parts[2] != "IR"
        else (order.index("Dialect"), is_warp)
    )


count = 0
for top in (root / "lib", root / "include/gmem"):
    for file in [*top.rglob("*.h"), *top.rglob("*.cpp"), *top.rglob("*.td")]:
        own, text = file.relative_to(top), file.read_text()
        for header in re.findall(r'include "gmem/(.*)"', text):
            assert get_rank(header) <= get_rank(own), f"{file} includes {header}"
            is_source = (root / "include/gmem" / header).exists()
            assert is_source or header.endswith(".inc"), f"{file} uses the old name {header}"
            count += 1
        assert own.parts[0] != "Pipelines" or "runOnOperation" not in text, f"{file} has a pass"
assert count > 200
