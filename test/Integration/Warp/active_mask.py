# Whichever lanes `warp.active_mask` names, they include the asking lane, all got there, and they
# agree on it.
# RUN: %python %s

import numpy as np

from harness import get, put, run_cases

BLOCKS = 8


def add(program, rng, share):
    comes = (rng.random((BLOCKS, 32)) < share).astype("u4")
    out = program.launch(
        get("k", "comes", "i32")
        + f"""
        %p = arith.trunci %k : i32 to i1
        scf.if %p {{
          %lanes = warp.active_mask
          %same = warp.match any %lanes mask %lanes : i32
          %lane = arith.index_cast %t : index to i32
          %own = arith.shli %i1, %lane : i32
          %all = warp.ballot %p mask %lanes
          %named = arith.andi %lanes, %own : i32
          %is_named = arith.cmpi ne, %named, %i0 : i32
          %agree = arith.cmpi eq, %same, %lanes : i32
          %are_here = arith.cmpi eq, %all, %lanes : i32
          %facts = vector.from_elements %is_named, %agree, %are_here : vector<3xi1>
          %r = arith.extui %facts : vector<3xi1> to vector<3xi32>
          {put("r", "results", "i32", 3)}
        }}""",
        BLOCKS,
        32,
        comes=("i32", comes),
        results=("i32", np.zeros((BLOCKS, 32, 3), "u4")),
    )
    program.expect(f"share {share}", out["results"], comes[..., None].repeat(3, 2))


run_cases(add, [(0.1,), (0.5,), (1.0,)])
