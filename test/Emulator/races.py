# What orders two accesses, and what does not.
# RUN: %python %s

import re
import subprocess

from stops import faults, passes, run

X, S = "memref<?xi32>", "memref<128xi32, 3>"
START = f"""%s = memref.alloc() : {S}  %b = gpu.block_id x  %g = gpu.global_id x
    %is_first = arith.cmpi eq, %g, %c0 : index """
USE = f" %unused = gmem.atomic add %r, %x[%c127] : {X}, i32 "
RACE = "is in a data race"


def swap(distance, between):
    """Each thread writes its own element, and reads that of the thread `distance` away."""
    return f"""{START} memref.store %l, %s[%t] : {S}  {between}
        %other = arith.xori %t, %c{distance} : index  %r = memref.load %s[%other] : {S} {USE}"""


for distance, enough, too_little in [
    (1, "warp.sync {width = 2}", "%v, %ok = warp.shuffle xor %l, %i1 : i32"),
    (8, "warp.sync {width = 16}", "warp.sync {width = 8}"),
    (16, "warp.sync", "gmem.fence"),
    (32, "gpu.barrier", "warp.sync"),
]:
    passes(swap(distance, enough), threads=64)
    faults(RACE, swap(distance, too_little), threads=64)
    passes(swap(distance, too_little), "--check-races=false", threads=64)

# Syncs chain: lane 0 meets lane 1, and that then meets lane 2.
MEET = """%in{0} = arith.shrui %i{0}, %l : i32  %is{0} = arith.trunci %in{0} : i32 to i1
    scf.if %is{0} {{ warp.sync mask %i{0} }} """
CHAIN = f"""{START} scf.if %is_first {{{{ memref.store %l, %s[%c0] : {S} }}}} {{}}
    %is_last = arith.cmpi eq, %t, %c2 : index
    scf.if %is_last {{{{ %r = memref.load %s[%c0] : {S} {USE} }}}}"""
passes(CHAIN.format(MEET.format(3) + MEET.format(6)))
faults(RACE, CHAIN.format(MEET.format(6) + MEET.format(3)))

# The message has both lines and both threads.
lines = f"""{START} memref.store %l, %s[%t] : {S} loc("k.py":7:1) %other = arith.xori %t, %c32 : index
    %r = memref.load %s[%other] : {S} loc("k.py":9:1) {USE}"""
message = run(lines, threads=64).stderr
assert re.fullmatch(
    r"k.py:[79]:1: error: block \(0, 0, 0\), thread \(32, 0, 0\): .* is in a data race: it \w+ 4 bytes"
    r" at byte \d+ of shared memory, which block \(0, 0, 0\), thread \(0, 0, 0\) \w+ at k.py:[79]:1;"
    r" put a barrier between them\n",
    message,
), message
assert ":7:" in message and ":9:" in message

# Writes of one value are no race, but one byte of difference is.
passes(f"gmem.store %i5, %x[%c0] : {X}, i32", blocks=3)
faults(f"{RACE}: it writes .* writes at", f"gmem.store %l, %x[%c0] : {X}, i32")
faults(
    RACE, f"{START} %v = arith.index_cast %b : index to i32 memref.store %v, %x[%t] : {X}", blocks=2
)
# Neighbouring bytes of one word belong to different threads.
passes(
    """%bytes = memref.alloc() : memref<32xi8, 3>  %v = arith.trunci %l : i32 to i8
    memref.store %v, %bytes[%t] : memref<32xi8, 3>"""
)
# One reader of many is enough, though the last to read is the writer itself.
faults(
    f"{RACE}: it writes .* reads at",
    f"""{START} %r = memref.load %s[%c0] : {S} {USE} warp.sync
    %is_last = arith.cmpi eq, %t, %c63 : index scf.if %is_last {{ memref.store %l, %s[%c0] : {S} }}""",
    threads=64,
)

# Atomics race with plain accesses, and with those of threads outside their scope.
ADD = f"%old = gmem.atomic add %l, %x[%c0] {{}} : {X}, i32 "
passes(ADD.format("scope(cta)"), threads=64)
passes(ADD.format("scope(cluster)"), blocks=2, cluster=2)
faults("give both a scope", ADD.format("scope(cta)"), blocks=2)
faults("give both a scope", ADD.format("scope(cluster)"), blocks=4, cluster=2)
faults(RACE, ADD.format("") + f"%r = gmem.load %x[%c0] : {X}, i32 {USE}")


