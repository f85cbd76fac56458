# Faults that other GPU compilers have shipped, each as a small input. Target/field_cases.py
# checks their instructions and errors, and large-buffer.mlir an offset past 32 bits.
# RUN: %python %s

import itertools

import numpy as np

from harness import BYTES, Program, get, other_chips, put, run_all, vector

LANE = np.arange(32)
I32, F32 = "memref<?xi32>", "memref<?xf32>"


def case(program, what, body, expected, threads=32, blocks=1, x=None, element="i32"):
    """%x holds 0, 1, 2 and so on, and %y starts as -1. %l is the thread as an i32."""
    dtype = {"i32": "i4", "f32": "f4", "i64": "i8"}[element]
    expected = np.asarray(expected, dtype).ravel()
    x = np.arange(256) if x is None else np.asarray(x)
    body = "%l = arith.index_cast %t : index to i32\n%q = arith.muli %t, %c4 : index\n" + body
    arrays = {"x": (element, x.astype(dtype)), "y": (element, np.full_like(expected, -1))}
    program.expect(what, program.launch(body, blocks, threads, **arrays)["y"], expected)


def add_accesses(p):
    for offset in range(5):
        body = f"""%n = memref.load %x[%c{offset}] : {I32}  %at = arith.index_cast %n : i32 to index
          %v = warp.load blocked %x[%at] {{strategy = #warp.strategy<vectorized>}} : {I32}, vector<4xi32>
        """
        case(p, "offset tile", body + put("v", "y", "i32", 4), offset + np.arange(128))
    for alignment in (4, 16):
        body = (
            f"%v = warp.load blocked %x[%c0] {{alignment = {alignment}}} : {I32}, vector<4xi32>\n"
        )
        case(p, "promised tile", body + put("v", "y", "i32", 4), np.arange(128))
    view = "memref<128xi32, strided<[1], offset: 1>>"
    body = f"""%s = memref.subview %x[1] [128] [1] : {I32} to {view}
      %v = gmem.load %s[%q] : {view}, vector<4xi32>\n"""
    case(p, "offset view", body + put("v", "y", "i32", 4), 1 + np.arange(128))
    for bits, expected in (([1, 0, 0, 0], [1, -1, -1, -1]), ([0, 1, 0, 1], [-1, 2, -1, 4])):
        body = (
            get("bits", "x", "i32", 4)
            + f"""%m = arith.trunci %bits : vector<4xi32> to vector<4xi1>
          %v = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
          gmem.store %v, %y[%c0] mask %m {{alignment = 16}} : {I32}, vector<4xi32>"""
        )
        case(p, "masked store", body, expected, threads=1, x=bits)
    body = f"""%on = arith.cmpi uge, %t, %c4 : index  %to = arith.muli %t, %c8 : index
      %at = arith.subi %to, %c32 : index
      %v = gmem.load %x[%at] if %on : {F32}, vector<8xf32>
      gmem.store %v, %y[%to] if %on : {F32}, vector<8xf32>"""
    case(p, "guarded copy", body, [-1] * 32 + [*range(224)], x=range(224), element="f32")
    for fill in (0, -5):
        body = f"""%on = arith.cmpi ult, %t, %c20 : index  %f = arith.constant dense<{fill}> : vector<4xi32>
          %v = gmem.load %x[%q] if %on else %f {{alignment = 16}} : {I32}, vector<4xi32>\n"""
        case(p, "default", body + put("v", "y", "i32", 4), [*range(80)] + [fill] * 48, x=range(80))
    body = f"""%v = arith.constant dense<-7> : vector<8xi32>
      gmem.store %v, %y[%c0] {{alignment = 32}} : {I32}, vector<8xi32>"""
    case(p, "negative words", body, [-7] * 8, threads=1)
    for element in ("i32", "i64"):
        for items in (1, 2, 4, 8):
            types = f"memref<?x{element}>, vector<{items}x{element}>"
            body = f"""%on = arith.cmpi ult, %t, %c16 : index  %at = arith.muli %t, %c{items} : index
              %k = gmem.policy evict_last else evict_first {{fraction = 0.5 : f32}}
              %v = gmem.load %x[%at] if %on read_only policy(%k) prefetch(256) {{alignment = {4 * items}}} : {types}
              gmem.store %v, %y[%at] l1(evict_last) l2(evict_first) : {types}"""
            case(p, "half on", body, [*range(16 * items)] + [0] * 16 * items, element=element)
    body = f"""%a = memref.assume_alignment %x, 16 : {F32}  %s = memref.cast %a : {F32} to memref<3xf32>
      %pad = arith.constant 7.0 : f32
      %v = vector.transfer_read %s[%c0], %pad : memref<3xf32>, vector<4xf32>\n"""
    case(
        p,
        "constant mask",
        body + put("v", "y", "f32", 4),
        [0, 1, 2, 7],
        1,
        x=range(3),
        element="f32",
    )
    # The mask is folded away, after which lanes move each other's items.
    body = f"""%m = vector.constant_mask [3] : vector<3xi1>
      %v = warp.load blocked %x[%c1] mask %m : {I32}, vector<3xi32>
      warp.store blocked %v, %y[%c0] mask %m : {I32}, vector<3xi32>"""
    case(p, "full mask", body, 1 + np.arange(96))
    # LLVM would copy the 128 bytes only at the second store.
    body = f"""%v = vector.load %x[%c0] : {I32}, vector<32xi32>
      memref.store %i9, %x[%t] : {I32}
      vector.store %v, %y[%c0] : {I32}, vector<32xi32>"""
    case(p, "large copy", body, LANE, threads=1)


