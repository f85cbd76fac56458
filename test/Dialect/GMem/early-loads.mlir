// RUN: gmem-opt %s --gmem-unroll-loads --gmem-cluster-loads | FileCheck %s

// CHECK-LABEL: @loads_overtake_arithmetic_but_not_stores
// CHECK-NEXT: gmem.load
// CHECK-NEXT: gmem.load
// CHECK-NEXT: arith.negf
// CHECK-NEXT: gmem.store
// CHECK-NEXT: gmem.load
func.func @loads_overtake_arithmetic_but_not_stores(%x: memref<?xf32>, %i: index, %j: index) -> (f32, f32) {
  %a = gmem.load %x[%i] : memref<?xf32>, f32
  %n = arith.negf %a : f32
  %b = gmem.load %x[%j] : memref<?xf32>, f32
  gmem.store %n, %x[%j] : memref<?xf32>, f32
  %c = gmem.load %x[%i] : memref<?xf32>, f32
  return %b, %c : f32, f32
}

// CHECK-LABEL: @four_turns_load_together
// CHECK: scf.for
// CHECK-NOT: arith.addf
// CHECK: gmem.load
// CHECK-NOT: arith.addf
// CHECK-COUNT-3: gmem.load
// CHECK-COUNT-4: arith.addf
func.func @four_turns_load_together(%x: memref<?xf32>, %i: index, %n: index, %zero: vector<4xf32>) -> vector<4xf32> {
  %step = arith.constant 1024 : index
  %sum = scf.for %at = %i to %n step %step iter_args(%s = %zero) -> vector<4xf32> {
    %v = gmem.load %x[%at] : memref<?xf32>, vector<4xf32>
    %more = arith.addf %s, %v : vector<4xf32>
    scf.yield %more : vector<4xf32>
  }
  return %sum : vector<4xf32>
}
