// RUN: gmem-opt %s --gmem-infer-alignment | FileCheck %s --implicit-check-not=proven

// CHECK-LABEL: @ids_times_a_constant
// CHECK: gmem.load {{.*}}proven = #gmem.congruence<0 mod 16>
// CHECK: warp.load {{.*}}proven = #gmem.congruence<0 mod 16>
func.func @ids_times_a_constant(%x: memref<?xf32> {llvm.align = 64}) {
  %c4 = arith.constant 4 : index
  %block = gpu.block_id x
  %i = arith.muli %block, %c4 : index
  %own = gmem.load %x[%i] : memref<?xf32>, f32
  %tile = warp.load blocked %x[%i] : memref<?xf32>, vector<4xf32>
  return
}

// CHECK-LABEL: @counter_is_its_start_plus_steps
// CHECK: proven = #gmem.congruence<4 mod 32>
func.func @counter_is_its_start_plus_steps(%x: memref<?xf32> {llvm.align = 64}, %end: index, %step: index {gmem.multiple_of = 8}) {
  %c1 = arith.constant 1 : index
  scf.for %at = %c1 to %end step %step {
    %v = gmem.load %x[%at] : memref<?xf32>, f32
  }
  return
}

// CHECK-LABEL: @row_of_an_assumed_alignment
// CHECK: proven = #gmem.congruence<4 mod 8>
func.func @row_of_an_assumed_alignment(%m: memref<?x6xf32>) {
  %c1 = arith.constant 1 : index
  %thread = gpu.thread_id x
  %aligned = memref.assume_alignment %m, 32 : memref<?x6xf32>
  %row = memref.subview %aligned[%thread, 0] [1, 6] [1, 1] : memref<?x6xf32> to memref<6xf32, strided<[1], offset: ?>>
  %v = gmem.load %row[%c1] : memref<6xf32, strided<[1], offset: ?>>, f32
  return
}

// CHECK-LABEL: @branches_keep_the_bits_they_share
// CHECK: proven = #gmem.congruence<4 mod 16>
func.func @branches_keep_the_bits_they_share(%x: memref<?xf32> {llvm.align = 64}, %p: i1) {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %i = scf.if %p -> index { scf.yield %c1 : index } else { scf.yield %c5 : index }
  %v = gmem.load %x[%i] : memref<?xf32>, f32
  return
}

// CHECK-LABEL: @affine_index_into_a_pointer
// CHECK: proven = #gmem.congruence<6 mod 16>
func.func @affine_index_into_a_pointer(%p: !llvm.ptr {llvm.align = 32}, %n: index) {
  %x = gmem.view %p[%n] : !llvm.ptr to memref<?xf16>
  %i = affine.apply affine_map<(i) -> (8 * i + 3)>(%n)
  %v = gmem.load %x[%i] : memref<?xf16>, f16
  return
}

// CHECK-LABEL: @offset_comes_after_the_aligned_pointer
// CHECK: proven = #gmem.congruence<12 mod 16>
func.func @offset_comes_after_the_aligned_pointer(%x: memref<f32, strided<[], offset: 3>> {llvm.align = 16}) {
  %v = gmem.load %x[] : memref<f32, strided<[], offset: 3>>, f32
  return
}

// CHECK-LABEL: @gather_counts_all_its_offsets
// CHECK: proven = #gmem.congruence<0 mod 32>
// CHECK: proven = #gmem.congruence<0 mod 8>
func.func @gather_counts_all_its_offsets(%x: memref<?xf32> {llvm.align = 64}) {
  %c0 = arith.constant 0 : index
  %o = arith.constant dense<[0, 8]> : vector<2xi32>
  %elements = gmem.gather %x[%c0] offsets %o : memref<?xf32>, vector<2xi32>, vector<2xf32>
  %bytes = gmem.gather %x[%c0] offsets %o bytes : memref<?xf32>, vector<2xi32>, vector<2xf32>
  return
}

// CHECK-LABEL: @proof_stops_at_a_cache_line
// CHECK: proven = #gmem.congruence<0 mod 128>
func.func @proof_stops_at_a_cache_line(%x: memref<f32> {llvm.align = 4096}) {
  %v = gmem.load %x[] : memref<f32>, f32
  return
}

// CHECK-LABEL: @stronger_knowledge_stays
// CHECK: gmem.load {{.*}} {alignment = 16 : i64} :
// CHECK: proven = #gmem.congruence<8 mod 32>
func.func @stronger_knowledge_stays(%x: memref<f32> {llvm.align = 8}) {
  %a = gmem.load %x[] {alignment = 16} : memref<f32>, f32
  %b = gmem.load %x[] {proven = #gmem.congruence<8 mod 32>} : memref<f32>, f32
  return
}

// CHECK-LABEL: @unknown_base_or_index_proves_nothing
// CHECK-COUNT-2: gmem.load
func.func @unknown_base_or_index_proves_nothing(%m: memref<?x6xf32>, %x: memref<?xf32> {llvm.align = 64}, %i: index) {
  %c4 = arith.constant 4 : index
  %a = gmem.load %m[%c4, %c4] : memref<?x6xf32>, f32
  %b = gmem.load %x[%i] : memref<?xf32>, f32
  return
}