def poll(place, hints):
    return f"""%last:2 = scf.while (%turn = %i0) : (i32) -> (i32, i32) {{
      %seen = gmem.load %x[{place}] {hints} : {I32}, i32
      %unset = arith.cmpi eq, %seen, %i0 : i32  %early = arith.cmpi ult, %turn, %i1000000 : i32
      %again = arith.andi %unset, %early : i1
      scf.condition(%again) %turn, %seen : i32, i32
    }} do {{ ^bb0(%turn: i32, %seen: i32):
      %next = arith.addi %turn, %i1 : i32  scf.yield %next : i32 }}\n"""


def add_orderings(p):
    for guard in ("", "if %waits"):
        body = f"""%waits = arith.cmpi ult, %t, %c32 : index
          scf.if %waits {{ {poll("%c0", f"{guard} order(volatile)")} memref.store %last#1, %y[%t] : {I32} }}
          else {{ gmem.store %i1, %x[%c0] order(volatile) : {I32}, i32 }}"""
        case(p, "polling", body, [1] * 32, threads=64)
    # One logical warp waits for what another writes after a reduction.
    body = f"""%waits = arith.cmpi ult, %t, %c16 : index
      %own = scf.if %waits -> i32 {{ {poll("%c0", "order(volatile)")} scf.yield %last#1 : i32 }}
      else {{ scf.yield %i2 : i32 }}
      %sum, %total = warp.scan inclusive add %own {{width = 16}} : i32
      %tells = arith.cmpi eq, %t, %c16 : index
      gmem.store %total, %x[%c0] if %tells order(volatile) : {I32}, i32
      memref.store %total, %y[%t] : {I32}"""
    case(p, "independent warps", body, [512] * 16 + [32] * 16)
    body = f"""%reads = arith.cmpi eq, %b, %c0 : index
      scf.if %reads {{
        %before = gmem.load %x[%c0] l1(no_allocate) : {I32}, i32
        memref.store %before, %y[%c0] : {I32}
        gmem.store %i1, %x[%c32] order(release) scope(gpu) : {I32}, i32
        {poll("%c64", "order(acquire) scope(gpu)")}
        %after = gmem.load %x[%c0] l1(no_allocate) : {I32}, i32
        memref.store %after, %y[%c1] : {I32}
      }} else {{
        {poll("%c32", "order(acquire) scope(gpu)")}
        gmem.store %i42, %x[%c0] : {I32}, i32
        gmem.store %i1, %x[%c64] order(release) scope(gpu) : {I32}, i32
      }}"""
    case(p, "stale line", body, [0, 42], threads=1, blocks=2, x=[0] * 65)


