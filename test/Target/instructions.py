# What accesses, tiles, collectives and upstream ops become in PTX.
# RUN: %python %s

import re
import subprocess

from assembly import MEMORY, copy, count_bytes, keep, loads, ptx
from harness import BYTES, define_constants


def test_a_predicated_load_is_one_instruction_with_no_branch():
    for length in (1, 2, 4):
        text = copy("i32", length, f"if %p {{alignment = {4 * length}}}")
        assert len(re.findall(r"@%p\d+ ld.global", text)) == 1 and "bra" not in text


def test_256_bits_are_one_instruction_from_sm_100():
    assert loads(copy("i32", 8, "{alignment = 32}", "sm_100")) == ["ld.global.v8.b32"]
    assert loads(copy("i32", 8, "{alignment = 32}")) == ["ld.global.v4.b32"] * 2


def test_the_lowest_ptx_version_that_serves():
    assert ".version 6.3" in copy("i32", 4, "", "sm_75")
    assert ".version 7.4" in copy("i32", 4, "l1(evict_last)", "sm_75")
    assert ".version 8.6" in copy("i32", 4, "", "sm_100")
    assert ".version 8.8" in copy("i32", 8, "", "sm_100")


def test_every_chip_assembles():
    error = subprocess.run(["gmem-opt", "--chip=?"], capture_output=True, text=True, input="")
    chips = re.findall(r"sm_\w+", error.stderr)
    assert len(chips) > 20
    for chip in chips:
        assert f".target {chip}" in copy("bf16", 7, "valid %n", chip, op="warp.{} blocked")


def test_odd_lengths_load_exactly_their_bytes():
    for element in ("i8", "f16", "f32", "i64"):
        for length in (3, 7, 15):
            names = loads(copy(element, length, "{alignment = 16}"))
            size = length * BYTES[element]
            assert count_bytes(names) == size
            assert len(names) == size // 16 + (size % 16).bit_count()


def test_unknown_alignment_is_tested_and_a_promise_is_not():
    assert "ld.global.v4.b32" in loads(copy("i32", 4, "valid %n"))
    for op in ("gmem.{}", "warp.{} blocked"):
        text = copy("i32", 4, "{alignment = 16}", op=op)
        assert loads(text) == ["ld.global.v4.b32"] and "setp" not in text
    assert loads(copy("i32", 4, "{alignment = 4}")) == ["ld.global.b32"] * 4


def test_constant_offsets_go_into_the_address_and_share_a_test():
    text = ptx("""%first = arith.muli %at, %c3 : index  %k = arith.muli %first, %c171 : index
        %next = arith.addi %first, %c4 : index  %j = arith.muli %next, %c171 : index
        %u = gmem.load %f32s[%k] : vector<4xf32>
        %v = gmem.load %f32s[%j] : vector<4xf32>
        %s = arith.addf %u, %v : vector<4xf32>
        gmem.store %s, %f32s[%n] {alignment = 16} : vector<4xf32>""")
    assert re.search(r"ld.global.v4.b32 .*\+2736\]", text)
    assert len(re.findall(r"and.b\d+\s.*, 15;", text)) == 1


def test_every_piece_keeps_its_hints():
    for options in ("HINT", "if %p HINT", "valid %n HINT", "HINT {alignment = 4}"):
        names = re.findall(MEMORY, copy("f16", 8, options.replace("HINT", "l1(evict_last)")))
        assert len(names) > 2 and all("L1::evict_last" in name for name in names)
    assert all(
        "volatile" in n for n in loads(copy("i8", 7, "order(volatile)", op="warp.{} blocked"))
    )
    assert all(".nc" not in n for n in loads(copy("i32", 1, "l1(no_allocate)")))


def test_a_narrow_load_extends_by_itself():
    for op, name in (("extsi", "s8"), ("extui", "u8")):
        text = ptx(
            f"%v = gmem.load %i8s[%at] : i8\n%w = arith.{op} %v : i8 to i32" + keep("%w", "i32")
        )
        assert loads(text) == [f"ld.global.{name}"] and not re.search(
            r"cvt\.[su]32|bfe|and\.", text
        )


