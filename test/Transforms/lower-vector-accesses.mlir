// RUN: gmem-opt %s --gmem-lower-vector-accesses --canonicalize | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @whole_rows_stay_vectors
  // CHECK-COUNT-2: vector.load %arg0[{{.*}}] : memref<?x?xf32>, vector<3xf32>
  // CHECK: vector.from_elements {{.*}} : vector<3x2xf32>
  func.func @whole_rows_stay_vectors(%x: memref<?x?xf32>, %i: index, %pad: f32) -> vector<3x2xf32> {
    %v = vector.transfer_read %x[%i, %i], %pad
        {permutation_map = affine_map<(i, j) -> (j, i)>, in_bounds = [true, true]}
        : memref<?x?xf32>, vector<3x2xf32>
    return %v : vector<3x2xf32>
  }

  // CHECK-LABEL: @a_column_has_the_bounds_of_its_own_dimension
  // CHECK: memref.dim %arg0, %c0
  // CHECK-COUNT-2: scf.if
  func.func @a_column_has_the_bounds_of_its_own_dimension(%x: memref<?x?xf32>, %i: index, %v: vector<2xf32>) {
    vector.transfer_write %v, %x[%i, %i] {permutation_map = affine_map<(i, j) -> (i)>}
        : vector<2xf32>, memref<?x?xf32>
    return
  }

  // CHECK-LABEL: @bits_take_a_byte_each
  // CHECK-COUNT-2: memref.load %arg0
  func.func @bits_take_a_byte_each(%x: memref<?xi1>, %i: index) -> vector<2xi1> {
    %v = vector.load %x[%i] : memref<?xi1>, vector<2xi1>
    return %v : vector<2xi1>
  }

  // CHECK-LABEL: @two_masks_both_count
  // CHECK: arith.andi %arg3, %arg2
  func.func @two_masks_both_count(%x: memref<?xf32>, %i: index, %own: vector<2xi1>, %outer: vector<2xi1>, %v: vector<2xf32>) {
    vector.mask %outer { vector.transfer_write %v, %x[%i], %own : vector<2xf32>, memref<?xf32> } : vector<2xi1>
    return
  }

  // CHECK-LABEL: @a_gather_may_cross_rows
  // CHECK: memref.load {{.*}} {gmem.crosses_rows}
  func.func @a_gather_may_cross_rows(%x: memref<4x4xf32>, %i: index, %at: vector<2xi32>, %on: vector<2xi1>, %fill: vector<2xf32>) -> vector<2xf32> {
    %v = vector.gather %x[%i, %i] [%at], %on, %fill
        : memref<4x4xf32>, vector<2xi32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
    return %v : vector<2xf32>
  }
}
