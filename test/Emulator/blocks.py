# Clusters, asynchronous copies, the tiles of blocks, and bank conflicts.
# RUN: %python %s

from stops import faults, passes, run

X, S = "memref<?xi32>", "memref<128xi32, 3>"
USE = f" %unused = gmem.atomic add %r, %x[%c127] : {X}, i32 "
SHARED = f"%s = memref.alloc() : {S} "

ids = run(
    """%a = gpu.cluster_id x  %b = gpu.cluster_block_id x  %m = gpu.cluster_dim x
    %n = gpu.cluster_dim_blocks x  gpu.printf "%ld%ld%ld%ld ", %a, %b, %m, %n : index, index, index, index""",
    threads=1,
    blocks=6,
    cluster=3,
)
assert ids.stdout == "0023 0123 0223 1023 1123 1223 ", ids
assert "it must be whole clusters of (2, 1, 1)" in run("", blocks=3, cluster=2).stderr
assert "a cluster of (17, 1, 1) blocks" in run("", blocks=17, cluster=17).stderr
assert "uses a cluster, which sm_80 lacks" in run("", "--chip=sm_80", blocks=2, cluster=2).stderr

SYNC = " nvvm.cluster.arrive nvvm.cluster.wait "


def visit(before, after, rank="%other"):
    """Each block writes its own shared memory, and reads that of the other."""
    return f"""{SHARED} %own = nvvm.read.ptx.sreg.cluster.ctarank : i32
        %other = arith.xori %own, %i1 : i32  memref.store %own, %s[%t] : {S} {before}
        %start = memref.extract_aligned_pointer_as_index %s : {S} -> index
        %number = arith.index_cast %start : index to i64
        %near = llvm.inttoptr %number : i64 to !llvm.ptr<3>
        %far = nvvm.mapa %near, {rank} : !llvm.ptr<3> -> !llvm.ptr<7>
        %seen = llvm.load %far : !llvm.ptr<7> -> i32
        %is_right = arith.cmpi eq, %seen, %other : i32  cf.assert %is_right, "wrong" {after}"""


PAIR = {"blocks": 2, "cluster": 2}
passes(visit(SYNC, SYNC), **PAIR)
faults("which exits without waiting", visit(SYNC, ""), **PAIR)
STAYS = (
    "%stays = arith.cmpi eq, %own, %i0 : i32 scf.if %stays { nvvm.cluster.arrive nvvm.cluster.wait"
)
faults("which has exited", visit(SYNC + STAYS, "}"), "--check-races=false", **PAIR)
faults(
    "which exits without waiting",
    visit(SYNC, "nvvm.cluster.arrive.relaxed nvvm.cluster.wait"),
    **PAIR,
)
faults("which may not have started", visit("gpu.barrier", SYNC), **PAIR)
faults(
    "data race.*put a cluster sync",
    visit("nvvm.cluster.arrive.relaxed nvvm.cluster.wait", SYNC),
    **PAIR,
)
faults("names block 2 of a cluster of 2", visit(SYNC, SYNC, "%i2"), **PAIR)
faults("before it has arrived", "nvvm.cluster.wait", **PAIR)
faults("again before it has waited", "nvvm.cluster.arrive nvvm.cluster.arrive", **PAIR)
faults("is in a deadlock", f"scf.if %low {{ {SYNC} }} else {{ gpu.barrier }}", **PAIR)


def mail(words="%i1", meets=SYNC, sends="%first", receives="gmem.receive %box"):
    """Each block sends its rank to the other."""
    return f"""{SHARED} %own = nvvm.read.ptx.sreg.cluster.ctarank : i32
        %other = arith.xori %own, %i1 : i32  %first = arith.cmpi eq, %t, %c0 : index
        %start = memref.extract_aligned_pointer_as_index %s : {S} -> index
        %to = arith.index_cast %start : index to i64  %eight = arith.constant 8 : i64
        %box = arith.addi %to, %eight : i64
        scf.if %first {{ gmem.mailbox %box for {words} }} {meets}
        scf.if {sends} {{ gmem.send %own to %to in %other barrier %box }} {receives}
        %seen = memref.load %s[%c0] : {S}
        %is_right = arith.cmpi eq, %seen, %other : i32  cf.assert %is_right, "wrong" """


passes(mail(), **PAIR)
faults("is in a deadlock", mail(words="%i2"), **PAIR)
faults("sends more words than its mailbox is for", mail(sends="%low"), **PAIR)
faults("which may not have started", mail(meets="gpu.barrier"), **PAIR)
faults("before the wait for its copy", mail(receives=SYNC), **PAIR)

