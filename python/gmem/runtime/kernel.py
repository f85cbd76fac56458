"""Making kernels, and launching them.

```python
@gmem.jit
def fill(y: gmem.Array[gmem.int32], value: gmem.int32, items: gmem.constexpr):
    gmem.store(gmem.full(items, value, y.dtype), y, gmem.global_id() * items)


y = np.zeros(256, np.int32)
fill[2, 32](y, 7, items=4)
assert (y == 7).all() and "st.global" in fill.ptx(y, 7, 4)
```
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias, overload

from ..compiler.module import Parameter, build_module
from ..language.builder import is_tracing
from . import tensors
from .arguments import Arguments, exceeds_index32
from .cache import compile_cached
from .function import DEFAULT_CHIP as DEFAULT_CHIP
from .function import Extent, Function, Loaded
from .function import constexpr as constexpr
from .library import EMULATOR, Resources

#: A number of blocks or threads, or up to three of them.
Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


def as_extent(what: str, sizes: Any) -> Extent:
    """The three sizes of a grid or a block."""
    if type(sizes) is int:
        return sizes, 1, 1
    given = tuple(sizes) if isinstance(sizes, Sequence) else (sizes,)
    if not 1 <= len(given) <= 3 or not all(hasattr(n, "__index__") for n in given):
        raise TypeError(f"{what} must be an integer or up to three of them, not {sizes!r}")
    x, y, z = (*map(operator.index, given), 1, 1)[:3]
    return x, y, z


class _Loaded(Loaded):
    """One specialization of a kernel on one device."""

    def __init__(self, kernel: Kernel, given: Arguments, threads: Extent, device: int) -> None:
        self.dependencies = kernel.watch(given)
        source, written = kernel.build(given, threads, checks=device == EMULATOR)
        self.written = {i for i, name in enumerate(kernel.names) if name in written}
        super().__init__(compile_cached(source, kernel.get_options(device)), kernel.symbol, device)


class Kernel(Function):
    """A function that runs on a GPU, or on the emulator for host arrays.

    `kernel[blocks, threads](...)` launches it, and a third number gives the bytes
    of dynamic shared memory. Called from another kernel, it is a helper.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        chip: str | None = None,
        index32: bool = False,
        line_info: bool = False,
        fastmath: bool = False,
        cluster: int = 1,
        check_races: bool = True,
    ) -> None:
        super().__init__(function, chip, fastmath, line_info, check_races, index32)
        if cluster not in range(1, 17):
            raise ValueError(f"a cluster has from 1 to 16 blocks, along x, not {cluster!r}")
        self._cluster = int(cluster)
        self.flags += " index32" * index32
        self._loaded: dict[tuple[Any, ...], _Loaded] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not is_tracing():
            raise TypeError(f"launch a kernel as {self.symbol}[blocks, threads](...)")
        return self._inline(args, kwargs)

    def build(
        self, given: Arguments, threads: Extent | None, checks: bool = False
    ) -> tuple[str, set[str]]:
        """The MLIR text for some arguments, and the arrays that it stores to."""
        parameters = list(map(Parameter, self.names, self._annotations, given.kinds))
        return build_module(
            self._source,
            self.symbol,
            parameters,
            threads,
            checks,
            self._index32,
            self._fastmath,
            self._cluster,
        )

    def _check_index32(self, given: Arguments) -> None:
        for position, view in given.get_views().items():
            if size := exceeds_index32(view.shape, view.strides):
                raise ValueError(
                    f"argument '{self.names[position]}' of {self.symbol}: spans {size} elements,"
                    " which is too much for index32; compile without it"
                )

    def _run(self, shape: Any, values: Sequence[Any], given: Arguments, reports: bool) -> str:
        """The general path of a launch. It gives the emulator's report if one is wanted."""
        if not isinstance(shape, tuple) or not 2 <= len(shape) <= 3:
            raise TypeError(f"launch a kernel as {self.symbol}[blocks, threads](...)")
        grid, threads = as_extent("blocks", shape[0]), as_extent("threads", shape[1])
        device = EMULATOR if given.device is None else given.device
        key = (device, threads, *given.kinds)
        loaded = self._loaded.get(key)
        if loaded is None or not loaded.dependencies.are_current():
            if min(threads) < 1 or threads[0] * threads[1] * threads[2] > 1024:
                raise ValueError(f"a block has from 1 to 1024 threads, not {shape[1]}")
            loaded = self._loaded[key] = _Loaded(self, given, threads, device)
        for position in given.read_only:
            if position in loaded.written:
                raise ValueError(
                    f"{self.symbol} stores to '{self.names[position]}', which is read-only"
                )
        if self._index32:
            self._check_index32(given)
        if 0 in grid:
            return ""
        if tensors.needs_gradient(given.tensors.values()):
            tensors.warn_of_gradient(self.name)
        tensors.note_written(given.tensors[i] for i in loaded.written & given.tensors.keys())
        shared = shape[2] if len(shape) == 3 else 0
        report = loaded.run(given, (grid, threads, shared), (*given.parameters.values(),), reports)
        if device != EMULATOR:
            self._launcher.remember(
                shape, values, given, loaded, loaded.dependencies, loaded.written
            )
        return report

    def _launch(self, shape: Any, /, *args: Any, **kwargs: Any) -> None:
        if self._is_compiling():
            from . import torch_ops

            torch_ops.launch(self, shape, shape[1], self._complete(args, kwargs))
            return
        if tensors.is_observed():
            tensors.check_observers(self.name, (*args, *kwargs.values()))
        if self._launcher.repeat(shape, args, kwargs) is None:
            values = tuple(self._complete(args, kwargs))
            self._run(shape, values, self._describe(values, {}), reports=False)

    def find_written(self, values: Sequence[Any], threads: Size) -> tuple[bool, ...]:
        """Whether it stores to each argument, if they are of these kinds."""
        _, written = self.build(self._describe(tuple(values), {}), as_extent("threads", threads))
        return tuple(name in written for name in self.names)

    def run_traced(self, shape: Any, values: Sequence[Any]) -> None:
        """Runs a launch that `torch.compile` has put into a graph."""
        self._launch(shape, *values)

    def __getitem__(self, shape: tuple[Size, Size] | tuple[Size, Size, int]) -> Callable[..., None]:
        return functools.partial(Kernel._launch, self, shape)

    def mlir(self, /, *args: object, threads: Size | None = None, **kwargs: object) -> str:
        """The kernel's MLIR for these arguments, and for a block size if one is given."""
        size = None if threads is None else as_extent("threads", threads)
        return self.build(self._describe(args, kwargs), size)[0]

    def ptx(
        self,
        /,
        *args: object,
        threads: Size | None = None,
        chip: str | None = None,
        **kwargs: object,
    ) -> str:
        """The kernel's PTX for the arguments of `mlir`. No GPU is needed."""
        source = self.mlir(*args, threads=threads, **kwargs)
        return self._compile("ptx", chip, source).output.decode()

    def resources(
        self,
        /,
        *args: object,
        threads: Size | None = None,
        chip: str | None = None,
        **kwargs: object,
    ) -> Resources:
        """The kernel's registers, shared memory and spills. No GPU is needed."""
        return self._compile("cubin", chip, self.mlir(*args, threads=threads, **kwargs)).resources

    def report(self, blocks: Size, threads: Size, /, *args: object, **kwargs: object) -> str:
        """Runs the kernel on host arrays, and says how well each access coalesces."""
        given = self._describe(args, kwargs, reports=True)
        return self._run((blocks, threads), (), given, reports=True)


