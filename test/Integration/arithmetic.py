# The arithmetic that gmem lowers by itself, and the rest of a kernel.
# RUN: %python %s

import ml_dtypes
import numpy as np

from harness import Program, get, put, random_bits, run_all

np.seterr(all="ignore")
program, rng = Program(), np.random.default_rng(0)


def apply(op, source, x, target, dtype, length=4, before=""):
    """Runs `%r = op` on vectors %a and %b2, which are x and x reversed."""
    types = {"S": f"vector<{length}x{source}>", "T": f"vector<{length}x{target}>"}
    body = get("a", "x", source, length) + get("b2", "z", source, length)
    body += f"{before}\n%r = {op}\n".format(**types) + put("r", "y", target, length)
    arrays = {"x": (source, x), "z": (source, x[::-1]), "y": (target, np.zeros(len(x), dtype))}
    return program.launch(body, len(x) // length // 64, 64, **arrays)["y"]


a = random_bits(rng, "i32", 1024) | 1
for op, model in (
    ("remui", np.remainder),
    ("minui", np.minimum),
    ("andi", np.bitwise_and),
    ("ori", np.bitwise_or),
):
    program.expect(
        op, apply(f"arith.{op} %a, %b2 : {{S}}", "i32", a, "i32", "u4"), model(a, a[::-1])
    )
small = a % 32
for op, model in (("shli", np.left_shift), ("shrui", np.right_shift)):
    program.expect(
        op,
        apply(f"arith.{op} %a, %b2 : {{S}}", "i32", small, "i32", "u4"),
        model(small, small[::-1]),
    )
narrow = random_bits(rng, "i8", 7 * 1024)
program.expect("extui", apply("arith.extui %a : {S} to {T}", "i8", narrow, "i32", "u4"), narrow)
for op, model in (("addi", np.add), ("subi", np.subtract), ("muli", np.multiply)):
    program.expect(
        op,
        apply(f"arith.{op} %a, %b2 : {{S}}", "i8", narrow, "i8", "u1", 7),
        model(narrow, narrow[::-1]),
    )
wide = """arith.muli %u, %w : {T}"""
signed = a.view("i4")
extend = "%u = arith.extsi %a : {S} to {T}  %w = arith.extsi %b2 : {S} to {T}"
products = apply(wide, "i32", signed, "i64", "i8", before=extend)
program.expect("wide product", products, signed.astype("i8") * signed[::-1])
as_bytes = "%u = vector.bitcast %a : {S} to vector<16xi8>"
cast = apply("vector.bitcast %u : vector<16xi8> to {T}", "i32", a, "f32", "u4", before=as_bytes)
program.expect("bit casts", cast, a)

x = np.float32([*rng.uniform(-155, 130, 1020), np.nan, np.inf, -np.inf, -0.0])
program.expect(
    "maxnumf", apply("arith.maxnumf %a, %b2 : {S}", "f32", x, "f32", "f4"), np.fmax(x, x[::-1])
)
program.expect("exact rsqrt", apply("math.rsqrt %a : {S}", "f32", x, "f32", "f4"), 1 / np.sqrt(x))
for element, dtype in (("f32", "f4"), ("f64", "f8")):
    tenths = apply("arith.constant dense<0.1> : {T}", "f32", x, element, dtype)
    program.expect("literal", tenths, np.full(len(x), 0.1, dtype))
exact = apply("math.exp2 %a : {S}", "f32", x, "f32", "f4")
fast = apply("math.exp2 %a fastmath<afn> : {S}", "f32", x, "f32", "f4")
root = apply("math.rsqrt %a fastmath<afn> : {S}", "f32", x, "f32", "f4")

halves, bytes_ = np.arange(2**16, dtype="u2").view("f2"), np.arange(256, dtype="u1")
for name, dtype in (("f8E4M3FN", ml_dtypes.float8_e4m3fn), ("f8E5M2", ml_dtypes.float8_e5m2)):
    extended = apply("arith.extf %a : {S} to {T}", name, bytes_, "f32", "f4")
    program.expect(f"from {name}", extended, bytes_.view(dtype).astype("f4"))
    program.expect(
        f"to {name}",
        apply("arith.truncf %a : {S} to {T}", "f16", halves, name, dtype),
        halves.astype(dtype),
    )

run_all([program])
np.testing.assert_allclose(exact, np.exp2(x.astype("f8")).astype("f4"), 2**-23, 2**-149)
np.testing.assert_allclose(fast, np.exp2(x), 2**-21, 2**-126)
np.testing.assert_allclose(root, 1 / np.sqrt(x), 2**-21)
