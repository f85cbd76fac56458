# Each of the emulator's checks, tripped.
# RUN: %python %s

from stops import faults, passes, run

TYPES = "memref<?xi32>, vector<4xi32>"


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
    "memref.store %l, %x[%c0] : memref<?xi32>",
    before="gpu.dealloc %whole : memref<?xi8>",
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

fresh = """%v = gmem.load %x[%t] : memref<?xi32>, i32  gpu.printf "%x", %v : i32"""
assert run(fresh, threads=1).stdout == "7f7f7f7f"

# Each index stays in its own dimension, for our ops and upstream's, raised or not.
ROWS = """%m = memref.reinterpret_cast %x to offset: [0], sizes: [8, 16], strides: [16, 1]
    : memref<?xi32> to memref<8x16xi32> %w = vector.broadcast %l : i32 to vector<4xi32> """
IN_ROWS = "memref<8x16xi32>, vector<4xi32>"
for index, access in [
    (17, f"gmem.store %w, %m[%c1, %c14] : {IN_ROWS}"),
    (-1, f"gmem.store %w, %m[%c1, %c-1] : {IN_ROWS}"),
    (127, f"warp.store blocked %w, %m[%c0, %c0] : {IN_ROWS}"),
    (17, f"vector.store %w, %m[%c1, %c14] : {IN_ROWS}"),
    (16, "memref.store %l, %m[%c1, %c16] : memref<8x16xi32>"),
    (16, "%old = memref.atomic_rmw addi %l, %m[%c1, %c16] : (i32, memref<8x16xi32>) -> i32"),
    (128, "affine.store %l, %x[128] : memref<?xi32>"),
    (
        17,
        """%edge = memref.subview %m[1, %t] [1, 4] [1, 1] : memref<8x16xi32>
          to memref<4xi32, strided<[1], offset: ?>>
        %skip = arith.cmpi ne, %t, %c14 : index
        scf.if %skip {} else { vector.store %w, %edge[%c0]
          : memref<4xi32, strided<[1], offset: ?>>, vector<4xi32> }""",
    ),
]:
    for flag in ("--raise", "--raise=false"):
        faults(f"outside its memref, to index {index} of a dimension", ROWS + access, flag)
passes(ROWS + f"gmem.store %w, %m[%c1, %c14] valid %c2 : {IN_ROWS}", threads=1)
faults(
    "to index 4 of a dimension of size 4",
    "%s = memref.alloc() : memref<4xi32, 3> memref.store %l, %s[%t] : memref<4xi32, 3>",
)
faults(
    "writes 2048 bytes .* outside every live",
    """%far = memref.reinterpret_cast %x to offset: [0], sizes: [512], strides: [1]
      : memref<?xi32> to memref<512xi32>
    %own = memref.alloca() : memref<512xi32>
    memref.copy %own, %far : memref<512xi32> to memref<512xi32>""",
)
faults(
    "writes to a constant",
    "%g = memref.get_global @g : memref<i32> memref.store %l, %g[] : memref<i32>",
    beside="memref.global constant @g : memref<i32> = dense<1>",
)

# What is read from an absent lane may be thrown away, but not used.
ABSENT = "reads from lane 20, which has exited, does not exist or is not a member"
DOWN = "%s, %ok = warp.shuffle down %l, %i1 {} : i32 "
faults(
    f"'warp.shuffle' {ABSENT}", DOWN.format("") + "%r = arith.addi %s, %l : i32" + USE, threads=20
)
faults(
    ABSENT,
    "%few = arith.cmpi ult, %t, %c20 : index scf.if %few {"
    + DOWN.format("mask %i1048575")
    + '%odd = arith.trunci %s : i32 to i1 scf.if %odd { gpu.printf "odd" } }',
)
SUM = "%f = arith.sitofp %l : i32 to f32 %s = warp.reduce add %f {} : f32 %r = arith.fptosi %s : f32 to i32"
faults("'warp.reduce' reads from lane", SUM.format("") + USE, threads=20)
passes(SUM.format("valid %c20") + USE, threads=20)
BUT_LAST = DOWN.format("") + "%kept = arith.cmpi ult, %t, %c19 : index "
passes(BUT_LAST + "%r = arith.select %kept, %s, %l : i32" + USE, threads=20)
passes(BUT_LAST + "gmem.store %s, %x[%t] if %kept : memref<?xi32>, i32", threads=20)
# A tree over 16 of 32 lanes leaves a defined sum in its first lane alone.
TREE = """scf.if %low {{ %r = scf.for %i = %i0 to %i4 step %i1 iter_args(%sum = %l) -> i32 : i32 {{
      %distance = arith.shrui %i8, %i : i32
      %s, %ok = warp.shuffle down %sum, %distance mask %i65535 : i32
      %next = arith.addi %sum, %s : i32  scf.yield %next : i32 }}
    %writes = arith.cmpi ult, %t, %c{} : index scf.if %writes {{ {} }} }}"""
passes(TREE.format(1, USE))
faults("reads from lane 16", TREE.format(2, USE))
faults(
    r"'gpu.all_reduce' needs every thread of its block, but thread \(32, 0, 0\) has exited",
    "%first = arith.cmpi ult, %t, %c32 : index scf.if %first {"
    f"%r = gpu.all_reduce add %l {{}} : (i32) -> i32 {USE} }}",
    threads=64,
)
faults("needs every thread of its warp", "scf.if %low { gpu.barrier } else { nvvm.barrier0 }")

