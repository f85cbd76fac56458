"""Lets `torch.compile` trace through launches and calls of row functions.

Each becomes the operator `gmem::call`, whose schema says which tensors it writes. All that is
not a tensor or a run-time number stays here, under a key that the graph holds. PyTorch's tracer
runs this module's code, apart from the functions that it takes for constants.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch.fx.experimental.symbolic_shapes import guard_scalar

from ..language.dtypes import BY_NAME, DType
from . import tensors
from .dependencies import Dependencies
from .function import FUNCTIONS, Function


class _Effects:
    """What the graph has been told of a call, which a change to a global could make untrue."""

    def __init__(self, function: Any, examples: list[Any], find: Callable[[], Any]) -> None:
        constants = [value for value in examples if not isinstance(value, torch.Tensor)]
        self._name, self._roots = function.name, [getattr(function, "kernel", function), *constants]
        self._dependencies, self._find, self.told = Dependencies(*self._roots), find, find()

    def check(self) -> None:
        if self._dependencies.are_current():
            return
        if self._find() != self.told:
            raise RuntimeError(
                f"{self._name} no longer writes what it did when torch.compile traced it, as a"
                " global has changed; call torch.compiler.reset()"
            )
        self._dependencies = Dependencies(*self._roots)


class _Call(NamedTuple):
    function: Any
    effects: _Effects
    #: For each argument and result: the list that it comes in, or else "constant", and its value.
    places: tuple[tuple[str, Any], ...]
    #: How many sizes each part of the launch's shape has.
    ranks: tuple[int, ...]


_CALLS: dict[str, _Call] = {}


def _run(
    key: str,
    sizes: Sequence[int],
    read: Sequence[Any],
    written: Sequence[Any],
    numbers: Sequence[Any],
) -> None:
    function, effects, places, ranks = _CALLS[key]
    effects.check()
    lists = {"read": iter(read), "written": iter(written), "number": iter(numbers)}
    values = [next(lists[place]) if place in lists else value for place, value in places]
    rest = iter(sizes)
    shape = [tuple(itertools.islice(rest, rank)) for rank in ranks]
    # A compiled graph mostly runs without gradients already.
    with torch.no_grad() if torch.is_grad_enabled() else contextlib.nullcontext():
        function.run_traced(tuple(n[0] if len(n) == 1 else n for n in shape), values)


_library = torch.library.Library("gmem", "DEF")
_library.define(
    "call(str key, SymInt[] sizes, Tensor[] read, Tensor(a!)[] written, Scalar[] numbers) -> ()",
    tags=getattr(torch.Tag, "needs_exact_strides", torch.Tag.needs_fixed_stride_order),
)
_library.impl("call", _run, "CompositeExplicitAutograd")
torch.library.register_fake("gmem::call", lambda *_: None, lib=_library)
# Workaround (PyTorch 2.13): Inductor drops a clone whose source an operator is the last to read,
# even if that operator writes the clone. This one does nothing, and reads the source later.
_library.define("keep(Tensor[] read, Tensor(a!)[] written) -> ()")
_library.impl("keep", lambda *_: None, "CompositeExplicitAutograd")
torch.library.register_fake("gmem::keep", lambda *_: None, lib=_library)


def _decide(condition: Any) -> bool:
    """A condition on sizes as a constant. PyTorch guards on a branch, but not on `bool`."""
    return True if condition else False  # noqa: SIM210


def _encode(value: Any) -> tuple[Any, ...]:
    """A constant argument in the plain values that PyTorch can take for constants."""
    if isinstance(value, DType):
        return "dtype", value.name
    if isinstance(value, Function):
        return "function", value.key
    if isinstance(value, tuple):
        return "tuple", type(value), *[_encode(part) for part in value]
    return "plain", guard_scalar(value) if isinstance(value, int | float) else value


def _decode(tag: str, value: Any, *parts: Any) -> Any:
    if tag == "tuple":
        return getattr(value, "_make", value)(_decode(*part) for part in parts)
    return BY_NAME[value] if tag == "dtype" else FUNCTIONS[value] if tag == "function" else value


def _sketch(function: Any, values: Sequence[Any], length: Any = None) -> tuple[Any, ...]:
    """What the code depends on, of each argument. Looking at it makes PyTorch guard on it."""
    sketches: list[tuple[Any, ...]] = []
    for value, is_constant in zip(values, function.is_constant):  # noqa: B905
        if isinstance(value, torch.Tensor):
            is_row = value.dim() > 0 and length is not None and _decide(value.shape[-1] == length)
            sketches.append(("array", value.dtype, value.dim(), is_row))
        elif is_constant or isinstance(value, bool) or not isinstance(value, int | float):
            sketches.append(("constant", _encode(value)))
        else:
            sketches.append(("number", 1 if isinstance(value, int) else 1.0))
    return tuple(sketches)


def _make_examples(sketches: Sequence[tuple[Any, ...]], length: int) -> list[Any]:
    """Small arguments of the same kinds."""
    examples = []
    for kind, value, *rest in sketches:
        if kind == "array":
            rank, is_row = rest
            shape = (*[1] * (rank - 1), length if is_row else 1)[:rank]
            value = torch.empty(shape, dtype=value, device="cpu")
        examples.append(_decode(*value) if kind == "constant" else value)
    return examples


def _register(
    function: Any,
    effects: _Effects,
    sketches: Sequence[tuple[Any, ...]],
    written: Sequence[bool],
    ranks: tuple[int, ...],
) -> str:
    places = tuple(
        (kind, _decode(*value))
        if kind == "constant"
        else (kind if kind == "number" else "written" if is_written else "read", None)
        for (kind, value, *_), is_written in zip(sketches, written, strict=True)
    )
    key = f"{function.name} {len(_CALLS)}"
    _CALLS[key] = _Call(function, effects, places, ranks)
    return key


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _plan_launch(
    name: str, sketches: Any, ranks: Any, threads: Any, needs_gradient: bool
) -> tuple[str, tuple[bool, ...]]:
    """The key of a launch, and whether it writes each argument."""
    kernel = FUNCTIONS[name]
    if needs_gradient:
        tensors.warn_of_gradient(kernel.name)
    examples = _make_examples(sketches, 1)
    effects = _Effects(kernel, examples, lambda: kernel.find_written(examples, threads))
    return _register(kernel, effects, sketches, effects.told, ranks), effects.told


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _plan_rows(
    name: str, sketches: Any, is_single: bool, needs_gradient: bool
) -> tuple[str, tuple[tuple[Any, bool], ...], bool]:
    """The key of a call, each result's dtype and whether it is a row, and whether they are a tuple."""
    function = FUNCTIONS[name]
    if needs_gradient:
        tensors.warn_of_gradient(function.name)
    examples = _make_examples(sketches, 1 if is_single else 2)

    def find_results() -> tuple[Any, bool]:
        module = function.trace(examples)
        return module.results, module.is_tuple

    effects = _Effects(function, examples, find_results)
    results = tuple((getattr(torch, dtype.name), is_row) for dtype, is_row in effects.told[0])
    every = [*sketches, *[("array", None)] * len(results)]
    key = _register(function, effects, every, [False] * len(sketches) + [True] * len(results), ())
    return key, results, effects.told[1]


