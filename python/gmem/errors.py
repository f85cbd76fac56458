"""The exceptions of the package."""

import linecache
import re


class Error(Exception):
    """The base of gmem's own exceptions. Its text shows the line it is about."""

    def __init__(self, message: str) -> None:
        first, _, rest = message.partition("\n")
        place = re.match(r"(.+?):(\d+):", first)
        line = linecache.getline(place[1], int(place[2])).strip() if place else ""
        if line and line not in rest:
            first += f"\n    {line}"
        super().__init__(f"{first}\n{rest}".rstrip())


class CompileError(Error):
    """A kernel is wrong, or does not suit its arguments."""


class LaunchError(Error):
    """The driver refused a launch, or the emulator found a fault."""