@overload
def jit(
    function: Callable[..., object],
    /,
    *,
    chip: str | None = None,
    index32: bool = False,
    line_info: bool = False,
    fastmath: bool = False,
    cluster: int = 1,
    check_races: bool = True,
) -> Kernel: ...
@overload
def jit(
    *,
    chip: str | None = None,
    index32: bool = False,
    line_info: bool = False,
    fastmath: bool = False,
    cluster: int = 1,
    check_races: bool = True,
) -> Callable[[Callable[..., object]], Kernel]: ...
def jit(
    function: Callable[..., object] | None = None,
    /,
    *,
    chip: str | None = None,
    index32: bool = False,
    line_info: bool = False,
    fastmath: bool = False,
    cluster: int = 1,
    check_races: bool = True,
) -> Kernel | Callable[[Callable[..., object]], Kernel]:
    """Makes a function a kernel, or a helper of kernels.

    `chip` replaces the device's own. `index32` promises that sizes, positions and
    `int` arguments fit in 32 bits. `line_info` puts source lines into the PTX.
    `fastmath` lets float arithmetic be [fused and approximated](../arithmetic.md#fast-math),
    in the function and in all that it calls. With `cluster`, that many blocks along x
    [work together](../blocks.md#clusters). `check_races=False` lets the emulator pass a
    [data race](../races.md).
    """
    make = functools.partial(
        Kernel,
        chip=chip,
        index32=index32,
        line_info=line_info,
        fastmath=fastmath,
        cluster=cluster,
        check_races=check_races,
    )
    return make(function) if function else make