def _get_tensors(values: Sequence[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, torch.Tensor)]


def _get_numbers(values: Sequence[Any], sketches: Sequence[tuple[Any, ...]]) -> list[Any]:
    return [values[i] for i in range(len(values)) if sketches[i][0] == "number"]


def _as_list(sizes: Any) -> list[Any]:
    return list(sizes) if isinstance(sizes, tuple | list) else [sizes]


def launch(kernel: Any, shape: Sequence[Any], threads: Any, values: Sequence[Any]) -> None:
    """Puts `kernel.run_traced(shape, values)` into the graph."""
    parts = [_as_list(part) for part in shape]
    threads = tuple(guard_scalar(size) for size in _as_list(threads))
    sketches = _sketch(kernel, values)
    arrays = [i for i in range(len(values)) if sketches[i][0] == "array"]
    ranks = tuple(len(part) for part in parts)
    needs_gradient = tensors.needs_gradient(_get_tensors(values))
    key, is_written = _plan_launch(kernel.key, sketches, ranks, threads, needs_gradient)
    read = [values[i] for i in arrays if not is_written[i]]
    written = [values[i] for i in arrays if is_written[i]]
    sizes = [size for part in parts for size in part]
    with torch.no_grad():
        torch.ops.gmem.call(key, sizes, read, written, _get_numbers(values, sketches))
        if any(a.dtype == b.dtype for a in read for b in written):
            torch.ops.gmem.keep(read, written)


def call_rows(function: Any, values: Sequence[Any], out: Any) -> Any:
    """Puts `function(*values, out=out)` into the graph, and gives its results."""
    inputs = _get_tensors(values)
    shape = torch.broadcast_shapes(*[tensor.shape for tensor in inputs])
    sketches = _sketch(function, values, shape[-1])
    given = [] if out is None else list(out) if isinstance(out, tuple | list) else [out]
    needs_gradient = tensors.needs_gradient(_get_tensors([*values, *given]))
    key, results, is_tuple = _plan_rows(
        function.key, sketches, _decide(shape[-1] == 1), needs_gradient
    )
    arrays = given or [
        inputs[0].new_empty(shape if is_row else shape[:-1], dtype=dtype)
        for dtype, is_row in results
    ]
    with torch.no_grad():
        torch.ops.gmem.call(key, [], inputs, arrays, _get_numbers(values, sketches))
    return tuple(arrays) if is_tuple else arrays[0]
