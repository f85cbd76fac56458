// RUN: gmem-opt %s --canonicalize --cse --loop-invariant-code-motion | FileCheck %s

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
