"""Arithmetic on the parts of words, and random bits.

```python
@gmem.jit
def weigh(packed, x, y):
    weights = gmem.unpack_int4(gmem.load(packed, 0, items=2), gmem.float32, zero_point=8)
    y[0] = weights.dot(gmem.load(x, 0, items=4))


y = np.zeros(1, np.float32)
weigh[1, 1](np.uint8([0x98, 0x7A]), np.float32([1, 10, 100, 1000]), y)
assert y[0] == 0 * 1 + 1 * 10 + 2 * 100 - 1 * 1000
```
"""

from __future__ import annotations

import operator

from .builder import current
from .choices import for_each_case, has_choice
from .conversions import as_integer, as_stored, as_value, cast, get_type, name_dtype, unify
from .dtypes import DTypeLike, float32, index, int8, int32, int64, uint8, uint32, uint64
from .promotion import Type, result_type
from .values import Operand, Value, emit, spell
from .vectors import vector


def mulhi(a: Operand, b: Operand) -> Value:
    """The high half of the product of two integers, whose low half is `a * b`."""
    if has_choice(a, b):
        return for_each_case(mulhi, a, b)
    dtype = result_type(get_type(a), get_type(b)).dtype
    stated = {own.dtype.mlir + own.dtype.kind for own in map(get_type, (a, b)) if not own.weak}
    if dtype.kind not in "iu" or len(stated) > 1:
        given = f"{get_type(a).dtype.name} and {get_type(b).dtype.name}"
        raise TypeError(f"mulhi needs integers of one type, not {given}; use .to()")
    x, y = unify(Type(int64 if dtype is index else dtype), a, b)
    sign = "s" if dtype.kind == "i" else "u"
    _, high = current().emit(f"arith.mul{sign}i_extended {x.ssa}, {y.typed}", 2)
    return Value(high, x.dtype, x.length, layout=x.layout)


def dot_bytes(a: Value, b: Value, start: Operand = 0) -> Value:
    """`start` plus the sum of the products of two vectors of int8 or uint8, as an int32.

    It takes one instruction for every four bytes.
    """
    for one in (a, b):
        if not isinstance(one, Value) or (one.length or 0) < 1 or one.dtype not in (int8, uint8):
            raise TypeError(
                f"dot_bytes needs vectors of int8 or uint8, not {one!r}; use .bitcast()"
            )
    products, first = cast(a, int32) * cast(b, int32), as_stored(start, int32, None)
    text = f"vector.reduction <add>, {products.ssa}, {first.ssa} : {products.type} into i32"
    return emit(text, int32)


def unpack_int4(packed: Operand, dtype: DTypeLike, zero_point: Operand = 0) -> Value:
    """The 4-bit fields of integers as floats, less `zero_point`. The lowest field comes first.

    The fields of a signed integer run from -8 to 7, and those of an unsigned one from 0 to 15.
    A `zero_point` of 8 on the latter costs nothing.
    """
    source, new = as_value(packed), name_dtype(dtype)
    if source.dtype.kind not in "iu" or source.weak:
        raise TypeError(f"unpack_int4 needs integers of a stated type, not {source!r}; use .to()")
    if new.kind != "f" or new.bits < 16:
        raise TypeError(f"unpack_int4 gives floats of 16 bits or more, not {new.name}")
    octets = source.broadcast(source.length or 1).bitcast(uint8)
    sign = "s" if source.dtype.kind == "i" else "u"
    if sign == "u" and isinstance(zero_point, int) and zero_point == 8:
        octets, sign, zero_point = octets ^ 0x88, "s", 0
    length, direct = 2 * len(octets), new if new.bits <= 32 else float32
    fields = f"vector<{length}xi4>"
    (name,) = current().emit(f"vector.bitcast {octets.typed} to {fields}", 1)
    text = f"arith.{sign}itofp {name} : {fields} to {spell(direct, length)}"
    result = cast(emit(text, direct, length), new)
    return (
        result if isinstance(zero_point, int) and not zero_point else result - cast(zero_point, new)
    )


def _as_words(what: str, operand: Operand, count: int) -> Value:
    if isinstance(operand, int) and not -(2**63) <= operand < 2**64:
        raise OverflowError(f"the {what} does not fit in 64 bits; give a vector of {count} uint32")
    if not isinstance(operand, Value) or not operand.length:
        return vector([as_integer(operand, uint64).bitcast(uint32), *[uint32(0)] * (count - 2)])
    if operand.dtype not in (int32, uint32) or operand.length != count:
        raise TypeError(f"the {what} is an integer, or a vector of {count} uint32, not {operand!r}")
    return operand


def philox(key: Operand, counter: Operand, rounds: int = 10) -> Value:
    """Four random uint32 from the generator Philox4x32. Equal arguments give equal bits.

    `key` is a seed of 64 bits, or a vector of 2 uint32. `counter` is an integer of 64 bits, such as a
    position, or a vector of 4 uint32. The low word of an integer comes first. `rounds` is from 1 to 16.
    """
    if not 1 <= operator.index(rounds) <= 16:
        raise ValueError(f"rounds must be from 1 to 16, not {rounds}")
    seed, place = _as_words("key", key, 2), _as_words("counter", counter, 4)
    return emit(
        f"gmem.philox {seed.ssa}, {place.ssa} {{rounds = {operator.index(rounds)}}}", uint32, 4
    )
