// RUN: gmem-opt %s --gmem-bound-registers | FileCheck %s

!line = memref<?xf32>

gpu.module @m {
  // CHECK-LABEL: @unsized_block_may_be_the_largest
  // CHECK-SAME: nvvm.maxntid = array<i32: 1024, 1, 1>
  gpu.func @unsized_block_may_be_the_largest(%x: !line, %i: index, %v: vector<4xf32>) kernel {
    gmem.store %v, %x[%i] {gmem.raised} : !line, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @bound_would_spill
  // CHECK-SAME: kernel {
  gpu.func @bound_would_spill(%x: !line, %i: index) kernel {
    %v = gmem.load %x[%i] {gmem.raised} : !line, vector<64xf32>
    gpu.barrier
    gmem.store %v, %x[%i] {gmem.raised} : !line, vector<64xf32>
    gpu.return
  }

  // CHECK-LABEL: @barriers_want_all_blocks
  // CHECK-SAME: nvvm.minctasm = 8 : i32
  gpu.func @barriers_want_all_blocks(%x: !line, %i: index, %v: vector<4xf32>) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    gpu.barrier
    gmem.store %v, %x[%i] {gmem.raised} : !line, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @users_bound_stays_alone
  // CHECK-SAME: attributes {nvvm.maxnreg = 100 : i32} {
  gpu.func @users_bound_stays_alone(%x: !line, %i: index, %v: vector<4xf32>) kernel
      attributes {nvvm.maxnreg = 100 : i32} {
    gmem.store %v, %x[%i] {gmem.raised} : !line, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @nothing_is_raised
  // CHECK-SAME: kernel {
  gpu.func @nothing_is_raised(%x: !line, %i: index, %v: vector<4xf32>) kernel {
    gmem.store %v, %x[%i] : !line, vector<4xf32>
    gpu.return
  }
}
