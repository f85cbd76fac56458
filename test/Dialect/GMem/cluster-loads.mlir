// RUN: gmem-opt %s --gmem-cluster-loads | FileCheck %s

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

// CHECK-LABEL: @only_arithmetic_that_waits_moves
// CHECK-NEXT: gmem.load
// CHECK-NEXT: arith.addi
// CHECK-NEXT: gmem.prefetch
// CHECK-NEXT: warp.load
// CHECK-NEXT: arith.negf
// CHECK-NEXT: arith.mulf
func.func @only_arithmetic_that_waits_moves(%x: memref<?xf32>, %i: index) {
  %a = gmem.load %x[%i] : memref<?xf32>, f32
  %n = arith.negf %a : f32
  %square = arith.mulf %n, %n : f32
  %j = arith.addi %i, %i : index
  gmem.prefetch L2 %x[%j] : memref<?xf32>, f32
  %b = warp.load blocked %x[%j] : memref<?xf32>, vector<2xf32>
  return
}

// CHECK-LABEL: @dependent_load_starts_a_cluster
// CHECK-NEXT: gmem.load
// CHECK-NEXT: arith.addi
// CHECK-NEXT: gmem.load
// CHECK-NEXT: gmem.load
// CHECK-NEXT: arith.muli
func.func @dependent_load_starts_a_cluster(%x: memref<?xindex>, %i: index) {
  %a = gmem.load %x[%i] : memref<?xindex>, index
  %j = arith.addi %a, %i : index
  %b = gmem.load %x[%j] : memref<?xindex>, index
  %square = arith.muli %b, %b : index
  %c = gmem.load %x[%i] : memref<?xindex>, index
  return
}

// CHECK-LABEL: @cluster_ends_at_128_bytes
// CHECK-NEXT: gmem.load
// CHECK-NEXT: gmem.load
// CHECK-NEXT: arith.negf
// CHECK-NEXT: gmem.load
func.func @cluster_ends_at_128_bytes(%x: memref<?xf32>, %i: index) {
  %a = gmem.load %x[%i] : memref<?xf32>, vector<16xf32>
  %n = arith.negf %a : vector<16xf32>
  %b = gmem.load %x[%i] : memref<?xf32>, vector<16xf32>
  %c = gmem.load %x[%i] : memref<?xf32>, f32
  return
}

// CHECK-LABEL: @a_byte_counts_as_a_register
// CHECK-NEXT: gmem.load
// CHECK-NEXT: arith.addi
func.func @a_byte_counts_as_a_register(%x: memref<?xi8>, %i: index) {
  %a = gmem.load %x[%i] : memref<?xi8>, i8
  %twice = arith.addi %a, %a : i8
  %b = gmem.load %x[%i] : memref<?xi8>, vector<126xi8>
  return
}

// CHECK-LABEL: @ordered_load_ends_the_cluster
// CHECK-NEXT: gmem.load
// CHECK-NEXT: arith.negf
func.func @ordered_load_ends_the_cluster(%x: memref<?xf32>, %i: index) {
  %a = gmem.load %x[%i] : memref<?xf32>, f32
  %n = arith.negf %a : f32
  %flag = gmem.load %x[%i] order(acquire) scope(gpu) : memref<?xf32>, f32
  %b = gmem.load %x[%i] : memref<?xf32>, f32
  return
}

// CHECK-LABEL: @region_ends_the_cluster
// CHECK-NEXT: gmem.load
// CHECK-NEXT: arith.negf
func.func @region_ends_the_cluster(%x: memref<?xf32>, %i: index, %p: i1) {
  %a = gmem.load %x[%i] : memref<?xf32>, f32
  %n = arith.negf %a : f32
  scf.if %p {
  }
  %b = gmem.load %x[%i] : memref<?xf32>, f32
  return
}

// CHECK-LABEL: @prefetch_that_waits_ends_the_cluster
// CHECK-NEXT: gmem.load
// CHECK-NEXT: gmem.prefetch
func.func @prefetch_that_waits_ends_the_cluster(%x: memref<?xindex>, %i: index) {
  %a = gmem.load %x[%i] : memref<?xindex>, index
  gmem.prefetch L2 %x[%a] : memref<?xindex>, index
  %b = gmem.load %x[%i] : memref<?xindex>, index
  return
}

gpu.module @m {
  // CHECK-LABEL: @load_overtakes_a_raised_store_to_other_bytes
  // CHECK-COUNT-2: gmem.load %arg0
  // CHECK-NEXT: gmem.store
  // CHECK-NEXT: gmem.load %arg1
  gpu.func @load_overtakes_a_raised_store_to_other_bytes(
      %x: memref<?xf32> {llvm.noalias}, %y: memref<?xf32>, %i: index, %j: index) kernel {
    %a = gmem.load %x[%i] {gmem.raised} : memref<?xf32>, f32
    gmem.store %a, %y[%i] {gmem.raised} : memref<?xf32>, f32
    %b = gmem.load %x[%j] {gmem.raised} : memref<?xf32>, f32
    %c = gmem.load %y[%j] {gmem.raised} : memref<?xf32>, f32
    gpu.return
  }
}
