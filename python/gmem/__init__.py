"""Write and launch GPU kernels that move any size and alignment at memory speed."""

import sys
from builtins import range as unroll

from . import block, cluster, warp
from . import math as math
from . import values as values
from .errors import CompileError, Error, LaunchError
from .language import access, arrays, dtypes
from .language.access import gather, load, policy, prefetch, scatter, store
from .language.arithmetic import clamp, maximum, minimum
from .language.arrays import Array, dynamic_shared, shared, view
from .language.atomics import atomic, compare_exchange, fence
from .language.block import (
    barrier,
    block_dim,
    block_id,
    block_reduce,
    global_id,
    grid_dim,
    thread_id,
)
from .language.dtypes import (
    DType,
    bfloat16,
    bool_,
    float8_e4m3fn,
    float8_e5m2,
    float16,
    float32,
    float64,
    index,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from .language.math import (
    cdiv,
    ceil,
    clz,
    cos,
    ctz,
    erf,
    exp,
    exp2,
    floor,
    fma,
    log,
    log2,
    popcount,
    rint,
    rsqrt,
    sigmoid,
    sin,
    sqrt,
    tanh,
)
from .language.rows import Row
from .language.values import Value
from .language.vectors import arange, full, vector, where, zeros
from .language.words import dot_bytes, mulhi, philox, unpack_int4
from .runtime import arguments, cache, dlpack, kernel, library
from .runtime.inline import inline_ptx
from .runtime.kernel import Kernel, constexpr, jit
from .runtime.library import Resources
from .runtime.rows import RowFunction, rows
from .runtime.timing import Timing, measure
from .runtime.tuning import Config, TunedKernel, autotune

__version__ = "0.1.0"

# Each of these can also be imported as `gmem.<name>`.
for _module in (access, arguments, arrays, cache, dlpack, dtypes, kernel, library):
    sys.modules[f"gmem.{_module.__name__.rpartition('.')[2]}"] = _module

# fmt: off
__all__ = [
    "Array",
    "CompileError",
    "Config",
    "DType",
    "Error",
    "Kernel",
    "LaunchError",
    "Resources",
    "Row",
    "RowFunction",
    "Timing",
    "TunedKernel",
    "Value",
    "arange",
    "atomic",
    "autotune",
    "barrier",
    "bfloat16",
    "block",
    "block_dim",
    "block_id",
    "block_reduce",
    "bool_",
    "cdiv",
    "ceil",
    "clamp",
    "cluster",
    "clz",
    "compare_exchange",
    "constexpr",
    "cos",
    "ctz",
    "dot_bytes",
    "dynamic_shared",
    "erf",
    "exp",
    "exp2",
    "fence",
    "float8_e4m3fn",
    "float8_e5m2",
    "float16",
    "float32",
    "float64",
    "floor",
    "fma",
    "full",
    "gather",
    "global_id",
    "grid_dim",
    "index",
    "inline_ptx",
    "int8",
    "int16",
    "int32",
    "int64",
    "jit",
    "load",
    "log",
    "log2",
    "maximum",
    "measure",
    "minimum",
    "mulhi",
    "philox",
    "policy",
    "popcount",
    "prefetch",
    "rint",
    "rows",
    "rsqrt",
    "scatter",
    "shared",
    "sigmoid",
    "sin",
    "sqrt",
    "store",
    "tanh",
    "thread_id",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unpack_int4",
    "unroll",
    "vector",
    "view",
    "warp",
    "where",
    "zeros",
]
# fmt: on
