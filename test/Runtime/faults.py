# Each of the emulator's checks, tripped.
# RUN: %python %s

import re
import subprocess

from harness import define_constants

TYPES = "memref<?xi32>, vector<4xi32>"


def run(body, *flags, threads=32, blocks=1, before=""):
    """%x is the first 128 of 256 elements. The body starts on line 1."""
    source = f"""gpu.module @m {{ gpu.func @k(%x: memref<?xi32>) kernel {{ %t = gpu.thread_id x \
        %l = arith.index_cast %t : index to i32 %four = arith.constant 4 : index \
        %at = arith.muli %t, %four : index %sixteen = arith.constant 16 : index \
        %low = arith.cmpi ult, %t, %sixteen : index \
        {define_constants(body).replace(chr(10), " ")}
        gpu.return }} }}
      func.func @main() {{ {
        define_constants(f'''
        %whole = gpu.alloc(%c1024) : memref<?xi8>
        %x = memref.view %whole[%c0][%c128] : memref<?xi8> to memref<?xi32>
        {before}
        gpu.launch_func @m::@k blocks in (%c{blocks}, %c1, %c1)
            threads in (%c{threads}, %c1, %c1) args(%x : memref<?xi32>)''')
    }
        return }}"""
    source = f"module attributes {{gpu.container_module}} {{ {source} }}"
    command = ["gmem-runner", "--device=emulator", *flags]
    return subprocess.run(command, input=source, capture_output=True, text=True)


def faults(pattern, body, **options):
    result = run(body, **options)
    assert result.returncode == 1, result
    assert re.search(r"<stdin>:1:\d+: error: .*" + pattern, result.stderr), result.stderr
    assert result.stderr == run(body, **options).stderr


def copy(place, options="", op="gmem.{}"):
    return f"""%v = {op.format("load")} %x[{place}] {options} : {TYPES}
        gmem.store %v, %x[%at] : {TYPES}"""


ADDRESS = "%p = memref.extract_aligned_pointer_as_index %x : memref<?xi32> -> index "
ADDRESS += "%a = arith.index_cast %p : index to i64 "

assert run(copy("%at")).returncode == 0
faults(
    r"block \(0, 0, 0\), thread \(32, 0, 0\): 'gmem.load' goes outside its memref, at address 0x\w+ \(byte 512 ",
    copy("%at"),
    threads=33,
)
faults("'warp.load' goes outside its memref", copy("%c1", op="warp.{} blocked"))
faults(
    "outside every live allocation.*freed", copy("%at"), before="gpu.dealloc %whole : memref<?xi8>"
)
faults(
    "'llvm.store' writes 4 bytes .* outside every live",
    "memref.store %l, %x[%c256] : memref<?xi32>",
)
faults("promises alignment 16, which is false", copy("%c1", "{alignment = 16}"))
faults("misaligned", ADDRESS + "gmem.st 4 %l to %a[2] : i32")
# A view's bounds hold, although it is folded away and its source is larger.
faults(
    "goes outside its memref",
    """%m = memref.reinterpret_cast %x to offset: [0], sizes: [8, 16], strides: [16, 1]
        : memref<?xi32> to memref<8x16xi32>
    %s = memref.subview %m[0, 0] [8, 3] [1, 1] : memref<8x16xi32> to memref<8x3xi32, strided<[16, 1]>>
    %v = gmem.load %s[%c1, %c0] : memref<8x3xi32, strided<[16, 1]>>, vector<4xi32>""",
)
# An instruction that claims the site of a store, as one that the compiler made wrongly would.
faults(
    "writes 4 bytes .* which the source op did not ask for",
    ADDRESS
    + f"""%v = vector.broadcast %l : i32 to vector<4xi32>
    gmem.store %v, %x[%c0] valid %c3 : {TYPES}
    gmem.st 4 %l to %a[12] : i32 loc(fused<0 : i32>["here"])""",
)

# The same of a prefetch ahead of a store.
faults(
    "prefetches 1 bytes .* which the source op did not ask for",
    ADDRESS
    + f"""gmem.pf L2 %a[12] loc(fused<0 : i32>["here"])
    %v = vector.broadcast %l : i32 to vector<4xi32>
    gmem.store %v, %x[%c0] valid %c3 : {TYPES}""",
)

USE = " gmem.store %r, %x[%t] : memref<?xi32>, i32 "
SHUFFLE = "%r, %ok = warp.shuffle xor %l, %i1 {} : i32" + USE
faults("lane 16, which is not in its member mask 0x0000ffff", SHUFFLE.format("mask %i65535"))
faults(
    "different collectives",
    f"scf.if %low {{ {SHUFFLE.format('')} }} else {{ {SHUFFLE.format('')} }}",
)
faults(
    "deadlock: it waits for lane 16.*barrier", f"scf.if %low {{ {SHUFFLE.format('')} }} gpu.barrier"
)
faults("base or count that differs", copy("%t", "valid %c4", op="warp.{} striped"))
faults("base or count that differs", copy("%c0", "valid %t", op="warp.{} striped"))
faults("lane 20 has exited or does not exist", copy("%c0", op="warp.{} striped"), threads=20)
faults(
    "deadlock: threads have polled",
    """scf.while : () -> () {
      %v = gmem.load %x[%c0] order(volatile) : memref<?xi32>, i32
      %go = arith.cmpi ne, %v, %i1 : i32
      scf.condition(%go)
    } do { scf.yield }""",
    threads=1,
)
faults("fails the assertion: too high", 'cf.assert %low, "too high"')

refused = run('gpu.printf "ran" %r = nvvm.read.ptx.sreg.clock : i32' + USE)
assert "cannot run 'nvvm.read.ptx.sreg.clock'" in refused.stderr and not refused.stdout
assert "a block of (2048, 1, 1) threads" in run("", threads=2048).stderr

poison = """%v = gmem.load %x[%t] : memref<?xi32>, i32
    %r, %ok = warp.shuffle down %l, %i1 : i32  gpu.printf "%x %x", %v, %r : i32, i32"""
assert run(poison, threads=1).stdout == "7f7f7f7f 7f7f7f7f"

report = run(copy("%at") + " %r = gmem.load %x[%at] : memref<?xi32>, i32" + USE, "--report").stdout
assert "gmem.load: 1 x 128-bit; 1 requests; 16.0 sectors a request, fewest 16.0\n" in report
assert "1 x 32-bit; 1 requests; 16.0 sectors a request, fewest 4.0  <-- UNCOALESCED, 4.0x" in report
