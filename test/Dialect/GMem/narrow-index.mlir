// RUN: gmem-opt %s --gmem-narrow-index | FileCheck %s

// CHECK-LABEL: @arithmetic_narrows_between_casts
// CHECK-SAME: (%arg0: index, %arg1: index) -> index
// CHECK-NEXT: %[[I:.*]] = arith.index_cast %arg0 : index to i32
// CHECK-NEXT: %[[J:.*]] = arith.index_cast %arg1 : index to i32
// CHECK-NEXT: %[[NARROW:.*]] = arith.divsi %[[I]], %[[J]] : i32
// CHECK-NEXT: %[[WIDE:.*]] = arith.index_cast %[[NARROW]] : i32 to index
// CHECK-NEXT: return %[[WIDE]]
func.func @arithmetic_narrows_between_casts(%i: index, %j: index) -> index {
  %r = arith.divsi %i, %j : index
  return %r : index
}

// CHECK-LABEL: @comparison_and_select_narrow
// CHECK: %[[LESS:.*]] = arith.cmpi slt, {{.*}} : i32
// CHECK: arith.select %[[LESS]], {{.*}} : i32
func.func @comparison_and_select_narrow(%i: index, %j: index) -> index {
  %less = arith.cmpi slt, %i, %j : index
  %r = arith.select %less, %i, %j : index
  return %r : index
}

// CHECK-LABEL: @counter_narrows_but_not_what_the_loop_carries
// CHECK: scf.for %[[AT:[^ ]*]] = {{.*}} -> (index) : i32 {
// CHECK-NEXT: %[[WIDE:.*]] = arith.index_cast %[[AT]] : i32 to index
// CHECK-NEXT: scf.yield %[[WIDE]] : index
func.func @counter_narrows_but_not_what_the_loop_carries(%i: index, %n: index) -> index {
  %last = scf.for %at = %i to %n step %i iter_args(%before = %i) -> index {
    scf.yield %at : index
  }
  return %last : index
}

// CHECK-LABEL: @shifts_and_other_types_stay
// CHECK-NEXT: arith.shli %arg0, %arg0 : index
// CHECK-NEXT: arith.addi %arg1, %arg1 : i64
func.func @shifts_and_other_types_stay(%i: index, %long: i64) {
  %shifted = arith.shli %i, %i : index
  %sum = arith.addi %long, %long : i64
  return
}

// CHECK-LABEL: @user_of_a_wide_constant_stays
// CHECK: arith.minsi {{.*}} : i32
// CHECK: arith.minsi {{.*}} : index
func.func @user_of_a_wide_constant_stays(%i: index) {
  %fits = arith.constant 0x7fffffff : index
  %wide = arith.constant 0x80000000 : index
  %a = arith.minsi %i, %fits : index
  %b = arith.minsi %i, %wide : index
  return
}

// CHECK-LABEL: @memref_that_fits_allows_narrowing
// CHECK: arith.addi {{.*}} : i32
func.func @memref_that_fits_allows_narrowing(%x: memref<2147483647xi8>, %y: memref<?x?xi8>, %i: index) {
  %r = arith.addi %i, %i : index
  return
}

// CHECK-LABEL: @large_shape_keeps_the_function_wide
// CHECK-NEXT: arith.addi {{.*}} : index
func.func @large_shape_keeps_the_function_wide(%x: memref<65536x32768xi8>, %i: index) {
  %r = arith.addi %i, %i : index
  return
}

// CHECK-LABEL: @stride_and_offset_count_towards_the_size
// CHECK-NEXT: arith.addi {{.*}} : index
func.func @stride_and_offset_count_towards_the_size(%x: memref<2xi8, strided<[-1073741824], offset: 1073741824>>, %i: index) {
  %r = arith.addi %i, %i : index
  return
}
