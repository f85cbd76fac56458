// Every instruction and run-time test that the pass makes must have a check.
// RUN: gmem-opt %s --gmem-legalize --verify-diagnostics | FileCheck %s --implicit-check-not='gmem.{{ld|st|pf}} ' --implicit-check-not=scf.if

// CHECK-LABEL: @known_address_takes_the_widest_pieces
// CHECK: gmem.ld 4 %[[A:.*]][0]
// CHECK: gmem.ld 8 %[[A]][4]
// CHECK: gmem.ld 16 %[[A]][12]
func.func @known_address_takes_the_widest_pieces(%x: memref<?xf32>, %i: index) {
  %v = gmem.load %x[%i] {proven = #gmem.congruence<4 mod 16>} : memref<?xf32>, vector<7xf32>
  return
}

// CHECK-LABEL: @unknown_address_is_tested
// CHECK: scf.if
// CHECK: gmem.ld 16
// CHECK: scf.if
// CHECK-COUNT-2: gmem.ld 8
// CHECK: } else {
// CHECK-COUNT-4: gmem.ld 4
func.func @unknown_address_is_tested(%x: memref<?xf32>, %i: index) {
  %v = gmem.load %x[%i] : memref<?xf32>, vector<4xf32>
  return
}

// CHECK-LABEL: @long_load_of_words_has_pairs_between_its_ends
// CHECK: scf.if
// CHECK-COUNT-2: gmem.ld 16
// CHECK: scf.if
// CHECK-COUNT-4: gmem.ld 8
// CHECK: } else {
// CHECK: gmem.ld 4 {{.*}}[0]
// CHECK-COUNT-3: gmem.ld 8
// CHECK: gmem.ld 4 {{.*}}[28]
func.func @long_load_of_words_has_pairs_between_its_ends(%x: memref<?xf32>, %i: index) {
  %v = gmem.load %x[%i] : memref<?xf32>, vector<8xf32>
  return
}

// CHECK-LABEL: @narrow_store_takes_a_word_as_it_is
// CHECK: gmem.st 1 {{.*}}%arg1
func.func @narrow_store_takes_a_word_as_it_is(%x: memref<i8>, %word: i32) {
  %byte = arith.trunci %word : i32 to i8
  gmem.store %byte, %x[] : memref<i8>, i8
  return
}

// CHECK-LABEL: @promised_alignment_is_never_tested
// CHECK-COUNT-2: gmem.st 8
func.func @promised_alignment_is_never_tested(%x: memref<?xf32>, %i: index, %v: vector<4xf32>) {
  gmem.store %v, %x[%i] {alignment = 8} : memref<?xf32>, vector<4xf32>
  return
}

// CHECK-LABEL: @condition_becomes_a_predicate
// CHECK: gmem.ld 4 %{{.*}}[0] if %arg1 else (%arg2 : i32) cache(cg)
func.func @condition_becomes_a_predicate(%x: memref<i32>, %p: i1, %fill: i32) {
  %v = gmem.load %x[] if %p else %fill cache(cg) : memref<i32>, i32
  return
}

// CHECK-LABEL: @constant_mask_cuts_the_access
// CHECK: gmem.st 8 {{.*}}[0] :
// CHECK: gmem.st 4 {{.*}}[12] :
func.func @constant_mask_cuts_the_access(%x: memref<?xf32>, %i: index, %v: vector<4xf32>) {
  %mask = arith.constant dense<[true, true, false, true]> : vector<4xi1>
  gmem.store %v, %x[%i] mask %mask {alignment = 16} : memref<?xf32>, vector<4xf32>
  return
}

// CHECK-LABEL: @ragged_tail_keeps_hints
// CHECK: gmem.ld 8 {{.*}} if {{.*}} read_only
// CHECK: scf.if
// CHECK-COUNT-2: gmem.ld 4 {{.*}} if {{.*}} read_only
func.func @ragged_tail_keeps_hints(%x: memref<?xf32>, %i: index, %n: index) {
  %v = gmem.load %x[%i] valid %n read_only {alignment = 8} : memref<?xf32>, vector<2xf32>
  return
}

// CHECK-LABEL: @unaligned_bytes_move_as_head_words_and_tail
// CHECK: scf.if
// CHECK: gmem.st 8
// CHECK: } else {
// CHECK-COUNT-3: gmem.st 1
// CHECK-COUNT-2: gmem.st 4
// CHECK: gmem.st 2
// CHECK: gmem.st 1
func.func @unaligned_bytes_move_as_head_words_and_tail(%x: memref<?xi8>, %i: index, %v: vector<8xi8>) {
  gmem.store %v, %x[%i] : memref<?xi8>, vector<8xi8>
  return
}

// CHECK-LABEL: @load_extends_the_sign
// CHECK: %[[WORD:.*]] = gmem.ld 1 {{.*}} {sign_extend}
// CHECK: return %[[WORD]]
func.func @load_extends_the_sign(%x: memref<i8>) -> i32 {
  %v = gmem.load %x[] : memref<i8>, i8
  %wide = arith.extsi %v : i8 to i32
  return %wide : i32
}

// CHECK-LABEL: @gather_guards_each_run
// CHECK-COUNT-2: gmem.ld 8 {{.*}} if
func.func @gather_guards_each_run(%x: memref<?xf32>, %i: index, %o: vector<2xi32>, %m: vector<2xi1>) {
  %v = gmem.gather %x[%i] offsets %o mask %m {alignment = 8} : memref<?xf32>, vector<2xi32>, vector<2x2xf32>
  return
}

// CHECK-LABEL: @disjoint_stores_share_a_test
// CHECK: scf.if
// CHECK-COUNT-2: gmem.st 8
// CHECK-COUNT-4: gmem.st 4
func.func @disjoint_stores_share_a_test(%x: memref<?xf32>, %i: index, %v: vector<2xf32>) {
  %c2 = arith.constant 2 : index
  %j = arith.addi %i, %c2 : index
  gmem.store %v, %x[%i] : memref<?xf32>, vector<2xf32>
  gmem.store %v, %x[%j] : memref<?xf32>, vector<2xf32>
  return
}

// CHECK-LABEL: @loads_share_a_test_unless_ordered
// CHECK: scf.if
// CHECK-COUNT-2: gmem.ld 8
// CHECK-COUNT-4: gmem.ld 4
// CHECK: scf.if
// CHECK-COUNT-3: gmem.ld {{.*}} order(volatile)
func.func @loads_share_a_test_unless_ordered(%x: memref<?xf32>, %i: index) {
  %a = gmem.load %x[%i] : memref<?xf32>, vector<2xf32>
  %b = gmem.load %x[%i] : memref<?xf32>, vector<2xf32>
  %c = gmem.load %x[%i] order(volatile) : memref<?xf32>, vector<2xf32>
  return
}

// CHECK-LABEL: @overlapping_stores_are_tested_apart
// CHECK: scf.if
// CHECK-COUNT-3: gmem.st
// CHECK: scf.if
// CHECK-COUNT-3: gmem.st
func.func @overlapping_stores_are_tested_apart(%x: memref<?xf32>, %i: index, %v: vector<2xf32>) {
  gmem.store %v, %x[%i] : memref<?xf32>, vector<2xf32>
  gmem.store %v, %x[%i] : memref<?xf32>, vector<2xf32>
  return
}

// CHECK-LABEL: @prefetch_asks_for_each_sector
// CHECK: gmem.pf L2 %[[A:.*]][0]
// CHECK: gmem.pf L2 %[[A]][32]
// CHECK: gmem.pf L2 %[[A]][60]
// CHECK: gmem.pf L1 %[[A]][0]
func.func @prefetch_asks_for_each_sector(%x: memref<?xf32>, %i: index) {
  gmem.prefetch L2 %x[%i] : memref<?xf32>, vector<16xf32>
  gmem.prefetch L1 %x[%i] {alignment = 32} : memref<?xf32>, vector<8xf32>
  return
}

// CHECK-LABEL: @l2_priority_becomes_a_policy_below_256_bits
// CHECK: %[[POLICY:.*]] = gmem.policy evict_last
// CHECK-COUNT-2: gmem.ld 16 {{.*}} policy(%[[POLICY]]) :
func.func @l2_priority_becomes_a_policy_below_256_bits(%x: memref<?xf32>, %i: index) {
  %v = gmem.load %x[%i] l2(evict_last) {alignment = 32} : memref<?xf32>, vector<8xf32>
  return
}

gpu.module @sm_100 [#nvvm.target<chip = "sm_100">] {
  // CHECK-LABEL: @new_chip_moves_256_bits
  // CHECK: gmem.ld 32 {{.*}} l2(evict_last) :
  func.func @new_chip_moves_256_bits(%x: memref<?xf32>, %i: index) {
    %v = gmem.load %x[%i] l2(evict_last) {alignment = 32} : memref<?xf32>, vector<8xf32>
    return
  }
}

gpu.module @sm_75 [#nvvm.target<chip = "sm_75">] {
  // CHECK-LABEL: @old_chip_drops_hints
  // CHECK-NOT: gmem.policy
  // CHECK: gmem.ld 4 %{{.*}}[0] :
  func.func @old_chip_drops_hints(%x: memref<f32>) {
    %keep = gmem.policy evict_last
    // expected-warning @+2 {{the L2 policy is dropped}}
    // expected-warning @+1 {{prefetch size 256 is dropped}}
    %v = gmem.load %x[] policy(%keep) prefetch(256) : memref<f32>, f32
    return
  }
}

// CHECK-LABEL: @raised_load_shifts_misaligned_words
// CHECK: scf.if
// CHECK: gmem.ld 8
// CHECK: scf.if
// CHECK-COUNT-2: gmem.ld 4
// CHECK: } else {
// CHECK-DAG: gmem.ld 4
// CHECK-DAG: gmem.ld 2
// CHECK-DAG: gmem.ld 2
func.func @raised_load_shifts_misaligned_words(%x: memref<?xf16>, %i: index) {
  %v = gmem.load %x[%i] {gmem.raised} : memref<?xf16>, vector<4xf16>
  return
}

// CHECK-LABEL: @narrow_access_has_no_test
// CHECK-COUNT-8: gmem.ld 2
func.func @narrow_access_has_no_test(%x: memref<?xf16>, %i: index) {
  %v = gmem.load %x[%i] valid %i {gmem.narrow, gmem.raised} : memref<?xf16>, vector<8xf16>
  return
}
