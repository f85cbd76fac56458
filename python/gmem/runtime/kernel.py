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
import inspect
import numbers
import operator
import re
import struct
import weakref
from collections.abc import Callable, Sequence
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    SupportsIndex,
    TypeAlias,
    get_args,
    get_origin,
    overload,
)

from ..compiler.module import Parameter, build_module
from ..compiler.source import Source
from ..compiler.tracer import trace
from ..language.arrays import Array, ArrayOf
from ..language.builder import current, is_tracing
from ..language.dtypes import DType
from . import library
from .arguments import ADDERS, Arguments, add_constant, exceeds_index32
from .cache import compile_cached
from .dependencies import Dependencies
from .library import EMULATOR, Resources
from .shortcut import Shortcut

#: A number of blocks or threads, or up to three of them.
Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Extent = tuple[int, int, int]
DEFAULT_CHIP = "sm_90"


if TYPE_CHECKING:
    constexpr: TypeAlias = Any
else:

    class constexpr:
        """Annotates a parameter whose value the kernel is compiled for."""


def _as_extent(what: str, sizes: Any) -> Extent:
    if type(sizes) is int:
        return sizes, 1, 1
    given = tuple(sizes) if isinstance(sizes, Sequence) else (sizes,)
    if not 1 <= len(given) <= 3 or not all(hasattr(n, "__index__") for n in given):
        raise TypeError(f"{what} must be an integer or up to three of them, not {sizes!r}")
    x, y, z = (*map(operator.index, given), 1, 1)[:3]
    return x, y, z


class _Loaded:
    """One specialization of a kernel on one device, unloaded once nothing refers to it."""

    def __init__(self, kernel: Kernel, given: Arguments, threads: Extent, device: int) -> None:
        constants = (kind[2].value for kind in given.kinds if kind[0] == "constant")
        self.dependencies = Dependencies(kernel, *constants)
        source, written = kernel.build(given, threads, checks=device == EMULATOR)
        self.written = {i for i, name in enumerate(kernel.names) if name in written}
        options = (
            kernel.spell_options(kernel.chip or DEFAULT_CHIP, "emulator")
            if device == EMULATOR
            else library.get_device_options(device, kernel.chip) + kernel.flags
        )
        image = compile_cached(source, options)
        self.handle = library.load().gmemKernelLoad(
            image, len(image), kernel.symbol.encode(), device
        )
        if not self.handle:
            library.raise_last_error()
        # At exit the driver may be gone already.
        weakref.finalize(self, library.load().gmemKernelUnload, self.handle).atexit = False
        self.pack = struct.Struct(f"{9 + len(given.words)}q").pack


