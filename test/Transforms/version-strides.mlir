// RUN: gmem-opt %s --gmem-version-strides | FileCheck %s
// RUN: gmem-opt %s --gmem-version-strides --canonicalize | FileCheck %s --check-prefix=FOLDED

// FOLDED-LABEL: @one_test_serves_all_memrefs
// FOLDED: vector.transfer_read {{.*}} strided<[1], offset: ?>
// FOLDED-LABEL: @subview_is_taken_from_the_cast

!line = memref<?xf32, strided<[?], offset: ?>>
!matrix = memref<?x?xf32, strided<[?, ?], offset: ?>>
!pixels = memref<?x3xi8, strided<[?, 1]>>

gpu.module @m {
  // CHECK-LABEL: @one_test_serves_all_memrefs
  // CHECK: %[[BOTH:.*]] = arith.andi
  // CHECK-NEXT: scf.if %[[BOTH]] {
  // CHECK: vector.transfer_read {{.*}} strided<[1], offset: ?>
  // CHECK: vector.transfer_write {{.*}} strided<[1], offset: ?>
  // CHECK: } else {
  // CHECK-NEXT: vector.transfer_read %arg0
  // CHECK-NEXT: vector.transfer_write %{{.*}}, %arg1
  gpu.func @one_test_serves_all_memrefs(%x: !line, %y: !line, %i: index, %pad: f32) kernel {
    %v = vector.transfer_read %x[%i], %pad : !line, vector<4xf32>
    vector.transfer_write %v, %y[%i] : vector<4xf32>, !line
    gpu.return
  }

  // CHECK-LABEL: @subview_is_taken_from_the_cast
  // CHECK: %[[CAST:.*]] = memref.cast %arg0 {{.*}} strided<[?, 1], offset: ?>
  // CHECK: %[[DENSE:.*]] = memref.assume_alignment %[[CAST]], 1
  // CHECK: %[[ROW:.*]] = memref.subview %[[DENSE]]{{.*}} to memref<?xf32, strided<[1], offset: ?>>
  // CHECK: vector.transfer_write %arg2, %[[ROW]]
  gpu.func @subview_is_taken_from_the_cast(%x: !matrix, %i: index, %v: vector<4xf32>) kernel {
    %row = memref.subview %x[%i, %i] [1, %i] [1, 1] : !matrix to !line
    vector.transfer_write %v, %row[%i] : vector<4xf32>, !line
    gpu.return
  }

  // CHECK-LABEL: @short_rows_are_tested_for_gaps
  // CHECK: memref.cast %arg0 {{.*}} to memref<?x3xi8, strided<[3, 1]>>
  gpu.func @short_rows_are_tested_for_gaps(%x: !pixels, %i: index, %v: vector<4x3xi8>) kernel {
    vector.transfer_write %v, %x[%i, %i] : vector<4x3xi8>, !pixels
    gpu.return
  }

  // CHECK-LABEL: @barrier_is_not_copied
  // CHECK: %[[V:.*]] = scf.if
  // CHECK: gpu.barrier
  // CHECK-NOT: gpu.barrier
  // CHECK: scf.if
  // CHECK-COUNT-2: vector.transfer_write %[[V]]
  gpu.func @barrier_is_not_copied(%x: !line, %i: index, %pad: f32) kernel {
    %v = vector.transfer_read %x[%i], %pad : !line, vector<4xf32>
    gpu.barrier
    vector.transfer_write %v, %x[%i] : vector<4xf32>, !line
    gpu.return
  }

  // CHECK-LABEL: @single_scalars_gain_nothing
  // CHECK-NOT: scf.if
  // CHECK: gpu.return
  gpu.func @single_scalars_gain_nothing(%x: !line, %y: !line, %i: index) kernel {
    %v = memref.load %x[%i] : !line
    memref.store %v, %y[%i] : !line
    gpu.return
  }

  // CHECK-LABEL: @affine_accesses_are_lowered_first
  // CHECK: vector.load
  gpu.func @affine_accesses_are_lowered_first(%x: memref<?xf32>, %i: index) kernel {
    %v = affine.vector_load %x[symbol(%i) * 4] : memref<?xf32>, vector<4xf32>
    affine.vector_store %v, %x[0] : memref<?xf32>, vector<4xf32>
    gpu.return
  }
}
