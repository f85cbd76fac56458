# Generated kernels have no race. With one sync removed, the emulator finds a race exactly if a
# plain model does. On a GPU, it also finds each that compute-sanitizer's racecheck finds.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %python %s

import itertools
import os
import random
import re
import shutil
import subprocess
import sys
import types
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import gmem
from gmem import block, warp
from harness import DEVICE, FULL
from placing import run

COUNT = 200 if FULL or DEVICE == "cuda" else 40


def draw(number):
    """A block's size, and steps. Threads pass values round in groups, and those groups sync."""
    rng = random.Random(number)
    threads, steps = rng.choice([32, 64, 128]), []
    groups = rng.choices([2, 8, 32, threads, threads], k=rng.randint(1, 3))
    for group, following in itertools.pairwise([*groups, groups[0]]):
        buffer, items, turn = rng.randrange(2), rng.choice([1, 1, 2, 4]), rng.randrange(1, group)
        steps += [("write", buffer, items, group, rng.choice([0, turn - 1])), ("sync", group)]
        steps += [("read", buffer, rng.randint(1, items), group, turn)] * rng.randint(1, 2)
        steps.append(("sync", max(group, following)))
    return threads, steps * rng.randint(1, 2)


def get_partner(t, group, turn):
    return t - t % group + (t + turn) % group


def pass_round(x, steps: gmem.constexpr):
    t = gmem.thread_id()
    buffers, v = [gmem.shared((block.size(), 4), x.dtype) for _ in range(2)], x[t]
    for kind, *rest in steps:
        if kind == "sync" and rest[0] > warp.SIZE:
            gmem.barrier()
        elif kind == "sync":
            warp.sync(width=rest[0])
        elif kind == "write":
            v = v * 5 + 1
            gmem.store(
                gmem.full(rest[1], v, x.dtype), buffers[rest[0]], (get_partner(t, *rest[2:]), 0)
            )
        else:
            v += gmem.load(buffers[rest[0]], (get_partner(t, *rest[2:]), 0), rest[1]).max() * 3
    x[t] = v


def has_race(threads, steps):
    """By a vector clock for each thread, and all pairs of accesses."""
    clocks, seen = np.eye(threads, dtype=int), {}
    for kind, *rest in steps:
        if kind == "sync":
            groups = clocks.reshape(-1, rest[0], threads)
            clocks = np.repeat(groups.max(1), rest[0], 0) + np.eye(threads, dtype=int)
            continue
        for t in range(threads):
            history = seen.setdefault((rest[0], get_partner(t, *rest[2:])), [])
            if any("write" in (kind, k) and clocks[t, u] < time for k, u, time in history):
                return True
            history.append((kind, t, clocks[t, t]))
    return False


def make_cases():
    for number in range(COUNT):
        threads, steps = draw(number)
        # The last sync orders nothing.
        gone = random.Random(number).choice([i for i, s in enumerate(steps[:-1]) if s[0] == "sync"])
        yield f"whole{number}", threads, tuple(steps)
        yield f"broken{number}", threads, tuple(steps[:gone] + steps[gone + 1 :])


def make_launch(name, threads, steps):
    function = types.FunctionType(pass_round.__code__, globals(), name)
    function.__annotations__ = pass_round.__annotations__
    x = np.random.default_rng(0).integers(2**31, size=threads, dtype="i4")
    return lambda x: gmem.jit(function)[1, threads](x, steps), x


def emulate(case):
    launch, x = make_launch(*case)
    try:
        launch(x)
    except gmem.LaunchError as error:
        assert "data race" in str(error), error
        return True
    return False


def ask_racecheck(part, parts):
    command = ["compute-sanitizer", "--tool=racecheck", "--print-limit=0", sys.executable, __file__]
    result = subprocess.run([*command, str(part), str(parts)], capture_output=True, text=True)
    assert "all launched" in result.stdout, result
    return set(re.findall(r"Race reported between \w+ access at (\w+)", result.stdout))


cases = list(make_cases())
if sys.argv[1:]:
    for case in cases[int(sys.argv[1]) :: int(sys.argv[2])]:
        run(*make_launch(*case))
    print("all launched")
    sys.exit()

jobs = min(len(os.sched_getaffinity(0)), 4)
with ProcessPoolExecutor(jobs, get_context("fork")) as pool:
    found = {case[0] for case in itertools.compress(cases, pool.map(emulate, cases))}
    assert found == {name for name, *rest in cases if has_race(*rest)}
    assert len(found) > COUNT / 2 and not any(name.startswith("whole") for name in found)
    print(f"the emulator finds races in {len(found)} of {COUNT} kernels that lack a sync")
    if DEVICE == "cuda" and shutil.which("compute-sanitizer"):
        theirs = set().union(*pool.map(ask_racecheck, range(jobs), [jobs] * jobs))
        assert theirs and theirs <= found, theirs - found
        print(f"racecheck finds {len(theirs)}, all of which are among those")
