// RUN: gmem-opt %s --gmem-record-requests --cse --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// A request lists, in this order:
//   element bytes, length, run length, lanes, (bounds << 32 | is striped), alignment,
//   rank, has offsets, has a mask, start of the memref, address, condition, valid,
//   sizes, strides, the address of each run, mask bits, and (index, size, step) for each bound.

// CHECK: gmem.sites = [loc("gmem.load"({{.*}})), loc("gmem.store"(
gpu.module @m {
  // CHECK-LABEL: @access_is_numbered_like_its_request
  // CHECK: gmem.request 0 (%c2_i64, %c7_i64, %c7_i64, %c1_i64, %c4294967296_i64, %c16_i64, %c1_i64, %c0_i64, %c0_i64,
  // CHECK-SAME: %c1_i64, %c9223372036854775807_i64,
  // CHECK-NEXT: gmem.load {{.*}} loc(fused<0 : i32>
  func.func @access_is_numbered_like_its_request(%x: memref<?xf16>, %i: index) -> vector<7xf16> {
    %v = gmem.load %x[%i] {alignment = 16} : memref<?xf16>, vector<7xf16>
    return %v : vector<7xf16>
  }

  // CHECK-LABEL: @guards_are_recorded
  // CHECK: %[[ON:.*]] = arith.extui %arg2
  // CHECK: %[[VALID:.*]] = arith.index_cast %arg3
  // CHECK-COUNT-2: arith.extui %{{.*}}#{{[01]}} : i1 to i64
  // CHECK: gmem.request 1 ({{.*}}, %c0_i64, %c1_i64, %{{[0-9]+}}, %{{[0-9]+}}, %[[ON]], %[[VALID]],
  func.func @guards_are_recorded(%x: memref<?xf32>, %i: index, %p: i1, %n: index, %m: vector<2xi1>, %v: vector<2xf32>) {
    gmem.store %v, %x[%i] if %p valid %n mask %m : memref<?xf32>, vector<2xf32>
    return
  }

  // CHECK-LABEL: @tile_records_its_lanes_and_layout
  // CHECK: gmem.request 2 (%c4_i64, %c2_i64, %c32_i64, %c16_i64, %c4294967297_i64,
  // CHECK-NEXT: warp.store
  func.func @tile_records_its_lanes_and_layout(%x: memref<?xf32>, %i: index, %v: vector<2xf32>) {
    warp.store striped %v, %x[%i] {width = 16} : memref<?xf32>, vector<2xf32>
    return
  }

  // CHECK-LABEL: @scatter_has_addresses_and_no_bounds
  // CHECK-COUNT-2: arith.extui {{.*}} : i32 to i64
  // CHECK: gmem.request 3 (%c4_i64, %c2_i64, %c3_i64, %c1_i64, %c0_i64, %c1_i64, %c1_i64, %c1_i64, %c0_i64,
  func.func @scatter_has_addresses_and_no_bounds(%x: memref<?xf32>, %i: index, %o: vector<2xi32>, %v: vector<2x3xf32>) {
    gmem.scatter %v, %x[%i] offsets %o unsigned : memref<?xf32>, vector<2xi32>, vector<2x3xf32>
    return
  }

  // CHECK-LABEL: @subview_is_also_bounded_by_its_source
  // CHECK: gmem.request 4 ({{.*}}, %c8589934592_i64,
  // CHECK-SAME: %c5_i64, %c1_i64, %{{[0-9]+}}, %c6_i64, %c1_i64)
  func.func @subview_is_also_bounded_by_its_source(%x: memref<6xf32>, %i: index, %v: f32) {
    %part = memref.subview %x[%i] [5] [1] : memref<6xf32> to memref<5xf32, strided<[1], offset: ?>>
    gmem.store %v, %part[%i] : memref<5xf32, strided<[1], offset: ?>>, f32
    return
  }

  // CHECK-LABEL: @access_that_crosses_rows_has_no_bounds
  // CHECK: gmem.request 5 (%c4_i64, %c2_i64, %c2_i64, %c1_i64, %c0_i64,
  func.func @access_that_crosses_rows_has_no_bounds(%x: memref<?x?xf32>, %i: index, %v: vector<2xf32>) {
    gmem.store %v, %x[%i, %i] {gmem.crosses_rows} : memref<?x?xf32>, vector<2xf32>
    return
  }

  // CHECK-LABEL: @collective_is_only_numbered
  // CHECK-NEXT: warp.reduce {{.*}} loc(fused<6 : i32>
  func.func @collective_is_only_numbered(%v: f32) -> f32 {
    %sum = warp.reduce add %v : f32
    return %sum : f32
  }

  // CHECK-LABEL: @upstream_access_stays
  // CHECK-NEXT: memref.store {{.*}} loc("
  func.func @upstream_access_stays(%x: memref<f32>, %v: f32) {
    memref.store %v, %x[] : memref<f32>
    return
  }
}