KNOWN = "attributes {known_block_size = array<i32: 64, 1, 1>}"
GROUP = "warp.group = #warp.group<threads = 64>"
BLOCK = {"threads": 64, "attributes": KNOWN}
FIRST_WARP = "%is_early = arith.cmpi ult, %t, %c32 : index scf.if %is_early {{ {} }}"
TILE = f"%r = warp.load blocked %x[{{}}] {{{{{GROUP}}}}} : {X}, i32 {USE}"
faults(
    "'warp.load' needs every thread of its block", FIRST_WARP.format(TILE.format("%c0")), **BLOCK
)
faults(
    r"differs from that of thread \(0, 0, 0\) of the same block",
    "%w = arith.divui %t, %c32 : index " + TILE.format("%w"),
    **BLOCK,
)
faults("'warp.load' goes outside its memref", TILE.format("%c65"), **BLOCK)
SUM = f"%r = warp.reduce add %l {{{GROUP}}} : i32 {USE}"
faults("'warp.reduce' needs every thread of its block", FIRST_WARP.format(SUM), **BLOCK)
faults(
    "'warp.reduce' needs every thread of its cluster",
    "%b = gpu.block_id x %is_first = arith.cmpi eq, %b, %c0 : index scf.if %is_first { "
    + SUM.replace("64>", "64, blocks = 2>")
    + " }",
    threads=64,
    blocks=2,
    attributes=KNOWN.replace("}", ", known_cluster_size = array<i32: 2, 1, 1>}"),
)

DIFFERS = "has a base or count that differs"
faults(f"'warp.reduce' {DIFFERS}", SUM.replace("%l {", "%l valid %t {"), **BLOCK)
faults(
    f"'warp.stage' {DIFFERS}", f"%copy = warp.stage %x[%t] : {X} -> !warp.staged<8, i32>", **BLOCK
)
MATRIX = f"""%m = memref.reinterpret_cast %x to offset: [0], sizes: [8, 16], strides: [16, 1]
    : {X} to memref<8x16xi32>  %n = arith.addi %t, %c{{}} : index
    %v = warp.load_2d blocked %m[%c0, %c0] [8, 16] columns %n : memref<8x16xi32>, vector<2xi32>"""
faults(f"'warp.load_2d' {DIFFERS}", MATRIX.format(15), **BLOCK)
passes(MATRIX.format(16), **BLOCK)

STAGE = f"""%copy = warp.stage %x[%c{{}}] valid %c40 : {X} -> !warp.staged<64, i32>
    %view = warp.wait %copy : !warp.staged<64, i32>
    %r = memref.load %view[%c{{}}] : memref<?xi32, #gpu.address_space<workgroup>> {USE}"""
for chip in ("--chip=sm_75", "--chip=sm_80", "--chip=sm_90"):
    passes(STAGE.format(3, 39), chip, **BLOCK)
    faults("'warp.stage' goes outside its memref, to index 128", STAGE.format(89, 0), chip, **BLOCK)
    faults("to index 40 of a dimension of size 40", STAGE.format(3, 40), chip, **BLOCK)


def copy(after, place="%at", source="%at"):
    """Upstream's copy of 16 bytes a thread, of which the last 4 are zeros."""
    return f"""{SHARED} %token = nvgpu.device_async_copy %x[{source}], %s[{source}], 4, %c3 : {X} to {S}
        %group = nvgpu.device_async_create_group %token {after}
        %r = memref.load %s[{place}] : {S}  gpu.printf "%x ", %r : i32"""


WAIT = "nvgpu.device_async_wait %group"
assert run(copy(WAIT), threads=1).stdout == "7f7f7f7f "
assert run(copy(f"{WAIT} gpu.barrier", "%c3"), threads=2).stdout == "0 0 "
faults("reads byte 0 of shared memory before the wait for its copy", copy(""))
faults("before the wait", copy(f"{WAIT} {{numGroups = 1 : i32}}"), "--check-races=false")
faults("data race", copy(f"gpu.barrier {WAIT}", "%c0"))
faults("before the wait for the copy from there", copy(f"memref.store %l, %x[%at] : {X} {WAIT}"))
passes(copy(f"{WAIT} memref.store %l, %x[%at] : {X}"))
faults("is misaligned", copy(WAIT, source="%c1"), threads=1)

BANKS = """%s = memref.alloc() : memref<1024xi32, 3>  %i = arith.muli %t, %c{} : index
    memref.store %l, %s[%i] : memref<1024xi32, 3>"""
for stride, line in [
    (1, "0 bank conflicts\n"),
    (31, "0 bank conflicts\n"),
    (8, "7 bank conflicts  <-- CONFLICTS, 8.0x"),
]:
    assert f"shared writes: 1 instructions; {line}" in run(BANKS.format(stride), "--report").stdout
