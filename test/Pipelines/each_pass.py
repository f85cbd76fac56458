# Every pass, run alone on IR from every stage, succeeds or gives a located error.
# RUN: %python %s %source

import itertools
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

root = Path(sys.argv[1])
reference = (root / "docs/reference/passes.md").read_text()
passes = re.findall(r"^### `-([\w-]+)`", reference, re.M)
every_op = (root / "test/Dialect/Inputs/version1.mlir").read_text()
stages = ["--warp-expand", "--gmem-legalize", "--convert-scf-to-cf", "--convert-warp-to-nvvm"]
inputs = [
    subprocess.check_output(["gmem-opt", *stages[:count]], input=every_op, text=True)
    for count in (0, 1, 2, 4)
]
inputs += [
    "",
    every_op.replace("gpu.module", "module"),
    (root / "docs/examples/copy.mlir").read_text(),
    """%x = memref.alloc() : memref<4xf32>  %i = arith.constant 0 : index
    %v = warp.load blocked %x[%i] valid %i : memref<4xf32>, vector<3xf32>
    gmem.store %v, %x[%i] : memref<4xf32>, vector<3xf32>""",
    """gpu.module @m { gpu.func @k(%x: memref<?xf32>, %b: memref<?xi4>, %z: memref<f32>,
        %s: memref<?xf32, strided<[?]>>, %i: index, %f: f32, %n: i32, %u: ui8) kernel {
      %0 = vector.load %x[%i] : memref<?xf32>, vector<[4]xf32>
      vector.store %0, %x[%i] : memref<?xf32>, vector<[4]xf32>
      %1 = vector.transfer_read %z[], %f : memref<f32>, vector<f32>
      vector.transfer_write %1, %z[] : vector<f32>, memref<f32>
      %2 = vector.load %b[%i] : memref<?xi4>, vector<2xi4>
      vector.store %2, %b[%i] : memref<?xi4>, vector<2xi4>
      %3 = vector.transfer_read %s[%i], %f : memref<?xf32, strided<[?]>>, vector<4xf32>
      vector.store %3, %x[%i] : memref<?xf32>, vector<4xf32>
      %4, %ok = gpu.shuffle xor %u, %n, %n : ui8
      %5 = gpu.subgroup_reduce add %f cluster(size = 64) : (f32) -> f32
      %6 = warp.load blocked %z[] : memref<f32>, f32
      gmem.store %5, %z[] : memref<f32>, f32
      gmem.store %6, %z[] : memref<f32>, f32
      gpu.return } }""",
    """gpu.module @m { gpu.func @k(%x: memref<?xf32>, %i: index, %f: f32) kernel
        attributes {known_block_size = array<i32: 0, -7, 2000000000>} {
      %c0 = arith.constant 0 : index
      %r = scf.for %j = %c0 to %i step %c0 iter_args(%v = %f) -> f32 {
        %pair = gmem.load %x[%j] : memref<?xf32>, vector<2xf32>
        %first = vector.extract %pair[0] : f32 from vector<2xf32>
        scf.yield %first : f32
      }
      %all = gpu.all_reduce add %r uniform {} : (f32) -> f32
      %at = warp.reduce %i : index { ^bb0(%a: index, %b: index):
        %order = warp.order %x[%a] : memref<?xf32>
        warp.yield %order : index }
      warp.store blocked %all, %x[%at] {strategy = #warp.strategy<transpose>} : memref<?xf32>, f32
      gpu.return } }""",
    """gpu.module @m attributes {gmem.sites = [1]} { gpu.func @k(%x: memref<?x?xf32>, %i: index,
        %f: f32, %a: i64) kernel {
      gmem.pf L2 %a[0] loc(fused<99 : i32>["here"])
      %v = vector.transfer_read %x[%i, %i], %f : memref<?x?xf32>, vector<100000x100000xf32>
      vector.transfer_write %v, %x[%i, %i] : vector<100000x100000xf32>, memref<?x?xf32>
      gpu.return } }""",
]


def check(name, source):
    result = subprocess.run(["gmem-opt", f"--{name}"], input=source, capture_output=True, text=True)
    is_located = result.returncode == 1 and re.search(r"<stdin>:\d+:\d+: error", result.stderr)
    assert result.returncode == 0 or is_located, (name, source[:200], result.stderr[:2000])


assert len(passes) > 15
with ThreadPoolExecutor(2) as pool:
    cases = itertools.product([*passes, "gmem-lower-ops", "gmem-lower-to-nvvm-pipeline"], inputs)
    list(pool.map(lambda case: check(*case), cases))
