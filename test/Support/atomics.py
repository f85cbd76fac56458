"""What an atomic update does to an element, in NumPy."""

import ml_dtypes
import numpy as np

from harness import BYTES, random_bits

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
INTEGER_KINDS = ["add", "mul", "minsi", "minui", "maxsi", "maxui", "and", "or", "xor", "assign"]
FLOAT_KINDS = ["add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf", "assign"]


def get_kinds(element):
    if element.startswith("f8"):
        return ["assign"]
    return FLOAT_KINDS if element in FLOATS else INTEGER_KINDS


def draw(rng, element, *shape):
    """The bits of random elements. Floats are of like size, or else awkward."""
    bits = random_bits(rng, element, *shape)
    if element not in FLOATS:
        return bits
    tiny = ml_dtypes.finfo(FLOATS[element]).smallest_subnormal
    awkward = rng.choice([0.0, -0.0, np.inf, -np.inf, np.nan, tiny, -3 * float(tiny)], shape)
    numbers = np.where(rng.random(shape) < 0.3, awkward, rng.normal(size=shape))
    return numbers.astype(FLOATS[element]).view(bits.dtype)


def _flush(x):
    return np.where(abs(x) < np.finfo(x.dtype).tiny, np.copysign(0, x), x).astype(x.dtype)


def _pick(kind, a, b):
    """The smaller or larger float, where -0 is below +0."""
    is_below = (a < b) | ((a == b) & np.signbit(a))
    takes_a = np.where(
        np.isnan(a) | np.isnan(b), np.isnan(b if "num" in kind else a), is_below == ("min" in kind)
    )
    return np.where(takes_a, a, b)


@np.errstate(all="ignore")
def combine(kind, element, old, new, is_shared=False):
    """The bits of the updated elements."""
    if kind == "assign":
        return new
    dtype = FLOATS.get(element) or f"{'i' if kind.endswith('si') else 'u'}{BYTES[element]}"
    a, b = old.view(dtype), new.view(dtype)
    if element == "f32" and kind == "add" and not is_shared:
        return _flush(_flush(a) + _flush(b)).view(old.dtype)
    if element in FLOATS and kind[:3] in ("min", "max"):
        return _pick(kind, a, b).view(old.dtype)
    functions = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}
    return (functions.get(kind[:3]) or getattr(np, f"bitwise_{kind}"))(a, b).view(old.dtype)


def forget_payloads(element, bits):
    """Makes every NaN the same."""
    if element in FLOATS:
        bits[np.isnan(bits.view(FLOATS[element]).astype(np.float64))] = np.iinfo(bits.dtype).max
    return bits
