"""The chip's own arithmetic. Each function makes an i32 of a thread's bytes, and gives its model."""

import ml_dtypes
import numpy as np

from harness import vector

from .kernel import Step


def add_up(k, value, length):
    return k.emit(f"vector.reduction <add>, {value} : {vector('i32', length)} into i32")


def draw_dot(k, octets, length):
    narrow, wide = vector("i8", length), vector("i32", length)
    signs = [k.pick("s", "u") for _ in range(2)]
    a, b = (k.emit(f"arith.ext{sign}i {octets} : {narrow} to {wide}") for sign in signs)
    result = add_up(k, k.emit(f"arith.muli {a}, {b} : {wide}"), length)
    first, second = ("i1" if sign == "s" else "u1" for sign in signs)
    return result, lambda x: (x.view(first).astype(int) * x.view(second)).sum(1)


def draw_fields(k, octets, length):
    fields, floats = vector("i4", 2 * length), vector(k.pick("f32", "f16", "bf16"), 2 * length)
    value = k.emit(f"vector.bitcast {octets} : {vector('i8', length)} to {fields}")
    value = k.emit(f"arith.uitofp {value} : {fields} to {floats}")
    value = k.emit(f"arith.fptosi {value} : {floats} to {vector('i32', 2 * length)}")
    return add_up(k, value, 2 * length), lambda x: (x % 16 + x // 16).astype(int).sum(1)


def draw_saturate(k, octets, length):
    narrow, floats, tiny = (vector(t, length) for t in ("i8", "f32", "f8E4M3FN"))
    value = k.emit(f"arith.sitofp {octets} : {narrow} to {floats}")
    value = k.emit(f"arith.mulf {value}, {value} fastmath<contract> : {floats}")
    value = k.emit(f"gmem.saturate {value} : {floats} to {tiny}")
    value = k.emit(f"arith.extf {value} : {tiny} to {floats}")
    value = k.emit(f"arith.fptosi {value} : {floats} to {vector('i32', length)}")

    def model(x):
        squares = np.minimum(x.view("i1").astype("f4") ** 2, 448)
        return squares.astype(ml_dtypes.float8_e4m3fn).astype(int).sum(1)

    return add_up(k, value, length), model


def get_first(k, octets, length):
    return k.resize(k.emit(f"vector.extract {octets}[0] : i8 from {vector('i8', length)}"), 8, 32)


def draw_philox(k, octets, length):
    rounds, first = k.between(1, 4), get_first(k, octets, length)
    counter = k.emit(f"vector.broadcast {first} : i32 to vector<4xi32>")
    bits = k.emit(f"gmem.philox {k.constant([5, 6], 'i32')}, {counter} {{rounds = {rounds}}}")

    def model(x):
        a = b = c = d = x[:, 0].astype(object)
        for i in range(rounds):
            (high0, low0), (high1, low1) = (
                (p >> 32, p % 2**32) for p in (a * 0xD2511F53, c * 0xCD9E8D57)
            )
            key0, key1 = (5 + i * 0x9E3779B9) % 2**32, (6 + i * 0xBB67AE85) % 2**32
            a, b, c, d = high1 ^ b ^ key0, low1, high0 ^ d ^ key1, low0
        return (a + b + c + d).astype(int)

    return add_up(k, bits, 4), model


def draw_inline_ptx(k, octets, length):
    first, since = get_first(k, octets, length), k.pick("sm_75", "sm_90")
    result = k.emit(
        f'gmem.inline_ptx "popc.b32 $0, $1;" ({first}) since "{since}" : (i32) -> i32 {{'
    )
    k.emit(f"gmem.yield {k.emit(f'math.ctpop {first} : i32')} : i32 }}", 0)
    return result, lambda x: np.unpackbits(x[:, :1], 1).sum(1, int)


def draw_arithmetic(k, v):
    length = k.items * k.bytes
    octets = k.emit(f"vector.bitcast {v} : {k.bits} to {vector('i8', length)}")
    draw = k.pick(draw_dot, draw_fields, draw_saturate, draw_philox, draw_inline_ptx)
    word, model = draw(k, octets, length)
    other = k.emit(f"vector.broadcast {k.resize(word, 32, 8 * k.bytes)} : {k.integer} to {k.bits}")

    def run(state, values, active):
        words = model(np.ascontiguousarray(values).view("u1")) % 2**32
        return 3 * values + words.astype(values.dtype)[:, None]

    return Step(k.mix(v, other), run)
