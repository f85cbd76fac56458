"""Functions of one row, which the compiler maps to threads. [Rows](../rows.md) explains them.

```python
@gmem.rows
def center(x: gmem.Row, scale: float):
    return (x - x.mean()) * scale, x.argmax()


y, at = center(np.float32([[1, 5, 3], [4, 2, 0]]), 0.5)
assert y.tolist() == [[-1, 1, 0], [1, 0, -1]] and at.tolist() == [1, 0]
```
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, overload

from ..compiler.module import Parameter
from ..compiler.rows import Bounds, RowModule
from ..language.builder import Builder, is_tracing
from ..language.dtypes import int32
from . import library, tensors
from .arguments import ADDERS
from .cache import compile_rows_cached
from .dependencies import Dependencies
from .frameworks import find_framework, plan_torch_allocation
from .function import Function, Loaded
from .launcher import RowPlan, can_repeat
from .library import EMULATOR, Compiled, Resources, RowLaunch
from .row_call import RowCall

_MAPPING = (
    r"#warp\.mapping<(staged|registers|shared|passes|split),threads=\d+,lanes=\d+,items=\d+"
    r"(,rows=\d+)?(,blocks=\d+)?(,ahead=\d+)?>"
)


def _get_bounds(call: RowCall, can_allocate: bool = True) -> Bounds:
    bounds = library.load().gmemGetRowBounds(call.rows, call.length)
    return Bounds(*bounds.limits, bounds.wants_workspace and can_allocate)  # type: ignore[call-arg]


def _count_blocks(launch: RowLaunch, call: RowCall) -> int:
    parts = min(max(-(-call.length // launch.span), launch.cluster), launch.parts)
    return -(-call.rows // launch.rows) * parts


class _Traced(NamedTuple):
    """A row function for one kind of arguments, and the variants that have been loaded."""

    dependencies: Dependencies
    module: RowModule
    variants: dict[tuple[int, Bounds], tuple[Loaded, RowLaunch]]


class RowFunction(Function):
    """What `gmem.rows` makes. Call it with arrays and numbers, and with `out=` if you like.

    Called from another row function, it is a helper.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        chip: str | None = None,
        fastmath: bool | None = None,
        line_info: bool = False,
        mapping: str | None = None,
    ) -> None:
        super().__init__(function, chip, bool(fastmath), line_info, check_races=True, is_rows=True)
        if mapping is not None and not re.fullmatch(_MAPPING, str(mapping).replace(" ", "")):
            raise ValueError(
                "mapping is a #warp.mapping<KIND, threads = N, lanes = N, items = N>, perhaps with"
                f" rows, blocks and ahead after those, not {mapping!r}"
            )
        self._approximates, self._mapping = fastmath is not False, mapping
        self._traced: dict[tuple[Any, ...], _Traced] = {}

    def _match(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], reports: bool = False
    ) -> RowCall:
        values = tuple(self._complete(args, kwargs))
        given = self._describe(values, {}, fixes_bools=True, reports=reports)
        return RowCall(self.name, self.names, values, given)

    def _build(self, call: RowCall, checks: bool = False) -> RowModule:
        builder = Builder(None, checks, index32=False)
        builder.is_fast, builder.has_single_rows = self._fastmath, call.length == 1
        parameters = list(map(Parameter, self.names, self._annotations, call.kinds))
        return RowModule(self._source, self.symbol, parameters, call.rank, builder)

    def _find_traced(self, call: RowCall) -> _Traced:
        checks = call.given.device in (EMULATOR, None)
        key = (checks, call.rank, call.length == 1, *call.kinds)
        traced = self._traced.get(key)
        if traced is None or not traced.dependencies.are_current():
            traced = _Traced(self.watch(call.given), self._build(call, checks), {})
            self._traced[key] = traced
        return traced

    def _load(self, traced: _Traced, device: int, bounds: Bounds) -> tuple[Loaded, RowLaunch]:
        if (device, bounds) not in traced.variants:
            source = traced.module.spell(bounds, self._approximates, self._mapping)
            image, launch, is_early = compile_rows_cached(source, self.get_options(device))
            traced.variants[device, bounds] = Loaded(image, self.symbol, device, is_early), launch
        return traced.variants[device, bounds]

    def _run(self, call: RowCall, out: Any, reports: bool) -> tuple[Any, str]:
        """The results, and the emulator's report if one is wanted."""
        traced, given, first = self._find_traced(call), call.given, call.first
        results, framework = traced.module.results, find_framework(first, call.is_pinned)
        if out is not None:
            arrays = list(out) if isinstance(out, tuple | list) else [out]
        elif framework:
            arrays = [framework.allocate(first, call.get_shape(r), r.dtype) for r in results]
        else:
            kind = "pinned " * call.is_pinned + type(first).__name__
            raise TypeError(f"{self.name} cannot allocate a {kind}; give its results as out=")
        if len(arrays) != len(results):
            raise ValueError(f"{self.name} has {len(results)} results, but out has {len(arrays)}")
        call.add_results(results, arrays, are_new=out is None)
        if call.overwritten:
            return self._run(self._match(call.copy_overwritten(), {}, reports), out, reports)
        if tensors.needs_gradient(given.tensors.values()):
            tensors.warn_of_gradient(self.name)
        places = range(len(self.names), len(given.kinds))
        written = () if out is None else places
        tensors.note_written(given.tensors[i] for i in written if i in given.tensors)
        returned = tuple(arrays) if traced.module.is_tuple else arrays[0]
        if given.device is None or not call.rows:
            return returned, ""
        if not call.length and all(result.is_row for result in results):
            return returned, ""

        bounds = _get_bounds(call, can_allocate=framework is not None)
        loaded, launch = self._load(traced, given.device, bounds)
        parameters, new = call.get_parameters(), arrays * (out is None)
        if framework and bounds.has_workspace:
            new.append(framework.allocate(first, (call.rows * launch.workspace or 1,), int32))
            ADDERS[type(new[-1])](given, new[-1])
            parameters.append(given.parameters[len(given.kinds) - 1])
        blocks, report = _count_blocks(launch, call), ""
        shape = (blocks, 1, 1), (launch.threads, 1, 1), launch.shared
        for phase in range(launch.launches):
            report += loaded.run(given, shape, (*parameters, phase), reports)
        if given.device == EMULATOR:
            return returned, report
        # Such a framework would use or free its new arrays without waiting.
        if new and framework and not framework.knows_streams:
            given.streams.find_route(given.device).wait()
        if can_repeat([*call.values, *arrays], given):
            inputs = {given.get_index(i): t for i, t in given.tensors.items() if i < places.start}
            indices = tuple(map(given.get_index, places))
            plan = RowPlan(
                (blocks, launch.threads, launch.shared),
                tuple(parameters),
                tuple(plan_torch_allocation(tensor, inputs) for tensor in new),
                launch.launches,
                indices if traced.module.is_tuple else indices[0],
            )
            dependencies = traced.dependencies
            self._launcher.remember(out, call.values, given, loaded, dependencies, written, plan)
        return returned, report

    def __call__(self, /, *args: Any, out: Any = None, **kwargs: Any) -> Any:
        if self._is_compiling():
            from . import torch_ops

            return torch_ops.call_rows(self, self._complete(args, kwargs), out)
        if not is_tracing():
            if tensors.is_observed():
                tensors.check_observers(self.name, (*args, *kwargs.values()))
            results = self._launcher.repeat(out, args, kwargs)
            if results is None:
                return self._run(self._match(args, kwargs), out, reports=False)[0]
            return results
        if out is not None:
            raise TypeError(f"{self.name} takes no out= as a helper; use what it returns")
        return self._inline(args, kwargs)

    def trace(self, values: Sequence[Any]) -> RowModule:
        """Traces it for the kinds of some arguments."""
        return self._build(self._match(tuple(values), {}))

    def run_traced(self, shape: tuple[()], values: Sequence[Any]) -> None:
        """Runs a call that `torch.compile` has put into a graph. The results come last."""
        self(*values[: len(self.names)], out=values[len(self.names) :])

    def mlir(self, /, *args: object, **kwargs: object) -> str:
        """The MLIR of the variant that these arguments get."""
        call = self._match(args, kwargs)
        return self._build(call).spell(_get_bounds(call), self._approximates, self._mapping)

    def _inspect(
        self, form: str, chip: str | None, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Compiled:
        return self._compile(form, chip, self.mlir(*args, **kwargs))

    def mapping(self, /, *args: object, chip: str | None = None, **kwargs: object) -> str:
        """The [mapping](../rows.md#mappings) of that variant. No GPU is needed."""
        return self._inspect("llvm", chip, args, kwargs).row_mapping

    def ptx(self, /, *args: object, chip: str | None = None, **kwargs: object) -> str:
        """Its PTX. No GPU is needed."""
        return self._inspect("ptx", chip, args, kwargs).output.decode()

    def resources(self, /, *args: object, chip: str | None = None, **kwargs: object) -> Resources:
        """Its registers, shared memory and spills. No GPU is needed."""
        return self._inspect("cubin", chip, args, kwargs).resources

    def report(self, /, *args: object, out: object = None, **kwargs: object) -> str:
        """Runs it on host arrays, and says how well each access coalesces."""
        return self._run(self._match(args, kwargs, reports=True), out, reports=True)[1]


@overload
def rows(
    function: Callable[..., object],
    /,
    *,
    chip: str | None = None,
    fastmath: bool | None = None,
    line_info: bool = False,
    mapping: str | None = None,
) -> RowFunction: ...
@overload
def rows(
    *,
    chip: str | None = None,
    fastmath: bool | None = None,
    line_info: bool = False,
    mapping: str | None = None,
) -> Callable[[Callable[..., object]], RowFunction]: ...
def rows(
    function: Callable[..., object] | None = None,
    /,
    *,
    chip: str | None = None,
    fastmath: bool | None = None,
    line_info: bool = False,
    mapping: str | None = None,
) -> RowFunction | Callable[[Callable[..., object]], RowFunction]:
    """Makes a function of one row run on every row of its arrays.

    `chip` and `line_info` are as for `jit`. By default, a few functions are
    [approximated](../rows.md#accuracy) where the result is rounded to 16 bits or fewer.
    `fastmath=False` forbids that, and `fastmath=True` allows all that it does in a kernel.
    `mapping` forces one, in the form that the method of that name prints.
    """
    make = functools.partial(
        RowFunction, chip=chip, fastmath=fastmath, line_info=line_info, mapping=mapping
    )
    return make(function) if function else make
