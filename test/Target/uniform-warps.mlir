// A bulk prefetch takes the warp's number from a shuffle, which ptxas knows to be uniform.
// RUN: gmem-opt %s --emit=ptx --chip=sm_90 | FileCheck %s --implicit-check-not=shfl
// RUN: gmem-opt %s --emit=ptx --chip=sm_80 | FileCheck %s --check-prefix=PLAIN --implicit-check-not=shfl

// PLAIN: prefetch.global.L2
gpu.module @m {
  // CHECK-LABEL: .entry whole_warps(
  // CHECK: mov.u32 [[THREAD:%r[0-9]+]], %tid.x;
  // CHECK: shfl.sync.idx.b32 {{.*}}, [[THREAD]], 0, 31, -1;
  // CHECK: cp.async.bulk.prefetch
  gpu.func @whole_warps(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c128 = arith.constant 128 : index
    %warp = gpu.subgroup_id : index
    %at = arith.muli %warp, %c128 : index
    %t = warp.load striped %x[%at] valid %n : memref<?xf32>, vector<4xf32>
    warp.store striped %t, %y[%at] valid %n : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: .entry a_warp_spans_rows_of_the_block(
  // CHECK: cp.async.bulk.prefetch
  gpu.func @a_warp_spans_rows_of_the_block(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) kernel
      attributes {known_block_size = array<i32: 48, 2, 1>} {
    %c128 = arith.constant 128 : index
    %warp = gpu.subgroup_id : index
    %at = arith.muli %warp, %c128 : index
    %t = warp.load striped %x[%at] valid %n : memref<?xf32>, vector<4xf32>
    warp.store striped %t, %y[%at] valid %n : memref<?xf32>, vector<4xf32>
    gpu.return
  }
}
