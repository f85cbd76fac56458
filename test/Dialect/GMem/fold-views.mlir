// RUN: gmem-opt %s --gmem-fold-views | FileCheck %s
// RUN: gmem-opt %s --inline --gmem-fold-views --canonicalize --cse | FileCheck %s --check-prefix=MERGE

// CHECK-LABEL: @subview_scales_and_shifts_indices
// CHECK: %[[STEPS:.*]] = arith.muli %arg2, %c3
// CHECK: %[[ROW:.*]] = arith.addi %arg1, %[[STEPS]]
// CHECK: %[[COLUMN:.*]] = arith.addi %arg2, %c2
// CHECK: gmem.load %arg0[%[[ROW]], %[[COLUMN]]] : memref<?x64xf32>
func.func @subview_scales_and_shifts_indices(%x: memref<?x64xf32>, %first: index, %i: index) -> f32 {
  %view = memref.subview %x[%first, 2] [8, 8] [3, 1] : memref<?x64xf32> to memref<8x8xf32, strided<[192, 1], offset: ?>>
  %v = gmem.load %view[%i, %i] : memref<8x8xf32, strided<[192, 1], offset: ?>>, f32
  return %v : f32
}

// CHECK-LABEL: @dropped_dimension_takes_its_offset
// CHECK-NEXT: gmem.store %arg3, %arg0[%arg1, %arg2] valid %arg1 cache(cs) : memref<?x64xf32>
func.func @dropped_dimension_takes_its_offset(%x: memref<?x64xf32>, %i: index, %j: index, %v: vector<4xf32>) {
  %row = memref.subview %x[%i, 0] [1, 64] [1, 1] : memref<?x64xf32> to memref<64xf32, strided<[1], offset: ?>>
  gmem.store %v, %row[%j] valid %i cache(cs) : memref<64xf32, strided<[1], offset: ?>>, vector<4xf32>
  return
}

// CHECK-LABEL: @expanded_indices_are_linearized
// CHECK: %[[ROW:.*]] = arith.muli %arg1, %c8
// CHECK: %[[AT:.*]] = arith.addi %[[ROW]], %arg2
// CHECK: gmem.load %arg0[%[[AT]]] : memref<32xf32>
func.func @expanded_indices_are_linearized(%x: memref<32xf32>, %i: index, %j: index) -> f32 {
  %rows = memref.expand_shape %x [[0, 1]] output_shape [4, 8] : memref<32xf32> into memref<4x8xf32>
  %v = gmem.load %rows[%i, %j] : memref<4x8xf32>, f32
  return %v : f32
}

// CHECK-LABEL: @tile_folds_through_a_chain_of_views
// CHECK-NEXT: %[[AT:.*]] = arith.addi %arg1, %arg2
// CHECK-NEXT: warp.load blocked %arg0[%[[AT]]] : memref<512xf32>
func.func @tile_folds_through_a_chain_of_views(%x: memref<512xf32>, %first: index, %i: index) -> vector<2xf32> {
  %part = memref.subview %x[%first] [64] [1] : memref<512xf32> to memref<64xf32, strided<[1], offset: ?>>
  %any = memref.cast %part : memref<64xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
  %v = warp.load blocked %any[%i] : memref<?xf32, strided<[1], offset: ?>>, vector<2xf32>
  return %v : vector<2xf32>
}

// CHECK-LABEL: @cast_that_adds_a_size_stays
// CHECK: gmem.load {{.*}} : memref<8xf32>
func.func @cast_that_adds_a_size_stays(%x: memref<?xf32>, %i: index) -> f32 {
  %sized = memref.cast %x : memref<?xf32> to memref<8xf32>
  %v = gmem.load %sized[%i] : memref<8xf32>, f32
  return %v : f32
}

// CHECK-LABEL: @source_without_unit_stride_stays
// CHECK: %[[COLUMN:.*]] = memref.subview
// CHECK: gmem.load %[[COLUMN]][
func.func @source_without_unit_stride_stays(%x: memref<8x8xf32, strided<[1, 8]>>, %i: index) -> vector<4xf32> {
  %column = memref.subview %x[0, 1] [8, 1] [1, 1] : memref<8x8xf32, strided<[1, 8]>> to memref<8xf32, strided<[1], offset: 8>>
  %v = gmem.load %column[%i] : memref<8xf32, strided<[1], offset: 8>>, vector<4xf32>
  return %v : vector<4xf32>
}

// CHECK-LABEL: @collapse_stays
// CHECK: gmem.load {{.*}} : memref<32xf32>
func.func @collapse_stays(%x: memref<4x8xf32>, %i: index) -> f32 {
  %flat = memref.collapse_shape %x [[0, 1]] : memref<4x8xf32> into memref<32xf32>
  %v = gmem.load %flat[%i] : memref<32xf32>, f32
  return %v : f32
}

func.func private @helper(%x: memref<?xf32, strided<[1], offset: ?>>, %i: index) -> f32 {
  %v = gmem.load %x[%i] : memref<?xf32, strided<[1], offset: ?>>, f32
  return %v : f32
}

// MERGE-LABEL: @inlines_folds_views_and_merges
// MERGE-NOT: subview
// MERGE: %[[V:.*]] = gmem.load {{.*}} : memref<?x?xf32>, f32
// MERGE-NEXT: return %[[V]], %[[V]]
func.func @inlines_folds_views_and_merges(%x: memref<?x?xf32>, %i: index) -> (f32, f32) {
  %row = memref.subview %x[%i, 2] [1, %i] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[1], offset: ?>>
  %a = call @helper(%row, %i) : (memref<?xf32, strided<[1], offset: ?>>, index) -> f32
  %b = call @helper(%row, %i) : (memref<?xf32, strided<[1], offset: ?>>, index) -> f32
  return %a, %b : f32, f32
}
