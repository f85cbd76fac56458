# Each approximate function keeps within the error that the manual states, and keeps infinities
# and NaN. Only a GPU runs the approximations.
# RUN: %python %s

import numpy as np

from harness import DEVICE, Program, get, put

COUNT = 2**14 if DEVICE == "emulator" else 2**22
ULP = 2.0**-23
SIGMOID = """%minus = arith.negf %a : T
  %power = math.exp %minus {} : T
  %one = arith.constant dense<1.0> : T
  %below = arith.addf %power, %one : T
  %r = arith.divf %one, %below fastmath<afn> : T"""
rng = np.random.default_rng(0)


def between(low, high):
    return rng.uniform(low, high, COUNT).astype("f4")


def any_size(low=-149, high=127.99):
    return np.exp2(rng.uniform(low, high, COUNT)).astype("f4")


def unary(name):
    return f"%r = math.{name} %a fastmath<afn> : T"


#: The code, its inputs, its exact result, and the relative and the absolute error allowed.
FUNCTIONS = {
    "divide": (
        "%r = arith.divf %a, %z fastmath<afn> : T",
        any_size(),
        np.divide,
        2 * ULP,
        2.0**-148,
    ),
    "reciprocal": (
        "%one = arith.constant dense<1.0> : T\n%r = arith.divf %one, %a fastmath<afn> : T",
        any_size(-127.9),
        lambda x, _: 1 / x,
        ULP,
        2.0**-149,
    ),
    "sqrt": (unary("sqrt"), any_size(), lambda x, _: np.sqrt(x), ULP, 0),
    "rsqrt": (unary("rsqrt"), any_size(), lambda x, _: 1 / np.sqrt(x), 2 * ULP, 0),
    "exp2": (unary("exp2"), between(-140, 127), lambda x, _: np.exp2(x), 2 * ULP, 2.0**-126),
    "exp": (unary("exp"), between(-99, 88), lambda x, _: np.exp(x), "grows", 2.0**-126),
    "log2": (unary("log2"), any_size(-20, 20), lambda x, _: np.log2(x), 2 * ULP, 2.0**-22),
    "log": (unary("log"), any_size(-20, 20), lambda x, _: np.log(x), 3 * ULP, 2.0**-21),
    "sin": (unary("sin"), between(-np.pi, np.pi), lambda x, _: np.sin(x), 0, 2.0**-20),
    "cos": (unary("cos"), between(-np.pi, np.pi), lambda x, _: np.cos(x), 0, 2.0**-20),
    "tanh": (unary("tanh"), between(-9, 9) * any_size(-9, 0), lambda x, _: np.tanh(x), 2.0**-11, 0),
    "sigmoid": (
        SIGMOID.format(""),
        between(-99, 99),
        lambda x, _: 1 / (1 + np.exp(-x)),
        4 * ULP,
        2.0**-126,
    ),
    "fast sigmoid": (
        SIGMOID.format("fastmath<afn>"),
        between(-99, 99),
        lambda x, _: 1 / (1 + np.exp(-x)),
        "grows",
        2.0**-126,
    ),
}
SPECIAL = np.float32([np.inf, -np.inf, np.nan, 0, np.inf, np.inf, 0, 1])
DIVISORS = np.float32([2, 3e38, 1, 0, np.inf, 1e-40, 1e-40, np.inf])

program, results = Program(), {}
divisors = np.concatenate([DIVISORS, any_size()[8:]])
for name, (code, inputs, *_) in FUNCTIONS.items():
    inputs[:8] = SPECIAL
    results[name] = program.launch(
        get("a", "x", "f32", 4)
        + get("z", "d", "f32", 4)
        + code.replace(": T", ": vector<4xf32>")
        + put("r", "y", "f32", 4),
        COUNT // 1024,
        256,
        x=("f32", inputs),
        d=("f32", divisors),
        y=("f32", np.zeros_like(inputs)),
    )["y"]
program.run()

np.seterr(all="ignore")
wrong = []
for name, (_, inputs, function, relative, absolute) in FUNCTIONS.items():
    exact, actual = function(inputs.astype("f8"), divisors.astype("f8")), results[name]
    if relative == "grows":
        relative = (3 + 1.2 * np.minimum(abs(inputs.astype("f8")), 99)) * ULP
    is_finite = np.isfinite(exact.astype("f4"))
    share = np.nanmax((abs(actual - exact) / (relative * abs(exact) + absolute))[is_finite])
    print(f"{name}: {share:.2f} of the error allowed")
    if share > 1 or np.isnan(actual[is_finite]).any():
        wrong.append(name)
    if not np.array_equal(actual[~is_finite], exact[~is_finite].astype("f4"), equal_nan=True):
        wrong.append(f"the infinities and NaN of {name}")
assert not wrong, wrong