def test_a_gather_moves_each_run_wide():
    text = ptx("""%o = vector.from_elements %a, %b : vector<2xi32>
        %v = gmem.gather %f32s[%at] offsets %o {alignment = 16} : vector<2xi32>, vector<2x8xf32>
        gmem.prefetch L1 %f32s[%n] l2(evict_last) {alignment = 32} : vector<64xf32>
        gmem.scatter %v, %f32s[%n] offsets %o {alignment = 16} : vector<2xi32>, vector<2x8xf32>""")
    assert loads(text) == ["ld.global.v4.b32"] * 4
    assert text.count("prefetch.global.L1") == text.count("prefetch.global.L2::evict_last") == 8


def test_shuffles_pack_their_words():
    for element, length, count in (("i8", 4, 1), ("f16", 3, 2), ("i64", 1, 2), ("f64", 4, 8)):
        vector = f"vector<{length}x{element}>"
        text = ptx(f"""%v = gmem.load %{element}s[%at] : {vector}
            %r, %ok = warp.shuffle xor %v, %a : {vector}
            gmem.store %r, %{element}s[%n] : {vector}""")
        assert text.count("shfl.sync") == count


def test_redux_where_the_chip_has_it():
    integer = "%r = warp.reduce add %a : i32" + keep("%r", "i32")
    real = "%r = warp.reduce maximumf %x : f32" + keep("%r", "f32")
    assert "redux.sync.add" in ptx(integer, "sm_80") and "redux.sync.max.NaN" in ptx(
        real, "sm_100a"
    )
    assert ptx(integer, "sm_75").count("shfl.sync") == ptx(real, "sm_100").count("shfl.sync") == 5


KNOWN = "attributes {known_block_size = array<i32: 128, 1, 1>}"


def test_a_block_reduction_has_one_exchange():
    text = ptx(
        "%r = gpu.all_reduce add %x uniform {} : (f32) -> f32" + keep("%r", "f32"), attributes=KNOWN
    )
    assert text.count("shfl.sync") == 5 and len(re.findall(r"bar(rier)?\.sync", text)) == 1


def test_odd_tiles_move_in_aligned_chunks_and_one_edge():
    assert loads(copy("i8", 7, "valid %n", op="warp.{} blocked")) == [
        "ld.global.v2.b32",
        "ld.global.u8",
    ]
    assert ".shared" not in copy("i32", 7, "", op="warp.{} blocked")
    text = copy("i32", 7, "", op="warp.{} blocked", attributes=KNOWN)
    assert loads(text) == ["ld.global.v4.b32"] * 2 + ["ld.global.b32"]
    assert text.count(".shared .align") == 1 and "shfl" not in text


def test_a_rotated_tile_needs_no_test_and_no_shifts():
    text = ptx("""%o = warp.order %f16s[%at]: memref<?xf16>
        %v = warp.load rotated %f16s[%at] by %o valid %n {run = 8} : vector<32xf16>
        warp.store rotated %v, %f16s[%at] by %o valid %n {run = 8} : vector<32xf16>""")
    assert loads(text) == ["ld.global.v4.b32"] * 4 + ["ld.global.u16"]


def test_tiles_are_all_loaded_before_the_first_shuffle():
    text = ptx("""%u = warp.load blocked %i8s[%at] : vector<7xi8>
        %m = arith.muli %u, %u : vector<7xi8>
        %v = warp.load blocked %i8s[%n] : vector<7xi8>
        %s = arith.addi %m, %v : vector<7xi8>
        warp.store blocked %s, %i8s[%n] valid %at : vector<7xi8>""")
    assert text.index("prefetch.L2.global") < text.rindex("ld.global") < text.index("shfl.sync")
    assert "2139062143" in text  # The bytes are added four at a time.


def test_single_bytes_of_vectors_are_added_four_at_a_time():
    def add(order):
        sums = "".join(f"%s{i} = arith.addi %e#{i}, %g#{j} : i8\n" for i, j in enumerate(order))
        return ptx(f"""%u = gmem.load %i8s[%at] : vector<4xi8>
            %v = gmem.load %i8s[%n] : vector<4xi8>
            %e:4 = vector.to_elements %u : vector<4xi8>
            %g:4 = vector.to_elements %v : vector<4xi8>
            {sums} %s = vector.from_elements %s0, %s1, %s2, %s3 : vector<4xi8>
            gmem.store %s, %i8s[%n] : vector<4xi8>""")

    assert "2139062143" in add([0, 1, 2, 3]) and "2139062143" in add([2, 2, 2, 2])
    assert "2139062143" not in add([0, 1, 3, 2])