def hand_over(store, load, first="", second=""):
    """Block 0 writes, and its first thread sets a flag. That of block 1 waits, and all read."""
    return f"""{START} %writes = arith.cmpi eq, %b, %c0 : index %leads = arith.cmpi eq, %t, %c0 : index
      scf.if %writes {{ memref.store %l, %x[%t] : {X}  gpu.barrier
        scf.if %leads {{ {first} gmem.store %i1, %x[%c100] {store} : {X}, i32 }}
      }} else {{
        scf.if %leads {{ scf.while : () -> () {{ %flag = gmem.load %x[%c100] {load} : {X}, i32
          %waits = arith.cmpi ne, %flag, %i1 : i32  scf.condition(%waits) }} do {{ scf.yield }} {second} }}
        gpu.barrier  %r = memref.load %x[%t] : {X} {USE} }}"""


RELEASE, ACQUIRE, RELAXED = (f"order({o}) scope(gpu)" for o in ("release", "acquire", "relaxed"))
FENCE, VOLATILE = "gmem.fence", "order(volatile)"
for parts in [
    (RELEASE, ACQUIRE),
    (RELAXED, ACQUIRE, FENCE),
    (RELEASE, RELAXED, "", f"{FENCE} order(acquire)"),
    (VOLATILE, VOLATILE, "nvvm.memory.barrier #nvvm.mem_scope<gpu>", "llvm.fence seq_cst"),
]:
    passes(hand_over(*parts), threads=64, blocks=2)
for parts in [
    (RELAXED, RELAXED),
    (RELEASE, RELAXED),
    (RELAXED, ACQUIRE),
    (RELAXED, ACQUIRE, f"{FENCE} scope(cta)"),
    (RELAXED, ACQUIRE, f"{FENCE} order(acquire)"),
    (RELEASE, RELAXED, "", f"{FENCE} order(release)"),
]:
    faults(f"{RACE}: it reads", hand_over(*parts), threads=64, blocks=2)

# The last block to count itself sees what all have written.
LAST = f"""{START} %v = arith.index_cast %b : index to i32  memref.store %v, %x[%b] : {X}
    %before = gmem.atomic add %i1, %x[%c100] order({{}}) : {X}, i32
    %is_last = arith.cmpi eq, %before, %i{0x7F7F7F7F + 89} : i32
    scf.if %is_last {{{{ scf.for %i = %c0 to %c90 step %c1 {{{{ %r = memref.load %x[%i] : {X} {USE} }}}} }}}}"""
passes(LAST.format("acq_rel"), threads=1, blocks=90)
faults(RACE, LAST.format("release"), threads=1, blocks=90)

# One thread may count for a block whose threads have each passed a fence, and all may read after it.
FOR_ALL = f"""{START} memref.store %l, %x[%g] : {X} {{}} gpu.barrier
    %leads = arith.cmpi eq, %t, %c0 : index
    scf.if %leads {{{{ %n = gmem.atomic add %i1, %x[%c100] : {X}, i32  memref.store %n, %s[%c0] : {S} }}}}
    gpu.barrier  %before = memref.load %s[%c0] : {S}
    %is_last = arith.cmpi eq, %before, %i{0x7F7F7F7F + 1} : i32
    scf.if %is_last {{{{ {{}} %r = memref.load %x[%t] : {X} {USE} }}}}"""
passes(FOR_ALL.format(FENCE, FENCE), blocks=2)
faults(RACE, FOR_ALL.format("", FENCE), blocks=2)
faults(RACE, FOR_ALL.format(FENCE, ""), blocks=2)

# The compiler's own syncs are held to the same. Without them, this tile's store races with its load.
IN_PLACE = f"""gpu.module @m {{ gpu.func @k(%x: {X}) kernel {{ %c0 = arith.constant 0 : index
    %v = warp.load striped %x[%c0] : {X}, vector<4xi32>
    warp.store blocked %v, %x[%c0] {{strategy = #warp.strategy<direct>}} : {X}, vector<4xi32>
    gpu.return }} }}"""
expanded = subprocess.check_output(["gmem-opt", "--warp-expand"], input=IN_PLACE, text=True)
body = re.search(r"kernel {\n(.*)gpu.return", expanded, re.S)[1].replace("%arg0", "%x")
body = re.sub(r"%([a-wyz])", r"%own_\1", body)
passes(body)
faults(RACE, re.sub(r"warp.sync .*", "", body))
