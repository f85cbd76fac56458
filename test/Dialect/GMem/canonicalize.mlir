// RUN: gmem-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @constant_guards_fold
// CHECK-SAME: %[[FILL:[^:]*]]: vector<4xf32>
// CHECK-NEXT: %[[V:.*]] = gmem.load %{{.*}}[%{{[a-z0-9]*}}] :
// CHECK-NEXT: return %[[V]], %[[FILL]]
func.func @constant_guards_fold(%fill: vector<4xf32>, %x: memref<?xf32>, %i: index) -> (vector<4xf32>, vector<4xf32>) {
  %true = arith.constant true
  %all = arith.constant 9 : index
  %none = arith.constant -1 : index
  %a = gmem.load %x[%i] if %true valid %all else %fill : memref<?xf32>, vector<4xf32>
  %b = gmem.load %x[%i] valid %none else %fill : memref<?xf32>, vector<4xf32>
  gmem.store %a, %x[%i] valid %none : memref<?xf32>, vector<4xf32>
  return %a, %b : vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: @constant_masks_fold
// CHECK-NEXT: gmem.scatter %arg3, %arg0[%arg1] offsets %arg2 :
// CHECK-NEXT: return
func.func @constant_masks_fold(%x: memref<?xf32>, %i: index, %o: vector<4xi32>, %v: vector<4xf32>) {
  %on = arith.constant dense<true> : vector<4xi1>
  %off = arith.constant dense<false> : vector<4xi1>
  gmem.scatter %v, %x[%i] offsets %o mask %on : memref<?xf32>, vector<4xi32>, vector<4xf32>
  gmem.prefetch L2 %x[%i] mask %off : memref<?xf32>, vector<4xf32>
  return
}

// CHECK-LABEL: @a_cast_hides_no_size
// CHECK-NEXT: gmem.store {{.*}} : memref<8xf32>
func.func @a_cast_hides_no_size(%x: memref<8xf32>, %i: index, %v: f32) {
  %any = memref.cast %x : memref<8xf32> to memref<?xf32>
  gmem.store %v, %any[%i] : memref<?xf32>, f32
  return
}

// CHECK-LABEL: @constant_predicates_fold
// CHECK-NEXT: %[[ON:.*]] = gmem.ld 4 %arg0[0] :
// CHECK-NEXT: gmem.st 4 %arg1 to %arg0[8] :
// CHECK-NEXT: return %[[ON]], %arg1
func.func @constant_predicates_fold(%a: i64, %w: i32) -> (i32, i32) {
  %true = arith.constant true
  %false = arith.constant false
  %on = gmem.ld 4 %a[0] if %true else (%w : i32) : i32
  %off = gmem.ld 4 %a[4] if %false else (%w : i32) : i32
  %unused = gmem.ld 4 %a[4] : i32
  gmem.st 4 %w to %a[8] if %true : i32
  gmem.st 4 %w to %a[12] if %false : i32
  gmem.pf L2 %a[0] if %false
  return %on, %off : i32, i32
}

// CHECK-LABEL: @only_a_true_expectation_goes
// CHECK-NOT: holds
// CHECK: gmem.expect %false, "fails"
func.func @only_a_true_expectation_goes() {
  %true = arith.constant true
  %false = arith.constant false
  gmem.expect %true, "holds"
  gmem.expect %false, "fails"
  return
}

// CHECK-LABEL: @conversions_fold_as_the_chip_computes
// CHECK: return %c-2_i8, %c0_i8, %c127_i8, %c-1_i8, %c0_i32, %c-9223372036854775808_i64, %c-128_i8
func.func @conversions_fold_as_the_chip_computes() -> (i8, i8, i8, i8, i32, i64, i8) {
  %negative = arith.constant -2.9 : f32
  %large = arith.constant 300.0 : f32
  %nan = arith.constant 0x7fc00000 : f32
  %wide_nan = arith.constant 0x7ff8000000000000 : f64
  %0 = gmem.cvt %negative : f32 to i8
  %1 = gmem.cvt unsigned %negative : f32 to i8
  %2 = gmem.cvt %large : f32 to i8
  %3 = gmem.cvt unsigned %large : f32 to i8
  %4 = gmem.cvt %nan : f32 to i32
  %5 = gmem.cvt %nan : f32 to i64
  %6 = gmem.cvt %wide_nan : f64 to i8
  return %0, %1, %2, %3, %4, %5, %6 : i8, i8, i8, i8, i32, i64, i8
}

// CHECK-LABEL: @atomic_goes_only_if_it_is_off
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK-NEXT: gmem.atomic add %arg1, %arg0[] :
// CHECK-NEXT: return %[[ZERO]]
func.func @atomic_goes_only_if_it_is_off(%x: memref<i32>, %v: i32) -> i32 {
  %false = arith.constant false
  %true = arith.constant true
  %unused = gmem.atomic add %v, %x[] if %true : memref<i32>, i32
  %none = gmem.atomic add %v, %x[] if %false : memref<i32>, i32
  return %none : i32
}
