// RUN: gmem-opt %s --convert-gpu-to-warp | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @whole_warps_need_no_masks
  // CHECK: warp.shuffle xor %arg1, %c1_i32 : f16
  // CHECK-NOT: {{warp.ballot|scf.if}}
  // CHECK: %[[R:.*]] = warp.reduce add %{{.*}} {width = 8 : i64} : f16
  // CHECK-NEXT: memref.store %[[R]]
  gpu.func @whole_warps_need_no_masks(%x: memref<f16>, %v: f16) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c1 = arith.constant 1 : i32
    %c32 = arith.constant 32 : i32
    %s, %ok = gpu.shuffle xor %v, %c1, %c32 : f16
    %r = gpu.subgroup_reduce add %s cluster(size = 8) : (f16) -> f16
    memref.store %r, %x[] : memref<f16>
    gpu.return
  }

  // CHECK-LABEL: @shuffle_of_any_width_computes_its_source
  // CHECK: %[[DOWN:.*]] = arith.addi %[[LANE:.*]], %arg1
  // CHECK: %[[SOURCE:.*]] = arith.select %{{.*}}, %[[DOWN]], %[[LANE]]
  // CHECK: warp.shuffle idx %arg0, %[[SOURCE]] mask
  func.func @shuffle_of_any_width_computes_its_source(%v: f32, %offset: i32, %width: i32) {
    %s, %ok = gpu.shuffle down %v, %offset, %width : f32
    return
  }

  // CHECK-LABEL: @rotation_wraps_in_a_logical_warp
  // CHECK: %[[SOURCE:.*]] = arith.addi %{{.*}}, %c3_i32
  // CHECK: warp.shuffle idx %arg0, %[[SOURCE]] {width = 8 : i64}
  func.func @rotation_wraps_in_a_logical_warp(%v: f32) {
    %r, %ok = gpu.rotate %v, 3, 8 : f32
    return
  }

  // CHECK-LABEL: @strided_cluster_reduces_by_butterflies
  // CHECK: warp.shuffle xor %arg0, %c4_i32{{.*}} mask
  // CHECK: warp.shuffle xor %{{.*}}, %c8_i32{{.*}} mask
  // CHECK-NOT: warp.
  gpu.func @strided_cluster_reduces_by_butterflies(%v: f32) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %r = gpu.subgroup_reduce add %v cluster(size = 4, stride = 4) : (f32) -> f32
    gpu.return
  }

  // CHECK-LABEL: @partial_warp_reduces_in_turn
  // CHECK: warp.ballot %true
  // CHECK: scf.if
  // CHECK-NEXT: warp.reduce add
  // CHECK: } else {
  // CHECK: scf.while
  // CHECK: warp.shuffle idx
  gpu.func @partial_warp_reduces_in_turn(%v: f32) kernel {
    %r = gpu.subgroup_reduce add %v : (f32) -> f32
    gpu.return
  }

  // CHECK-LABEL: @uniform_reduction_ignores_branches
  // CHECK-NOT: warp.ballot
  // CHECK: warp.reduce add
  gpu.func @uniform_reduction_ignores_branches(%v: f32, %p: i1) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    scf.if %p {
      %r = gpu.subgroup_reduce add %v uniform : (f32) -> f32
    }
    gpu.return
  }

  // CHECK-LABEL: @branch_ballots_its_condition
  // CHECK: %[[ACTIVE:.*]] = warp.ballot %arg1 mask
  // CHECK-NEXT: scf.if %arg1
  // CHECK: %[[FIRST:.*]] = "llvm.intr.cttz"(%[[ACTIVE]])
  // CHECK: warp.shuffle idx %arg0, %[[FIRST]] mask %[[ACTIVE]]
  gpu.func @branch_ballots_its_condition(%v: f32, %p: i1) kernel {
    cf.cond_br %p, ^taken, ^end
  ^taken:
    %r = gpu.subgroup_broadcast %v, first_active_lane : f32
    cf.br ^end
  ^end:
    gpu.return
  }

  // CHECK-LABEL: @each_turn_ballots_on_the_next
  // CHECK: scf.for
  // CHECK-NEXT: %[[ACTIVE:.*]] = memref.load %[[MASK:.*]][]
  // CHECK: warp.shuffle idx %arg0, %arg1 mask %[[ACTIVE]]
  // CHECK: %[[NEXT:.*]] = warp.ballot %{{.*}} mask %[[ACTIVE]]
  // CHECK-NEXT: memref.store %[[NEXT]], %[[MASK]][]
  gpu.func @each_turn_ballots_on_the_next(%v: f32, %lane: i32, %n: index) kernel {
    affine.for %i = 0 to %n {
      %r = gpu.subgroup_broadcast %v, specific_lane %lane : f32
    }
    gpu.return
  }

  // CHECK-LABEL: func.func @callee_is_given_the_mask
  // CHECK-SAME: (%arg0: f32, %arg1: i32, %[[MASK:.*]]: i32)
  // CHECK: warp.shuffle idx %arg0, %arg1 mask %[[MASK]]
  // CHECK: %[[LIVE:.*]] = warp.ballot %true
  // CHECK: call @callee_is_given_the_mask(%arg0, %arg1, %[[LIVE]])
  func.func @callee_is_given_the_mask(%v: f32, %lane: i32) {
    %r = gpu.subgroup_broadcast %v, specific_lane %lane : f32
    return
  }
  gpu.func @caller(%v: f32, %lane: i32) kernel {
    func.call @callee_is_given_the_mask(%v, %lane) : (f32, i32) -> ()
    gpu.return
  }

  // CHECK-LABEL: gpu.func @block_of_one_warp_needs_no_memory
  // CHECK: warp.reduce add %arg0 : f32
  // CHECK-NEXT: gpu.return
  gpu.func @block_of_one_warp_needs_no_memory(%v: f32) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %r = gpu.all_reduce add %v uniform {} : (f32) -> f32
    gpu.return
  }

  // CHECK-LABEL: gpu.func @few_warps_read_partial_results_in_turn
  // CHECK: warp.reduce add %arg0 valid
  // CHECK: memref.store {{.*}} : memref<3xf32,
  // CHECK: gpu.barrier
  // CHECK: scf.for
  // CHECK-NOT: gpu.barrier
  gpu.func @few_warps_read_partial_results_in_turn(%v: f32) kernel attributes {known_block_size = array<i32: 80, 1, 1>} {
    %r = gpu.all_reduce add %v uniform {} : (f32) -> f32
    gpu.return
  }

  // CHECK-LABEL: gpu.func @many_warps_reduce_twice_and_wait_before_a_next_turn
  // CHECK: warp.reduce add %arg0 :
  // CHECK: gpu.barrier
  // CHECK: %[[NEUTRAL:.*]] = arith.constant -0.0
  // CHECK: %[[OWN:.*]] = arith.select %{{.*}}, %{{.*}}, %[[NEUTRAL]]
  // CHECK: warp.reduce add %[[OWN]] :
  // CHECK: gpu.barrier
  gpu.func @many_warps_reduce_twice_and_wait_before_a_next_turn(%v: f32, %n: index) kernel attributes {known_block_size = array<i32: 512, 1, 1>} {
    scf.for %i = %n to %n step %n {
      %r = gpu.all_reduce add %v uniform {} : (f32) -> f32
    }
    gpu.return
  }

  // CHECK-LABEL: @subgroup_ids_become_arithmetic
  // CHECK: gpu.thread_id x
  // CHECK: gpu.printf "", %{{[0-9]+}}, %c3, %c32 :
  gpu.func @subgroup_ids_become_arithmetic() kernel attributes {known_block_size = array<i32: 80, 1, 1>} {
    %id = gpu.subgroup_id : index
    %count = gpu.num_subgroups : index
    %size = gpu.subgroup_size : index
    gpu.printf "", %id, %count, %size : index, index, index
    gpu.return
  }

  // CHECK-LABEL: @wider_than_a_warp_stays
  // CHECK-NEXT: gpu.rotate
  // CHECK-NEXT: gpu.subgroup_reduce
  func.func @wider_than_a_warp_stays(%v: f32) {
    %a, %ok = gpu.rotate %v, 1, 64 : f32
    %b = gpu.subgroup_reduce add %v cluster(size = 64) : (f32) -> f32
    return
  }
}
