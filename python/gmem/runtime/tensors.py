"""What PyTorch expects of code that reads and writes its tensors. It does not import PyTorch."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable
from typing import Any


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


def note_written(tensor: Any) -> None:
    """Counts up its version, by which autograd notices that a saved tensor has changed."""
    if not tensor.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(tensor)


def is_compiling() -> bool:
    """Whether `torch.compile` is tracing the caller."""
    compiler: Any = sys.modules.get("torch.compiler")
    return hasattr(compiler, "is_dynamo_compiling") and compiler.is_dynamo_compiling()
