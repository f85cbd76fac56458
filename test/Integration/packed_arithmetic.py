# Sums and products of bytes, 4-bit fields, Philox and inline PTX equal plain models.
# RUN: %python %s

import itertools

import numpy as np

from atomics import FLOATS
from harness import Program, get, other_chips, put, random_bits, run_all

THREADS = 64
#: Key, counter and result: the known answers for ten rounds that come with Random123, by the
#: generator's authors.
PHILOX = [
    ([0, 0], [0, 0, 0, 0], [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    ([2**32 - 1] * 2, [2**32 - 1] * 4, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    (
        [0xA4093822, 0x299F31D0],
        [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ),
]


def add_dot(program, rng, first, second, length):
    a, b = random_bits(rng, "i8", 2, THREADS, length)
    narrow, wide = f"vector<{length}xi8>", f"vector<{length}xi32>"
    out = program.launch(
        f"""{get("u", "a", "i8", length)}{get("v", "b8", "i8", length)}
        %x = arith.ext{first}i %u : {narrow} to {wide}
        %z = arith.ext{second}i %v : {narrow} to {wide}
        %products = arith.muli %x, %z : {wide}
        %r = vector.reduction <add>, %products, %i7 : {wide} into i32
        {put("r", "y", "i32")}""",
        1,
        THREADS,
        a=("i8", a),
        b8=("i8", b),
        y=("i32", np.zeros(THREADS, "i4")),
    )
    a, b = (
        x.view("i1" if sign == "s" else "u1").astype(int) for x, sign in ((a, first), (b, second))
    )
    program.expect(f"dot {first}{second} of {length}", out["y"], (a * b).sum(1) + 7)


def add_single_bytes(program, seed):
    """Each byte takes the same random steps, but in some kernels one byte strays."""
    rng = np.random.default_rng(seed)
    length = int(rng.choice([4, 6, 16]))
    a, b = random_bits(rng, "i8", 2, THREADS, length).view("u1")
    vector, stray = f"vector<{length}xi8>", rng.integers(3 * length)
    body = f"""{get("u", "a", "i8", length)}{get("v", "b8", "i8", length)}
      %p:{length} = vector.to_elements %u : {vector}
      %q:{length} = vector.to_elements %v : {vector}\n"""
    ops = [("addi", np.add), ("subi", np.subtract), ("muli", np.multiply)]
    steps, names, results = rng.integers(6, size=(rng.integers(1, 6), 3)), [], []
    for i in range(length):
        name, value = f"%p#{i}", a[:, i]
        for n, (kind, source, side) in enumerate(steps):
            op, model = ops[(kind + (i == stray and seed % 2)) % 3]
            j = (i + (i == stray)) % length if source else 0
            pair = [(name, value), (f"%q#{j}", b[:, j])][:: -1 if side % 2 else 1]
            name, value = f"%s{i}_{n}", model(pair[0][1], pair[1][1])
            body += f"{name} = arith.{op} {pair[0][0]}, {pair[1][0]} : i8\n"
        names.append(name)
        results.append(value)
    body += f"%r = vector.from_elements {', '.join(names)} : {vector} {put('r', 'y', 'i8', length)}"
    out = program.launch(body, 1, THREADS, a=("i8", a), b8=("i8", b), y=("i8", np.zeros_like(a)))
    program.expect(f"single bytes, seed {seed}", out["y"], np.stack(results, 1))


def add_fields(program, sign, element, length):
    packed = np.resize(np.arange(256, dtype="u1"), (256, length))
    out = program.launch(
        f"""{get("v", "x", "i8", length)}
        %fields = vector.bitcast %v : vector<{length}xi8> to vector<{2 * length}xi4>
        %r = arith.{sign}itofp %fields : vector<{2 * length}xi4> to vector<{2 * length}x{element}>
        {put("r", "y", element, 2 * length)}""",
        1,
        256,
        x=("i8", packed),
        y=(element, np.zeros((256, length, 2), FLOATS[element])),
    )
    fields = np.stack([packed % 16, packed // 16], 2).astype(int)
    fields -= 16 * (fields > 7) * (sign == "s")
    program.expect(f"{sign} fields as {element}", out["y"], fields.astype(FLOATS[element]))


def add_philox(program):
    keys, counters, answers = (np.array(column, "u4") for column in zip(*PHILOX, strict=True))
    out = program.launch(
        f"""{get("k", "keys", "i32", 2)}{get("n", "counters", "i32", 4)}
        %r = gmem.philox %k, %n
        {put("r", "y", "i32", 4)}""",
        1,
        len(PHILOX),
        keys=("i32", keys),
        counters=("i32", counters),
        y=("i32", np.zeros_like(answers)),
    )
    program.expect("Philox", out["y"], answers)


def add_inline_ptx(program, rng, since):
    """The text writes its first result before it reads its last operand."""
    halves, words = rng.normal(size=(THREADS, 2)).astype("f2"), random_bits(rng, "i32", THREADS)
    out = program.launch(
        f"""{get("h", "halves", "f16", 2)}{get("w", "words", "i32")}
        %doubled, %is_odd, %sum = gmem.inline_ptx "{{ .reg .b32 x; add.rn.f16x2 $0, $3, $3;\\0A\
            and.b32 x, $4, 1; setp.ne.u32 $1, x, 0; ld.global.u32 x, [$5+4]; add.u32 $2, $4, x; }}"
            (%h, %w, %words) since "{since}"
            : (vector<2xf16>, i32, memref<?xi32>) -> (vector<2xf16>, i1, i32) {{
          %twice = arith.addf %h, %h : vector<2xf16>
          %bit = arith.trunci %w : i32 to i1
          %second = memref.load %words[%c1] : memref<?xi32>
          %more = arith.addi %w, %second : i32
          gmem.yield %twice, %bit, %more : vector<2xf16>, i1, i32
        }}
        %r = arith.select %is_odd, %sum, %w : i32
        {put("doubled", "y", "f16", 2)}{put("r", "z", "i32")}""",
        1,
        THREADS,
        halves=("f16", halves),
        words=("i32", words),
        y=("f16", np.zeros_like(halves)),
        z=("i32", np.zeros_like(words)),
    )
    program.expect(f"halves since {since}", out["y"], 2 * halves)
    program.expect(f"words since {since}", out["z"], words + words % 2 * words[1])


def build(chip):
    program, rng = Program(chip), np.random.default_rng(0)
    for case in itertools.product("su", "su", [3, 8, 13]):
        add_dot(program, rng, *case)
    for case in itertools.product("su", ["f16", "bf16", "f32"], [1, 7]):
        add_fields(program, *case)
    for seed in range(24):
        add_single_bytes(program, seed)
    add_philox(program)
    add_inline_ptx(program, rng, "sm_75")
    add_inline_ptx(program, rng, "sm_121a")
    return program


run_all(map(build, (None, *other_chips("sm_75"))))
