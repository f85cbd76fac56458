"""Element types, edge values, and the meaning of each arith op on one element.

An integer is held as its bits, from 0 up, and a float as a Python float.
"""

import math
import operator
from fractions import Fraction

import ml_dtypes
import numpy as np

np.seterr(all="ignore")

BITS = {"i1": 1, "i4": 4, "i8": 8, "i16": 16, "i24": 24, "i32": 32, "i64": 64, "index": 64}
#: The bits of precision, the largest exponent, and the dtype.
FLOATS = {
    "f16": (11, 15, np.float16),
    "bf16": (8, 127, ml_dtypes.bfloat16),
    "f32": (24, 127, np.float32),
    "f64": (53, 1023, np.float64),
}
INTEGERS = ["i1", "i8", "i16", "i32", "i64", "index"] * 3 + ["i4", "i24"]
ELEMENTS = INTEGERS + [*FLOATS] * 3


def dtype(t):
    """How memory holds an element: in a power of two of bytes."""
    if t in FLOATS:
        return np.dtype(FLOATS[t][2])
    return np.dtype(f"u{1 << ((BITS[t] - 1) // 8).bit_length()}")


def width(t):
    return BITS.get(t) or 8 * dtype(t).itemsize


def wrap(t, n):
    return int(n) % 2 ** BITS[t]


def signed(t, n):
    return n - 2 ** BITS[t] if n >> BITS[t] - 1 else n


def smallest_normal(t):
    return 2.0 ** (1 - FLOATS[t][1])


def round_to(t, x):
    """The nearest float of type `t` to an integer or a float, ties to even."""
    if t == "f64" or not x or not math.isfinite(x):
        return float(x)
    precision, top, _ = FLOATS[t]
    exponent = abs(x).bit_length() if isinstance(x, int) else math.frexp(x)[1]
    unit = Fraction(2) ** (max(exponent, 2 - top) - precision)
    size = round(abs(Fraction(x)) / unit) * unit
    return math.copysign(math.inf if size >= 2 ** (top + 1) else size, x)


def draw_element(rng, t):
    """An edge value of the type, or any."""
    if t in BITS:
        bits = BITS[t]
        edges = [0, 0, 1, -1, 2, 3, 2 ** (bits - 1), 2 ** (bits - 1) - 1, bits, bits - 1, 2**32]
        # Just past a tie of bf16, by a bit that an f32 cannot hold.
        edges.append(2 ** (bits - 2) + 2 ** max(bits - 10, 0) + 1)
        return wrap(t, rng.choice([rng.choice(edges), rng.randint(-9, 70), rng.getrandbits(bits)]))
    precision, top, _ = FLOATS[t]
    normal, largest = smallest_normal(t), (2 - 2.0 ** (1 - precision)) * 2.0**top
    edges = [0.0, 0.0, 1.0, 0.5, math.inf, math.nan, largest, normal, normal / 2, 255.5, 128.0]
    edges += [normal * 2.0 ** (1 - precision), 2.0**31, 2.0**32, 2.0**63, 2.0**64, 65535.0]
    any_size = rng.random() * 2.0 ** rng.randint(-30, 66)
    size = rng.choice([rng.choice(edges), rng.uniform(0, 300), any_size])
    return round_to(t, rng.choice([1, -1]) * size)


def spell_element(t, x):
    if t in FLOATS:
        return hex(to_bits(t, x))
    return ("true" if x else "false") if t == "i1" else str(signed(t, x))


def to_bits(t, x):
    return int(np.array(x, dtype(t)).view(f"u{dtype(t).itemsize}"))


def from_bits(t, n):
    return float(np.array(n, f"u{dtype(t).itemsize}").view(dtype(t)))


def _quotient(rounding):
    """gmem defines a division by zero as zero."""
    return lambda a, b: rounding(Fraction(a, b)) if b else 0


def _remainder(a, b):
    return a - b * math.trunc(Fraction(a, b)) if b else 0


def _on_bits(function):
    return lambda t, a, b: wrap(t, function(a, b))


def _on_signed(function):
    return lambda t, a, b: wrap(t, function(signed(t, a), signed(t, b)))


