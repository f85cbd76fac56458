// RUN: gmem-opt %s --split-input-file --warp-split-groups | FileCheck %s

// CHECK-LABEL: @reduction_has_one_barrier
// CHECK: memref.global {{.*}} : memref<2xi32
// CHECK: warp.reduce add %{{[a-z0-9]+}} : f32
// CHECK: gpu.barrier
// CHECK: arith.addf
// CHECK-NOT: gpu.barrier
// CHECK: gpu.return
gpu.module @reduction_has_one_barrier {
  gpu.func @k(%v: f32) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %r = warp.reduce add %v {warp.group = #warp.group<threads = 64>} : f32
    gpu.return
  }
}

// -----

// CHECK-LABEL: @one_warp_needs_no_shared_memory
// CHECK-NOT: memref.global
// CHECK: warp.reduce add %{{.*}} valid
// CHECK-NOT: gpu.barrier
// CHECK: gpu.return
gpu.module @one_warp_needs_no_shared_memory {
  gpu.func @k(%v: f32) kernel
      attributes {known_block_size = array<i32: 20, 1, 1>} {
    %r = warp.reduce add %v {warp.group = #warp.group<threads = 20>} : f32
    gpu.return
  }
}

// -----

// CHECK-LABEL: @reduction_in_a_loop_waits_for_its_readers
// CHECK-COUNT-2: gpu.barrier
gpu.module @reduction_in_a_loop_waits_for_its_readers {
  gpu.func @k(%v: f32, %i: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    scf.for %j = %i to %i step %i {
      %r = warp.reduce add %v {warp.group = #warp.group<threads = 64>} : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @two_in_a_loop_protect_each_other
// CHECK-COUNT-2: gpu.barrier
// CHECK-NOT: gpu.barrier
// CHECK: gpu.return
gpu.module @two_in_a_loop_protect_each_other {
  gpu.func @k(%v: f32, %i: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    scf.for %j = %i to %i step %i {
      %r = warp.reduce add %v {warp.group = #warp.group<threads = 64>} : f32
      %s, %t = warp.scan inclusive add %v {warp.group = #warp.group<threads = 64>} : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @cluster_meets_once_and_needs_no_fence
// CHECK-COUNT-2: gmem.mailbox
// CHECK: nvvm.cluster.arrive.relaxed
// CHECK: warp.reduce
// CHECK: nvvm.cluster.wait
// CHECK: gmem.send
// CHECK: gmem.receive
// CHECK-NOT: nvvm.cluster.arrive
// CHECK: gmem.send
// CHECK: gmem.receive
// CHECK-NOT: nvvm.cluster.arrive
// CHECK: gpu.return
gpu.module @cluster_meets_once_and_needs_no_fence {
  gpu.func @k(%v: f32) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>,
                  known_cluster_size = array<i32: 2, 1, 1>} {
    %r = warp.reduce add %v {warp.group = #warp.group<threads = 64, blocks = 2>} : f32
    %s = warp.reduce add %r {warp.group = #warp.group<threads = 64, blocks = 2>} : f32
    gpu.return
  }
}

// -----

// CHECK-LABEL: @rows_are_tiles_of_one_chunk_a_lane
// CHECK-COUNT-2: warp.load blocked {{.*}} {width = 4 : i64} {{.*}} vector<8xf16>
// CHECK-COUNT-2: warp.store blocked {{.*}} {width = 4 : i64}
gpu.module @rows_are_tiles_of_one_chunk_a_lane {
  gpu.func @k(%x: memref<?x?xf16>, %y: memref<?x?xf16>, %i: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = warp.load_2d blocked %x[%i, %i] [32, 32] : memref<?x?xf16>, vector<16xf16>
    %u = arith.negf %t : vector<16xf16>
    warp.store_2d blocked %u, %y[%i, %i] [32, 32] : memref<?x?xf16>, vector<16xf16>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @layout_that_is_seen_stays
// CHECK: warp.load blocked {{.*}} {width = 2 : i64} {{.*}} vector<16xf16>
gpu.module @layout_that_is_seen_stays {
  gpu.func @k(%x: memref<?x?xf16>, %y: memref<?x?xf16>, %i: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = warp.load_2d blocked %x[%i, %i] [32, 32] : memref<?x?xf16>, vector<16xf16>
    %first = vector.extract %t[0] : f16 from vector<16xf16>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @transpose_takes_in_its_load_and_store
// CHECK-NOT: warp.load
// CHECK: gmem.load {{.*}} {alignment = 16 : i64}
// CHECK: arith.negf {{.*}} : vector<8xf16>
// CHECK: gpu.barrier
// CHECK: gmem.store {{.*}} {alignment = 16 : i64}
// CHECK-NOT: warp.store
// CHECK: gpu.return
gpu.module @transpose_takes_in_its_load_and_store {
  gpu.func @k(%x: memref<?x?xf16>, %y: memref<?x?xf16>, %i: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = warp.load_2d blocked %x[%i, %i] [32, 32] : memref<?x?xf16>, vector<16xf16>
    %u = arith.negf %t : vector<16xf16>
    %w = warp.transpose blocked %u [32, 32] : vector<16xf16>
    warp.store_2d blocked %w, %y[%i, %i] [32, 32] : memref<?x?xf16>, vector<16xf16>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @sm_90_stages_in_bulk
// CHECK: gmem.bulk_copy
// CHECK: gmem.bulk_wait
// CHECK: gpu.barrier
gpu.module @sm_90_stages_in_bulk {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %a = warp.stage %x[%i] valid %n : memref<?xf16> -> !warp.staged<512, f16>
    %view = warp.wait %a : !warp.staged<512, f16>
    %v = memref.load %view[%i] : memref<?xf16, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @but_not_what_it_may_have_written
// CHECK-NOT: gmem.bulk_copy
// CHECK: nvvm.cp.async.shared.global
gpu.module @but_not_what_it_may_have_written {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index, %w: f16) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    memref.store %w, %x[%i] : memref<?xf16>
    %a = warp.stage %x[%i] valid %n : memref<?xf16> -> !warp.staged<512, f16>
    %view = warp.wait %a : !warp.staged<512, f16>
    %v = memref.load %view[%i] : memref<?xf16, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @sm_80_lets_younger_copies_go_on
// CHECK: nvvm.cp.async.wait.group 1
// CHECK: nvvm.cp.async.wait.group 0
gpu.module @sm_80_lets_younger_copies_go_on [#nvvm.target<chip = "sm_80">] {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %a = warp.stage %x[%i] valid %n : memref<?xf16> -> !warp.staged<512, f16>
    %b = warp.stage %x[%i] valid %n : memref<?xf16> -> !warp.staged<512, f16>
    %view = warp.wait %a : !warp.staged<512, f16>
    %v = memref.load %view[%i] : memref<?xf16, #gpu.address_space<workgroup>>
    %view2 = warp.wait %b : !warp.staged<512, f16>
    %v2 = memref.load %view2[%i] : memref<?xf16, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @sm_75_stages_by_loads
// CHECK-NOT: nvvm.cp.async
// CHECK: gmem.load {{.*}} vector<8xf16>
// CHECK: vector.store
gpu.module @sm_75_stages_by_loads [#nvvm.target<chip = "sm_75">] {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %a = warp.stage %x[%i] valid %n : memref<?xf16> -> !warp.staged<512, f16>
    %view = warp.wait %a : !warp.staged<512, f16>
    %v = memref.load %view[%i] : memref<?xf16, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_slot_is_used_again
// CHECK: memref.global {{.*}} : memref<1048xi8
gpu.module @a_slot_is_used_again {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %a = warp.stage %x[%i] valid %n : memref<?xf16> -> !warp.staged<512, f16>
    %view = warp.wait %a : !warp.staged<512, f16>
    %v = memref.load %view[%i] : memref<?xf16, #gpu.address_space<workgroup>>
    %b = warp.stage %x[%i] valid %n : memref<?xf16> -> !warp.staged<512, f16>
    %view2 = warp.wait %b : !warp.staged<512, f16>
    %v2 = memref.load %view2[%i] : memref<?xf16, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_pipelined_loop_has_two_slots
// CHECK: memref.global {{.*}} : memref<2096xi8
gpu.module @a_pipelined_loop_has_two_slots {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %a = warp.stage %x[%i] valid %n : memref<?xf16> -> !warp.staged<512, f16>
    %last = scf.for %j = %i to %n step %i iter_args(%now = %a) -> !warp.staged<512, f16> {
      %view = warp.wait %now : !warp.staged<512, f16>
      %b = warp.stage %x[%i] valid %n : memref<?xf16> -> !warp.staged<512, f16>
      %v = memref.load %view[%i] : memref<?xf16, #gpu.address_space<workgroup>>
      scf.yield %b : !warp.staged<512, f16>
    }
    gpu.return
  }
}
