"""Keeps compiled kernels on disk.

The key is the MLIR text, which has all helpers and constants in it, the options,
`GMEM_TUNING`, and the identity of the compiler and of ptxas. An entry starts with the
SHA-256 of its key and contents, and appears under its name only once it is whole.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import struct
from collections.abc import Callable
from pathlib import Path

from . import library

_ROW_LAUNCH = struct.Struct(f"{len(library.RowLaunch._fields)}I?")


def directory() -> Path:
    """`GMEM_CACHE_DIR`, or else `gmem` in the user's cache."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("GMEM_CACHE_DIR") or Path(home, "gmem"))


def _identify(path: str | bytes | None) -> object:
    status = os.stat(path) if path else None
    return status and (path, status.st_size, status.st_mtime_ns)


def compile_cached(source: str, options: str) -> bytes:
    """The output of the pipeline."""
    return keep(source, options, lambda: library.compile_source(source, options)[0])


def compile_rows_cached(source: str, options: str) -> tuple[bytes, library.RowLaunch, bool]:
    """The same for a row function, how to launch it, and whether it can start early."""

    def make() -> bytes:
        compiled = library.compile_kernel(source, options)
        return _ROW_LAUNCH.pack(*compiled.row_launch, compiled.can_start_early) + compiled.output

    entry = keep(source, f"{options} with its launch and start", make)
    *launch, is_early = _ROW_LAUNCH.unpack_from(entry)
    return entry[_ROW_LAUNCH.size :], library.RowLaunch(*launch), is_early


def keep(source: str, options: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives, or gave. A cache that cannot be written only costs time."""
    tools = [_identify(path) for path in (library.PATH, library.load().gmemFindPtxas())]
    tuning = os.environ.get("GMEM_TUNING")
    identity = (source, options, library.load().gmemGetVersion(), tools, tuning)
    key = hashlib.sha256(repr(identity).encode())
    path = directory() / key.hexdigest()

    def seal(image: bytes) -> bytes:
        return hashlib.sha256(key.digest() + image).digest() + image

    with contextlib.suppress(OSError):
        entry = path.read_bytes()
        if seal(entry[key.digest_size :]) == entry:
            return entry[key.digest_size :]

    image = make()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
        try:
            draft.write_bytes(seal(image))
            draft.replace(path)
        except OSError:
            draft.unlink()
    return image
