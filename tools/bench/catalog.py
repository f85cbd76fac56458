"""The cells of all workloads."""

import functools
import re

from . import block_layers, copying, emitted, kernels, layers, row_layers, tiles, upstream
from .timing import Cell


@functools.cache
def list_cells(seed: int, pattern: str) -> list[Cell]:
    """Those whose name, 'workload case', has a match of `pattern`."""
    modules = (copying, tiles, kernels, layers, block_layers, upstream, emitted, row_layers)
    cells = {f"{c.workload} {c.case}": c for module in modules for c in module.cells(seed)}
    return [cell for name, cell in cells.items() if re.search(pattern, name)]