class Kernel:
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
        functools.update_wrapper(self, function)
        self.chip, self._index32, self._fastmath = chip, index32, fastmath
        if cluster not in range(1, 17):
            raise ValueError(f"a cluster has from 1 to 16 blocks, along x, not {cluster!r}")
        self._cluster = int(cluster)
        #: Its options for the pipeline, other than the chip and the format.
        self.flags = " index32" * index32 + " line-info" * line_info
        self.flags += " check-races=false" * (not check_races)
        self._source = Source(function)
        parameters = self._source.signature.parameters
        self.names = list(parameters)
        #: PTX allows only these characters in a name.
        self.symbol = re.sub(r"[^A-Za-z0-9_]", "_", function.__name__).rjust(2, "k")
        self._annotations = [self._resolve(p.annotation) for p in parameters.values()]
        self._is_constant = [annotation is constexpr for annotation in self._annotations]
        #: The position and the type of each parameter that is annotated as an integer.
        self._integers = [
            (i, a)
            for i, a in enumerate(self._annotations)
            if isinstance(a, DType) and a.kind in "iu"
        ]
        self._shortcut = Shortcut(self._is_constant, index32)
        self._positions = {name: i for i, name in enumerate(self.names)}
        self._defaults = [p.default for p in parameters.values()]
        self._loaded: dict[tuple[Any, ...], _Loaded] = {}

    def _resolve(self, annotation: Any) -> Any:
        if isinstance(annotation, str):
            try:
                annotation = eval(annotation, self._source.function.__globals__)
            except NameError:
                return constexpr if annotation.endswith("constexpr") else None
        if get_origin(annotation) is not Annotated:
            return annotation
        base, detail = get_args(annotation)[:2]
        return ArrayOf(detail) if base is Array and isinstance(detail, DType) else detail

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not is_tracing():
            raise TypeError(f"launch a kernel as {self.symbol}[blocks, threads](...)")
        bound = self._source.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        with current().fastmath(current().is_fast or self._fastmath):
            return trace(self._source, bound.arguments)

    def _complete(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        """A value for each parameter. Only a mistake takes the slow way to its message."""
        values = [*args, *self._defaults[len(args) :]]
        is_right = len(args) <= len(self.names)
        for name, value in kwargs.items():
            position = self._positions.get(name, -1)
            is_right = is_right and position >= len(args)
            if is_right:
                values[position] = value
        if not is_right or any(value is inspect.Parameter.empty for value in values[len(args) :]):
            try:
                self._source.signature.bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{self.symbol}({', '.join(self.names)}): {error}") from None
            raise TypeError(f"the kernel {self.symbol} cannot take *args or **kwargs")
        return values

    def _check_integers(self, values: Sequence[Any]) -> None:
        for position, dtype in self._integers:
            value, (low, high) = values[position], dtype.limits
            if isinstance(value, numbers.Integral) and not low <= int(value) <= high:
                what = f"argument '{self.names[position]}' of {self.symbol}"
                raise ValueError(f"{what}: {value} does not fit in {dtype.name}")

    def _describe(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
        given = Arguments()
        values = self._complete(args, kwargs) if kwargs or len(args) != len(self.names) else args
        self._check_integers(values)
        try:
            for is_constant, value in zip(self._is_constant, values):  # noqa: B905 (it is slower)
                (add_constant if is_constant else ADDERS[type(value)])(given, value)
        except (TypeError, ValueError) as error:
            what = f"argument '{self.names[len(given.kinds)]}' of {self.symbol}"
            raise type(error)(f"{what}: {error}") from None
        return given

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

    def spell_options(self, chip: str, form: str) -> str:
        """The options of the pipeline."""
        return f"chip={chip} format={form}{self.flags}"

    def _check_index32(self, given: Arguments) -> None:
        for position, _, shape, strides in given.get_arrays():
            if size := exceeds_index32(shape, strides):
                raise ValueError(
                    f"argument '{self.names[position]}' of {self.symbol}: spans {size} elements,"
                    " which is too much for index32; compile without it"
                )

    def _prepare(self, shape: Any, given: Arguments) -> tuple[_Loaded, bytes] | None:
        """The kernel for a launch and its packed `GMemLaunch`, unless the grid is empty."""
        if not isinstance(shape, tuple) or not 2 <= len(shape) <= 3:
            raise TypeError(f"launch a kernel as {self.symbol}[blocks, threads](...)")
        grid, threads = _as_extent("blocks", shape[0]), _as_extent("threads", shape[1])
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
            return None
        shared, stream = (
            shape[2] if len(shape) == 3 else 0,
            given.streams[0] if given.streams else 0,
        )
        return loaded, loaded.pack(*grid, *threads, shared, stream, len(given.words), *given.words)

    def _emulate(self, shape: Any, given: Arguments, reports: bool) -> str:
        prepared = self._prepare(shape, given)
        if not prepared:
            return ""
        loaded, launch = prepared
        return library.emulate(loaded.handle, launch, given.get_regions(), reports)

    def _launch(self, shape: Any, /, *args: Any, **kwargs: Any) -> None:
        if kwargs or len(args) != len(self.names):
            args = tuple(self._complete(args, kwargs))
        if self._integers:
            self._check_integers(args)
        if self._shortcut.launch(shape, args):
            return
        given = self._describe(args, {})
        if given.device in (EMULATOR, None):
            self._emulate(shape, given, reports=False)
            return
        prepared = self._prepare(shape, given)
        if not prepared:
            return
        (loaded, launch), api = prepared, library.load()
        # Arrays of several frameworks: their streams meet before and after.
        own, *others = given.streams or [0]
        if not (
            all(api.gmemOrderStreams(given.device, stream, own) for stream in others)
            and api.gmemLaunch(loaded.handle, launch)
            and all(api.gmemOrderStreams(given.device, own, stream) for stream in others)
        ):
            library.raise_last_error()
        self._shortcut.remember(shape, args, given, loaded)

    def __getitem__(self, shape: tuple[Size, Size] | tuple[Size, Size, int]) -> Callable[..., None]:
        return functools.partial(self._launch, shape)

    def mlir(self, /, *args: object, threads: Size | None = None, **kwargs: object) -> str:
        """The kernel's MLIR for these arguments, and for a block size if one is given."""
        size = None if threads is None else _as_extent("threads", threads)
        return self.build(self._describe(args, kwargs), size)[0]

    def _compile(self, form: str, chip: str | None, source: str) -> tuple[bytes, Resources]:
        return library.compile_source(
            source, self.spell_options(chip or self.chip or DEFAULT_CHIP, form)
        )

    def ptx(
        self,
        /,
        *args: object,
        threads: Size | None = None,
        chip: str | None = None,
        **kwargs: object,
    ) -> str:
        """The kernel's PTX for the arguments of `mlir`. No GPU is needed."""
        return self._compile("ptx", chip, self.mlir(*args, threads=threads, **kwargs))[0].decode()

    def resources(
        self,
        /,
        *args: object,
        threads: Size | None = None,
        chip: str | None = None,
        **kwargs: object,
    ) -> Resources:
        """The kernel's registers, shared memory and spills. No GPU is needed."""
        return self._compile("cubin", chip, self.mlir(*args, threads=threads, **kwargs))[1]

    def report(self, blocks: Size, threads: Size, /, *args: object, **kwargs: object) -> str:
        """Runs the kernel on host arrays, and says how well each access coalesces."""
        given = self._describe(args, kwargs)
        if given.device not in (EMULATOR, None):
            raise ValueError("the report comes from the emulator, so it needs host arrays")
        return self._emulate((blocks, threads), given, reports=True)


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
