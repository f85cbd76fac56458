// RUN: gmem-opt %s --inline --gmem-fold-views --canonicalize --cse --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: @constant_guards_fold
// CHECK-SAME: %[[FILL:[^:]*]]: vector<4xf32>
// CHECK-NEXT: %[[V:.*]] = gmem.load %{{.*}}[%{{[a-z0-9]*}}] else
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

func.func private @helper(%x: memref<?xf32, strided<[1], offset: ?>>, %i: index) -> f32 {
  %v = gmem.load %x[%i] : memref<?xf32, strided<[1], offset: ?>>, f32
  return %v : f32
}

// CHECK-LABEL: @inlines_folds_views_and_merges
// CHECK-NOT: subview
// CHECK: %[[V:.*]] = gmem.load {{.*}} : memref<?x?xf32>, f32
// CHECK-NEXT: return %[[V]], %[[V]]
func.func @inlines_folds_views_and_merges(%x: memref<?x?xf32>, %i: index) -> (f32, f32) {
  %row = memref.subview %x[%i, 2] [1, %i] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[1], offset: ?>>
  %a = call @helper(%row, %i) : (memref<?xf32, strided<[1], offset: ?>>, index) -> f32
  %b = call @helper(%row, %i) : (memref<?xf32, strided<[1], offset: ?>>, index) -> f32
  return %a, %b : f32, f32
}

// CHECK-LABEL: @ordered_accesses_stay
// CHECK: scf.for
// CHECK-COUNT-2: gmem.load {{.*}} order(volatile)
// CHECK-NEXT: gmem.load {{.*}} order(acquire) scope(gpu)
// CHECK-NEXT: gmem.prefetch
// CHECK-NEXT: }
func.func @ordered_accesses_stay(%x: memref<?xi32>, %i: index, %n: index) {
  scf.for %turn = %i to %n step %n {
    %a = gmem.load %x[%i] order(volatile) : memref<?xi32>, i32
    %b = gmem.load %x[%i] order(volatile) : memref<?xi32>, i32
    %c = gmem.load %x[%i] order(acquire) scope(gpu) : memref<?xi32>, i32
    %unused = gmem.load %x[%i] : memref<?xi32>, i32
    gmem.prefetch L2 %x[%i] : memref<?xi32>, i32
  }
  return
}
