// RUN: gmem-opt %s --gmem-add-fast-paths | FileCheck %s

!line = memref<?xf32>
#four = affine_map<()[n] -> (n, 4)>

gpu.module @m {
  // CHECK-LABEL: @short_loop_is_unrolled_if_the_memrefs_are_apart
  // CHECK-COUNT-2: memref.extract_aligned_pointer_as_index
  // CHECK: scf.if
  // CHECK-COUNT-4: memref.store {{.*}} {gmem.disjoint = array<i32: 0, 1>}
  // CHECK-NEXT: } else {
  // CHECK-NEXT: scf.for
  gpu.func @short_loop_is_unrolled_if_the_memrefs_are_apart(%x: !line, %y: !line, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %count = affine.min #four()[%n]
    scf.for %i = %c0 to %count step %c1 {
      %v = memref.load %x[%i] : !line
      memref.store %v, %y[%i] : !line
    }
    gpu.return
  }

  // Unrolled, its last turn would always fail the test.
  // CHECK-LABEL: @loop_with_a_short_last_tile_is_long
  // CHECK: scf.while
  // CHECK-COUNT-4: memref.store {{.*}} {gmem.disjoint
  // CHECK-NOT: gmem.disjoint
  // CHECK: gpu.return
  gpu.func @loop_with_a_short_last_tile_is_long(%x: !line, %y: !line) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c11 = arith.constant 11 : index
    scf.for %first = %c0 to %c11 step %c4 {
      %count = affine.min affine_map<(i) -> (11 - i, 4)>(%first)
      scf.for %j = %c0 to %count step %c1 {
        %i = arith.addi %first, %j : index
        %v = memref.load %x[%i] : !line
        memref.store %v, %y[%i] : !line
      }
    }
    gpu.return
  }

  // CHECK-LABEL: @nothing_to_test_leaves_only_the_copy
  // CHECK-NOT: scf.
  // CHECK: gpu.return
  gpu.func @nothing_to_test_leaves_only_the_copy(%x: !line {llvm.noalias}, %y: !line) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    scf.for %i = %c0 to %c4 step %c1 {
      %v = memref.load %x[%i] : !line
      memref.store %v, %y[%i] : !line
    }
    gpu.return
  }

  // CHECK-LABEL: @loop_that_merges_nothing_stays
  // CHECK-NOT: scf.if
  // CHECK: gpu.return
  gpu.func @loop_that_merges_nothing_stays(%x: memref<?x?xf32>, %n: index, %f: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %count = affine.min #four()[%n]
    scf.for %i = %c0 to %count step %c1 {
      memref.store %f, %x[%i, %n] : memref<?x?xf32>
    }
    gpu.return
  }

  // CHECK-LABEL: @warp_with_no_ragged_lane_needs_no_count
  // CHECK: %[[LANES:.*]] = warp.active_mask
  // CHECK: %[[ALL:.*]] = warp.vote all %{{.*}} mask %[[LANES]]
  // CHECK: scf.if %[[ALL]]
  // CHECK: gmem.store %arg2, %arg0[%arg1] if %{{[0-9]+}} {gmem.raised}
  // CHECK: } else {
  // CHECK-NEXT: gmem.store %arg2, %arg0[%arg1] valid %arg1 {gmem.narrow, gmem.raised}
  // CHECK-NOT: gpu.barrier
  gpu.func @warp_with_no_ragged_lane_needs_no_count(%x: !line, %n: index, %v: vector<4xf32>) kernel {
    gmem.store %v, %x[%n] valid %n {gmem.raised} : !line, vector<4xf32>
    gpu.barrier
    gpu.return
  }

  // CHECK-LABEL: @four_halves_stay_narrow_beside_a_barrier
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: gmem.store {{.*}} {gmem.narrow, gmem.raised}
  gpu.func @four_halves_stay_narrow_beside_a_barrier(%x: memref<?xf16>, %n: index, %v: vector<4xf16>) kernel {
    gpu.barrier
    gmem.store %v, %x[%n] valid %n {gmem.raised} : memref<?xf16>, vector<4xf16>
    gpu.return
  }

  // CHECK-LABEL: @four_words_stay_narrow_there_outside_a_loop
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: gmem.store {{.*}} {gmem.narrow, gmem.raised}
  gpu.func @four_words_stay_narrow_there_outside_a_loop(%x: !line, %n: index, %v: vector<4xf32>) kernel {
    gpu.barrier
    gmem.store %v, %x[%n] valid %n {gmem.raised} : !line, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @a_loop_of_pairs_drops_their_counts_without_a_vote
  // CHECK-NOT: warp.vote
  // CHECK: scf.while
  // CHECK: gmem.store %arg2, %arg0[%{{[a-z0-9]+}}] {gmem.
  // CHECK-NOT: warp.vote
  // CHECK: scf.for
  gpu.func @a_loop_of_pairs_drops_their_counts_without_a_vote(%x: !line, %n: index, %v: vector<2xf32>) kernel {
    %first = gpu.thread_id x
    %step = arith.constant 256 : index
    scf.for %i = %first to %n step %step {
      %left = arith.subi %n, %i : index
      gmem.store %v, %x[%i] valid %left {gmem.raised} : !line, vector<2xf32>
    }
    gpu.return
  }

  // CHECK-LABEL: @beside_a_barrier_a_loop_still_stores_each_half
  // CHECK: scf.while
  // CHECK: gmem.store %arg2, %arg0[%{{[a-z0-9]+}}] {alignment = 2
  gpu.func @beside_a_barrier_a_loop_still_stores_each_half(%x: memref<?xf16>, %n: index, %v: vector<4xf16>) kernel {
    %first = gpu.thread_id x
    %step = arith.constant 256 : index
    gpu.barrier
    scf.for %i = %first to %n step %step {
      %left = arith.subi %n, %i : index
      gmem.store %v, %x[%i] valid %left {gmem.raised} : memref<?xf16>, vector<4xf16>
    }
    gpu.return
  }

  // CHECK-LABEL: @a_long_load_stays_wide_at_the_edge
  // CHECK: } else {
  // CHECK-NEXT: gmem.load {{.*}} valid {{.*}} {gmem.raised}
  gpu.func @a_long_load_stays_wide_at_the_edge(%x: memref<?xf16>, %y: memref<?xf16>, %n: index) kernel {
    %v = gmem.load %x[%n] valid %n {gmem.raised} : memref<?xf16>, vector<16xf16>
    gmem.store %v, %y[%n] valid %n {gmem.raised} : memref<?xf16>, vector<16xf16>
    gpu.return
  }

  // CHECK-LABEL: @own_ops_and_pairs_keep_their_guards
  // CHECK-NOT: scf.if
  // CHECK: gpu.return
  gpu.func @own_ops_and_pairs_keep_their_guards(%x: !line, %n: index, %v: vector<4xf32>, %w: vector<2xf32>) kernel {
    gmem.store %v, %x[%n] valid %n : !line, vector<4xf32>
    gmem.store %w, %x[%n] valid %n {gmem.raised} : !line, vector<2xf32>
    gpu.return
  }

  // CHECK-LABEL: @long_loop_takes_sixteen_bytes_a_turn
  // CHECK: %[[REACHED:.*]] = scf.if
  // CHECK-NEXT: scf.while
  // CHECK-COUNT-4: memref.store
  // CHECK-NOT: memref.store
  // CHECK: scf.for %{{.*}} = %[[REACHED]] to %arg1
  // CHECK: } {gmem.remainder}
  gpu.func @long_loop_takes_sixteen_bytes_a_turn(%x: !line, %n: index, %f: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c0 to %n step %c1 {
      memref.store %f, %x[%i] : !line
    }
    gpu.return
  }

  // Its 32 x 8 floats would not fit in the 64 registers of a block of unknown size.
  // CHECK-LABEL: @outer_loop_stays_without_the_registers
  // CHECK: scf.while
  gpu.func @outer_loop_stays_without_the_registers(%x: memref<32x8xf32>, %y: memref<8x32xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c32 = arith.constant 32 : index
    scf.for %i = %c0 to %c32 step %c1 {
      scf.for %j = %c0 to %c8 step %c1 {
        %v = memref.load %x[%i, %j] : memref<32x8xf32>
        memref.store %v, %y[%j, %i] : memref<8x32xf32>
      }
    }
    gpu.return
  }

  // CHECK-LABEL: @counts_that_fall_are_tested_once
  // CHECK: arith.minsi
  // CHECK: scf.while
  // CHECK-NOT: arith.minsi
  // CHECK: %[[GOES_ON:.*]] = arith.cmpi sle
  // CHECK: scf.condition(%[[GOES_ON]])
  gpu.func @counts_that_fall_are_tested_once(%x: !line, %y: !line, %m: index, %n: index) kernel {
    %first = gpu.thread_id x
    %step = arith.constant 256 : index
    scf.for %i = %first to %n step %step {
      %left = arith.subi %n, %i : index
      %room = arith.subi %m, %i : index
      %v = gmem.load %x[%i] valid %left {gmem.raised} : !line, vector<2xf32>
      gmem.store %v, %y[%i] valid %room {gmem.raised} : !line, vector<2xf32>
    }
    gpu.return
  }

  // CHECK-LABEL: @a_count_that_falls_faster_is_tested_in_each_turn
  // CHECK: scf.while
  // CHECK: gmem.store
  // CHECK: arith.cmpi sge
  // CHECK: scf.condition
  gpu.func @a_count_that_falls_faster_is_tested_in_each_turn(%x: !line, %n: index, %v: vector<2xf32>) kernel {
    %first = gpu.thread_id x
    %step = arith.constant 256 : index
    scf.for %i = %first to %n step %step {
      %at = arith.addi %i, %i : index
      %left = arith.subi %n, %at : index
      gmem.store %v, %x[%at] valid %left {gmem.raised} : !line, vector<2xf32>
    }
    gpu.return
  }

  // CHECK-LABEL: @a_lane_with_nothing_to_store_skips_its_root
  // CHECK: math.exp
  // CHECK: gpu.barrier
  // CHECK: %[[HAS_SOME:.*]] = arith.cmpi sgt, %arg1
  // CHECK-NEXT: scf.if %[[HAS_SOME]]
  // CHECK-NEXT: math.sqrt
  // CHECK-NEXT: gmem.store
  gpu.func @a_lane_with_nothing_to_store_skips_its_root(%x: !line, %n: index, %v: vector<2xf32>) kernel {
    %shared = math.exp %v : vector<2xf32>
    gmem.store %shared, %x[%n] : !line, vector<2xf32>
    gpu.barrier
    %own = math.sqrt %shared : vector<2xf32>
    gmem.store %own, %x[%n] valid %n {gmem.raised} : !line, vector<2xf32>
    gpu.return
  }

  // CHECK-LABEL: @a_vector_shares_its_divisor
  // CHECK: arith.divf %{{.*}}, %arg3 : f32
  // CHECK-COUNT-8: math.fma
  // CHECK: } else {
  // CHECK-COUNT-4: arith.divf %{{.*}}, %arg3 : f32
  gpu.func @a_vector_shares_its_divisor(%x: !line, %n: index, %v: vector<4xf32>, %by: f32) kernel {
    %all = vector.broadcast %by : f32 to vector<4xf32>
    %r = arith.divf %v, %all : vector<4xf32>
    gmem.store %r, %x[%n] {gmem.raised} : !line, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @the_edge_of_a_sum_has_a_copy_that_keeps_its_count
  // CHECK: warp.vote
  // CHECK: scf.while
  // CHECK-NOT: valid
  // CHECK: gmem.turns = 100
  // CHECK: scf.while
  // CHECK-COUNT-3: valid %arg2 {gmem.disjoint
  // CHECK: gmem.turns = 100
  // CHECK: gmem.remainder
  gpu.func @the_edge_of_a_sum_has_a_copy_that_keeps_its_count(%x: memref<?x?xf32>, %sum: !line, %n: index, %at: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c100 = arith.constant 100 : index
    scf.for %i = %c0 to %c100 step %c1 {
      %v = gmem.load %x[%i, %at] valid %n {gmem.raised} : memref<?x?xf32>, vector<4xf32>
      %old = gmem.load %sum[%at] valid %n {gmem.raised} : !line, vector<4xf32>
      %new = arith.addf %old, %v : vector<4xf32>
      gmem.store %new, %sum[%at] valid %n {gmem.raised} : !line, vector<4xf32>
    }
    gpu.return
  }

  // CHECK-LABEL: @two_turns_between_barriers_count_in_32_bits
  // CHECK: %[[MOST:.*]] = arith.constant 512 : i32
  // CHECK: arith.cmpi sle, %{{.*}}, %[[MOST]]
  // CHECK: scf.if
  // CHECK-NOT: scf.while
  // CHECK: %[[LEFT:.*]] = arith.subi {{.*}} : i32
  // CHECK: %[[COUNT:.*]] = arith.index_cast %[[LEFT]]
  // CHECK: gmem.store {{.*}} valid %[[COUNT]]
  // CHECK: gmem.store {{.*}} valid
  // CHECK: scf.while
  // CHECK: gmem.remainder
  gpu.func @two_turns_between_barriers_count_in_32_bits(%x: !line, %n: index, %v: vector<2xf32>) kernel {
    %first = gpu.thread_id x
    %step = arith.constant 256 : index
    gpu.barrier
    scf.for %i = %first to %n step %step {
      %left = arith.subi %n, %i : index
      gmem.store %v, %x[%i] valid %left {gmem.raised} : !line, vector<2xf32>
    }
    gpu.return
  }
}
