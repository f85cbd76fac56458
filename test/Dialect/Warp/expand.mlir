// RUN: gmem-opt %s --warp-expand --canonicalize --cse | FileCheck %s
// The four passes in turn, through text, give what the last gives alone.
// RUN: gmem-opt %s --warp-expand -o %t.alone
// RUN: gmem-opt %s --warp-plan | gmem-opt --warp-allocate | gmem-opt --warp-synchronize \
// RUN:   | gmem-opt --warp-expand -o %t.steps
// RUN: diff %t.alone %t.steps

gpu.module @m {
  // CHECK-LABEL: @direct_moves_an_item_at_a_time
  // CHECK-COUNT-3: gmem.load {{.*}}, f32
  // CHECK-NOT: warp.
  func.func @direct_moves_an_item_at_a_time(%x: memref<?xf32>, %i: index) -> vector<3xf32> {
    %t = warp.load striped %x[%i] : memref<?xf32>, vector<3xf32>
    return %t : vector<3xf32>
  }

  // CHECK-LABEL: @vectorized_is_one_access_with_the_tiles_hints
  // CHECK: gmem.load {{.*}} valid {{.*}} cache(cg) {{.*}} vector<4xf32>
  // CHECK-NEXT: return
  func.func @vectorized_is_one_access_with_the_tiles_hints(%x: memref<?xf32>, %i: index, %n: index) -> vector<4xf32> {
    %t = warp.load blocked %x[%i] valid %n cache(cg) : memref<?xf32>, vector<4xf32>
    return %t : vector<4xf32>
  }

  // CHECK-LABEL: @shuffle_moves_chunks_and_edges
  // CHECK: gmem.load {{.*}} {alignment = 8 {{.*}} vector<8xi8>
  // CHECK: gmem.load {{.*}}, i8
  // CHECK: warp.shuffle idx
  func.func @shuffle_moves_chunks_and_edges(%x: memref<?xi8>, %i: index) -> vector<7xi8> {
    %t = warp.load blocked %x[%i] : memref<?xi8>, vector<7xi8>
    return %t : vector<7xi8>
  }

  // CHECK-LABEL: gpu.func @transpose_goes_through_the_scratch
  // CHECK: gmem.load {{.*}} vector<4xf32>
  // CHECK: memref.get_global @transpose_goes_through_the_scratch_warp_scratch
  // CHECK: vector.store
  // CHECK: warp.sync
  // CHECK-NOT: warp.sync
  // CHECK: vector.load
  // CHECK-NOT: warp.sync
  // CHECK: gpu.return
  gpu.func @transpose_goes_through_the_scratch(%x: memref<?xf32>, %i: index) kernel {
    %t = warp.load blocked %x[%i] {strategy = #warp.strategy<transpose>} : memref<?xf32>, vector<3xf32>
    gmem.store %t, %x[%i] : memref<?xf32>, vector<3xf32>
    gpu.return
  }

  // CHECK-LABEL: @a_store_tests_its_address
  // CHECK: scf.if
  // CHECK-NOT: warp.shuffle
  // CHECK: gmem.store {{.*}} vector<4xf32>
  // CHECK-NEXT: } else {
  // CHECK: warp.shuffle
  func.func @a_store_tests_its_address(%x: memref<?xf32>, %i: index, %t: vector<4xf32>) {
    warp.store blocked %t, %x[%i] : memref<?xf32>, vector<4xf32>
    return
  }

  // CHECK-LABEL: @two_stores_share_a_test
  // CHECK: scf.if
  // CHECK-NOT: scf.if
  // CHECK-COUNT-2: gmem.store {{.*}} vector<4xf32>
  // CHECK-NEXT: } else {
  // CHECK-NOT: scf.if
  // CHECK: return
  func.func @two_stores_share_a_test(%x: memref<?xf32>, %i: index, %j: index, %t: vector<4xf32>) {
    warp.store blocked %t, %x[%i] : memref<?xf32>, vector<4xf32>
    warp.store blocked %t, %x[%j] : memref<?xf32>, vector<4xf32>
    return
  }

  // CHECK-LABEL: @a_store_takes_the_rest_of_its_chunk_from_one_neighbour
  // CHECK-COUNT-2: warp.shuffle idx
  // CHECK-NOT: warp.shuffle
  // CHECK: gmem.store {{.*}} {alignment = 8 {{.*}} vector<8xi8>
  func.func @a_store_takes_the_rest_of_its_chunk_from_one_neighbour(%x: memref<?xi8>, %i: index, %t: vector<7xi8>) {
    warp.store blocked %t, %x[%i] : memref<?xi8>, vector<7xi8>
    return
  }

  // CHECK-LABEL: @both_loads_start_before_the_first_shuffle
  // CHECK-NOT: warp.shuffle
  // CHECK: gmem.load %arg0
  // CHECK-NOT: warp.shuffle
  // CHECK: gmem.load %arg1
  // CHECK: warp.shuffle
  func.func @both_loads_start_before_the_first_shuffle(%x: memref<?xi8>, %y: memref<?xi8>, %i: index) -> vector<7xi8> {
    %a = warp.load blocked %x[%i] : memref<?xi8>, vector<7xi8>
    %b = warp.load blocked %y[%i] : memref<?xi8>, vector<7xi8>
    %sum = arith.addi %a, %b : vector<7xi8>
    return %sum : vector<7xi8>
  }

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

  // CHECK-LABEL: @a_value_is_shuffled_in_the_fewest_words
  // CHECK-COUNT-2: warp.shuffle {{.*}} : i32
  // CHECK-NOT: warp.shuffle
  func.func @a_value_is_shuffled_in_the_fewest_words(%v: vector<3xf16>, %n: i32) -> vector<3xf16> {
    %r, %ok = warp.shuffle up %v, %n : vector<3xf16>
    return %r : vector<3xf16>
  }

  // CHECK-LABEL: @integers_are_reduced_by_redux_and_floats_by_a_butterfly
  // CHECK: warp.redux add
  // CHECK-COUNT-5: warp.shuffle xor
  func.func @integers_are_reduced_by_redux_and_floats_by_a_butterfly(%n: i32, %f: f32) -> (i32, f32) {
    %a = warp.reduce add %n : i32
    %b = warp.reduce add %f : f32
    return %a, %b : i32, f32
  }

  // CHECK-LABEL: @part_of_a_warp_takes_no_redux
  // CHECK-NOT: warp.redux
  // CHECK-COUNT-2: warp.shuffle xor
  func.func @part_of_a_warp_takes_no_redux(%n: i32) -> i32 {
    %a = warp.reduce add %n {width = 4} : i32
    return %a : i32
  }

  // CHECK-LABEL: @segments_take_a_ballot_and_a_tree
  // CHECK: warp.ballot
  // CHECK-COUNT-2: warp.shuffle down
  // CHECK: warp.shuffle idx
  func.func @segments_take_a_ballot_and_a_tree(%f: f32, %p: i1) -> f32 {
    %r = warp.reduce add %f head %p {width = 4} : f32
    return %r : f32
  }

  // CHECK-LABEL: @converged_groups_wait_as_one
  // CHECK: %[[ALL:.*]] = arith.constant -1 : i32
  // CHECK: warp.shuffle {{.*}} mask %[[ALL]] {width = 2
  gpu.func @converged_groups_wait_as_one(%x: memref<f32>, %v: f32) kernel {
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

gpu.module @atomics {
  // CHECK-LABEL: @halves_are_updated_in_chunks
  // CHECK: gmem.atomic add {{.*}} {alignment = 16 {{.*}} vector<8xbf16>
  // CHECK: gmem.atomic add {{.*}} {alignment = 4 {{.*}} vector<2xbf16>
  // CHECK: gmem.atomic add {{.*}}, bf16
  func.func @halves_are_updated_in_chunks(%x: memref<?xbf16>, %i: index, %v: vector<8xbf16>) {
    %old = warp.atomic add blocked %v, %x[%i] : memref<?xbf16>, vector<8xbf16>
    return
  }

  // CHECK-LABEL: @integers_are_updated_in_stripes
  // CHECK: warp.shuffle
  // CHECK-COUNT-2: gmem.atomic add {{.*}}, i32
  // CHECK-NOT: warp.shuffle
  func.func @integers_are_updated_in_stripes(%x: memref<?xi32>, %i: index, %v: vector<2xi32>) {
    %old = warp.atomic add blocked %v, %x[%i] : memref<?xi32>, vector<2xi32>
    return
  }

  // CHECK-LABEL: @ordered_update_stays_with_its_lane
  // CHECK-NOT: warp.shuffle
  // CHECK: gmem.atomic add %arg2, {{.*}} order(release)
  func.func @ordered_update_stays_with_its_lane(%x: memref<?xi32>, %i: index, %v: vector<2xi32>) {
    %old = warp.atomic add blocked %v, %x[%i] order(release) : memref<?xi32>, vector<2xi32>
    return
  }
}
