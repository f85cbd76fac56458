// RUN: gmem-opt %s --warp-synchronize | FileCheck %s --implicit-check-not='warp.sync{{( |$)}}' --implicit-check-not=warp.converged
// A second run changes nothing.
// RUN: gmem-opt %s --warp-synchronize --warp-synchronize | FileCheck %s --implicit-check-not='warp.sync{{( |$)}}'

gpu.module @m {
  // The emulator cannot miss this sync, as its check of a tile makes the lanes wait.
  // CHECK-LABEL: @a_store_waits_for_other_lanes_loads
  // CHECK: warp.load
  // CHECK-NEXT: warp.sync
  // CHECK-NEXT: warp.store
  gpu.func @a_store_waits_for_other_lanes_loads(%x: memref<?xf32>, %i: index) kernel {
    %v = warp.load blocked %x[%i] {alignment = 16} : memref<?xf32>, vector<4xf32>
    warp.store striped %v, %x[%i] : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @lanes_that_move_their_own_items_do_not_wait
  gpu.func @lanes_that_move_their_own_items_do_not_wait(%x: memref<?xf32>, %i: index) kernel {
    %v = warp.load striped %x[%i] : memref<?xf32>, vector<4xf32>
    warp.store striped %v, %x[%i] : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @a_sync_keeps_each_stores_two_passes_together
  // CHECK: warp.store
  // CHECK-NEXT: warp.sync
  // CHECK-NEXT: warp.store
  gpu.func @a_sync_keeps_each_stores_two_passes_together(%x: memref<?xi16>, %i: index, %j: index, %v: vector<2xi16>) kernel {
    warp.store blocked %v, %x[%i] : memref<?xi16>, vector<2xi16>
    warp.store blocked %v, %x[%j] : memref<?xi16>, vector<2xi16>
    gpu.return
  }

  // CHECK-LABEL: @a_transposed_store_waits_by_itself
  gpu.func @a_transposed_store_waits_by_itself(%x: memref<?xf32>, %i: index) kernel {
    %v = warp.load striped %x[%i] : memref<?xf32>, vector<4xf32>
    warp.store blocked %v, %x[%i] {strategy = #warp.strategy<transpose>} : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @a_function_cannot_see_its_callers_loads
  // CHECK-NEXT: warp.sync {width = 8 : i64}
  // CHECK-NEXT: warp.store
  func.func @a_function_cannot_see_its_callers_loads(%x: memref<?xf32>, %i: index, %v: vector<4xf32>) {
    warp.store striped %v, %x[%i] {width = 8} : memref<?xf32>, vector<4xf32>
    return
  }

  // CHECK-LABEL: @tiles_take_turns_at_the_scratch
  // CHECK-NEXT: warp.exchange
  // CHECK-NEXT: warp.sync
  // CHECK-NEXT: warp.exchange
  gpu.func @tiles_take_turns_at_the_scratch(%v: vector<4xi32>) kernel {
    %0 = warp.exchange %v ranks %v : vector<4xi32> to blocked : vector<4xi32>
    %1 = warp.exchange %v ranks %v : vector<4xi32> to blocked : vector<4xi32>
    gpu.return
  }

  // CHECK-LABEL: @a_barrier_does_as_well
  gpu.func @a_barrier_does_as_well(%v: vector<4xi32>) kernel {
    %0 = warp.exchange %v ranks %v : vector<4xi32> to blocked : vector<4xi32>
    gpu.barrier
    %1 = warp.exchange %v ranks %v : vector<4xi32> to blocked : vector<4xi32>
    gpu.return
  }

  // CHECK-LABEL: @a_loop_follows_itself
  // CHECK: warp.exchange
  // CHECK-NEXT: warp.sync
  gpu.func @a_loop_follows_itself(%v: vector<4xi32>, %i: index) kernel {
    scf.for %turn = %i to %i step %i {
      %0 = warp.exchange %v ranks %v : vector<4xi32> to blocked : vector<4xi32>
    }
    gpu.return
  }

  // The first tile must wait too, as the branch of the second may be skipped.
  // CHECK-LABEL: @the_wider_group_waits
  // CHECK: warp.exchange {{.*}} width = 8
  // CHECK-NEXT: warp.sync {width = 8 : i64}
  // CHECK-NEXT: {{^ *[}]}}
  // CHECK-NEXT: scf.if
  // CHECK-NEXT: warp.sync {width = 16 : i64}
  // CHECK-NEXT: warp.exchange {{.*}} width = 16
  // CHECK-NEXT: warp.sync {width = 16 : i64}
  // CHECK-NEXT: {{^ *[}]}}
  gpu.func @the_wider_group_waits(%v: vector<4xi32>, %p: i1) kernel {
    scf.if %p {
      %0 = warp.exchange %v ranks %v : vector<4xi32> to blocked {width = 8} : vector<4xi32>
    }
    scf.if %p {
      %0 = warp.exchange %v ranks %v : vector<4xi32> to blocked {width = 16} : vector<4xi32>
    }
    scf.if %p {
      %0 = warp.exchange %v ranks %v : vector<4xi32> to blocked {width = 4} : vector<4xi32>
    }
    gpu.return
  }

  // CHECK-LABEL: @loads_take_turns_where_they_finish
  // CHECK-COUNT-2: warp.load
  // CHECK-NEXT: warp.finish_load
  // CHECK-NEXT: warp.sync
  // CHECK-NEXT: warp.finish_load
  gpu.func @loads_take_turns_where_they_finish(%x: memref<?xf32>, %i: index) kernel {
    %a = warp.load blocked %x[%i] {strategy = #warp.strategy<transpose>} : memref<?xf32>, vector<3xf32>
    %b = warp.load blocked %x[%i] {strategy = #warp.strategy<transpose>} : memref<?xf32>, vector<3xf32>
    %sum = arith.addf %a, %b : vector<3xf32>
    gpu.return
  }

  // CHECK-LABEL: @logical_warps_run_together_in_the_first_block
  // CHECK-NEXT: warp.reduce add {{.*}}warp.converged
  gpu.func @logical_warps_run_together_in_the_first_block(%v: f32, %p: i1) kernel {
    %r = warp.reduce add %v {width = 2} : f32
    scf.if %p {
      %s = warp.reduce add %v {width = 2} : f32
    }
    gpu.return
  }

  // CHECK-LABEL: @unless_one_may_spin_on_another
  gpu.func @unless_one_may_spin_on_another(%x: memref<f32>) kernel {
    %v = gmem.load %x[] order(volatile) : memref<f32>, f32
    %r = warp.reduce add %v {width = 2} : f32
    gpu.return
  }
}
