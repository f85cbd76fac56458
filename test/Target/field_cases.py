# Faults that other GPU compilers have shipped: the instructions that they need, and
# the input that must be refused. Integration/field_cases.py checks their values.
# RUN: %python %s

import re
import subprocess

from assembly import copy, keep, loads, ptx, stores
from harness import define_constants

#: A zero that the compiler cannot know. Fresh memory holds a positive number.
ZERO = """%fresh = memref.load %x[%c0] : memref<?xi32>
    %least = arith.minsi %fresh, %i0 : i32  %zero = arith.index_cast %least : i32 to index"""


def widths_run(body, size, threads):
    """The instructions that the emulator sees the body's one access run."""
    main = f"""%x = gpu.alloc(%c{size}) : memref<?xi32>
        gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
            threads(%t, %ty, %tz) in (%nx = %c{threads}, %ny = %c1, %nz = %c1) {{
          {ZERO} {body} gpu.terminator }}"""
    source = f"func.func @main() {{ {define_constants(main)} return }}"
    report = subprocess.check_output(["gmem-runner", "--report"], input=source, text=True)
    return re.findall(r"\d+ x \d+-bit", report)


def refusal(body):
    try:
        ptx(body)
    except subprocess.CalledProcessError as error:
        return re.search(r"<stdin>:\d+:\d+: error: (.*)", error.stderr)[1]
    return ""


def test_a_vectorized_tile_is_wide_only_at_aligned_offsets():
    for offset in range(5):
        body = f"""%at = arith.addi %zero, %c{offset} : index
          %v = warp.load blocked %x[%at] order(volatile) {{strategy = #warp.strategy<vectorized>}}
              : memref<?xi32>, vector<4xi32>"""
        assert (widths_run(body, 132, 32) == ["1 x 128-bit"]) == (offset % 4 == 0)


def test_a_promised_tile_has_no_test_and_no_unguarded_wide_load():
    for alignment, expected in ((16, ["ld.global.v4.b32"]), (4, ["ld.global.b32"] * 4)):
        options = f"{{alignment = {alignment}, strategy = #warp.strategy<vectorized>}}"
        text = copy("i32", 4, options, op="warp.{} blocked")
        assert loads(text) == expected and "setp" not in text


def test_a_masked_store_is_wide_only_with_every_bit_set():
    for bits, expected in (("1, 0, 0, 0", "1 x 32"), ("0, 1, 0, 1", "2 x 32"), ("1", "1 x 128")):
        dense = f"[{bits}]" if "," in bits else bits
        body = f"""%zeros = vector.broadcast %zero : index to vector<4xindex>
          %bits = arith.constant dense<{dense}> : vector<4xindex>
          %m = arith.cmpi ne, %bits, %zeros : vector<4xindex>
          %v = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
          gmem.store %v, %x[%c0] mask %m {{alignment = 16}} : memref<?xi32>, vector<4xi32>"""
        assert widths_run(body, 4, 1) == [f"{expected}-bit"]


def test_a_load_with_a_default_is_one_predicated_instruction():
    text = ptx("""%f = arith.constant dense<-5> : vector<4xi32>
        %v = gmem.load %i32s[%at] if %p else %f {alignment = 16} : vector<4xi32>
        gmem.store %v, %i32s[%n] {alignment = 16} : vector<4xi32>""")
    assert len(loads(text)) == 1 and re.search(r"@%p\d+ ld.global.v4", text) and "bra" not in text


def test_eight_words_are_one_store_on_sm_100_and_two_on_sm_90():
    assert stores(copy("i32", 8, "{alignment = 32}", "sm_100")) == ["st.global.v8.b32"]
    assert stores(copy("i32", 8, "{alignment = 32}")) == ["st.global.v4.b32"] * 2


def test_stores_keep_their_eviction_hint():
    for guard, alignment, pieces in (("", 16, 1), ("if %p", 16, 1), ("", 4, 4), ("if %p", 4, 4)):
        text = copy("f32", 4, f"{guard} l1(evict_last) {{alignment = {alignment}}}")
        for names in (loads(text), stores(text)):
            assert len(names) == pieces and all("L1::evict_last" in name for name in names)


def test_a_pair_of_hints_that_ptx_forbids_is_refused_by_name():
    load = "%v = gmem.load %f32s[%at] {} : f32" + keep("%v", "f32")
    for first, second in (
        ("cache(cs)", "l1(evict_first)"),
        ("cache(cg)", "l1(evict_first)"),
        ("cache(ca)", "l1(evict_last)"),
        ("read_only", "order(volatile)"),
    ):
        message = refusal(load.format(f"{first} {second}"))
        for hint in (first, second):
            name = re.findall(r"\w+", hint)[-1]
            assert f"'{name}'" in message and not refusal(load.format(hint))


def test_an_l2_policy_is_dropped_before_sm_80():
    assert "L2::evict_last" in copy("f32", 4, "l2(evict_last)", "sm_80")
    assert "L2::" not in copy("f32", 4, "l2(evict_last)", "sm_75")


def test_unused_volatile_loads_survive_in_order():
    text = ptx("""%u = gmem.load %i32s[%at] order(volatile) : i32
        %v = gmem.load %i32s[%at] order(volatile) prefetch(64) : i32""")
    assert loads(text) == ["ld.volatile.global.b32", "ld.volatile.global.L2::64B.b32"]


def test_wide_values_take_one_shuffle_a_word():
    for element, kind, count in (("i64", "i64", 2), ("f64", "f64", 2), ("f32", "vector<4xf32>", 4)):
        text = ptx(f"""%v = gmem.load %{element}s[%at] : {kind}
            %r, %ok = warp.shuffle xor %v, %i1 : {kind}
            gmem.store %r, %{element}s[%n] : {kind}""")
        assert text.count("shfl.sync") == count


def test_only_integers_on_sm_80_use_the_hardware_reduction():
    for value, element, chip in (
        ("%a", "i32", "sm_80"),
        ("%a", "i32", "sm_75"),
        ("%x", "f32", "sm_80"),
    ):
        text = ptx(f"%r = warp.reduce add {value} : {element}" + keep("%r", element), chip)
        expected = (1, 0) if (element, chip) == ("i32", "sm_80") else (0, 5)
        assert (text.count("redux.sync"), text.count("shfl.sync")) == expected


def test_refusals():
    assert "needs integers" in refusal("%r = warp.reduce and %x : f32")
    assert "not 7" in refusal("%r = warp.reduce add %a {width = 7} : i32")
    for bits in (1, 4):
        assert "pack them into i8" in refusal(f"""%m = memref.alloc() : memref<i{bits}>
            %v = arith.constant 0 : i{bits}  gmem.store %v, %m[] : memref<i{bits}>, i{bits}""")


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
