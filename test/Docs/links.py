# Each relative link in the README and the manual leads to a file, and to a heading in it.
# REQUIRES: build-tree
# RUN: %python %s %source

import collections
import re
import sys
from pathlib import Path

root = Path(sys.argv[1])


def read_prose(page):
    """A page without its blocks of code."""
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def find_anchors(page):
    """The anchors that GitHub gives the headings. It numbers those that repeat."""
    seen = collections.Counter()
    for heading in re.findall(r"^#+ +(.*)", read_prose(page), re.M):
        words = re.sub(r"\]\(.*?\)", "", heading).strip().lower()
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def find_links(page):
    # Code such as `kernel[1, 32](x)` only looks like a link.
    prose = re.sub(r"`[^`]*`", "", read_prose(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)", prose) if not re.match(r"\w+:", link)]


links = [
    (page, link)
    for page in [root / "README.md", *sorted(root.glob("docs/**/*.md"))]
    for link in find_links(page)
]
assert links, "found no link"

problems = []
for page, link in links:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not target.exists():
        problems.append(f"{page.relative_to(root)}: {link}: no such file")
    elif anchor and not (target.suffix == ".md" and anchor in find_anchors(target)):
        problems.append(f"{page.relative_to(root)}: {link}: no such heading")
sys.exit("\n".join(problems) or None)
