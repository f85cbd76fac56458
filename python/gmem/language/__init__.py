"""What a kernel calls. Each function adds MLIR to the kernel that is being traced."""

# These give `Value` its operators and methods.
from . import arithmetic, comparisons, vectors

__all__ = ["arithmetic", "comparisons", "vectors"]
