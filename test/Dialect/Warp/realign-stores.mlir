// RUN: gmem-opt %s --warp-realign-stores | FileCheck %s

// CHECK-LABEL: @halves_share_their_chunks
// CHECK: %[[LANES:.*]] = warp.active_mask
// CHECK: warp.sync mask %[[LANES]]
// CHECK-COUNT-4: gmem.st 16 {{.*}} cache(cs) {gmem.joint}
// CHECK: warp.sync mask %[[LANES]]
// CHECK: gmem.store {{.*}} proven = #gmem.congruence<4 mod 8>
// CHECK: gmem.store {{.*}} proven = #gmem.congruence<0 mod 8>
func.func @halves_share_their_chunks(%x: memref<?xf16>, %i: index, %v: vector<8xf16>) {
  gmem.store %v, %x[%i] cache(cs) {gmem.raised} : memref<?xf16>, vector<8xf16>
  return
}

// CHECK-LABEL: @so_do_four_halves
// CHECK: gmem.st 8 {{.*}} {gmem.joint}
func.func @so_do_four_halves(%x: memref<?xf16>, %i: index, %v: vector<4xf16>) {
  gmem.store %v, %x[%i] {gmem.raised} : memref<?xf16>, vector<4xf16>
  return
}

// CHECK-LABEL: @three_pieces_need_no_neighbour
// CHECK-NOT: warp.
// CHECK: gmem.store %arg2, %arg0[%arg1] {gmem.raised, proven = #gmem.congruence<4 mod 8>}
// CHECK: } else {
// CHECK-NEXT: gmem.store %arg2, %arg0[%arg1] valid %arg1 {gmem.raised}
func.func @three_pieces_need_no_neighbour(%x: memref<?xf32>, %i: index, %v: vector<4xf32>) {
  gmem.store %v, %x[%i] valid %i {gmem.raised} : memref<?xf32>, vector<4xf32>
  return
}

// CHECK-LABEL: @unless_a_thread_has_many
// CHECK-COUNT-4: warp.active_mask
func.func @unless_a_thread_has_many(%x: memref<?x?xf32>, %i: index, %j: index, %v: vector<4xf32>) {
  gmem.store %v, %x[%i, %i] {gmem.raised} : memref<?x?xf32>, vector<4xf32>
  gmem.store %v, %x[%i, %j] {gmem.raised} : memref<?x?xf32>, vector<4xf32>
  gmem.store %v, %x[%j, %i] {gmem.raised} : memref<?x?xf32>, vector<4xf32>
  gmem.store %v, %x[%j, %j] {gmem.raised} : memref<?x?xf32>, vector<4xf32>
  return
}

// CHECK-LABEL: @distant_aligned_and_own_stores_stay
// CHECK-NOT: scf.if
// CHECK: return
func.func @distant_aligned_and_own_stores_stay(%x: memref<?xf16>, %i: index, %v: vector<8xf16>) {
  gmem.store %v, %x[%i] {gmem.lane_step = 100, gmem.raised} : memref<?xf16>, vector<8xf16>
  gmem.store %v, %x[%i] {gmem.raised, proven = #gmem.congruence<0 mod 8>} : memref<?xf16>, vector<8xf16>
  gmem.store %v, %x[%i] : memref<?xf16>, vector<8xf16>
  return
}
