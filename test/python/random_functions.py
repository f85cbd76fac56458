# A random function gives as a kernel what it gives as Python, or is refused at its line.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %python %s
#
# `random_functions.py COUNT SEED` runs COUNT functions.

import collections
import itertools
import os
import re
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings

import gmem
from functions import RESULTS, define, draw_case

#: What Python says where the manual's table lists another result.
DIFFERENCES = re.compile(
    "by zero|float modulo|float divmod|negative shift|overflow encountered in cast|out of range"
    "|invalid value encountered in cast|cannot convert float"
)
MASK = re.compile(r"out of bounds for|too large to convert")


def run_python(function, arguments):
    """What it stores, the exception that it raises, or None at a listed difference."""
    out = np.zeros(RESULTS)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            function(out, *arguments)
        except (ArithmeticError, TypeError, ValueError, IndexError) as error:
            return None if DIFFERENCES.search(str(error)) else error
        finally:
            if any(DIFFERENCES.search(str(w.message)) and "cast" in str(w.message) for w in caught):
                return None  # noqa: B012
    return out


def judge(source, argument_sets):
    """One of "agrees", "both raise", "listed difference" and "refused", for the worst set."""
    warnings.simplefilter("ignore")
    plain, scope = define(source, np=np, gmem=gmem), define(source, np=np, gmem=gmem)
    scope["helper"] = gmem.jit(scope["helper"])
    kernel, verdicts = gmem.jit(scope["function"]), set()
    for arguments in argument_sets:
        expected, out = run_python(plain["function"], arguments), np.zeros(RESULTS)
        try:
            kernel[1, 1](out, *arguments)
        except gmem.Error as error:
            assert re.match(r"<cell-\d+>:\d+:", str(error)), f"{error}\n{source}"
            assert not re.search("AttributeError|KeyError|AssertionError|' op ", str(error)), error
            verdicts.add("refused" if isinstance(expected, np.ndarray) else "both raise")
            continue
        is_mask = isinstance(expected, OverflowError) and MASK.search(str(expected))
        if expected is None or (is_mask and re.search("[&|^]", source)):
            verdicts.add("listed difference")
            continue
        assert isinstance(expected, np.ndarray), f"Python raises {expected!r}\n{source}{arguments}"
        same = (out.view("u8") == expected.view("u8")) | (np.isnan(out) & np.isnan(expected))
        assert same.all(), f"{out.tolist()} is not {expected.tolist()}\n{source}{arguments}"
        verdicts.add("agrees")
    return next(
        v for v in ("refused", "agrees", "both raise", "listed difference") if v in verdicts
    )


def run(count, number):
    """The verdicts on `count` distinct functions."""
    verdicts = {}

    def test(case):
        if len(verdicts) < count and case[0] not in verdicts:
            try:
                verdicts[case[0]] = judge(*case)
            except AssertionError as error:
                # Hypothesis shrinks a failure of a short run. A long one goes on.
                if count <= 100:
                    raise
                verdicts[case[0]] = "WRONG"
                print(error, flush=True)

    options = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
    phases = [Phase.generate, Phase.shrink]
    while len(verdicts) < count:
        number += 1
        configure = settings(max_examples=count, phases=phases, **options)
        seed(number)(configure(given(draw_case())(lambda case: test(case))))()
    return verdicts


if __name__ == "__main__":
    count, first = map(int, sys.argv[1:] or (20000 if os.environ.get("GMEM_TEST_FULL") else 200, 0))
    verdicts, seeds = {}, itertools.count(first * 10**6, 1000)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # Different seeds may write the same function.
        while (missing := count - len(verdicts)) > 0:
            parts = max(2, missing // 250)
            for part in pool.map(run, [missing // parts + 10] * parts, seeds):
                verdicts |= part
    tally = collections.Counter(verdicts.values())
    print(f"{len(verdicts)} functions:", ", ".join(f"{v} {n}" for v, n in tally.most_common()))
    assert not tally["WRONG"]
    assert tally["refused"] < len(verdicts) / 5 and tally["agrees"] > len(verdicts) / 2