INTEGER_OPS = {
    "addi": _on_bits(operator.add),
    "subi": _on_bits(operator.sub),
    "muli": _on_bits(operator.mul),
    "andi": _on_bits(operator.and_),
    "ori": _on_bits(operator.or_),
    "xori": _on_bits(operator.xor),
    "minui": _on_bits(min),
    "maxui": _on_bits(max),
    "minsi": _on_signed(min),
    "maxsi": _on_signed(max),
    "divui": _on_bits(_quotient(math.floor)),
    "ceildivui": _on_bits(_quotient(math.ceil)),
    "remui": _on_bits(_remainder),
    "divsi": _on_signed(_quotient(math.trunc)),
    "ceildivsi": _on_signed(_quotient(math.ceil)),
    "floordivsi": _on_signed(_quotient(math.floor)),
    "remsi": _on_signed(_remainder),
    "shli": _on_bits(lambda a, b: a << min(b, 64)),
    "shrui": _on_bits(operator.rshift),
    "shrsi": lambda t, a, b: wrap(t, signed(t, a) >> b),
}


def _ieee(function):
    """A double has over twice the digits of the other floats, so rounding twice is safe."""
    return lambda t, a, b: round_to(t, float(function(np.float64(a), np.float64(b))))


def _extreme(pick, keeps_nan):
    def apply(t, a, b):
        if a != a or b != b:
            return math.nan if keeps_nan else b if a != a else a
        return pick(a, b, key=lambda x: (x, math.copysign(1, x)))

    return apply


FLOAT_OPS = {
    "addf": _ieee(operator.add),
    "subf": _ieee(operator.sub),
    "mulf": _ieee(operator.mul),
    "divf": _ieee(operator.truediv),
    "remf": _ieee(np.fmod),
    "minnumf": _extreme(min, False),
    "maxnumf": _extreme(max, False),
    "minimumf": _extreme(min, True),
    "maximumf": _extreme(max, True),
}
#: The op of each kind of reduction whose result does not depend on the order.
INTEGER_KINDS = {k: k + "i" for k in ("add", "mul", "and", "or", "xor")}
INTEGER_KINDS |= {k: k for k in ("minui", "maxui", "minsi", "maxsi")}
FLOAT_KINDS = {k: k for k in ("minnumf", "maxnumf", "minimumf", "maximumf")}


def draw_kind(rng, t):
    """A kind of reduction, and the function of two elements that it stands for."""
    kinds, ops = (FLOAT_KINDS, FLOAT_OPS) if t in FLOATS else (INTEGER_KINDS, INTEGER_OPS)
    kind = rng.choice([*kinds])
    return kind, lambda a, b: ops[kinds[kind]](t, a, b)


def compare(t, predicate, a, b):
    if predicate in ("eq", "ne"):
        return int(getattr(operator, predicate)(a, b))
    if t in BITS and predicate[0] == "s":
        a, b = signed(t, a), signed(t, b)
    if a != a or b != b:
        return int(predicate[0] == "u")
    if predicate in ("ord", "uno"):
        return int(predicate == "ord")
    return int(getattr(operator, predicate[1:])(a, b))


def saturate(source, target, x, is_signed):
    """PTX's `cvt.rzi`, which is gmem's definition of `fptosi` and `fptoui`."""
    bits = BITS[target]
    if x != x:
        return 2 ** (bits - 1) if source == "f64" or bits > 32 else 0
    low = -(2 ** (bits - 1)) if is_signed else 0
    return wrap(target, min(max(x, low), low + 2**bits - 1))


def draw_cast(rng, source, target):
    """An op that converts between two types and its meaning, or None if there is none."""
    is_signed = rng.random() < 0.5
    sign = "s" if is_signed else "u"
    if source in FLOATS and target in FLOATS:
        if width(source) == width(target):
            return None
        return "extf" if width(target) > width(source) else "truncf", lambda x: round_to(target, x)

    def read(n):
        return signed(source, n) if is_signed else n

    if source in BITS and target in BITS:
        if source == target:
            return None
        name = f"ext{sign}i" if BITS[target] > BITS[source] else "trunci"
        if "index" in (source, target):
            name = "index_cast" if is_signed else "index_castui"
        return name, lambda n: wrap(target, read(n))
    if "index" in (source, target):
        return None
    if source in FLOATS:
        return f"fpto{sign}i", lambda x: saturate(source, target, x, is_signed)
    return f"{sign}itofp", lambda n: round_to(target, read(n))
