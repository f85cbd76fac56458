# A kernel is compiled anew when the type or the bits of anything that it reads change.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %python %s

import array
import collections
import dataclasses
import types
from unittest import mock

import numpy as np

import gmem
from functions import define


class Slotted:
    __slots__ = ("number",)


class Indexed:
    def __getitem__(self, key):
        return self.hidden


@dataclasses.dataclass(frozen=True, repr=False)
class Frozen:
    number: float


def make_kernel(expression, **scope):
    source = f"def k(y, x, given=None):\n    y[0] = x[0] * {expression}\n"
    return gmem.jit(define(source, **scope)["k"])


def check(kernel, number, *given):
    """3 wraps and 3.0 does not, and the two zeros have different signs."""
    x, y = np.int32([2**30]), np.zeros(1)
    kernel[1, 1](y, x, *given)
    with np.errstate(all="ignore"):
        assert y.tobytes() == np.float64(x[0] * number).tobytes(), (y, number)


NUMBERS = [3, 3.0, 0.0, -0.0, 0, np.int64(3)]
for holder, place, expression in [
    ([0], "c[0]", "c[0]"),
    ({"a": ([[0]],)}, "c['a'][0][0][0]", "c['a'][0][0][0]"),
    (collections.deque([0]), "c[0]", "c[0]"),
    (types.SimpleNamespace(inner=[types.SimpleNamespace()]), "c.inner[0].n", "c.inner[0].n"),
    (types.SimpleNamespace(), "c.by_name", "getattr(c, 'by_' + 'name')"),
    (np.array([[0], None], object), "c[0][0]", "c[0][0]"),
    (types.ModuleType("settings"), "c.number", "getattr(c, 'number')"),
    (Slotted(), "c.number", "c.number"),
    (Indexed(), "c.hidden", "c[0]"),
    (lambda: None, "c.attribute", "c.attribute"),
]:
    kernel = make_kernel(expression, c=holder)
    for number in NUMBERS:
        exec(f"{place} = number", {"c": holder, "number": number})
        check(kernel, number)
    with mock.patch.object(kernel, "build") as build:
        check(kernel, number)
    assert not build.called

for table in (np.zeros(2), array.array("d", [0, 0])):
    kernel = make_kernel("c[1]", c=table)
    for table[1] in (3.0, 0.0, -0.0):
        check(kernel, table[1])

for expression, wrap in [
    ("given[0][0]", lambda n: ((n,),)),
    ("given.number", Frozen),
    ("max(given)", lambda n: frozenset([n])),
]:
    kernel = make_kernel(expression)
    for number in NUMBERS:
        check(kernel, number, wrap(number))