READ = "%r = gmem.load %x[%c{}] read_only : memref<?xi32>, i32"
faults(
    "as read-only, but the kernel writes them",
    "%r0 = arith.addi %l, %l : i32" + USE.replace("%r", "%r0") + READ.format(0) + USE,
)
faults("writes 4 bytes .* loads as read-only", READ.format(31) + USE)
passes(READ.format(32) + USE)

# Each call keeps a value, unless the last thing that it does is to add.
DEEP = """func.func @deep(%n: i32) -> i32 {{
    %zero = arith.constant 0 : i32  %one = arith.constant 1 : i32
    %more = arith.cmpi ne, %n, %zero : i32
    %r = scf.if %more -> i32 {{ %less = arith.subi %n, %one : i32
      %rest = func.call @deep(%less) : (i32) -> i32
      %all = arith.{} %n, %rest : i32  scf.yield %all : i32
    }} else {{ scf.yield %zero : i32 }}  return %r : i32 }}"""
CALL = "%r = func.call @deep(%i{}) : (i32) -> i32" + USE
passes(CALL.format(30), beside=DEEP.format("subi"))
passes(CALL.format(1000), beside=DEEP.format("addi"))
faults("overflows the stack: a GPU gives", CALL.format(1000), beside=DEEP.format("subi"))
faults("overflows the stack", CALL.format(-1), beside=DEEP.format("addi"))
BUFFER = """%n = arith.addi %t, %c{} : index %b = memref.alloca(%n) : memref<?xi32>
    memref.store %l, %b[%t] : memref<?xi32> %r = memref.load %b[%t] : memref<?xi32>"""
passes(BUFFER.format(100) + USE)
faults("overflows the stack", BUFFER.format(2**40) + USE)

# An absent lane's value is followed into a function, and out of it.
HELPER = """func.func @next(%v: i32) -> (i32, i32) {
    %one = arith.constant 1 : i32  %s, %ok = warp.shuffle down %v, %one : i32
    return %s, %v : i32, i32 }
    func.func @same(%v: i32) -> i32 { return %v : i32 }"""
BOTH = "%e:2 = func.call @next(%l) : (i32) -> (i32, i32) %r = func.call @same(%e#{}) : (i32) -> i32"
passes(BOTH.format(1) + USE, beside=HELPER, threads=20)
faults(ABSENT, BOTH.format(0) + USE, beside=HELPER, threads=20)

# Promises that the compiler relies on.
faults(
    "is outside shared memory",
    """%m = memref.memory_space_cast %x : memref<?xi32> to memref<?xi32, 3>
    %r = memref.load %m[%t] : memref<?xi32, 3>"""
    + USE,
)
LOOP = "scf.for %r = %l to %i2147483647 step %i{} : i32 {{" + USE + "}}"
faults("the loop's step is not positive, or overflows", LOOP.format(1500000000))
faults("'llvm.sdiv' divides by zero", "%r = llvm.sdiv %i7, %l : i32" + USE)
faults(
    "'gpu.thread_id' is 8, but promises an upper bound of 8",
    "%u = gpu.thread_id x upper_bound 8  %r = arith.index_cast %u : index to i32" + USE,
)
faults(
    "alignment 512 is promised, but the address is 4 bytes past",
    """%rest = memref.subview %x[1] [4] [1] : memref<?xi32> to memref<4xi32, strided<[1], offset: 1>>
    %m = memref.assume_alignment %rest, 512 : memref<4xi32, strided<[1], offset: 1>>
    memref.store %l, %m[%c0] : memref<4xi32, strided<[1], offset: 1>>""",
)
faults(
    "'gmem.atomic' goes outside its memref",
    "%r = gmem.atomic add %l, %x[%at] : memref<?xi32>, i32",
    threads=33,
)
faults(
    "'warp.atomic' goes outside its memref",
    """%m = memref.alloc() : memref<31xi32, 3>
    %r = warp.atomic add blocked %l, %m[%c0] : memref<31xi32, 3>, i32""",
)
faults(
    "needs every lane of its logical warp",
    "scf.if %low { %r = warp.atomic add blocked %l, %x[%c0] : memref<?xi32>, i32 }",
)
wrong_size = run("", attributes="attributes {known_block_size = array<i32: 64, 1, 1>}")
assert "(32, 1, 1) threads; its known_block_size is (64, 1, 1)" in wrong_size.stderr
large = run("", "--index32", elements=2**31)
assert "argument 0 spans 2147483648 elements, which is too much for index32" in large.stderr
passes("", "--index32", elements=2**31 - 1)

SPREAD = " %r = gmem.load %x[%at] : memref<?xi32>, i32 gpu.barrier"
report = run(copy("%at") + SPREAD + USE, "--report").stdout
assert "gmem.load: 1 x 128-bit; 1 requests; 16.0 sectors a request, fewest 16.0\n" in report
assert "1 x 32-bit; 1 requests; 16.0 sectors a request, fewest 4.0  <-- UNCOALESCED, 4.0x" in report
