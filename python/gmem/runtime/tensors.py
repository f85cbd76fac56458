"""What PyTorch expects of code that reads and writes its tensors. It does not import PyTorch."""

from __future__ import annotations

import functools
import sys
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class Hooks(NamedTuple):
    """What the native launcher uses of PyTorch."""

    tensor: type
    parameter: type
    #: The capsule of DLPack's C exchange API, if there is one. The next two stand in for it.
    exchange: object
    describe: Callable[[Any], tuple[Any, ...]]
    get_stream: Callable[[int], int]
    is_negated: Callable[[Any], bool]
    is_grad_enabled: Callable[[], bool]
    note_written: Callable[[tuple[Any, ...]], None]


@functools.cache
def get_hooks() -> Hooks:
    """Those of the PyTorch that has been imported."""
    torch = sys.modules["torch"]
    return Hooks(
        torch.Tensor,
        torch.nn.Parameter,
        getattr(torch.Tensor, "__dlpack_c_exchange_api__", None),
        _describe,
        get_stream,
        torch.Tensor.is_neg,
        torch.is_grad_enabled,
        torch._C._increment_version if torch.__version__ >= "2.5" else _note_each,
    )


def _describe(t: Any) -> tuple[Any, ...]:
    place = 2 * t.is_cuda + t.is_cpu
    return t.data_ptr(), id(t.dtype), t.element_size(), place, t.get_device(), t.shape, t.stride()


def get_device(tensor: Any) -> int:
    """The number of its GPU, or -1 on the host."""
    device: int = tensor.get_device()
    return device


def get_stream(device: int) -> int:
    """The current stream of a GPU."""
    stream: int = sys.modules["torch"]._C._cuda_getCurrentRawStream(device)
    return stream


def check_storage(tensor: Any) -> None:
    """Refuses a tensor whose elements do not lie in memory as its strides say."""
    if not (tensor.is_cuda or tensor.is_cpu):
        raise ValueError(f"is on the device '{tensor.device}', not on a GPU or the host")
    if tensor.layout is not sys.modules["torch"].strided or tensor.is_nested:
        raise ValueError("is sparse or nested; pass a dense tensor")
    if tensor.is_neg():
        raise ValueError("is lazily negated; call resolve_neg() on it")
    try:
        storage = tensor.untyped_storage()
        is_there = storage.device.type != "meta" and (storage.data_ptr() or not tensor.numel())
    except RuntimeError:
        is_there = False
    if not is_there:
        raise ValueError("has no storage: it is fake, freed, or stands for other tensors")


def needs_gradient(tensors: Iterable[Any]) -> bool:
    """Whether autograd is recording what is done with any of them."""
    return any(t.requires_grad for t in tensors) and sys.modules["torch"].is_grad_enabled()


def is_observed() -> bool:
    """Whether a tracer, or forward-mode autograd, follows what is done with tensors."""
    torch = sys.modules.get("torch")
    return torch is not None and (torch.autograd.forward_ad._current_level >= 0 or _traces(torch))


def _traces(torch: Any) -> bool:
    core = torch._C
    return bool(core._is_tracing() or core._get_dispatch_mode(core._TorchDispatchModeKey.PROXY))


def check_observers(name: str, arguments: Iterable[Any]) -> None:
    """Refuses a call that a tracer would miss, and warns of one that drops a tangent."""
    torch = sys.modules["torch"]
    tensors = [value for value in arguments if isinstance(value, torch.Tensor)]
    if tensors and _traces(torch):
        raise RuntimeError(
            f"torch.jit.trace and make_fx would leave {name} out of their graph; use torch.compile,"
            " or torch.export with strict=True"
        )
    if any(torch.autograd.forward_ad.unpack_dual(t).tangent is not None for t in tensors):
        warn_of_gradient(name)


def warn_of_gradient(name: str) -> None:
    """Says at the user's line that autograd does not see a call."""
    depth, frame = 2, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("gmem."):
        depth, frame = depth + 1, frame.f_back
    warnings.warn(
        f"{name} takes a tensor that needs a gradient, but autograd does not see it; call it in a"
        " torch.autograd.Function, under torch.no_grad(), or on tensor.detach()",
        stacklevel=depth,
    )


def _note_each(tensors: Iterable[Any]) -> None:
    for tensor in tensors:
        if not tensor.is_inference():
            sys.modules["torch"].autograd.graph.increment_version(tensor)


def note_written(tensors: Iterable[Any]) -> None:
    """Counts up their versions, by which autograd notices that a saved tensor has changed."""
    if written := tuple(tensors):
        get_hooks().note_written(written)


def _is_compiling() -> bool:
    compiler: Any = sys.modules.get("torch.compiler")
    return hasattr(compiler, "is_dynamo_compiling") and compiler.is_dynamo_compiling()


def find_compile_test() -> Callable[[], bool]:
    """What tells whether `torch.compile` is tracing its caller. PyTorch's own is the quicker."""
    return getattr(sys.modules.get("torch.compiler"), "is_dynamo_compiling", _is_compiling)
