// RUN: gmem-opt %s --warp-plan | FileCheck %s
// RUN: env GMEM_TUNING=tile_load_bytes=8 gmem-opt %s --warp-plan | FileCheck %s --check-prefix=TUNED
// A second run changes nothing.
// RUN: gmem-opt %s --warp-plan --warp-plan | FileCheck %s
// RUN: gmem-opt %s --warp-plan --remarks-filter=warp -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

// REMARK: plan.mlir:[[@LINE+7]]:{{.*}} Plan {{.*}}Strategy=direct
gpu.module @m {
  // CHECK-LABEL: @striped_is_direct
  // CHECK: layout = <threads = 16, items = 4, run = 1>, strategy = direct>
  // CHECK-NOT: finish_load
  // CHECK: return
  func.func @striped_is_direct(%x: memref<?xf32>, %i: index) -> vector<4xf32> {
    %t = warp.load striped %x[%i] {width = 16} : memref<?xf32>, vector<4xf32>
    return %t : vector<4xf32>
  }

  // CHECK-LABEL: @one_item_or_one_lane_is_blocked
  // CHECK: layout = <threads = 32, items = 1, run = 1>, strategy = vectorized>
  // CHECK: layout = <threads = 1, items = 7, run = 7>, strategy = vectorized>
  func.func @one_item_or_one_lane_is_blocked(%x: memref<?xi8>, %i: index, %e: i8, %v: vector<7xi8>) {
    warp.store striped %e, %x[%i] : memref<?xi8>, i8
    warp.store striped %v, %x[%i] {width = 1} : memref<?xi8>, vector<7xi8>
    return
  }

  // CHECK-LABEL: @one_proven_pass_is_vectorized
  // CHECK: strategy = vectorized>
  func.func @one_proven_pass_is_vectorized(%x: memref<?xi8>, %i: index, %v: vector<16xi8>) {
    warp.store blocked %v, %x[%i] {alignment = 16} : memref<?xi8>, vector<16xi8>
    return
  }

  // CHECK-LABEL: @a_weak_promise_adds_no_passes
  // CHECK: strategy = shuffle>
  func.func @a_weak_promise_adds_no_passes(%x: memref<?xi8>, %i: index, %v: vector<16xi8>) {
    warp.store blocked %v, %x[%i] {alignment = 2} : memref<?xi8>, vector<16xi8>
    return
  }

  // CHECK-LABEL: @a_store_that_may_be_aligned_tests
  // CHECK: strategy = shuffle, vectorized_if_aligned = true>
  func.func @a_store_that_may_be_aligned_tests(%x: memref<?xf32>, %i: index, %v: vector<4xf32>) {
    warp.store blocked %v, %x[%i] : memref<?xf32>, vector<4xf32>
    return
  }

  // CHECK-LABEL: @a_load_is_vectorized_unless_it_would_shift_bytes
  // CHECK: strategy = vectorized>{{.*}} vector<4xf32>
  // CHECK: strategy = shuffle>{{.*}} vector<16xi8>
  func.func @a_load_is_vectorized_unless_it_would_shift_bytes(%x: memref<?xf32>, %y: memref<?xi8>, %i: index) {
    %a = warp.load blocked %x[%i] : memref<?xf32>, vector<4xf32>
    %b = warp.load blocked %y[%i] : memref<?xi8>, vector<16xi8>
    return
  }

  // CHECK-LABEL: @a_word_stays_with_its_lane_if_guarded_or_a_pair
  // CHECK-COUNT-2: strategy = vectorized>
  func.func @a_word_stays_with_its_lane_if_guarded_or_a_pair(%x: memref<?xi8>, %y: memref<?xi16>, %i: index, %v: vector<2xi16>) {
    %a = warp.load blocked %x[%i] valid %i : memref<?xi8>, vector<4xi8>
    warp.store blocked %v, %y[%i] : memref<?xi16>, vector<2xi16>
    return
  }

  // CHECK-LABEL: @masks_and_orderings_keep_items_in_their_lanes
  // CHECK: blocked {{.*}} mask {{.*}} strategy = vectorized>
  // CHECK: striped {{.*}} mask {{.*}} strategy = direct>
  // CHECK: blocked {{.*}} order(volatile) {{.*}} strategy = vectorized>
  // CHECK: rotated {{.*}} order(volatile) {{.*}} strategy = direct>
  func.func @masks_and_orderings_keep_items_in_their_lanes(%x: memref<?xi8>, %i: index, %v: vector<6xi8>, %m: vector<6xi1>) {
    warp.store blocked %v, %x[%i] mask %m : memref<?xi8>, vector<6xi8>
    warp.store striped %v, %x[%i] mask %m {strategy = #warp.strategy<vectorized>} : memref<?xi8>, vector<6xi8>
    warp.store blocked %v, %x[%i] order(volatile) {strategy = #warp.strategy<shuffle>} : memref<?xi8>, vector<6xi8>
    warp.store rotated %v, %x[%i] by %i order(volatile) {run = 2} : memref<?xi8>, vector<6xi8>
    return
  }

  // CHECK-LABEL: @rotated_is_shuffled
  // CHECK: layout = <threads = 32, items = 16, run = 8, rotated = true>, strategy = shuffle>
  func.func @rotated_is_shuffled(%x: memref<?xf16>, %i: index, %v: vector<16xf16>) {
    warp.store rotated %v, %x[%i] by %i {run = 8} : memref<?xf16>, vector<16xf16>
    return
  }

  // CHECK-LABEL: @a_forced_strategy_and_a_written_plan_hold
  // CHECK: strategy = transpose>
  // CHECK: strategy = direct>
  func.func @a_forced_strategy_and_a_written_plan_hold(%x: memref<?xi8>, %i: index, %v: vector<7xi8>) {
    warp.store striped %v, %x[%i] {strategy = #warp.strategy<transpose>} : memref<?xi8>, vector<7xi8>
    warp.store blocked %v, %x[%i] {warp.plan = #warp.plan<
        layout = <threads = 32, items = 7, run = 7>, strategy = direct>} : memref<?xi8>, vector<7xi8>
    return
  }

  // CHECK-LABEL: @exchanges_shuffle_unless_ranked
  // CHECK: run = 1>, strategy = shuffle>
  // CHECK: run = 4>, strategy = transpose>
  func.func @exchanges_shuffle_unless_ranked(%v: vector<4xi32>) {
    %a = warp.exchange %v to striped : vector<4xi32>
    %b = warp.exchange %v ranks %v : vector<4xi32> to blocked : vector<4xi32>
    return
  }

  // CHECK-LABEL: @only_long_lanes_are_transposed
  // CHECK: strategy = transpose>{{.*}} vector<7xi16>
  // CHECK: strategy = transpose>{{.*}} vector<4xi16>
  // CHECK: strategy = shuffle>{{.*}} vector<37xi32>
  // CHECK: strategy = shuffle>{{.*}} vector<7xi16>
  // CHECK: strategy = transpose>{{.*}} vector<9xi16>
  // TUNED-LABEL: @only_long_lanes_are_transposed
  // TUNED: strategy = shuffle>{{.*}} vector<4xi16>
  gpu.func @only_long_lanes_are_transposed(%x: memref<?xi16>, %y: memref<?xi32>, %i: index, %v: vector<9xi16>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %a = warp.load blocked %x[%i] : memref<?xi16>, vector<7xi16>
    %b = warp.load blocked %x[%i] : memref<?xi16>, vector<4xi16>
    // This one would take over 144 bytes a thread.
    %c = warp.load blocked %y[%i] : memref<?xi32>, vector<37xi32>
    warp.store blocked %a, %x[%i] valid %i : memref<?xi16>, vector<7xi16>
    warp.store blocked %v, %x[%i] : memref<?xi16>, vector<9xi16>
    gpu.return
  }

  // CHECK-LABEL: @only_many_short_loads_repay_a_set_up
  // CHECK-COUNT-2: %arg0[{{.*}} strategy = vectorized>
  // CHECK-COUNT-3: %arg1[{{.*}} strategy = transpose>
  gpu.func @only_many_short_loads_repay_a_set_up(%x: memref<?xi16>, %y: memref<?xi16>, %i: index, %j: index, %k: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %a = warp.load blocked %x[%i] : memref<?xi16>, vector<3xi16>
    %b = warp.load blocked %x[%j] : memref<?xi16>, vector<3xi16>
    %c = warp.load blocked %y[%i] : memref<?xi16>, vector<3xi16>
    %d = warp.load blocked %y[%j] : memref<?xi16>, vector<3xi16>
    %e = warp.load blocked %y[%k] : memref<?xi16>, vector<3xi16>
    gpu.return
  }

  // CHECK-LABEL: @only_many_short_stores_get_longer_edges
  // CHECK-COUNT-2: %arg0[{{.*}} strategy = shuffle>
  // CHECK-COUNT-3: %arg1[{{.*}} strategy = shuffle, sector_edges = true>
  gpu.func @only_many_short_stores_get_longer_edges(%x: memref<?xi8>, %y: memref<?xi8>, %i: index, %j: index, %k: index, %v: vector<5xi8>) kernel {
    warp.store blocked %v, %x[%i] : memref<?xi8>, vector<5xi8>
    warp.store blocked %v, %x[%j] : memref<?xi8>, vector<5xi8>
    warp.store blocked %v, %y[%i] : memref<?xi8>, vector<5xi8>
    warp.store blocked %v, %y[%j] : memref<?xi8>, vector<5xi8>
    warp.store blocked %v, %y[%k] : memref<?xi8>, vector<5xi8>
    gpu.return
  }

  // CHECK-LABEL: @only_many_ragged_chunks_are_transposed
  // CHECK: %arg0[{{.*}} strategy = vectorized>
  // CHECK-COUNT-3: %arg1[{{.*}} strategy = transpose>
  gpu.func @only_many_ragged_chunks_are_transposed(%x: memref<?xf32>, %y: memref<?xf32>, %i: index, %j: index, %n: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %a = warp.load blocked %x[%i] valid %n : memref<?xf32>, vector<4xf32>
    %b = warp.load blocked %y[%i] valid %n : memref<?xf32>, vector<4xf32>
    %c = warp.load blocked %y[%j] valid %n : memref<?xf32>, vector<4xf32>
    %d = warp.load blocked %y[%n] valid %n : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @stores_that_share_a_test_stand_together
  // CHECK-NEXT: arith.negf
  // CHECK-NEXT: warp.store
  // CHECK-NEXT: warp.store
  // CHECK-NEXT: gmem.load
  // CHECK-NEXT: warp.store
  func.func @stores_that_share_a_test_stand_together(%x: memref<?xf32>, %i: index, %j: index, %v: vector<4xf32>) {
    warp.store blocked %v, %x[%i] : memref<?xf32>, vector<4xf32>
    %n = arith.negf %v : vector<4xf32>
    warp.store blocked %n, %x[%j] : memref<?xf32>, vector<4xf32>
    // No store passes a load.
    %w = gmem.load %x[%j] : memref<?xf32>, vector<4xf32>
    warp.store blocked %w, %x[%i] : memref<?xf32>, vector<4xf32>
    return
  }

  // CHECK-LABEL: @no_scratch_for_an_unknown_block
  // CHECK: strategy = shuffle>
  gpu.func @no_scratch_for_an_unknown_block(%x: memref<?xi16>, %i: index) kernel {
    %a = warp.load blocked %x[%i] : memref<?xi16>, vector<7xi16>
    gpu.return
  }

  // CHECK-LABEL: @no_scratch_beside_large_buffers
  // CHECK: strategy = shuffle>
  gpu.func @no_scratch_beside_large_buffers(%x: memref<?xi16>, %i: index)
      workgroup(%own: memref<48000xi8, 3>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %a = warp.load blocked %x[%i] : memref<?xi16>, vector<7xi16>
    gpu.return
  }

  // CHECK-LABEL: @no_scratch_beside_dynamic_memory
  // CHECK: strategy = shuffle>
  gpu.func @no_scratch_beside_dynamic_memory(%x: memref<?xi16>, %i: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %own = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %a = warp.load blocked %x[%i] : memref<?xi16>, vector<7xi16>
    gpu.return
  }

  // CHECK-LABEL: @loads_finish_at_a_use_or_a_store
  // CHECK-NEXT: %[[A:.*]] = warp.load
  // CHECK-NEXT: %[[B:.*]] = warp.load
  // CHECK-NEXT: %[[READY:.*]] = warp.finish_load %[[A]]
  // CHECK-NEXT: arith.negf %[[READY]]
  // CHECK-NEXT: warp.finish_load %[[B]]
  // CHECK-NEXT: gmem.store
  func.func @loads_finish_at_a_use_or_a_store(%x: memref<?xf32>, %i: index) -> vector<3xf32> {
    %a = warp.load blocked %x[%i] : memref<?xf32>, vector<3xf32>
    %b = warp.load blocked %x[%i] : memref<?xf32>, vector<3xf32>
    %n = arith.negf %a : vector<3xf32>
    gmem.store %n, %x[%i] : memref<?xf32>, vector<3xf32>
    return %b : vector<3xf32>
  }

  // CHECK-LABEL: @a_ragged_store_prefetches_before_the_loads
  // CHECK: gmem.prefetch L2 %arg1{{.*}} {gmem.sector}
  // CHECK-NOT: gmem.prefetch
  // CHECK: warp.load
  func.func @a_ragged_store_prefetches_before_the_loads(%x: memref<?xf32>, %y: memref<?xf32>, %i: index, %n: index) {
    %t = warp.load blocked %x[%i] valid %n : memref<?xf32>, vector<4xf32>
    warp.store blocked %t, %y[%i] valid %n : memref<?xf32>, vector<4xf32>
    return
  }

  // CHECK-LABEL: @but_not_with_no_load_to_hide_behind
  // CHECK-NOT: gmem.prefetch
  func.func @but_not_with_no_load_to_hide_behind(%y: memref<?xf32>, %i: index, %n: index, %t: vector<4xf32>) {
    warp.store blocked %t, %y[%i] valid %n : memref<?xf32>, vector<4xf32>
    return
  }
}
