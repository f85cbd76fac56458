# A tuned kernel leaves its data as one run would, in eager mode and under torch.compile.
# REQUIRES: package, torch
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t TORCHINDUCTOR_CACHE_DIR=%t %wrapper %python %s

import torch

import gmem
from harness import DEVICE

PLACE = "cuda" if DEVICE == "cuda" else "cpu"
SLOW, QUICK = gmem.Config(threads=32, turns=5000), gmem.Config(threads=64, turns=1)


@gmem.autotune([SLOW, QUICK] if DEVICE == "cuda" else [QUICK, SLOW], key=["y"])
@gmem.jit
def accumulate(x, y, turns: gmem.constexpr):
    i = gmem.global_id()
    if i < len(y):
        total = x[i]
        for _ in range(turns):
            total = gmem.minimum(total, gmem.load(x, i, order="volatile"))
        y[i] = y[i] + total


def step(x, y):
    accumulate[lambda c: gmem.cdiv(len(y), c.threads)](x + 1, y)
    return 2 * y


for function, lengths in [
    (step, (100, 100, 1000)),
    (torch.compile(step, fullgraph=True, dynamic=True, backend="aot_eager"), (100, 301, 3000)),
]:
    for length in lengths:
        x, y = torch.randn(length, device=PLACE), torch.randn(length, device=PLACE)
        expected = y + (x + 1)
        assert torch.equal(function(x, y), 2 * expected) and torch.equal(y, expected)
        assert accumulate.choose(1, x, y) is QUICK

if DEVICE == "cuda":
    calls = []
    timing = gmem.measure(lambda: calls.append(y.add_(1)), 2 * y.nbytes, repeats=5)
    assert len(calls) == 6 and timing.seconds > 0 and timing.fraction_of_copy > 0
    print(timing)
