// RUN: gmem-opt %s --warp-expand --canonicalize | FileCheck %s

gpu.module @m {
  // The emulator cannot miss this sync, as its check of a tile makes the lanes meet.
  // CHECK-LABEL: @a_store_waits_for_other_lanes_loads
  // CHECK: gmem.load
  // CHECK-NOT: gmem.store
  // CHECK: warp.sync
  // CHECK: gmem.store
  gpu.func @a_store_waits_for_other_lanes_loads(%x: memref<?xf32>, %i: index) kernel {
    %v = warp.load blocked %x[%i] {alignment = 16} : memref<?xf32>, vector<4xf32>
    warp.store striped %v, %x[%i] : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @lanes_that_move_their_own_items_do_not_wait
  // CHECK-NOT: warp.sync
  // CHECK: gpu.return
  gpu.func @lanes_that_move_their_own_items_do_not_wait(%x: memref<?xf32>, %i: index) kernel {
    %v = warp.load striped %x[%i] : memref<?xf32>, vector<4xf32>
    warp.store striped %v, %x[%i] : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @logical_warps_meet_as_one
  // CHECK: %[[ALL:.*]] = arith.constant -1 : i32
  // CHECK: warp.shuffle {{.*}} mask %[[ALL]] {width = 2
  gpu.func @logical_warps_meet_as_one(%x: memref<f32>, %v: f32) kernel {
    %r = warp.reduce add %v {width = 2} : f32
    gpu.barrier
    gmem.store %r, %x[] : memref<f32>, f32
    gpu.return
  }

  // CHECK-LABEL: @unless_one_may_spin_on_another
  // CHECK: %[[OWN:.*]] = arith.shli
  // CHECK: warp.shuffle {{.*}} mask %[[OWN]] {width = 2
  gpu.func @unless_one_may_spin_on_another(%x: memref<f32>) kernel {
    %v = gmem.load %x[] order(volatile) : memref<f32>, f32
    %r = warp.reduce add %v {width = 2} : f32
    gmem.store %r, %x[] : memref<f32>, f32
    gpu.return
  }
}
