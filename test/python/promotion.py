# Operators, built-ins, `where`, fills and stores give NumPy's type and value, for every
# pair of types. Python's own numbers count as types, as constants and at run time.
# REQUIRES: package
# RUN: rm -rf %t && env GMEM_CACHE_DIR=%t %python %s

import itertools
import os
import warnings
from concurrent.futures import ProcessPoolExecutor

import ml_dtypes
import numpy as np

import gmem
from functions import FLOATS, INTEGERS, define

TYPES = [*map(np.dtype, [*INTEGERS, *FLOATS, ml_dtypes.bfloat16])]
FORMS = [
    f"a {op} b"
    for op in [
        "+",
        "-",
        "*",
        "/",
        "//",
        "%",
        "&",
        "|",
        "^",
        "<<",
        ">>",
        "<",
        "<=",
        "==",
        "!=",
        ">",
        ">=",
    ]
]
FORMS += ["where(b, a, b)", "maximum(a, b)", "minimum(a, b)", "a ** abs(b)"]
#: Python's built-ins give one operand or the other, so only their value has one type.
UNTYPED = ["min(a, b)", "max(a, b)", "a and b", "a or b"]
PAIRS = [(7, 2), (100, 101), (-7, 2), (3, 0), (1, 3), (2.5, 3)]


def make(kind, number):
    return kind(number) if isinstance(kind, type) else np.array(number).astype(kind)[()]


def get_dtype(number):
    return np.asarray(number).dtype


def check(first, second, is_constant):
    """One kernel computes every form that NumPy has for the pair. The others are refused."""
    warnings.simplefilter("ignore")
    numpy = {"where": np.where, "maximum": np.maximum, "minimum": np.minimum}
    own = {name: getattr(gmem, name) for name in numpy}
    annotations = [
        ": gmem.constexpr" * (is_constant and isinstance(k, type)) for k in (first, second)
    ]

    def launch(lines, *arguments):
        head = "def k(out, stored, a{}, b{}):\n".format(*annotations)
        source = head + "".join(f"    {line}\n" for line in lines)
        return gmem.jit(define(source, gmem=gmem, np=np, **own)["k"])[1, 1]

    sample, forms, lines = {"a": make(first, 1), "b": make(second, 1)}, [], []
    stored = np.zeros(2, get_dtype(sample["b"]))
    for form in FORMS + UNTYPED:
        try:
            dtype = get_dtype(eval(form, numpy | sample))
        except TypeError:
            with np.testing.assert_raises(gmem.CompileError):
                launch([form])(np.zeros(1), stored, *sample.values())
            continue
        lines.append(f"out[{len(forms)}] = r = {form}")
        # The sign of the exponent decides the type of Python's own power, and ml_dtypes'
        # `where` does not treat a Python float as its operators do.
        is_irregular = ("**" in form and not isinstance(first, np.dtype)) or (
            "where" in form and first is float and second == ml_dtypes.bfloat16
        )
        if form in FORMS and not is_irregular:
            lines.append(f"assert r.dtype == {dtype.name!r}, f'{form} is {{r.dtype}}'")
        forms.append(form)
    lines += ["stored[0] = a", "stored[1] = gmem.load(stored, 1, when=False, fill=a)"]
    run = launch(lines)
    for pair in PAIRS[:1] if is_constant else PAIRS:
        a, b = make(first, pair[0]), make(second, pair[1])
        try:
            expected = np.array([float(eval(form, {**numpy, "a": a, "b": b})) for form in forms])
            stored[0] = a
        except (ArithmeticError, ValueError):
            continue
        if {first, second} <= {bool, int} and expected.max() >= 2**63:
            continue
        # A float that does not fit saturates in a kernel.
        if get_dtype(a).kind in "fV" and stored.dtype.kind == "u" and a < 0:
            continue
        wanted, out = [stored[0]] * 2, np.zeros(len(forms))
        stored[:] = 0
        run(out, stored, a, b)
        np.testing.assert_array_equal(stored, np.array(wanted), f"storing {a!r}")
        for form, actual, right in zip(forms, out, expected, strict=True):
            # A float's power is a math function, whose last bits may differ.
            np.testing.assert_allclose(
                actual, right, 1e-6 * ("**" in form), 0, True, f"{form}: {a!r}, {b!r}"
            )


NUMBERS = [bool, int, float]
CASES = [(*pair, False) for pair in itertools.product(TYPES + NUMBERS, repeat=2)]
CASES += [(*pair[::step], True) for pair in itertools.product(TYPES, NUMBERS) for step in (1, -1)]
if __name__ == "__main__":
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(check, *zip(*CASES, strict=True)))
