"""The host's time to compile and to launch, and the time of a model's step, beside the peers'."""

import copy
import functools
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import triton
from torch.nn import functional

import gmem
from add import add_kernel
from pytorch import transformer
from row_functions import rms_norm
from rows import Team
from softmax import softmax_kernel

from . import triton_kernels
from .timing import WrongResultError

Work = Callable[[], object]
DEVICE = "cuda"
ROWS, COLUMNS = 8, 2048
#: The model's sizes.
HIDDEN, LAYERS, BATCH, LENGTH = 333, 2, 8, 512


def time_calls(work: Work, count: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


def take_turns(
    contenders: dict[str, Work], count: int, rounds: int, unit: float
) -> dict[str, float]:
    """The median time of a call. A busy host slows all contenders alike."""
    samples = [[time_calls(work, count) for work in contenders.values()] for _ in range(rounds + 1)]
    medians = map(statistics.median, zip(*samples[1:], strict=True))
    return {name: round(s / unit, 2) for name, s in zip(contenders, medians, strict=True)}


def measure_compiles() -> dict[str, float]:
    """A softmax, from its Python to the end of its first launch."""
    x = torch.randn(ROWS, COLUMNS, device=DEVICE)
    team = Team.for_rows(x, 64)
    # A new kernel object and an empty cache leave nothing of an earlier compile.
    launches = {
        "gmem": lambda out: gmem.jit(softmax_kernel.__wrapped__)[team.launch_shape(ROWS)](
            x, out, team
        ),
        "triton": lambda out: triton.jit(triton_kernels.softmax.fn)[ROWS,](
            x, out, COLUMNS, COLUMNS
        ),
    }
    samples: dict[str, list[float]] = {name: [] for name in launches}
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, GMEM_CACHE_DIR=f"{folder}/gmem", TRITON_CACHE_DIR=folder),
    ):
        for name in [*launches] * 16:
            # Triton keeps the launcher that it builds with the C compiler in the first round.
            for entry in {
                *Path(folder).glob("gmem"),
                *(p.parent for p in Path(folder).glob("*/*.cubin")),
            }:
                shutil.rmtree(entry)
            out = torch.zeros_like(x)
            samples[name].append(time_calls(functools.partial(launches[name], out), 1))
            torch.testing.assert_close(out, torch.softmax(x, 1))
    return {name: round(1e3 * statistics.median(times[1:]), 1) for name, times in samples.items()}


def measure_launches() -> dict[str, float]:
    """A sum of two short tensors into a third. `torch_add` allocates that, as it usually does."""
    a, b, c = (torch.randn(512, device=DEVICE) for _ in range(3))
    add = triton_kernels.add
    contenders: dict[str, Work] = {
        "gmem": lambda: add_kernel[1, 128](a, b, c),
        "triton": lambda: add[1,](a, b, c, 512, 512),
        "torch_add_out": lambda: torch.add(a, b, out=c),
    }
    # A second call may take a quicker path than the first.
    for launch in [*contenders.values()] * 2:
        c.zero_()
        launch()
        torch.testing.assert_close(c, a + b)
    return take_turns(contenders | {"torch_add": lambda: torch.add(a, b)}, 2000, 21, 1e-6)


def measure_row_calls() -> dict[str, float]:
    """An RMS norm of a few rows, which allocates its result."""
    x, weight = torch.randn(ROWS, 256, device=DEVICE), torch.randn(256, device=DEVICE)
    contenders: dict[str, Work] = {
        "gmem": lambda: rms_norm(x, weight),
        "torch": lambda: functional.rms_norm(x, (256,), weight, 1e-6),
    }
    for _ in range(2):
        torch.testing.assert_close(contenders["gmem"](), contenders["torch"]())
    return take_turns(contenders, 1000, 11, 1e-6)


def prepare_step(plain: Any, ops: type, compiles: bool, tokens: Any) -> tuple[Work, list[Any]]:
    """A training step of a copy of the model, and its first loss and gradients."""
    model = copy.deepcopy(plain)
    model.ops = ops
    forward = torch.compile(model, fullgraph=True) if compiles else model
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    def step() -> Any:
        optimizer.zero_grad()
        loss = forward(tokens)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step, [step(), *(parameter.grad.clone() for parameter in model.parameters())]


def measure_steps() -> dict[str, float]:
    """The transformer of the examples, in float32 with TF32 for its products."""
    plain = transformer.Model(HIDDEN, LAYERS).to(DEVICE)
    tokens = torch.randint(transformer.VOCABULARY, (BATCH, LENGTH + 1), device=DEVICE)
    precision = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high")
    try:
        prepared = {
            name + "_compiled" * compiles: prepare_step(plain, ops, compiles, tokens)
            for compiles in (False, True)
            for name, ops in (("gmem", transformer.WithGMem), ("torch", transformer.Plain))
        }
        for name, (_, results) in prepared.items():
            for actual, expected in zip(results, prepared["torch"][1], strict=True):
                if not (actual - expected).norm() <= 0.01 * expected.norm():
                    raise WrongResultError(f"{name} gives a wrong loss or gradient")
        return take_turns({name: step for name, (step, _) in prepared.items()}, 5, 7, 1e-3)
    finally:
        torch.set_float32_matmul_precision(precision)


def measure() -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, measure_one in [
        ("launch_us", measure_launches),
        ("rows_call_us", measure_row_calls),
        ("compile_ms", measure_compiles),
        ("step_ms", measure_steps),
    ]:
        try:
            figures[name] = measure_one()
        except (WrongResultError, gmem.Error) as error:
            figures[name] = {"error": str(error)}
        print(f"overhead {name}: {figures[name]}", file=sys.stderr, flush=True)
    return figures