def test_fast_and_exact_math():
    for op, fast in (("exp2", "ex2.approx"), ("rsqrt", "rsqrt.approx")):
        assert fast in ptx(f"%r = math.{op} %x fastmath<afn> : f32" + keep("%r", "f32"))
        assert "approx" not in ptx(f"%r = math.{op} %x : f32" + keep("%r", "f32"))


def test_arithmetic():
    for op, name in (
        ("remui", "rem.u32"),
        ("minui", "min.u32"),
        ("shli", "shl.b32"),
        ("shrui", "shr.u32"),
        ("andi", "and.b32"),
        ("ori", "or.b32"),
    ):
        assert name in ptx(f"%r = arith.{op} %a, %b : i32" + keep("%r", "i32"))
    assert "max.f32" in ptx("%r = arith.maxnumf %x, %y : f32" + keep("%r", "f32"))
    wide = "%u = arith.extsi %a : i32 to i64  %v = arith.extsi %b : i32 to i64"
    assert "mul.wide.s32" in ptx(wide + "\n%r = arith.muli %u, %v : i64" + keep("%r", "i64"))
    assert "0f3DCCCCCD" in ptx(
        "%k = arith.constant 0.1 : f32\n%r = arith.mulf %k, %x : f32" + keep("%r", "f32")
    )
    tenth = "%k = arith.constant 0.1 : f64  %w = arith.extf %x : f32 to f64\n%r = arith.mulf %k, %w : f64"
    assert "0d3FB999999999999A" in ptx(tenth + keep("%r", "f64"))
    negated = (
        "%t = arith.constant true\n%q = arith.xori %p, %t : i1\nscf.if %q {"
        + keep("%a", "i32")
        + "\n}"
    )
    assert re.search(r"@!?%p\d+ bra", ptx(negated))
    cast = """%v = gmem.load %f16s[%at] {alignment = 16} : vector<8xf16>
        %r = vector.bitcast %v : vector<8xf16> to vector<4xi32>
        gmem.store %r, %i32s[%n] {alignment = 16} : vector<4xi32>"""
    assert not re.search("prmt|cvt.*16", ptx(cast))


def test_shared_memory_takes_a_constant_offset():
    body = """%h = arith.truncf %x : f32 to f16  %j = arith.addi %at, %c3 : index
        memref.store %h, %buffer[%j] : memref<64xf16, 3>
        gpu.barrier
        %r = memref.load %buffer[%n] : memref<64xf16, 3>""" + keep("%r", "f16")
    source = f"""gpu.module @m {{ gpu.func @k(%f16s: memref<?xf16>, %at: index, %n: index, %x: f32)
        workgroup(%buffer: memref<64xf16, 3>) kernel {{
        {define_constants(body).replace("%n] : f16", "%n] : memref<?xf16>, f16")} gpu.return }} }}"""
    command = ["gmem-opt", "--emit=ptx", "--resource-usage"]
    result = subprocess.run(command, input=source, text=True, capture_output=True, check=True)
    assert re.search(r"st.shared.b16\s+\[%rd\d+\+6\]", result.stdout)
    assert re.search(
        r"k: \d+ registers, 128 bytes of shared memory, 0 bytes of spill", result.stderr
    )


def test_dynamic_shared_memory_lies_after_the_static():
    space = "memref<?xi8, #gpu.address_space<workgroup>>"
    text = ptx(
        f"%m = gpu.dynamic_shared_memory : {space}\n%r = memref.load %m[%at]: {space}"
        + keep("%r", "i8")
    )
    assert ".extern .shared .align 16" in text


def test_options():
    body = "%j = arith.divui %at, %n : index\n%v = gmem.load %i32s[%j] : i32" + keep("%v", "i32")
    assert "div.u64" in ptx(body) and "div.u64" not in ptx(body, "sm_90", "--index32")
    assert ".loc" not in ptx(body) and re.search(r"\.loc\s+1 5 ", ptx(body, "sm_90", "--line-info"))


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
