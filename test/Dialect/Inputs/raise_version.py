"""Copies bytecode, with one dialect's version set to 9."""

import re
import sys
from pathlib import Path

source, dialect, target = sys.argv[1:]
data = bytearray(Path(source).read_bytes())
# A version is a section of kind 7 that holds one byte. Numbers are stored as 2n + 1.
versions = [found.end() - 1 for found in re.finditer(rb"\x07\x03\x03", data)]
data[versions[["gmem", "warp"].index(dialect)]] = 2 * 9 + 1
Path(target).write_bytes(data)
