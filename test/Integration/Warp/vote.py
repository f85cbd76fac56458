# Votes, ballots, matches and syncs, with default, wider and partial members.
# RUN: %python %s

import itertools

import numpy as np

from harness import get, put, run_cases

BLOCKS = 12
LANE = np.arange(32)


def add(program, rng, width, members, key_type):
    keys = (rng.random((BLOCKS, 32)) < np.linspace(0, 1, BLOCKS)[:, None]).astype("u8")
    active = np.ones(32, bool) if members is None else (members >> LANE & 1) == 1
    rest = ("" if members is None else f"mask %i{members}") + f" {{width = {width}}}"
    make_key = {
        "i64": "arith.muli %k, %big : i64",
        "f16": "arith.sitofp %k : i64 to f16",
        "vector<3xi64>": "vector.from_elements %big, %big, %k : vector<3xi64>",
    }[key_type]
    out = program.launch(
        get("k", "keys", "i64")
        + f"""
        %big = arith.constant 0x100000000 : i64
        %lane = arith.index_cast %t : index to i32
        %bit = arith.shrui %i{members or -1}, %lane : i32
        %active = arith.trunci %bit : i32 to i1
        scf.if %active {{
          %p = arith.trunci %k : i64 to i1
          %key = {make_key}
          %any = warp.vote any %p {rest}
          %all = warp.vote all %p {rest}
          %same = warp.vote uniform %p {rest}
          %ballot = warp.ballot %p {rest}
          %peers = warp.match any %key {rest} : {key_type}
          %agree = warp.match all %key {rest} : {key_type}
          %w0 = arith.extui %any : i1 to i32
          %w1 = arith.extui %all : i1 to i32
          %w2 = arith.extui %same : i1 to i32
          %r = vector.from_elements %w0, %w1, %w2, %ballot, %peers, %agree
              : vector<6xi32>
          warp.sync {rest}
          {put("r", "results", "i32", 6)}
        }}""",
        BLOCKS,
        32,
        keys=("i64", keys),
        results=("i32", np.zeros((BLOCKS, 32, 6), "u4")),
    )
    expected = np.zeros((BLOCKS, 32, 6), "u4")
    for block, lane in itertools.product(range(BLOCKS), LANE[active]):
        group = active & (LANE // width == lane // width)
        seen, bits = keys[block, group], 1 << LANE[group] % width
        same = seen == keys[block, lane]
        expected[block, lane] = [
            seen.any(),
            seen.all(),
            same.all(),
            bits[seen == 1].sum(),
            bits[same].sum(),
            bits.sum() * same.all(),
        ]
    program.expect(f"width {width}, members {members}", out["results"], expected)


run_cases(
    add,
    itertools.product(
        [1, 2, 4, 8, 16, 32], [None, -1, 0xFFFF, 0x5A5A00F3], ["i64", "f16", "vector<3xi64>"]
    ),
)
