// How the tile passes treat the tiles of a block.
// RUN: gmem-opt %s --split-input-file --warp-allocate --warp-synchronize | FileCheck %s

// CHECK-LABEL: @each_warp_moves_its_own_part
// CHECK-NOT: gpu.barrier
// CHECK: gpu.return
gpu.module @each_warp_moves_its_own_part {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = warp.load blocked %x[%i] {warp.group = #warp.group<threads = 64>} : memref<?xf16>, vector<8xf16>
    warp.store blocked %t, %x[%i] {warp.group = #warp.group<threads = 64>} : memref<?xf16>, vector<8xf16>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @another_layout_in_place_needs_a_barrier
// CHECK: warp.load striped
// CHECK: gpu.barrier
// CHECK-NEXT: warp.store blocked
gpu.module @another_layout_in_place_needs_a_barrier {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = warp.load striped %x[%i] {warp.group = #warp.group<threads = 64>} : memref<?xf16>, vector<8xf16>
    warp.store blocked %t, %x[%i] {warp.group = #warp.group<threads = 64>} : memref<?xf16>, vector<8xf16>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @exchanges_take_turns_at_the_scratch
// CHECK: memref.global {{.*}} : memref<1024xi8
// CHECK: warp.exchange {{.*}} strategy = transpose
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: warp.exchange
gpu.module @exchanges_take_turns_at_the_scratch {
  gpu.func @k(%v: vector<8xf16>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %a = warp.exchange %v to striped {warp.group = #warp.group<threads = 64>} : vector<8xf16>
    %b = warp.exchange %v to blocked {warp.group = #warp.group<threads = 64>} : vector<8xf16>
    gpu.return
  }
}
