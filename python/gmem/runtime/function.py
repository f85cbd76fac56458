"""What kernels and row functions share: their parameters, options and compiled code."""

from __future__ import annotations

import functools
import inspect
import numbers
import os
import re
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, get_args, get_origin

from ..compiler.source import Source
from ..compiler.tracer import trace
from ..errors import LaunchError
from ..language.arrays import Array, ArrayOf
from ..language.builder import current
from ..language.dtypes import DType
from . import _launcher, library, tensors
from .arguments import ADDERS, Arguments, add_constant
from .dependencies import Dependencies
from .launcher import Launcher, Table
from .library import EMULATOR
from .views import View

DEFAULT_CHIP = "sm_90"
Extent = tuple[int, int, int]
#: The blocks, the threads and the bytes of dynamic shared memory.
Shape = tuple[Extent, Extent, int]
#: Each kernel and row function, by its `key`.
FUNCTIONS: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()

if TYPE_CHECKING:
    constexpr: TypeAlias = Any
else:

    class constexpr:
        """Annotates a parameter whose value the kernel is compiled for."""


def _wants_line_info() -> bool:
    """Whether the environment asks for source lines. Nsight Compute sets the second variable."""
    profiler = os.environ.get("NV_COMPUTE_PROFILER_PERFWORKS_DIR", "")
    return os.environ.get("GMEM_LINE_INFO", profiler) not in ("", "0")


def _pack(shape: Shape, stream: int, parameters: tuple[View | int, ...]) -> bytes:
    try:
        return _launcher.pack(*shape, stream, parameters)
    except OverflowError:
        raise LaunchError(f"cannot launch with sizes beyond 64 bits: {shape}") from None


class Loaded:
    """A compiled kernel on one device, unloaded once nothing refers to it."""

    def __init__(self, image: bytes, symbol: str, device: int, is_early: bool = False) -> None:
        api = library.load()
        self.handle: int = (
            api.gmemKernelLoad(image, len(image), symbol.encode(), device)
            or library.raise_last_error()
        )
        if is_early:
            api.gmemKernelStartEarly(self.handle)
        # At exit the driver may be gone already.
        weakref.finalize(self, api.gmemKernelUnload, self.handle).atexit = False

    def run(
        self,
        given: Arguments,
        shape: Shape,
        parameters: tuple[View | int, ...],
        reports: bool = False,
    ) -> str:
        """Queues a launch on a GPU, or runs it on the emulator and gives the report."""
        if given.device is None or given.device == EMULATOR:
            launch = _pack(shape, 0, parameters)
            return library.emulate(self.handle, launch, given.get_regions(), reports)
        route = given.streams.find_route(given.device)
        with route.joined():
            if not library.load().gmemLaunch(self.handle, _pack(shape, route.stream, parameters)):
                library.raise_last_error()
        # The host may touch or free such an array at any moment.
        if given.pinned:
            route.wait()
        return ""


class Function:
    """A Python function that is traced for each kind of its arguments."""

    def __init__(
        self,
        function: Callable[..., Any],
        chip: str | None,
        fastmath: bool,
        line_info: bool,
        check_races: bool,
        index32: bool = False,
        is_rows: bool = False,
    ) -> None:
        functools.update_wrapper(self, function)  # type: ignore[arg-type]
        self.name, self.key = function.__name__, str(id(self))
        FUNCTIONS[self.key] = self
        self.chip, self._fastmath = chip, fastmath
        line_info = line_info or _wants_line_info()
        #: Its options for the pipeline, other than the chip and the format.
        self.flags = " line-info" * line_info + " check-races=false" * (not check_races)
        self._source = Source(function)
        parameters = self._source.signature.parameters
        self.names = list(parameters)
        #: PTX allows only these characters in a name.
        self.symbol = re.sub(r"[^A-Za-z0-9_]", "_", function.__name__).rjust(2, "k")
        self._annotations = [self._resolve(p.annotation) for p in parameters.values()]
        self.is_constant = [annotation is constexpr for annotation in self._annotations]
        #: The position and the type of each parameter that is annotated as an integer.
        self._integers = [
            (i, a)
            for i, a in enumerate(self._annotations)
            if isinstance(a, DType) and a.kind in "iu"
        ]
        self._positions = {name: i for i, name in enumerate(self.names)}
        self._defaults = [p.default for p in parameters.values()]
        self._index32 = index32
        self._is_compiling = tensors.find_compile_test()
        self._launcher = Launcher(functools.partial(self._make_table, is_rows))

    def _make_table(self, is_rows: bool) -> Table:
        limits = {i: (a.limits[0], min(a.limits[1], 2**63 - 1)) for i, a in self._integers}
        roles = tuple(
            None if is_constant else limits.get(i, (-(2**63), 2**63 - 1))
            for i, is_constant in enumerate(self.is_constant)
        )
        names, defaults = tuple(self.names), tuple(self._defaults)
        return Table({}, tensors.get_hooks(), names, defaults, roles, is_rows, self._index32)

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

    def _inline(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Traces it as a helper of the function that is being traced."""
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
                raise TypeError(f"{self.name}({', '.join(self.names)}): {error}") from None
            raise TypeError(f"the kernel {self.name} cannot take *args or **kwargs")
        return values

    def _check_integers(self, values: Sequence[Any]) -> None:
        for position, dtype in self._integers:
            value, (low, high) = values[position], dtype.limits
            if isinstance(value, numbers.Integral) and not low <= int(value) <= high:
                what = f"argument '{self.names[position]}' of {self.name}"
                raise ValueError(f"{what}: {value} does not fit in {dtype.name}")

    def _describe(
        self,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        fixes_bools: bool = False,
        reports: bool = False,
    ) -> Arguments:
        given = Arguments()
        values = self._complete(args, kwargs) if kwargs or len(args) != len(self.names) else args
        self._check_integers(values)
        try:
            for is_constant, value in zip(self.is_constant, values):  # noqa: B905 (it is slower)
                is_fixed = is_constant or (fixes_bools and type(value) is bool)
                (add_constant if is_fixed else ADDERS[type(value)])(given, value)
        except (BufferError, TypeError, ValueError) as error:
            what = f"argument '{self.names[len(given.kinds)]}' of {self.name}"
            raise type(error)(f"{what}: {error}") from None
        given.settle(prefers_emulator=reports)
        if reports and given.device not in (EMULATOR, None):
            raise ValueError("the report comes from the emulator, so it needs host arrays")
        return given

    def watch(self, given: Arguments) -> Dependencies:
        """What its code for these arguments depends on."""
        return Dependencies(self, *(kind[2].value for kind in given.kinds if kind[0] == "constant"))

    def spell_options(self, chip: str, form: str) -> str:
        """The options of the pipeline."""
        return f"chip={chip} format={form}{self.flags}"

    def get_options(self, device: int) -> str:
        """Those whose code runs on a device."""
        if device == EMULATOR:
            return self.spell_options(self.chip or DEFAULT_CHIP, "emulator")
        return library.get_device_options(device, self.chip) + self.flags

    def _compile(self, form: str, chip: str | None, source: str) -> library.Compiled:
        return library.compile_kernel(
            source, self.spell_options(chip or self.chip or DEFAULT_CHIP, form)
        )