def add_collectives(p):
    def lanes(what, op, x, expected, element="i32", threads=32):
        body = f"{get('v', 'x', element)}{op} : {element}\n{put('r', 'y', element)}"
        case(p, what, body, expected, threads, x=x, element=element)

    wide = (LANE + 1) * 2**32 + LANE
    lanes("i64", "%r, %ok = warp.shuffle xor %v, %i1", wide, wide[LANE ^ 1], "i64")
    for element, length in (("f64", None), ("f32", 4)):
        x = (wide[:, None] + np.arange(length or 1) * 2**32).astype(f"f{BYTES[element]}")
        body = f"""{get("v", "x", element, length)}
          %r, %ok = warp.shuffle xor %v, %i1 : {vector(element, length)} {put("r", "x", element, length)}"""
        p.expect("wide", p.launch(body, 1, 32, x=(element, x))["x"], x[LANE ^ 1])
    halves = np.where(LANE == 1, 0x8000, 0x3C00 + LANE).astype("u2")
    sources = {"idx": 0 * LANE + 1, "up": LANE - 1, "down": LANE + 1, "xor": LANE ^ 1}
    for element, (mode, source) in itertools.product(("f16", "bf16"), sources.items()):
        body = f"{get('v', 'x', element)} %r, %ok = warp.shuffle {mode} %v, %i1 : {element}\n"
        out = p.launch(body + put("r", "x", element), 1, 32, x=(element, halves))
        p.expect("16-bit floats", out["x"], halves[source.clip(0, 31)])
    lanes("up", "%r, %ok = warp.shuffle up %v, %i3", 100 + LANE, [100, 101, 102, *range(100, 129)])
    lanes(
        "down", "%r, %ok = warp.shuffle down %v, %i3", 100 + LANE, [*range(103, 132), 129, 130, 131]
    )
    for element in ("f32", "i32"):
        lanes("sum", "%r = warp.reduce add %v", LANE, [496] * 32, element)
    eights = np.repeat([28, 92, 156, 220], 8)
    lanes("clusters", "%r = warp.reduce add %v {width = 8}", LANE, eights, "f32")
    lanes("partial sum", "%r = warp.reduce add %v valid %c20", LANE + 1, [210] * 20, threads=20)
    lanes("partial min", "%r = warp.reduce minsi %v valid %c20", LANE + 1, [1] * 20, threads=20)
    lanes("ones", "%r = warp.reduce add %v {width = 8}", [1] * 64, [8] * 64, threads=64)
    pairs = LANE.reshape(-1, 2).cumsum(1)
    lanes("scan", "%r, %total = warp.scan inclusive add %v {width = 2}", LANE, pairs)
    lanes(
        "pair total", "%s, %r = warp.scan inclusive add %v {width = 2}", LANE, pairs[:, 1].repeat(2)
    )
    lanes("total", "%s, %r = warp.scan inclusive add %v {width = 8}", LANE, eights)
    with_nan = np.where(LANE == 9, np.nan, LANE)
    lanes("NaN stays", "%r = warp.reduce maximumf %v", with_nan, [np.nan] * 32, "f32")
    lanes("NaN loses", "%r = warp.reduce maxnumf %v", with_nan, [31] * 32, "f32")


programs = [
    Program(),
    *(Program(chip, ["--raise"]) for chip in (None, *other_chips("sm_75", "sm_100"))),
]
for program in programs:
    add_accesses(program)
    add_orderings(program)
    add_collectives(program)
run_all(programs)
