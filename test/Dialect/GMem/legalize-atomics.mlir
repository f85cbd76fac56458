// Every instruction and branch that the pass makes must have a check.
// RUN: gmem-opt %s --gmem-legalize | FileCheck %s --implicit-check-not='gmem.atom ' --implicit-check-not=scf.if \
// RUN:   --implicit-check-not=cmpxchg

// CHECK-LABEL: @unused_result_makes_a_red
// CHECK: gmem.atom add 16 of bf16 {{.*}} : i32, i32, i32, i32{{$}}
// CHECK: gmem.atom add 16 of bf16 {{.*}} -> i32, i32, i32, i32
func.func @unused_result_makes_a_red(%x: memref<?xbf16>, %i: index, %v: vector<8xbf16>) -> vector<8xbf16> {
  %unused = gmem.atomic add %v, %x[%i] {alignment = 16} : memref<?xbf16>, vector<8xbf16>
  %old = gmem.atomic add %v, %x[%i] {alignment = 16} : memref<?xbf16>, vector<8xbf16>
  return %old : vector<8xbf16>
}

// CHECK-LABEL: @unknown_address_is_tested
// CHECK: scf.if
// CHECK: gmem.atom add 8
// CHECK: scf.if
// CHECK-COUNT-2: gmem.atom add 4
// CHECK: } else {
// CHECK: gmem.atom add 2 {{.*}}[0]
// CHECK: gmem.atom add 4 {{.*}}[2]
// CHECK: gmem.atom add 2 {{.*}}[6]
func.func @unknown_address_is_tested(%x: memref<?xf16>, %i: index, %v: vector<4xf16>) {
  %old = gmem.atomic add %v, %x[%i] : memref<?xf16>, vector<4xf16>
  return
}

// CHECK-LABEL: @ragged_piece_goes_by_elements
// CHECK: gmem.atom add 8 {{.*}} if
// CHECK: scf.if
// CHECK-COUNT-2: gmem.atom add 4 {{.*}} if
func.func @ragged_piece_goes_by_elements(%x: memref<?xf32>, %i: index, %v: vector<2xf32>) {
  %old = gmem.atomic add %v, %x[%i] valid %i {alignment = 8} : memref<?xf32>, vector<2xf32>
  return
}

// CHECK-LABEL: @shared_memory_has_no_vectors
// CHECK-COUNT-2: gmem.atom add 4 of f32 {{.*}} to shared
func.func @shared_memory_has_no_vectors(%x: memref<?xf32, 3>, %i: index, %v: vector<2xf32>) {
  %old = gmem.atomic add %v, %x[%i] : memref<?xf32, 3>, vector<2xf32>
  return
}

// CHECK-LABEL: @exchange_needs_no_loop
// CHECK-NOT: scf.while
// CHECK: llvm.cmpxchg {{.*}} syncscope("block") acq_rel acquire : !llvm.ptr<1>, i64
func.func @exchange_needs_no_loop(%x: memref<f64>, %a: f64, %b: f64) {
  %old = gmem.compare_exchange %a to %b, %x[] order(acq_rel) scope(cta) : memref<f64>, f64
  return
}

gpu.module @sm_80 [#nvvm.target<chip = "sm_80">] {
  // CHECK-LABEL: @old_chip_takes_pairs
  // CHECK-COUNT-2: gmem.atom add 4 of f16
  // CHECK: scf.while
  // CHECK: arith.addf {{.*}} : vector<2xbf16>
  // CHECK: llvm.cmpxchg {{.*}} syncscope("device") monotonic monotonic : !llvm.ptr<1>, i32
  func.func @old_chip_takes_pairs(%x: memref<4xf16>, %y: memref<2xbf16>, %i: index, %v: vector<4xf16>, %w: vector<2xbf16>) {
    %a = gmem.atomic add %v, %x[%i] {alignment = 16} : memref<4xf16>, vector<4xf16>
    %b = gmem.atomic add %w, %y[%i] {alignment = 16} : memref<2xbf16>, vector<2xbf16>
    return
  }
}
